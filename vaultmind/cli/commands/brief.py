from typing import Annotated

import typer

from vaultmind.cli.options import Budget, Json, Session, open_vault
from vaultmind.cli.output import progress_bar, say, say_json
from vaultmind.handoff.brief import DEFAULT_BUDGET


def main(
    start: Annotated[bool, typer.Option("--start", help="Print what a hook tells a new session instead.")] = False,
    budget: Budget = DEFAULT_BUDGET,
    session: Session = "",
    json: Json = False,
) -> None:
    """Catch up, and print what the next agent would be told."""
    with progress_bar("Catching up") as progress:
        brief = open_vault().handoffs.brief(budget=budget, session=session, start=start, progress=progress)
    if json:
        say_json({"brief": brief.text, "items": brief.items, "left_out": brief.left_out, "session": brief.session})
    else:
        say(brief.text.rstrip())
