from typing import Annotated

import typer

from vaultmind.api.plain import plain
from vaultmind.cli.options import Json, open_vault
from vaultmind.cli.output import progress_bar, say, say_json, styled
from vaultmind.cli.session_lines import columns_of


def main(
    limit: Annotated[int, typer.Option(metavar="N", min=1, help="List at most this many.")] = 20, json: Json = False
) -> None:
    """List the sessions by last activity. A star marks the one that `handoff` would take here."""
    handoffs = open_vault().handoffs
    with progress_bar("Catching up") as progress:
        sessions = handoffs.sessions(limit=limit, progress=progress)
    chosen = handoffs._chosen_session()
    if json:
        say_json([plain(session) | {"is_chosen": session.id == chosen} for session in sessions])
        return
    if not sessions:
        say("No session of this repository was found; name a transcript with `git vault import PATH`.")
    rows = [columns_of(session) for session in sessions]
    if len({session.author for session in sessions}) > 1:
        rows = [[*row[:1], session.author, *row[1:]] for row, session in zip(rows, sessions, strict=True)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for session, row in zip(sessions, rows, strict=True):
        identifier, *rest = (cell.ljust(width) for cell, width in zip(row, widths, strict=True))
        say("*" if session.id == chosen else " ", styled(identifier, "yellow"), "  ".join(rest).rstrip())
