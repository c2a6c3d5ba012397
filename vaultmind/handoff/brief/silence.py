"""Keeps out of the timeline what a node already says, and what has been taken back."""

from collections import defaultdict
from collections.abc import Sequence

from vaultmind.model.node import Node
from vaultmind.pipeline.connector.position import position_of
from vaultmind.pipeline.scribe.phrases import Cue
from vaultmind.pipeline.scribe.statements import Statement
from vaultmind.pipeline.scribe.words import share, terms

_ECHO = 0.7  # of a claim's terms


class Silence:
    def __init__(self, shown: Sequence[Node], silenced: Sequence[Node], in_place: Sequence[Node] = ()) -> None:
        self._claimed: dict[tuple[str, str], list[str]] = defaultdict(list)
        for node in in_place:
            self._claimed[node.turn, node.speaker].append(node.quote)
        self._quotes: dict[tuple[str, str], list[str]] = defaultdict(list)
        for node in (*shown, *silenced):
            # An answered question stays, since its answer may mean nothing without it.
            if node.quote and node.state != "answered":
                self._quotes[node.turn, node.speaker].append(node.quote)
        self._withdrawn: dict[str, list[_Withdrawn]] = defaultdict(list)
        for node in silenced:
            # The report that closed a task has the task's words, and is wanted.
            if node.is_live or node.status != "active":
                self._withdrawn[node.session].append(_Withdrawn(node))

    def is_claimed(self, statement: Statement, speaker: str, record: Node) -> bool:
        """It is the quote of a node that is shown in its place in the timeline."""
        return any(_overlaps(statement, quote) for quote in self._claimed.get((record.id, speaker), ()))

    def covers(self, statement: Statement, speaker: str, record: Node) -> bool:
        if any(_overlaps(statement, quote) for quote in self._quotes.get((record.id, speaker), ())):
            return True
        return any(each.is_echoed_by(statement) for each in self._withdrawn.get(record.session, ()))


def _overlaps(statement: Statement, quote: str) -> bool:
    start = statement.source.find(quote)
    return statement.quote == quote or (start >= 0 and start < statement.end and statement.start < start + len(quote))


class _Withdrawn:
    """A superseded, archived, dropped or conflicted node. A reply often repeats a claim in nearly its words."""

    def __init__(self, node: Node) -> None:
        position = position_of(node.text)
        self._gist = position.affirmed or position.subject
        self._values = position.values & self._gist
        self._terms = terms(node.text)
        self._is_superseded = node.status == "superseded"

    def is_echoed_by(self, statement: Statement) -> bool:
        if self._terms.isdisjoint(statement.terms):
            return False
        is_part_of_it = len(statement.substance) > 1 and statement.substance <= self._terms
        has_its_gist = share(self._gist, statement.terms) >= _ECHO and self._values <= statement.terms
        if not (is_part_of_it or has_its_gist):
            return False
        return not (self._is_superseded and self._is_opposed_by(statement))

    def _is_opposed_by(self, statement: Statement) -> bool:
        dropped = position_of(statement.text).dropped
        return statement.has(Cue.REVERSAL) or any(name & self._gist for name in dropped)
