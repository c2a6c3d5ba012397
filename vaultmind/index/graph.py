"""Walking the typed links around a node."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from vaultmind.index import rows
from vaultmind.index.nodes import Index
from vaultmind.model.catalogue import NodeFilter
from vaultmind.model.kinds import LINK_KINDS
from vaultmind.model.node import Node

QUOTES = "quotes"  # from a claim to its turn record
EDGE_KINDS = (*LINK_KINDS, QUOTES)


class Edge(NamedTuple):
    source: str  # the id of the node that holds the link
    kind: str
    target: str


class Graph(NamedTuple):
    nodes: list[Node]  # the start, then nearest first
    edges: list[Edge]  # every link of the wanted kinds between two of the nodes
    hops: dict[str, int]  # by id, the distance from the start
    truncated: bool  # the limit left out nodes that are within reach


def walk(index: Index, start: Node, wanted: NodeFilter, *, hops: int, kinds: Sequence[str], limit: int) -> Graph:
    """Breadth first, along links in both directions. A node that is not wanted is not passed through either."""
    nodes, distances, truncated = [start], {start.id: 0}, False
    for node in nodes:  # grows as it is walked
        if distances[node.id] == hops or truncated:
            break
        for other in _neighbours(index, node, wanted, kinds):
            if other.id in distances:
                continue
            if truncated := len(nodes) == limit:
                break
            distances[other.id] = distances[node.id] + 1
            nodes.append(other)
    edges = [edge for node in nodes for edge in _edges_from(node, kinds) if edge.target in distances]
    return Graph(nodes, edges, distances, truncated)


def _edges_from(node: Node, kinds: Sequence[str]) -> list[Edge]:
    links = {**node.links, QUOTES: (node.turn,) if node.turn else ()}
    return [Edge(node.id, kind, target) for kind in kinds for target in links.get(kind, ())]


def _neighbours(index: Index, node: Node, wanted: NodeFilter, kinds: Sequence[str]) -> Iterator[Node]:
    condition, parameters = rows.where(wanted)
    targets = [edge.target for edge in _edges_from(node, kinds)]
    linked = (
        f"SELECT row FROM nodes WHERE id IN ({', '.join('?' * len(targets))}) "
        f"UNION SELECT source FROM links WHERE target = ? AND kind IN ({', '.join('?' * len(kinds))}) "
        "UNION SELECT row FROM nodes WHERE turn = ? AND turn != ''"
    )
    found = index.connection.execute(
        f"SELECT node FROM nodes NOT INDEXED WHERE row IN ({linked}) AND {condition} "
        "ORDER BY type = 'turn', created DESC, id",
        [*targets, node.id, *kinds, node.id if QUOTES in kinds else "", *parameters],
    )
    return (rows.decode(other) for (other,) in found.fetchall())
