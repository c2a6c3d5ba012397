"""Turning text into the terms that search would match, so that `forget` finds whatever search finds.

SQLite folds and stems the words with the tokenizer of the index.
"""

import sqlite3
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import closing

from vaultmind.index.passages import TOKENIZER
from vaultmind.nodes.tombstone import Terms
from vaultmind.text import tokens
from vaultmind.text.patterns import lazy_regex

_SCHEMA = f"""
CREATE VIRTUAL TABLE forms USING fts5(form, tokenize = '{TOKENIZER}', content = '');
CREATE VIRTUAL TABLE terms USING fts5vocab(forms, instance);
"""
_ACCENTS = lazy_regex("[\u0300-\u036f]")


def terms_of(pieces: Sequence[str]) -> list[Terms]:
    """Return each piece's terms, in each of the ways that `tokens.readings` reads a word."""
    readings = [[tokens.readings(word) for word in _words(piece)] for piece in pieces]
    stems = _stems(form for piece in readings for word in piece for reading in word for form in reading)
    found = []
    for piece in readings:
        by_reading = [[form for word in piece for form in word[way]] for way in range(len(Terms._fields))]
        found.append(Terms(*(tuple(term for form in forms for term in stems[form]) for forms in by_reading)))
    return found


def _words(piece: str) -> list[str]:
    """Split into words both before and after normalising, which turns signs such as ™ into letters."""
    return [
        word for raw in tokens.written_words(piece) for word in tokens.written_words(unicodedata.normalize("NFKC", raw))
    ]


def _folded(form: str) -> str:
    """Drop case and every accent. SQLite drops one from a Greek or Cyrillic letter only if it is a separate mark."""
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", form.casefold())))


def _stems(forms: Iterable[str]) -> dict[str, list[str]]:
    stems: dict[str, list[str]] = {form: [] for form in forms}
    rows = list(stems.values())
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript(_SCHEMA)
        connection.executemany("INSERT INTO forms (rowid, form) VALUES (?, ?)", enumerate(map(_folded, stems)))
        for row, term in connection.execute("SELECT doc, CAST(term AS BLOB) FROM terms ORDER BY doc, offset"):
            rows[row].append(term.decode(errors="replace"))  # the stemmer counts bytes, and can cut a letter in two
    return stems
