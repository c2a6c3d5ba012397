"""The statements of a session that tell the most, chosen as the brief chooses its timeline."""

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
# The cues that make a lesson of each kind: from the person, and from the agent.
_CUES = {
    "gotcha": ((), (Cue.ROOT_CAUSE, Cue.FINDING, Cue.TRAP, Cue.CAVEAT)),
    "decision": ((Cue.CHOICE, Cue.REVERSAL, Cue.CORRECTION, Cue.OPINION), (Cue.DECIDED,)),
    "pattern": ((Cue.LASTING_RULE, Cue.RULE), ()),
}
_NO_LESSON = (Cue.HEDGE, Cue.SUPPOSING, Cue.NARRATION, Cue.OFFER, Cue.CHORE, Cue.CHEER, Cue.FUTURE)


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
        return self._chosen(lambda *said: any(_is_lesson(kind, *said) for kind in _CUES), budget)

    def of_kind(self, kind: str, budget: int) -> list[Point]:
        return self._chosen(lambda *said: _is_lesson(kind, *said), budget)

    def _chosen(self, is_wanted: Callable[[Statement, Piece], bool], budget: int) -> list[Point]:
        page = Page()
        wanted = [piece for statement, piece in self._pieces.items() if is_wanted(statement, piece)]
        fill(page, wanted, budget, inherited_room=0)
        return [Point(item.text, (item.id,)) for item in sorted(page.items(), key=lambda item: self._order[item.id])]


def _is_lesson(kind: str, statement: Statement, piece: Piece) -> bool:
    reads_alone = len(statement.substance) >= _LEAST_TERMS and not (statement.introduces or statement.is_fragment)
    cues = _CUES[kind][piece.speaker.startswith("Agent")]
    return statement.has(*cues) and reads_alone and not (statement.is_question or statement.has(*_NO_LESSON))
