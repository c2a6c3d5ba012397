"""Scoring passages against a query.

A passage gets points for the query's words in and near it, for a session that uses those words often, for closeness in
meaning, and for its kind and place. Its score is e to the power of its points, so one point makes it about three times
as likely to hold the answer, and scores can be added.

The weights are round numbers, chosen on model-labelled questions about the tuning projects.
`python -m benchmarks.search SESSIONS --vary` shows what each one earns.
"""

import heapq
import json
import math
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from itertools import chain

from vaultmind.index import passages, rows, words
from vaultmind.index.passages import PER_NODE, Kind
from vaultmind.nodes.catalogue import NodeFilter

# Weights, in points.
WORDS = 2.0  # times each word's rarity
SESSION = 1.0  # times the logarithm of how much more often the session uses each word than the vault does
MEANING = 15.0  # times the closeness, which seldom exceeds 0.3
PROMPT = 1.5  # what the user said is asked about more often than a reply; claims and notes get these points too
WORK = -2.0  # tool calls, their output and the messages between them are plentiful, and seldom asked about
POSITION = -1.0  # times the logarithm of the passage's place in its message, since the main point tends to come first
# The labelled questions do not measure these two, so tests do.
EVERY_WORD = 4.0  # so that an error message is found in tool output, in spite of its kind and position
CURRENT_SESSION = 0.25  # settles a tie

_NEARBY = {-3: 0.25, -2: 0.5, -1: 0.75, 0: 1, 1: 0.75, 2: 0.5, 3: 0.25}  # the share of a match's points, by distance
_SESSION_SMOOTHING = 300  # passages; a short session's rate of matches is mostly chance

# Bounds on the work of one search.
_MAX_QUERY_WORDS = 32
_MAX_POSTINGS = 2000  # read in full, rarest word first; commoner words are looked up only in the shortlisted nodes

Postings = dict[str, list[int]]  # by word, as an FTS5 string: the ids of the passages that have it
Signal = list[tuple[float, list[int]]]  # one word, or the meaning: points, and the ids of the passages that get them


