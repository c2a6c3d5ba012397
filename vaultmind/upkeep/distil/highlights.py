"""The statements of a session that tell the most, chosen as the brief chooses its timeline."""

import re
from collections.abc import Callable

from vaultmind.handoff.brief.choose import LEAST_WORTH, fill
from vaultmind.handoff.brief.exchanges import read_exchanges
from vaultmind.handoff.brief.page import Page
from vaultmind.handoff.brief.pieces import Piece
from vaultmind.handoff.brief.shapes import BriefRequest
from vaultmind.handoff.brief.silence import Silence
from vaultmind.handoff.brief.timeline import add_pieces
from vaultmind.pipeline.scribe.phrases import Cue
from vaultmind.pipeline.scribe.statements import Statement
from vaultmind.upkeep.asking.citing import Point
from vaultmind.upkeep.distil.session import Session

_READ_AT_ONCE = 60  # of more turns, the brief reads the older ones only in part
_MOST_TURNS = 600
_LEAST_TERMS = 6
_MOST_CONTEXT = 2  # statements that it cannot be read without
_EXPLAINS = (Cue.REASON, Cue.CONTRAST, Cue.DENIAL)
_NO_LESSON = (Cue.HEDGE, Cue.SUPPOSING, Cue.NARRATION, Cue.OFFER, Cue.CHORE, Cue.CHEER, Cue.FUTURE, Cue.NEXT_STEP)
_OF_THE_MOMENT = re.compile(r"\b(?:I|I['’](?:m|ve)|[Cc]an you|[Cc]ould you)\b")


class Highlights:
    """Leaves out what a node already says, and what has been taken back."""

    def __init__(self, session: Session) -> None:
        records = session.records[-_MOST_TURNS:]
        groups = (records[start : start + _READ_AT_ONCE] for start in range(0, len(records), _READ_AT_ONCE))
        exchanges = [exchange for group in groups for exchange in read_exchanges(group)]
        request = BriefRequest(sessions=(session.id,), author=records[0].author)
        add_pieces(exchanges, Silence(session.claims, session.silenced), request)
        self._pieces = {
            statement: piece
            for exchange in exchanges
            for statement, piece in exchange.pieces.items()
            if piece.worth >= LEAST_WORTH
        }
        self._order = {record.id: place for place, record in enumerate(records)}

    def of_any_kind(self, budget: int) -> list[Point]:
        return self._chosen(lambda statement, piece: True, budget)

    def lessons(self, budget: int) -> list[Point]:
        return self._chosen(lambda *said: bool(_kind_of(*said)), budget)

    def of_kind(self, kind: str, budget: int) -> list[Point]:
        return self._chosen(lambda *said: _kind_of(*said) == kind, budget)

    def _chosen(self, is_wanted: Callable[[Statement, Piece], bool], budget: int) -> list[Point]:
        page = Page()
        wanted = [piece for statement, piece in self._pieces.items() if is_wanted(statement, piece)]
        fill(page, wanted, budget, inherited_room=0)
        return [Point(item.text, (item.id,)) for item in sorted(page.items(), key=lambda item: self._order[item.id])]


def _kind_of(statement: Statement, piece: Piece) -> str:
    """Empty for a statement that is no lesson, or does not read alone."""
    is_whole = len(statement.substance) >= _LEAST_TERMS and not (statement.introduces or statement.is_fragment)
    if (
        not is_whole
        or statement.is_question
        or statement.has(*_NO_LESSON)
        or len(piece.with_needs()) > 1 + _MOST_CONTEXT
    ):
        return ""
    is_agents = piece.speaker.startswith("Agent")
    if is_agents and statement.has(Cue.DECIDED):
        return "decision"
    if _OF_THE_MOMENT.search(statement.text) and (is_agents or statement.has(Cue.REQUEST)):
        return ""
    if is_agents:
        is_explained = statement.has(Cue.CAVEAT, Cue.NEGATION) and statement.has(*_EXPLAINS)
        return "gotcha" if statement.has(Cue.ROOT_CAUSE, Cue.FINDING, Cue.TRAP) or is_explained else ""
    if statement.has(Cue.LASTING_RULE, Cue.RULE):
        return "pattern"
    return "decision" if statement.has(Cue.CHOICE, Cue.CORRECTION) else ""
