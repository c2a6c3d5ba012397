from typing import Annotated

import typer

from vaultmind.cli.options import Json, Yes, open_vault
from vaultmind.cli.output import confirm, has_terminal, progress_bar, warn
from vaultmind.cli.scribe_report import choose_scribe, next_steps
from vaultmind.cli.setup_report import finish_with
from vaultmind.clients import CLIENTS

_WHY_USER_LEVEL = (
    "Hooks in your user-level settings act only in repositories that have a vault. "
    "Unlike a project's, they also fire in subfolders and new worktrees."
)


def main(
    client: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="claude, codex, gemini or cursor; by default, all that are installed."),
    ] = None,
    gate: Annotated[bool, typer.Option("--gate", help="Also block commits of the code that hold a secret.")] = False,
    note_words: Annotated[
        bool,
        typer.Option("--note-words", help="Put the nodes' words into git notes, which a mirror push publishes."),
    ] = False,
    scribe: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="builtin, anthropic, claude, codex or openai. --yes never turns a model on."),
    ] = None,
    yes: Yes = False,
    json: Json = False,
) -> None:
    """Make the vault, install the hooks that capture each turn, and read the sessions so far. Safe to repeat."""
    vault = open_vault()
    setup = vault.setup
    if scribe is not None:
        vault.scribe._offer(scribe)  # a wrong name stops it before anything is changed
    unhooked = ", ".join(CLIENTS[name].title for name in setup._clients_without_user_hooks(client or ()))
    for_user = yes or not unhooked
    if not for_user and has_terminal():
        warn(_WHY_USER_LEVEL)
        for_user = confirm(f"Add them for {unhooked}? If not, they go into this checkout only.", yes=False)
    with progress_bar("Importing") as progress:
        report = setup.init(
            clients=client or (), for_user=for_user, gate=gate, note_words=note_words, progress=progress
        )
    if not for_user:
        report.advice.append("These hooks miss subfolders and new worktrees; `git vault init --yes` covers them too.")
    if scribe is None and not yes and has_terminal() and not vault.scribe._is_chosen():
        scribe = choose_scribe(vault.scribe.offers())
    if scribe is not None:
        report.done.append(f"The Scribe is {scribe}. {vault.scribe.use(scribe).terms}")
        report.advice += next_steps(vault.scribe.status())
    finish_with(report, json=json)