class Scores:
    """The scores of the passages in the nodes that match a query best. A node is named by its row."""

    def __init__(
        self,
        connection: sqlite3.Connection,
        query: str,
        wanted: NodeFilter,
        *,
        nodes: int,
        current_session: str,
        closeness: Mapping[int, float],
    ) -> None:
        """Score about `nodes` nodes that have the query's words, and those in `Embeddings.closeness`."""
        query_words = [words.quoted(word) for word in words.query_words(query, limit=_MAX_QUERY_WORDS)]
        found = _Words(connection, query_words)
        kept = found.shortlist(wanted, nodes) | rows.passing(connection, _nodes_of(closeness), wanted)
        postings = found.postings_in(kept)

        signals = [[(WORDS * found.weights[word], ids)] for word, ids in postings.items()]
        signals.append([(MEANING * value, [each]) for each, value in closeness.items() if each // PER_NODE in kept])
        self._points = _add_up(map(_with_neighbours, signals))
        if query_words and len(postings) == len(query_words):
            for passage in set.intersection(*map(set, postings.values())):
                self._points[passage] += EVERY_WORD

        # By row and passage number, the points for a passage's own text. A passage with none is not listed.
        self.matches: dict[int, dict[int, float]] = {row: {} for row in kept}
        for points, ids in chain.from_iterable(signals):
            for passage in ids:
                in_node, number = self.matches[passage // PER_NODE], passage % PER_NODE
                in_node[number] = in_node.get(number, 0) + points

        self._outlines = passages.outlines(connection, kept)
        self._session_points = found.session_points({outline.session for outline in self._outlines.values()} - {""})
        if current_session in self._session_points:
            self._session_points[current_session] += CURRENT_SESSION
        self._by_kind = {Kind.BODY: PROMPT, Kind.PROMPT: PROMPT, Kind.REPLY: 0, Kind.MATERIAL: 0}

    def of(self, row: int, numbers: Iterable[int]) -> dict[int, float]:
        """Return the scores of these passages of a node that is in `matches`, by number."""
        outline = self._outlines[row]
        for_session = self._session_points.get(outline.session, 0)
        scores = {}
        for number in numbers:
            kind, position = outline.kind_and_position(number)
            for_place = self._by_kind.get(kind, WORK) + POSITION * math.log1p(position)
            scores[number] = math.exp(self._points.get(row * PER_NODE + number, 0) + for_session + for_place)
        return scores


class _Words:
    """Where a query's words occur. Only SQLite's quick pass over each word's list grows with the vault."""

    def __init__(self, connection: sqlite3.Connection, query_words: list[str]) -> None:
        self._connection = connection
        self._vault_size = passages.count(connection)
        counting = "SELECT count(*) FROM passages WHERE passages MATCH ?"
        counts = {word: count for word in query_words if (count := connection.execute(counting, (word,)).fetchone()[0])}
        # Each word of a long query counts for less, or the words would drown every other signal.
        self._scale = 1 / math.sqrt(len(counts) or 1)
        # The square root lets several words of a question outweigh one rare word that it shares by chance.
        self.weights = {
            word: self._scale * math.sqrt(math.log1p(self._vault_size / count)) for word, count in counts.items()
        }
        self._rare: Postings = {}
        self._common: list[str] = []
        total = 0
        for word in sorted(counts, key=counts.__getitem__):
            total += counts[word]
            if total <= _MAX_POSTINGS:
                self._rare[word] = self._ids("passages MATCH ?", word)
            else:
                self._common.append(word)
        self._outlines = passages.outlines(connection, _nodes_of(chain.from_iterable(self._rare.values())))

    def shortlist(self, wanted: NodeFilter, size: int) -> set[int]:
        """Return about `size` nodes: those with most of the rare words, then the newest with the common ones.

        Of nodes with the same words the shorter is kept, so that a claim is not crowded out by turns.
        """
        totals = _add_up(dict.fromkeys(_nodes_of(ids), self.weights[word]) for word, ids in self._rare.items())
        passing = rows.passing(self._connection, totals, wanted)
        kept = set(heapq.nlargest(size, passing, key=lambda row: (totals[row], -self._outlines[row].size, row)))
        if self._common:
            kept |= self._newest(" ".join(self._common), wanted, size)  # those that have all of them
        for word in self._common:
            if len(kept) < size:
                kept |= self._newest(word, wanted, size * 3)
        return kept

    def postings_in(self, nodes: Collection[int]) -> Postings:
        postings = {word: [each for each in ids if each // PER_NODE in nodes] for word, ids in self._rare.items()}
        among = f"passages MATCH ? AND rowid / {PER_NODE} IN (SELECT value FROM json_each(?))"
        return postings | {word: self._ids(among, word, json.dumps(list(nodes))) for word in self._common}

    def session_points(self, sessions: Collection[str]) -> dict[str, float]:
        """Give points to the sessions that use the rare words more often than the whole vault does."""
        sizes = passages.count_by_session(self._connection, sessions)
        points = dict.fromkeys(sizes, 0.0)
        for ids in self._rare.values():
            counts = Counter(self._outlines[passage // PER_NODE].session for passage in ids)
            rate = len(ids) / self._vault_size
            for session, size in sizes.items():
                ratio = (counts[session] / rate + _SESSION_SMOOTHING) / (size + _SESSION_SMOOTHING)
                points[session] += SESSION * self._scale * math.log(ratio)
        return points

    def _ids(self, condition: str, *parameters: str) -> list[int]:
        # One JSON array is several times quicker to fetch than a row for each id.
        found = self._connection.execute(f"SELECT json_group_array(rowid) FROM passages WHERE {condition}", parameters)
        ids: list[int] = json.loads(found.fetchone()[0])
        return ids

    def _newest(self, match: str, wanted: NodeFilter, limit: int) -> set[int]:
        """Return the nodes of the last `limit` passages that match and pass the filter."""
        condition, parameters = rows.where(wanted)
        found = self._connection.execute(
            f"SELECT nodes.row FROM passages CROSS JOIN nodes NOT INDEXED ON nodes.row = passages.rowid / {PER_NODE} "
            f"WHERE passages MATCH ? AND {condition} ORDER BY passages.rowid DESC LIMIT ?",
            [match, *parameters, limit],
        )
        return {row for (row,) in found}


def _nodes_of(ids: Iterable[int]) -> set[int]:
    return {passage // PER_NODE for passage in ids}


def _add_up(signals: Iterable[Mapping[int, float]]) -> dict[int, float]:
    totals: dict[int, float] = defaultdict(float)
    for signal in signals:
        for key, value in signal.items():
            totals[key] += value
    return totals


def _with_neighbours(signal: Signal) -> dict[int, float]:
    """Spread points to the nearby passages. Each passage counts the signal once, where it is strongest."""
    weakest_first = sorted((points * share, step, ids) for points, ids in signal for step, share in _NEARBY.items())
    return {passage + step: points for points, step, ids in weakest_first for passage in ids}
