"""How far the work has got towards being shipped, as the session itself reports it."""

import re
from collections.abc import Sequence
from dataclasses import replace

from vaultmind.handoff.brief.exchanges import Exchange
from vaultmind.handoff.brief.pieces import Piece, Section
from vaultmind.pipeline.scribe.phrases import Cue
from vaultmind.pipeline.scribe.statements import Statement

_PULL_REQUEST = re.compile(r"https?://[\w./-]{1,200}?/([\w.-]+)(?:/-)?/(?:pull|merge_requests|pull-requests)/(\d+)")
_MOST_PULL_REQUESTS = 3
_RECENT_TURNS = 12


def delivery_notes(exchanges: Sequence[Exchange]) -> list[str]:
    notes = []
    own = [exchange for exchange in exchanges if exchange.turn.session == exchanges[-1].turn.session]
    links = (link for exchange in own for link in _PULL_REQUEST.findall(exchange.turn.final_reply))
    if linked := list(dict.fromkeys(links))[-_MOST_PULL_REQUESTS:]:
        is_one_repository = len({repository for repository, _ in linked}) == 1
        names = (
            f"PR #{number}" if is_one_repository else f"{repository} PR #{number}" for repository, number in linked
        )
        notes.append(
            f"Pull requests linked, oldest first: {', '.join(names)}." if linked[1:] else f"See {next(names)}."
        )
    for exchange in reversed(exchanges):
        if delivery_reports(exchange) or _PULL_REQUEST.search(exchange.turn.final_reply):
            break
        if exchange.turn.files:
            return [*notes, "No reply reports a commit of the latest edits."]
    return notes


def last_delivery(exchanges: Sequence[Exchange]) -> list[Piece]:
    """The latest report of a commit, push or release, if no edits have come since."""
    for exchange in reversed(exchanges[-_RECENT_TURNS:]):
        if reports := exchange.shown(delivery_reports(exchange)):
            report = reports[0]
            if exchange is not exchanges[-1]:
                report = replace(report, row=report.row._replace(section=Section.STOP), needs=[])
            return [report]
        if exchange.turn.files:
            break
    return []


def delivery_reports(exchange: Exchange) -> list[Statement]:
    ahead = (Cue.OFFER, Cue.FUTURE, Cue.SUPPOSING)
    return [each for each in exchange.reply if each.has(Cue.DELIVERED) and not (each.is_question or each.has(*ahead))]
