"""The timeline: a piece for each statement of a turn that no node speaks for."""

from collections import Counter
from collections.abc import Iterator, Sequence

from vaultmind.handoff.brief import worth
from vaultmind.handoff.brief.context import tie
from vaultmind.handoff.brief.exchanges import Exchange
from vaultmind.handoff.brief.hindsight import discount_the_overtaken
from vaultmind.handoff.brief.pieces import Piece, Row, Section, inert, speaker_label
from vaultmind.handoff.brief.references import name_references
from vaultmind.handoff.brief.shapes import BriefRequest
from vaultmind.handoff.brief.silence import Silence
from vaultmind.pipeline.scribe.phrases import Cue
from vaultmind.pipeline.scribe.statements import Statement
from vaultmind.pipeline.scribe.words import share, terms, words

_SAYS_SOMETHING = 0.8
_REFERENCE_REACH = 8  # turns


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
                    worth=value * weight * (worth.CLAIMED if silence.is_claimed(statement, speaker, record) else 1),
                    denies=statement.has(Cue.NEGATION),
                    is_item=statement.line.kind == "item" and statement.before is None,
                    lead_in=exchange.pieces.get(statement.lead_in) if statement.lead_in else None,
                    is_inherited=is_inherited,
                )
    discount_the_overtaken(exchanges)
    for index, exchange in enumerate(exchanges):
        tie(exchange, request.budget)
        name_references(exchange, exchanges[max(index - _REFERENCE_REACH, 0) : index])


def _opening(statement: Statement) -> tuple[str, ...]:
    return tuple(words(statement.text[:60])[:3])


def _conclusion(exchange: Exchange) -> Statement | None:
    """An explanation ends on its verdict, just before any offer to do more."""
    prose = (each for each in reversed(exchange.reply) if not (each.is_question or each.has(Cue.OFFER)))
    last = next(prose, None)
    return last if last and last.line.kind == "text" and not exchange.turn.files else None


def _is_sent_again(exchange: Exchange, following: Exchange | None) -> bool:
    """The person stopped the turn, and reworded the prompt."""
    if exchange.reply or following is None:
        return False
    return share(terms(exchange.turn.said_by("user")), terms(following.turn.said_by("user"))) > 0.7


def _valued(
    exchange: Exchange, following: Exchange | None, habits: Counter[tuple[str, ...]]
) -> Iterator[tuple[Statement, str, float]]:
    for position, statement in enumerate([] if _is_sent_again(exchange, following) else exchange.prompt):
        yield statement, "user", worth.of_person(statement, position, exchange.turn)
    # The last words of a turn that was cut short are narration too, unless the work stopped there.
    was_passed_over = following is not None and exchange.turn.ending == "interrupted"
    for message in (*exchange.narration, exchange.reply if was_passed_over else []):
        for statement in message:
            yield statement, "agent", worth.of_narration(statement)
    standing = worth.of_reply(exchange.turn, exchange.prompt)
    conclusion = _conclusion(exchange)
    position = 0
    for statement in [] if was_passed_over else exchange.reply:
        value = worth.of_agent(statement, min(position, 1) if statement is conclusion else position)
        position += value >= _SAYS_SOMETHING and len(statement.substance) > 3
        yield statement, "agent", value * standing * worth.of_habit(habits[_opening(statement)])
