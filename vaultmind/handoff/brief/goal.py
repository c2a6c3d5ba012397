"""What the work is for. Few people say so outright, and a long session drifts from how it began."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from vaultmind.handoff.brief.exchanges import Exchange
from vaultmind.handoff.brief.pieces import Piece, Row, Section
from vaultmind.model.node import Node
from vaultmind.pipeline.scribe.rules import OPENING_REQUEST
from vaultmind.pipeline.scribe.words import ROUTINE, terms_of_word

_RUN_OF_WORDS = re.compile(r"(?<![\w/.`-])[a-z]+(?: [a-z]+)+(?![\w/`-])")
_LEAST_TURNS = 3  # that speak of a subject
_SUBJECTS = 4
_LONG_SESSION = 10  # turns
_STATEMENTS_READ = 12  # of each turn


def goal(nodes: Sequence[Node], typed: Mapping[str, Piece], exchanges: Sequence[Exchange]) -> list[Piece]:
    """The latest intent and stated goal; and short of those, how the work began and what it kept coming back to."""
    sessions = {exchange.record.session for exchange in exchanges}
    goals = [node for node in nodes if node.type == "goal" and (node.session in sessions or not node.is_machine_made)]
    intents = [node for node in nodes if node.type == "intent"]
    stated = [node for node in goals if OPENING_REQUEST not in node.tags]
    pieces = [typed[node.id] for node in (*intents[-1:], *stated[-1:], *goals[-1:])]
    if not goals and (opening := next((found for each in exchanges[:-1] if (found := _asked(each))), None)):
        opening.row = opening.row._replace(section=Section.GOAL, remark="how it began")
        opening.needs.clear()
        pieces.append(opening)
    if not stated and len(exchanges) >= _LONG_SESSION and (subjects := _subjects(exchanges)):
        last = exchanges[-1].record
        text = f"Most discussed: {', '.join(subjects)}."
        row = Row(Section.GOAL, last.created, len(exchanges), last.id)
        pieces.append(Piece(row=row, speaker="", text=text, terms=frozenset(), worth=0))
    return pieces


def _asked(exchange: Exchange) -> Piece | None:
    return next((piece for piece in exchange.shown(exchange.prompt) if piece.worth and len(piece.terms) > 2), None)


def _subjects(exchanges: Sequence[Exchange]) -> list[str]:
    """The pairs of words that the most turns use, no two sharing a word."""
    turns = Counter(pair for exchange in exchanges for pair in dict.fromkeys(_pairs(exchange)))
    found: list[str] = []
    taken: set[tuple[str, ...]] = set()
    for pair, count in turns.most_common(10 * _SUBJECTS):
        if count >= _LEAST_TURNS and taken.isdisjoint(map(terms_of_word, pair)):
            found.append(" ".join(pair))
            taken.update(map(terms_of_word, pair))
    return found[:_SUBJECTS]


def _pairs(exchange: Exchange) -> Iterator[tuple[str, str]]:
    for piece in exchange.shown((*exchange.prompt, *exchange.reply))[:_STATEMENTS_READ]:
        for run in _RUN_OF_WORDS.findall(piece.text.lower()):
            yield from (pair for pair in pairwise(run.split()) if _names_something(*pair))


def _names_something(first: str, second: str) -> bool:
    return len(first) > 1 and bool(terms_of_word(second)) and not ROUTINE.issuperset(terms_of_word(first))
