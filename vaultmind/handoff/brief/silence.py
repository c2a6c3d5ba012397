"""Keeps out of the timeline what a node already says, and what has been taken back."""

from collections import defaultdict
from collections.abc import Sequence

from vaultmind.model.node import Node
from vaultmind.pipeline.connector.position import position_of
from vaultmind.pipeline.scribe.statements import Statement
from vaultmind.pipeline.scribe.words import share, terms

_ECHO = 0.7  # of a claim's terms


class Silence:
    def __init__(self, shown: Sequence[Node], silenced: Sequence[Node]) -> None:
        self._quoted: dict[str, list[Node]] = defaultdict(list)
        for node in (*silenced, *shown):
            self._quoted[node.turn].append(node)
        self._silenced = {node.id for node in silenced}
        self._withdrawn = [(node, _gist(node), terms(node.text)) for node in silenced if not _is_settled(node)]

    def node_quoting(self, statement: Statement, record: Node) -> Node | None:
        quote = statement.quote
        quoting = (node for node in self._quoted.get(record.id, ()) if node.quote)
        return next((node for node in quoting if node.quote in quote or _holds(node, statement)), None)

    def forbids(self, statement: Statement, record: Node) -> bool:
        """Its node is no longer shown, or it says again what such a node said."""
        node = self.node_quoting(statement, record)
        if node is not None:
            return node.id in self._silenced
        return any(
            _echoes(statement, gist, said) and not _speaks_against(statement, gist)
            for withdrawn, gist, said in self._withdrawn
            if not said.isdisjoint(statement.terms) and withdrawn.session == record.session
        )


def _holds(node: Node, statement: Statement) -> bool:
    return len(statement.terms) > 0 and statement.quote in node.quote


def _is_settled(node: Node) -> bool:
    """A finished task or an answered question: the report that closed it has the same words, and is wanted."""
    return node.status == "active" and not node.is_live


def _gist(node: Node) -> frozenset[str]:
    position = position_of(node.text)
    return position.affirmed or position.subject


def _echoes(statement: Statement, gist: frozenset[str], said: frozenset[str]) -> bool:
    is_part_of_it = len(statement.substance) > 1 and statement.substance <= said
    return is_part_of_it or share(gist, statement.terms) >= _ECHO


def _speaks_against(statement: Statement, gist: frozenset[str]) -> bool:
    return any(dropped & gist for dropped in position_of(statement.text).dropped)
