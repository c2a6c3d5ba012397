"""What a long session kept coming back to, which is often not what it began with."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from vaultmind.handoff.brief.exchanges import Exchange
from vaultmind.pipeline.scribe.words import ROUTINE, terms

_RUN_OF_WORDS = re.compile(r"(?<![\w/.`-])[a-z]+(?: [a-z]+)+(?![\w/`-])")
_LEAST_TURNS = 4
_MOST_SUBJECTS = 3
_STATEMENTS_READ = 12  # of each reply
_TURNS_READ = 60


def subjects(exchanges: Sequence[Exchange]) -> list[str]:
    """The pairs of the person's words that the most replies use, no two sharing a word."""
    recent = exchanges[-_TURNS_READ:]
    persons = {term for each in recent for piece in each.shown(each.prompt) for term in piece.terms}
    replies = Counter(pair for exchange in recent for pair in dict.fromkeys(_pairs(exchange)))
    found: list[str] = []
    for pair, count in replies.most_common():
        if count < _LEAST_TURNS or len(found) == _MOST_SUBJECTS:
            break
        both = terms(pair)
        if len(both) == 2 and both <= persons and both - ROUTINE and both.isdisjoint(terms(" ".join(found))):
            found.append(pair)
    return found


def _pairs(exchange: Exchange) -> Iterator[str]:
    for piece in exchange.shown(exchange.reply)[:_STATEMENTS_READ]:
        for run in _RUN_OF_WORDS.findall(piece.text.lower()):
            yield from map(" ".join, pairwise(run.split()))
