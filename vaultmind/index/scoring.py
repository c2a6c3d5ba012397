"""Scoring passages by their words: BM25, where the passages around one count too."""

import json
import sqlite3
from collections import defaultdict

from vaultmind.index import rows, words
from vaultmind.index.passages import PER_NODE
from vaultmind.model.catalogue import NodeFilter

_MOST_WORDS = 32
_MOST_POSTINGS = 3000  # read in full for one query, rarest word first; other words only add to what those found
_ENOUGH_NODES = 100
_NEARBY = {-3: 0.3, -2: 0.45, -1: 0.6, 1: 0.6, 2: 0.45, 3: 0.3}
_SAME_NODE = 0.3
_DAMPING = 0.6  # so that several words of a question outweigh one rare word that it shares by chance

Posting = tuple[int, float]  # a passage, and one word's BM25 score in it


def score_passages(connection: sqlite3.Connection, query: str, wanted: NodeFilter) -> dict[int, float]:
    """Each passage that holds a word of the query, by id."""
    per_word = _postings(connection, words.query_words(query, most=_MOST_WORDS), wanted)
    scores = {passage: 0.0 for postings in per_word for passage, _ in postings}
    by_node: dict[int, float] = defaultdict(float)
    for postings in per_word:
        here = {passage: score**_DAMPING for passage, score in postings}
        best: dict[int, float] = {}
        for passage, score in here.items():
            best[passage // PER_NODE] = max(score, best.get(passage // PER_NODE, 0))
        # A word counts once for a passage, where it lies nearest.
        reach = dict(here)
        for step, weight in _NEARBY.items():
            for passage, score in here.items():
                if passage + step in scores and score * weight > reach.get(passage + step, 0):
                    reach[passage + step] = score * weight
        for passage, score in reach.items():
            scores[passage] += score
        for row, score in best.items():
            by_node[row] += score
    return {passage: score + _SAME_NODE * by_node[passage // PER_NODE] for passage, score in scores.items()}


def _postings(connection: sqlite3.Connection, query: list[str], wanted: NodeFilter) -> list[list[Posting]]:
    condition, parameters = rows.where(wanted)

    def read(match: str, *, among: set[int] | None = None, limit: int = -1) -> list[Posting]:
        narrowed = "" if among is None else f"AND passages.rowid / {PER_NODE} IN (SELECT value FROM json_each(?))"
        return connection.execute(
            "SELECT passages.rowid, -bm25(passages) FROM passages "
            f"CROSS JOIN nodes NOT INDEXED ON nodes.row = passages.rowid / {PER_NODE} "
            f"WHERE passages MATCH ? AND {condition} {narrowed} ORDER BY passages.rowid DESC LIMIT ?",
            [match, *parameters, *([] if among is None else [json.dumps(list(among))]), limit],
        ).fetchall()

    counts = {match: _count(connection, match) for match in map(words.quoted, query)}
    rarest_first = sorted(filter(counts.__getitem__, counts), key=counts.__getitem__)
    per_word, common, room = [], [], _MOST_POSTINGS
    for match in rarest_first:
        room -= counts[match]
        if room >= 0:
            per_word.append(read(match))
        else:
            common.append(match)
    found = {passage // PER_NODE for postings in per_word for passage, _ in postings}
    if common:
        found |= {passage // PER_NODE for passage, _ in read(" ".join(common), limit=_ENOUGH_NODES)}
    for match in common:
        if len(found) < _ENOUGH_NODES:
            found |= {passage // PER_NODE for passage, _ in read(match, limit=_MOST_POSTINGS // 3)}
    return per_word + [read(match, among=found) for match in common]


def _count(connection: sqlite3.Connection, match: str) -> int:
    return int(connection.execute("SELECT count(*) FROM passages WHERE passages MATCH ?", (match,)).fetchone()[0])
