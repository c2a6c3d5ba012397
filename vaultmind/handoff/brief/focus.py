"""Where the work turned to what it is about now.

A turn began the current work if the words and files that it brought in were rare before it and stay in use after it.
That needs no phrase, so it holds in any language.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from vaultmind.handoff.brief.exchanges import Exchange

_OPENING = 4  # statements of a reply, in which it takes up a subject
_BODY = 20
_TURNS_READ = 60
_LOOKING_BACK = 6  # turns
_TELLING_TERMS = 6
_MEMORY = 0.9  # what a turn counts, against the one after it
_FILE = 2  # counts for as many words


class Onset(NamedTuple):
    exchange: Exchange
    strength: float
    subjects: dict[str, float]  # how far each term's use rose


def onsets(exchanges: Sequence[Exchange]) -> list[Onset]:
    """One for each of the latest turns, oldest first."""
    exchanges = exchanges[-_TURNS_READ - _LOOKING_BACK :]
    used = [_terms(exchange, _BODY) for exchange in exchanges]
    later: Counter[str] = Counter()
    weight, total = 1000, 2000  # the total has two turns in hand, so that one echo does not make a subject
    found = []
    for index in reversed(range(len(exchanges))):
        exchange, before = exchanges[index], used[max(index - _LOOKING_BACK, 0) : index]
        rise = {
            term: later[term] / total - sum(term in each for each in before) / max(len(before), 1)
            for term in _terms(exchange, _OPENING)
            if later[term]
        }
        rise = {term: by * (_FILE if term in exchange.turn.files else 1) for term, by in rise.items() if by > 0}
        found.append(Onset(exchange, sum(sorted(rise.values())[-_TELLING_TERMS:]), rise))
        later.update(dict.fromkeys(used[index], weight))
        total, weight = total + weight, int(weight * _MEMORY)
    return found[:_TURNS_READ][::-1]


def _terms(exchange: Exchange, reach: int) -> set[str]:
    spoken = (*exchange.prompt[:reach], *exchange.reply[:reach])
    return {term for each in spoken for term in each.substance if not term.isdecimal()} | set(exchange.turn.files)
