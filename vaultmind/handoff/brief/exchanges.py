"""Turn records, read as statements. Old turns and long messages are read only in part, which bounds the cost."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from vaultmind.handoff.brief.pieces import Piece
from vaultmind.model.node import Node
from vaultmind.model.record import turn_of
from vaultmind.model.turn import Turn
from vaultmind.pipeline.scribe.statements import Statement, statements

_TURNS_READ_IN_FULL = 60
_OPENING = 500  # characters, of an old reply or of narration
_LONGEST_MESSAGE = 12_000
_NARRATION_READ = 8  # messages before the final one


@dataclass(slots=True)
class Exchange:
    record: Node
    turn: Turn
    prompt: list[Statement]
    narration: list[list[Statement]]
    reply: list[Statement]
    pieces: dict[Statement, Piece] = field(default_factory=dict)  # of the statements that may be shown

    @property
    def agents_words(self) -> list[Statement]:
        return [each for message in (*self.narration, self.reply) for each in message]

    def shown(self, spoken: Sequence[Statement]) -> list[Piece]:
        return [self.pieces[each] for each in spoken if each in self.pieces]


def read_exchanges(records: Sequence[Node]) -> list[Exchange]:
    return [_exchange(record, len(records) - index <= _TURNS_READ_IN_FULL) for index, record in enumerate(records)]


def _exchange(record: Node, in_full: bool) -> Exchange:
    turn = turn_of(record)
    reach = _LONGEST_MESSAGE if in_full else _OPENING
    messages = [segment.text for segment in turn.segments if segment.label == "agent"]
    # A reply that sums the turn up makes what was said on the way there needless.
    is_summed_up = turn.ending == "complete" and not turn.final_reply.rstrip().endswith(":")
    narration = messages[-_NARRATION_READ - 1 : -1] if in_full and not is_summed_up else []
    return Exchange(
        record=record,
        turn=turn,
        prompt=list({each.text.rstrip(".?"): each for each in _read(turn.said_by("user"), 2 * reach)}.values()),
        narration=[_read(message, 2 * _OPENING) for message in narration],
        reply=_read(turn.final_reply, reach, ending=_OPENING if in_full else 0),
    )


def _read(message: str, reach: int, ending: int = 0) -> list[Statement]:
    """The whole statements among the first `reach` characters, and among the last `ending`."""
    if len(message) <= reach + ending:
        return statements(message)
    opening = statements(message[:reach])
    return (opening[:-1] or opening) + statements(message[len(message) - ending :])[1:]
