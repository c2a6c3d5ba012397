"""The timeline: a piece for each statement of a turn that no node speaks for."""

from collections import Counter
from collections.abc import Iterator, Sequence

from vaultmind.handoff.brief import worth
from vaultmind.handoff.brief.context import tie
from vaultmind.handoff.brief.exchanges import Exchange
from vaultmind.handoff.brief.pieces import Piece, Row, Section, inert, speaker_label
from vaultmind.handoff.brief.shapes import BriefRequest
from vaultmind.handoff.brief.silence import Silence
from vaultmind.pipeline.scribe.phrases import Cue
from vaultmind.pipeline.scribe.statements import Statement
from vaultmind.pipeline.scribe.words import share, terms, words

_SAYS_SOMETHING = 0.8


def add_pieces(exchanges: Sequence[Exchange], silence: Silence, request: BriefRequest) -> None:
    earlier = worth.of_earlier_session(sum(each.record.session in request.sessions for each in exchanges))
    habits = Counter(opening for exchange in exchanges for opening in set(map(_opening, exchange.reply)))
    for index, exchange in enumerate(exchanges):
        record = exchange.record
        following = exchanges[index + 1] if index + 1 < len(exchanges) else None
        is_inherited = record.session not in request.sessions
        section = Section.EARLIER if is_inherited else Section.TIMELINE if following else Section.STOP
        row = Row(section, record.created, index, record.id)
        weight = worth.of_recency((index + 1) / len(exchanges)) * (earlier if is_inherited else 1)
        for place, (statement, speaker, value) in enumerate(_valued(exchange, following, habits)):
            if not silence.covers(statement, speaker, record):
                exchange.pieces[statement] = Piece(
                    row=row,
                    place=place,
                    speaker=speaker_label(speaker, record, request.author),
                    text=inert(statement.text),
                    terms=statement.terms,
                    worth=value * weight,
                    denies=statement.has(Cue.NEGATION),
                    is_item=statement.line.kind == "item" and statement.before is None,
                    lead_in=exchange.pieces.get(statement.lead_in) if statement.lead_in else None,
                    is_inherited=is_inherited,
                )
        tie(exchange, exchanges[index - 1] if index else None, request.budget)


def _opening(statement: Statement) -> tuple[str, ...]:
    return tuple(words(statement.text[:60])[:3])


def _is_sent_again(exchange: Exchange, following: Exchange | None) -> bool:
    """The person stopped the turn, and reworded the prompt."""
    if exchange.reply or following is None:
        return False
    return share(terms(exchange.turn.said_by("user")), terms(following.turn.said_by("user"))) > 0.7


def _valued(
    exchange: Exchange, following: Exchange | None, habits: Counter[tuple[str, ...]]
) -> Iterator[tuple[Statement, str, float]]:
    beside_paste = bool(exchange.turn.said_by("pasted"))
    for position, statement in enumerate([] if _is_sent_again(exchange, following) else exchange.prompt):
        value = worth.of_person(statement, position, beside_paste=beside_paste, led_to_edits=bool(exchange.turn.files))
        yield statement, "user", value
    for message in exchange.narration:
        for statement in message:
            yield statement, "agent", worth.of_narration(statement)
    standing = worth.of_reply(exchange.turn, exchange.prompt, following.prompt if following else [])
    position = 0
    for statement in exchange.reply:
        value = worth.of_agent(statement, position)
        position += value >= _SAYS_SOMETHING and len(statement.substance) > 3
        yield statement, "agent", value * standing * worth.of_habit(habits[_opening(statement)])
