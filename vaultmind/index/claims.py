"""Which claims hold which words, at a cost that does not grow with the vault. The prompt hook imports this."""

import sqlite3

from vaultmind.index.words import quoted

PER_WORD = 100


def holding(connection: sqlite3.Connection, *words: str) -> list[int]:
    """The rows of the claims that hold all these words; of very many, those indexed last."""
    found = connection.execute(
        "SELECT rowid FROM claims WHERE claims MATCH ? ORDER BY rowid DESC LIMIT ?",
        (" ".join(map(quoted, words)), PER_WORD),
    )
    return [row for (row,) in found]


def share(rows: list[int], last_row: int) -> float:
    """About what part of all nodes holds the word for which `holding` gave these rows."""
    return len(rows) / (last_row if len(rows) < PER_WORD else last_row - rows[-1] + 1)


def last_row(connection: sqlite3.Connection) -> int:
    return connection.execute("SELECT max(row) FROM nodes").fetchone()[0] or 1
