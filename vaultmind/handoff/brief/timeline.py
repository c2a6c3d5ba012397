"""The timeline: a piece for each statement of a turn, tied to what it needs in order to be understood."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from vaultmind.handoff.brief import worth
from vaultmind.handoff.brief.pieces import Piece, Row, Section, inert, speaker_label
from vaultmind.handoff.brief.shapes import BriefRequest
from vaultmind.handoff.brief.silence import Silence
from vaultmind.model.node import Node
from vaultmind.model.record import turn_of
from vaultmind.model.text import shorten
from vaultmind.model.turn import Turn
from vaultmind.pipeline.scribe.answers import numbered, stance_of
from vaultmind.pipeline.scribe.phrases import Cue
from vaultmind.pipeline.scribe.statements import Statement, statements

_TURNS_READ_IN_FULL = 60
_OPENING_OF_OLDER = 600  # characters
_LONGEST_MESSAGE = 12_000
_NARRATION_READ = 6  # messages before the final one
_NARRATION = 0.25
_BARE_ANSWER = re.compile(r"(?:yes|yeah|yep|no|nope|not|because|right|exactly|correct|just|only)\b", re.IGNORECASE)


@dataclass(slots=True)
class Exchange:
    """A turn, read for the brief."""

    record: Node
    turn: Turn
    prompt: list[Statement]
    narration: list[list[Statement]]
    reply: list[Statement]
    pieces: dict[Statement, Piece] = field(default_factory=dict)

    def shown(self, spoken: Sequence[Statement]) -> list[Piece]:
        return [self.pieces[each] for each in spoken if each in self.pieces]


def read_exchanges(records: Sequence[Node]) -> list[Exchange]:
    exchanges = []
    for age, record in zip(range(len(records) - 1, -1, -1), records, strict=True):
        turn = turn_of(record)
        is_recent = age < _TURNS_READ_IN_FULL
        reach = _LONGEST_MESSAGE if is_recent else _OPENING_OF_OLDER
        messages = [segment.text for segment in turn.segments if segment.label == "agent"]
        narration = [_read(message, _OPENING_OF_OLDER) for message in messages[-_NARRATION_READ - 1 : -1] if is_recent]
        prompt = _read(turn.said_by("user"), reach * 2)
        exchanges.append(Exchange(record, turn, prompt, narration, _read(turn.final_reply, reach)))
    return exchanges


def _read(message: str, reach: int) -> list[Statement]:
    """The whole statements among the first `reach` characters."""
    found = statements(message[:reach])
    return found if len(message) <= reach else found[:-1] or found


def add_pieces(
    exchanges: Sequence[Exchange], silence: Silence, typed: Mapping[str, Piece], request: BriefRequest
) -> None:
    for index, exchange in enumerate(exchanges):
        section = Section.STOP if exchange is exchanges[-1] else Section.TIMELINE
        row = Row(section, exchange.record.created, index, exchange.record.id)
        following = exchanges[index + 1] if index + 1 < len(exchanges) else None
        for place, (statement, speaker, value) in enumerate(_valued(exchange, following)):
            node = silence.node_quoting(statement, exchange.record)
            if silence.forbids(statement, exchange.record) or (node and node.id in typed):
                continue
            exchange.pieces[statement] = Piece(
                row=row,
                place=place,
                speaker=speaker_label(speaker, exchange.record, request.author),
                text=inert(statement.text),
                terms=statement.terms,
                worth=value * (0.8 + 0.4 * (index + 1) / len(exchanges)),
                denies=statement.has(Cue.NEGATION),
                is_item=statement.line.kind == "item" and statement.before is None,
                is_inherited=exchange.record.session not in request.sessions,
            )
        _tie_to_context(exchange)
        _tie_answer_to_question(exchange)
        if index and exchanges[index - 1].record.session == exchange.record.session:
            _name_numbered_answers(exchange, exchanges[index - 1])


def _valued(exchange: Exchange, following: Exchange | None) -> Iterator[tuple[Statement, str, float]]:
    for position, statement in enumerate(exchange.prompt):
        yield statement, "user", worth.of_person(statement, position)
    standing = (1.3 if exchange.turn.files else 1.0) * _reception(following)
    for message in (*exchange.narration, exchange.reply):
        position = 0
        for statement in message:
            value = worth.of_agent(statement, position)
            position += value >= 0.8
            yield statement, "agent", value * standing * (1 if message is exchange.reply else _NARRATION)


def _reception(following: Exchange | None) -> float:
    """A reply that the person went along with counts for more than one that they turned down."""
    if following is None or not following.prompt:
        return 1.0
    opening = following.prompt[0]
    stance = stance_of(opening.quote)
    if stance == "refuses" or opening.has(Cue.CORRECTION, Cue.REVERSAL):
        return 0.5
    return 1.2 if stance == "accepts" else 1.0


def _tie_to_context(exchange: Exchange) -> None:
    for statement, piece in exchange.pieces.items():
        for context in _context_of(statement):
            if context in exchange.pieces:
                piece.needs.append(exchange.pieces[context])
            else:
                piece.worth *= 0.5


def _context_of(statement: Statement) -> Iterator[Statement]:
    before, lead_in = statement.before, statement.lead_in
    if before is not None and (statement.points_back or statement.line.kind == "item"):
        yield before
    elif before is None and lead_in is not None and _bears_on_its_items(lead_in):
        yield lead_in


def _bears_on_its_items(lead_in: Statement) -> bool:
    """ "Removed from the plan:" does; "Here is a summary:" does not."""
    if lead_in.has(Cue.POINTER, Cue.CHEER, Cue.NARRATION):
        return False
    return bool(lead_in.substance) or lead_in.has(Cue.NEGATION, Cue.NEXT_STEP)


def _tie_answer_to_question(exchange: Exchange) -> None:
    """A question is not shown as if unanswered, nor a bare "yes" without what was asked."""
    questions = [each for each in exchange.prompt if each.is_question and each in exchange.pieces]
    answer = next((each for each in exchange.reply if each in exchange.pieces and exchange.pieces[each].worth), None)
    if answer is None or not questions:
        return
    for question in questions:
        if not question.has(Cue.REQUEST, Cue.OPINION):
            exchange.pieces[question].needs.append(exchange.pieces[answer])
    if answer.before is None and (_BARE_ANSWER.match(answer.text) or answer.points_back):
        exchange.pieces[answer].needs.append(exchange.pieces[questions[-1]])


def _name_numbered_answers(exchange: Exchange, previous: Exchange) -> None:
    """ "3. yes, skip it" gets the subject of the third point of the reply that it answers."""
    items = [each for each in exchange.prompt if each.line.number and each.before is None]
    if not items or items[0] is not exchange.prompt[0]:
        return
    for item in items:
        subject = numbered(previous.reply, item.line.number)
        if subject in previous.pieces and item in exchange.pieces:
            piece = exchange.pieces[item]
            piece.text = f'On "{inert(shorten(subject.text, 70)).rstrip(".:")}": {piece.text}'
            piece.terms |= subject.terms
            piece.worth = max(piece.worth, worth.PERSON)
