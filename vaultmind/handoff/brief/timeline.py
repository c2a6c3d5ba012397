"""The timeline: a piece for each statement of a turn that no node speaks for."""

from collections.abc import Iterator, Sequence

from vaultmind.handoff.brief import worth
from vaultmind.handoff.brief.context import tie
from vaultmind.handoff.brief.exchanges import Exchange
from vaultmind.handoff.brief.pieces import Piece, Row, Section, inert, speaker_label
from vaultmind.handoff.brief.shapes import BriefRequest
from vaultmind.handoff.brief.silence import Silence
from vaultmind.pipeline.scribe.phrases import Cue
from vaultmind.pipeline.scribe.statements import Statement

_SAYS_SOMETHING = 0.8


def add_pieces(exchanges: Sequence[Exchange], silence: Silence, request: BriefRequest) -> None:
    for index, exchange in enumerate(exchanges):
        record = exchange.record
        following = exchanges[index + 1] if index + 1 < len(exchanges) else None
        row = Row(Section.TIMELINE if following else Section.STOP, record.created, index, record.id)
        for place, (statement, speaker, value) in enumerate(_valued(exchange, following)):
            if not silence.covers(statement, record):
                exchange.pieces[statement] = Piece(
                    row=row,
                    place=place,
                    speaker=speaker_label(speaker, record, request.author),
                    text=inert(statement.text),
                    terms=statement.terms,
                    worth=value * worth.of_recency((index + 1) / len(exchanges)),
                    denies=statement.has(Cue.NEGATION),
                    is_item=statement.line.kind == "item" and statement.before is None,
                    is_inherited=record.session not in request.sessions,
                )
        tie(exchange, exchanges[index - 1] if index else None)


def _valued(exchange: Exchange, following: Exchange | None) -> Iterator[tuple[Statement, str, float]]:
    beside_paste = bool(exchange.turn.said_by("pasted"))
    for position, statement in enumerate(exchange.prompt):
        yield statement, "user", worth.of_person(statement, position, beside_paste=beside_paste)
    for message in exchange.narration:
        for statement in message:
            yield statement, "agent", worth.of_narration(statement)
    standing = worth.of_reply(exchange.turn, exchange.prompt, following.prompt if following else [])
    position = 0
    for statement in exchange.reply:
        value = worth.of_agent(statement, position)
        position += value >= _SAYS_SOMETHING
        yield statement, "agent", value * standing
