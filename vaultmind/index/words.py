"""The words that the full-text tables hold, and looking claims up by them. SQLite does the stemming.

The prompt hook imports this, so it imports nothing slow, not even `re`.
"""

import sqlite3

from vaultmind.text.tokens import STOP_WORDS, forms, written_words

CLAIMS_PER_WORD = 100  # so that the cost of a look-up does not grow with the vault
_PASSAGES_PER_COMPLETION = 1000
_LONGEST_ENDING = 8  # that stemming takes off


def query_words(text: str, *, limit: int) -> list[str]:
    """Return the distinct words to look up, or the `limit` longest. Stop words count only if there is nothing else."""
    every = list(dict.fromkeys(form for word in dict.fromkeys(written_words(text)) for form in forms(word)))
    content = [word for word in every if word not in STOP_WORDS] or every
    return content if len(content) <= limit else sorted(content, key=len, reverse=True)[:limit]


def quoted(word: str) -> str:
    """Return the word as an FTS5 string, in which nothing is an operator."""
    return '"' + word.replace('"', '""') + '"'


def claims_with(connection: sqlite3.Connection, *words: str) -> list[int]:
    """Return the rows of the claims that have all these words: at most `CLAIMS_PER_WORD`, the last indexed first."""
    found = connection.execute(
        "SELECT rowid FROM claims WHERE claims MATCH ? ORDER BY rowid DESC LIMIT ?",
        (" ".join(map(quoted, words)), CLAIMS_PER_WORD),
    )
    return [row for (row,) in found]


def completions(connection: sqlite3.Connection, start: str, *, limit: int) -> list[str]:
    """Return the commonest stored words that begin with `start`, which is in lower case and may itself be one."""
    # The table is searched by stems, and a word's stem may be shorter than what was typed of it.
    for length in range(len(start), max(1, len(start) - _LONGEST_ENDING), -1):
        found = connection.execute(
            "SELECT words FROM passages WHERE passages MATCH ? ORDER BY rowid DESC LIMIT ?",
            (f"{quoted(start[:length])}*", _PASSAGES_PER_COMPLETION),
        )
        counts: dict[str, int] = {}
        for word in " ".join(text for (text,) in found).lower().split():
            if word.startswith(start):
                counts[word] = counts.get(word, 0) + 1
        if counts:
            return sorted(counts, key=lambda word: (word != start, -counts[word], word))[:limit]
    return []


def frequency(claim_rows: list[int], last_row: int) -> float:
    """Estimate the share of all nodes that have a word, from the rows that `claims_with` returned for it."""
    rows_searched = last_row if len(claim_rows) < CLAIMS_PER_WORD else last_row - claim_rows[-1] + 1
    return len(claim_rows) / rows_searched


def last_row(connection: sqlite3.Connection) -> int:
    """Return the highest row of a node, which is a quick estimate of their number."""
    return connection.execute("SELECT max(row) FROM nodes").fetchone()[0] or 1
