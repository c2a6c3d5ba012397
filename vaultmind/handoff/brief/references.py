"""Spells out what a number stands for, since the reader has not seen the list that it is from."""

import re
from collections.abc import Sequence

from vaultmind.handoff.brief import worth
from vaultmind.handoff.brief.exchanges import Exchange
from vaultmind.handoff.brief.pieces import inert
from vaultmind.pipeline.scribe.answers import numbered, subject_of
from vaultmind.pipeline.scribe.statements import Statement

_OPTION = re.compile(r"\b(?:[Oo]ption|[Aa]pproach) #?(\d|[A-D])\b(?! [(—–-])")
_UNEXPLAINED = 0.4


def name_references(exchange: Exchange, earlier: Sequence[Exchange]) -> None:
    earlier = [each for each in earlier if each.record.session == exchange.record.session]
    if earlier:
        _name_numbered_answers(exchange, earlier[-1])
    for statement, piece in exchange.pieces.items():
        if piece.worth and (mention := _OPTION.search(piece.text)) and not statement.line.number:
            sources = earlier if statement in exchange.prompt else [*earlier, exchange]
            if option := _option(mention[1], sources):
                piece.text = (
                    f'{piece.text[: mention.end()]} ["{inert(subject_of(option))}"]{piece.text[mention.end() :]}'
                )
            elif not piece.text.startswith(":", mention.end()):
                piece.worth *= _UNEXPLAINED


def _option(number: str, exchanges: Sequence[Exchange]) -> Statement | None:
    """Any list has a fifth item, so only one that calls itself an option will do."""
    for exchange in reversed(exchanges):
        for each in exchange.reply:
            if each.line.number == number and each in exchange.pieces and _OPTION.match(each.text) and each.substance:
                return each
    return None


def _name_numbered_answers(exchange: Exchange, previous: Exchange) -> None:
    """An answer such as "3. yes, skip it" gets the subject of the third point of the reply before it."""
    items = [each for each in exchange.prompt if each.line.number and each.before is None]
    if not items or items[0] is not exchange.prompt[0]:
        return
    for item in items:
        subject = numbered(previous.reply, item.line.number)
        if subject in previous.pieces and item in exchange.pieces:
            piece = exchange.pieces[item]
            piece.text = f'On "{inert(subject_of(subject))}": {piece.text}'
            piece.needs += exchange.shown([each for each in exchange.prompt if each.before is item])
            piece.terms |= subject.terms
            piece.worth = max(piece.worth, worth.PERSON)
