"""Works out the changes that new nodes bring."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from vaultmind.model.catalogue import Catalogue, NodeFilter
from vaultmind.model.node import Node
from vaultmind.model.proposal import Extraction
from vaultmind.model.turn import Turn
from vaultmind.pipeline.connector.claims import drops


def connect(
    new: Sequence[Node],
    turn: Turn | None,
    catalogue: Catalogue,
    *,
    extraction: Extraction | None = None,
    may_replace: Callable[[Node], bool],
) -> list[Node]:
    changed: dict[str, Node] = {}
    for node in new:
        for old in catalogue.similar(node.text, NodeFilter(types=("decision",)), limit=8):
            if old.created >= node.created or node.status != "active" or not drops(node, old):
                continue
            kind = "supersedes" if may_replace(old) else "contradicts"
            changed[node.id] = changed.get(node.id, node).linked(kind, old.id)
            if kind == "supersedes":
                changed[old.id] = replace(old, status="superseded", superseded_by=node.id)
    return list(changed.values())
