"""Commands about whole vaults: their state, their folder, their git repository, and making and deleting them."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated

import typer

from vaultmind.cli.options import Json, Yes, caught_up, new_app, open_vault, open_vault_or_personal
from vaultmind.cli.output import confirm, say, say_json, say_result, say_rows, styled
from vaultmind.cli.reports import say_point, scribe_rows
from vaultmind.cli.terminal import exec_program
from vaultmind.errors import VaultError
from vaultmind.nodes.kinds import NODE_TYPES
from vaultmind.text.plain import plural, shorten
from vaultmind.text.times import display_time

if TYPE_CHECKING:
    from vaultmind import Status, Vitals

app = new_app()

_SHADES = "░▒▓█"
_PROJECTS_SHOWN = 8


@app.command()
def status(json: Json = False) -> None:
    """Show what is captured and what needs attention.

    New turns are captured first.
    """
    vault = caught_up(open_vault())
    status = vault.capture.status()
    vitals = vault.health.vitals() if status.folder else None
    new_candidates = vault.rules.count_new()
    if vitals:
        vault.health.write_catalogue()
    if json:
        say_json(vars(status) | (vars(vitals) if vitals else {}) | {"new_rule_candidates": new_candidates})
        return
    if vitals is None:
        say("There is no vault here yet, and no session to read. `git vault init` starts capturing.")
        return
    say_rows(_status_rows(status, vitals))
    if new_candidates:
        say_rows({"Rules": f"{plural(new_candidates, 'new candidate')}; see `git vault rules`"})
    _say_heat_map(vitals.heat_map)
    if vitals.gaps:
        say(styled("\nGaps in what is saved", "bold"))
    for gap in vitals.gaps:
        say_point(gap, "  ")
    if status.sessions:
        say(styled("\nLatest sessions", "bold"))
    for session in status.sessions:
        where = f"{session.client:<7}{display_time(session.last_turn)} {plural(session.turns, 'turn'):>10}"
        say(" ", styled(session.id[:13], "yellow"), where, styled(f" {shorten(session.title, 50)}", "dim"))
    if status.problems:
        say(styled("\nNeeds attention", "red"))
    for problem in status.problems:
        say(" ", problem)


def _status_rows(status: "Status", vitals: "Vitals") -> dict[str, str]:
    turns, watcher = status.turns, vitals.watcher
    waiting = f", {plural(watcher.waiting_events, 'event')} waiting" if watcher.waiting_events else ""
    failed = f"; {', '.join(watcher.failures)} failed, see `git vault doctor`" if watcher.failures else ""
    ratings = ", ".join(
        f"{count:,} rated {level}" if level.isdecimal() else f"{count:,} {level}"
        for level, count in vitals.confidence.items()
        if count
    )
    held = (f"{count:,} {name if count == 1 else NODE_TYPES[name].folder}" for name, count in status.nodes.items())
    return {
        "Vault": f"{status.folder}, on the branch {status.branch}{', read-only' if status.read_only else ''}",
        "Review": "on; what is saved waits for `git vault review`" if status.mode == "review" else "",
        "Turns": f"{turns.captured:,} captured, {turns.pending:,} pending, {turns.failed:,} failed",
        "Saved": ", ".join(held),
        "Not active": ", ".join(f"{count:,} {name}" for name, count in status.statuses.items() if name != "active"),
        "Skipped": plural(status.damaged_lines, "damaged line") if status.damaged_lines else "",
        **scribe_rows(status.scribe),
        "Ratings": ratings and f"how sure each saved statement is, from 1 to 5: {ratings}",
        "Background": f"{'capturing turns' if watcher.is_running else 'idle'}{waiting}{failed}",
        "Tracing": vitals.tracing,
        "Hand-off": status.latest_handoff,
    }


def _say_heat_map(heat_map: Mapping[str, Mapping[str, int]]) -> None:
    """Print the number of nodes by project and type: this project first, then those with the most nodes."""
    own, *others = heat_map.items()
    largest = sorted((row for row in others if row[1]), key=lambda row: -sum(row[1].values()))
    rows = {shorten(name, 20): counts for name, counts in (own, *largest[: _PROJECTS_SHOWN - 1])}
    types = list(dict.fromkeys(name for counts in rows.values() for name in counts))
    if not types:
        return
    highest = max(count for counts in rows.values() for count in counts.values())
    widths = {name: max(len(name), len(str(highest)) + 2) for name in types}
    margin = max(map(len, [*rows, "By project"]))

    def cell(count: int) -> str:
        if not count:
            return "·"
        shade = int(len(_SHADES) * math.sqrt(count / highest))
        return f"{_SHADES[min(shade, len(_SHADES) - 1)]} {count}"

    header = " ".join(name.ljust(widths[name]) for name in types)
    say(styled(f"\n{'By project':<{margin + 2}}", "bold"), styled(header, "dim"))
    for project, counts in rows.items():
        cells = " ".join(cell(counts.get(name, 0)).ljust(widths[name]) for name in types)
        say(f"  {project:<{margin}}", cells.rstrip())


@app.command()
def path(json: Json = False) -> None:
    """Print the vault's folder, whether or not it exists yet."""
    folder = open_vault_or_personal().vaults.path()
    say_result({"path": folder}, str(folder), json=json)


# From git's subcommand on, every word is git's.
@app.command(context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False})
def git(arguments: Annotated[list[str], typer.Argument(metavar="ARGS...", help="Passed to git as they are.")]) -> None:
    """Run git in the vault's repository.

    It has the project's identity, signing key, remotes and credentials. Put --vault before git's arguments.
    """
    exec_program(*open_vault_or_personal().vaults.git_command(arguments))


vaults_app = new_app("List, make and delete personal and named vaults.\n\nWith no subcommand, list them.")
app.add_typer(vaults_app, name="vaults")

VaultName = Annotated[str, typer.Argument(metavar="NAME", help="The name that `--vault` takes.")]


@vaults_app.callback(invoke_without_command=True)
def vaults(context: typer.Context, json: Json = False) -> None:
    if context.invoked_subcommand is None:
        list_vaults(json=json)


@vaults_app.command("list")
def list_vaults(json: Json = False) -> None:
    """List the vaults."""
    entries = open_vault_or_personal().vaults.list()
    if json:
        say_json(entries)
        return
    width = max(len(entry.name) for entry in entries)
    for entry in entries:
        content = f"{plural(entry.nodes, 'node')} in {entry.folder}" if entry.folder else "empty"
        say(styled(entry.name.ljust(width), "yellow"), content)


@vaults_app.command("create")
def create_vault(name: VaultName, json: Json = False) -> None:
    """Make a named vault."""
    entry = open_vault_or_personal().vaults.create(name)
    say_result(entry, f"Made {entry.folder}; use it with `--vault {entry.name}`.", json=json)


@vaults_app.command("remove")
def remove_vault(name: VaultName, yes: Yes = False, json: Json = False) -> None:
    """Delete a personal or named vault, with its history."""
    if not confirm(f"Delete the vault {name} for good?", yes=yes, default=False):
        raise VaultError("Nothing was deleted.")
    open_vault_or_personal().vaults.remove(name)
    say_result({"removed": name}, f"Deleted the vault {name}.", json=json)
