"""The full-text table: a passage for each claim, and for each paragraph of a turn or note."""

import sqlite3

from vaultmind.model.node import Node
from vaultmind.model.record import parse_segments

# A passage's rowid is its node's row times this, plus its number, so a node's passages are one range.
PER_NODE = 4096
SCHEMA = "CREATE VIRTUAL TABLE passages USING fts5(text, tokenize = 'porter unicode61');"


def add(connection: sqlite3.Connection, row: int, node: Node) -> None:
    texts = [segment.text for segment in parse_segments(node.text)] if node.type == "turn" else [node.text]
    paragraphs = [paragraph for text in texts for paragraph in text.split("\n\n") if paragraph.strip()]
    connection.executemany(
        "INSERT INTO passages (rowid, text) VALUES (?, ?)", enumerate(paragraphs[:PER_NODE], row * PER_NODE)
    )


def remove(connection: sqlite3.Connection, row: int) -> None:
    connection.execute("DELETE FROM passages WHERE rowid >= ? AND rowid < ?", (row * PER_NODE, (row + 1) * PER_NODE))
