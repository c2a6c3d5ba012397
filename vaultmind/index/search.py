"""Ranked search over the passages."""

import re
import sqlite3
from typing import NamedTuple

from vaultmind.index import rows
from vaultmind.index.passages import PER_NODE
from vaultmind.model.catalogue import NodeFilter
from vaultmind.model.node import Node


class Hit(NamedTuple):
    node: Node
    text: str  # the claim, or the matching passage of a turn or note
    score: float


def search(connection: sqlite3.Connection, query: str, wanted: NodeFilter, *, limit: int) -> list[Hit]:
    words = list(dict.fromkeys(re.findall(r"[^\W_]+", query.lower())))[:40]
    if not words:
        return []
    condition, parameters = rows.where(wanted)
    found = connection.execute(
        f"SELECT nodes.node, passages.text, -rank FROM passages JOIN nodes ON nodes.row = passages.rowid / {PER_NODE} "
        f"WHERE passages MATCH ? AND {condition} ORDER BY rank LIMIT ?",
        [" OR ".join(f'"{word}"' for word in words), *parameters, limit],
    )
    return [Hit(rows.decode(node), text[:1000], score) for node, text, score in found]


def similar(connection: sqlite3.Connection, text: str, wanted: NodeFilter, *, limit: int) -> list[Node]:
    hits = search(connection, text, wanted, limit=limit)
    return list({hit.node.path: hit.node for hit in hits}.values())
