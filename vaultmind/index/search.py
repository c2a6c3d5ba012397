"""Ranked search: from scored passages to a short list of hits that do not repeat each other."""

import heapq
import json
import sqlite3
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from vaultmind.index import excerpt, rows, words
from vaultmind.index.passages import LONGEST_TEXT, PER_NODE, Passage, split
from vaultmind.index.scoring import score_passages
from vaultmind.model.catalogue import NodeFilter
from vaultmind.model.identity import short_id
from vaultmind.model.node import Node

_CANDIDATES_PER_HIT = 8
_LEAST_CANDIDATES = 80
_BY_SPEAKER = {"user": 1.1, "pasted": 0.7}
_CLAIM = 1.0
_CURRENT_SESSION = 1.05
_OUTDATED = 0.5
_NEIGHBOUR = 0.4  # of the score of the hit that it is linked to
_LINKED_HITS = 5
_NEAR_COPY = 0.8  # of their words in common
_BY_MEANING = 0.5


class Hit(NamedTuple):
    node: Node
    text: str  # the claim, or the matching passage of a turn or note
    score: float  # orders the hits of one search, and means nothing beyond it


@dataclass
class _Source:
    """A node that may give hits."""

    node: Node
    passages: list[Passage]
    claims: dict[int, list[tuple[int, Node]]]  # by passage number: the claims made from it, with their rows
    taken: set[int] = field(default_factory=set)

    def outdated(self, numbers: range) -> list[Node]:
        made = (claim for number in numbers for _, claim in self.claims.get(number, ()))
        return list({claim.id: claim for claim in made if claim.status != "active"}.values())


def search(
    connection: sqlite3.Connection,
    query: str,
    wanted: NodeFilter,
    *,
    limit: int,
    current_session: str = "",
    closeness: Mapping[int, float] | None = None,
) -> list[Hit]:
    """`closeness` is, by passage id, how near in meaning the nearest passages are to the query."""
    scores = score_passages(connection, query, wanted)
    if closeness:
        scores = _blended(scores, closeness, _passing(connection, {p // PER_NODE for p in closeness}, wanted))
    best = heapq.nlargest(max(_LEAST_CANDIDATES, limit * _CANDIDATES_PER_HIT), scores, key=lambda p: (scores[p], p))
    ranking = _Ranking(connection, wanted, scores, current_session)
    return ranking.hits(best, limit)


def _blended(scores: dict[int, float], closeness: Mapping[int, float], passing: set[int]) -> dict[int, float]:
    top = max(scores.values(), default=0) or 1
    blended = {passage: (1 - _BY_MEANING) * score / top for passage, score in scores.items()}
    for passage, near in closeness.items():
        if passage // PER_NODE in passing:
            blended[passage] = blended.get(passage, 0) + _BY_MEANING * near
    return blended


def _passing(connection: sqlite3.Connection, among: set[int], wanted: NodeFilter) -> set[int]:
    condition, parameters = rows.where(wanted)
    found = connection.execute(
        f"SELECT row FROM nodes NOT INDEXED WHERE row IN (SELECT value FROM json_each(?)) AND {condition}",
        [json.dumps(list(among)), *parameters],
    )
    return {row for (row,) in found}


class _Ranking:
    def __init__(
        self, connection: sqlite3.Connection, wanted: NodeFilter, scores: dict[int, float], current_session: str
    ) -> None:
        self._connection = connection
        self._wanted = wanted
        self._scores = scores
        self._current_session = current_session
        self._sources: dict[int, _Source] = {}

    def hits(self, candidates: list[int], limit: int) -> list[Hit]:
        weighed = {passage: self._scores[passage] * self._prior(passage) for passage in candidates}
        self._prefer_claims(weighed)
        self._add_neighbours(weighed)
        hits: list[Hit] = []
        shown: list[tuple[Node, set[str]]] = []
        for passage in sorted(weighed, key=lambda passage: (weighed[passage], passage), reverse=True):
            row, number = divmod(passage, PER_NODE)
            source = self._source(row)
            said = set(words.written_words(source.passages[number].text.lower()))
            if number in source.taken or any(_is_copy(source.node, said, *other) for other in shown):
                continue
            if any(hit.node.id == source.node.turn and source.node.quote in hit.text for hit in hits):
                continue
            shown.append((source.node, said))
            hits.append(Hit(source.node, self._text(row, number), weighed[passage]))
            if len(hits) == limit:
                break
        return hits

    def _prior(self, passage: int) -> float:
        row, number = divmod(passage, PER_NODE)
        source = self._source(row)
        node = source.node
        prior = _BY_SPEAKER.get(source.passages[number].label or node.speaker, 1.0)
        if node.status in ("superseded", "archived", "rejected") or source.outdated(range(number, number + 1)):
            prior *= _OUTDATED
        if node.session and node.session == self._current_session:
            prior *= _CURRENT_SESSION
        return prior * (_CLAIM if node.type != "turn" else 1)

    def _prefer_claims(self, weighed: dict[int, float]) -> None:
        """A claim that matches stands in for the passage that it quotes."""
        for passage in list(weighed):
            row, number = divmod(passage, PER_NODE)
            source = self._source(row)
            made = [at * PER_NODE for at, _ in source.claims.get(number, ()) if at * PER_NODE in weighed]
            if source.node.type == "turn" and made:
                claim = max(made, key=weighed.__getitem__)
                if self._scores[claim] >= _STANDS_IN * self._scores[passage]:
                    weighed[claim] = max(weighed[claim], weighed.pop(passage))

    def _add_neighbours(self, weighed: dict[int, float]) -> None:
        """What the best hits are linked to, and what replaced a claim that one of them states."""
        lifts: dict[int, float] = {}
        for passage in heapq.nlargest(_LINKED_HITS, weighed, key=weighed.__getitem__):
            row, number = divmod(passage, PER_NODE)
            source = self._source(row)
            linked = self._connection.execute(
                "SELECT row FROM links JOIN nodes ON id = target WHERE source = ?1 "
                "UNION ALL SELECT source FROM links WHERE target = ?2 LIMIT 20",
                (row, source.node.id),
            )
            for (other,) in linked:
                lifts[other] = max(lifts.get(other, 0), _NEIGHBOUR * weighed[passage])
            for old in (source.node, *source.outdated(range(number, number + 1))):
                for other in self._successors(old):
                    lifts[other] = max(lifts.get(other, 0), weighed[passage] / _OUTDATED)
        for row in _passing(self._connection, set(lifts), self._wanted):
            if self._source(row).node.type not in ("turn", "episodic"):
                weighed[row * PER_NODE] = max(weighed.get(row * PER_NODE, 0), lifts[row])

    def _successors(self, old: Node) -> list[int]:
        """The row of the node at the end of a chain of supersessions, if there is one."""
        visited, rows_found = {old.id}, []
        while old.status == "superseded" and old.superseded_by not in visited:
            visited.add(old.superseded_by)
            for row, old in self._select("id = ? LIMIT 1", old.superseded_by):  # noqa: B020, B007
                rows_found = [row]
        return rows_found

    def _text(self, row: int, number: int) -> str:
        source = self._source(row)

        def around(room: int) -> range:
            return excerpt.surroundings(
                source.passages,
                number,
                score=lambda other: self._scores.get(row * PER_NODE + other, 0),
                taken=source.taken,
                room=room,
            )

        span = around(LONGEST_TEXT)
        warning = _warning(source.outdated(span))
        if warning:
            narrower = around(LONGEST_TEXT - len(warning))
            span = range(max(span.start, narrower.start), min(span.stop, narrower.stop))
            warning = _warning(source.outdated(span))
        source.taken.update(span)
        return (warning + excerpt.render(source.passages, span))[:LONGEST_TEXT] or source.node.title

    def _source(self, row: int) -> _Source:
        if row not in self._sources:
            [(_, node)] = self._select("row = ?", row)
            source = self._sources[row] = _Source(node, split(node), {})
            if node.type == "turn":
                for at, claim in self._select("turn = ? AND turn != ''", node.id):
                    for number in excerpt.holding(source.passages, claim.quote):
                        source.claims.setdefault(number, []).append((at, claim))
            elif node.type == "episodic":  # it repeats the claims of its session
                made = self._select("id IN (SELECT target FROM links WHERE source = ?)", row)
                source.claims = dict.fromkeys(range(len(source.passages)), made)
        return self._sources[row]

    def _select(self, condition: str, value: object) -> list[tuple[int, Node]]:
        found = self._connection.execute(f"SELECT row, node FROM nodes WHERE {condition}", (value,))
        return [(row, rows.decode(node)) for row, node in found]


_STANDS_IN = 0.6


def _is_copy(node: Node, said: set[str], other: Node, other_said: set[str]) -> bool:
    """Two claims that differ in one word may be opposites, so only a passage is dropped for being nearly the same."""
    if node.type != "turn":
        return node.type == other.type and node.status == other.status and bool(said) and said == other_said
    return len(said & other_said) >= _NEAR_COPY * len(said | other_said)


def _warning(outdated: list[Node]) -> str:
    fates = [
        f"{claim.short_id} was superseded by {short_id(claim.superseded_by)}"
        if claim.status == "superseded" and claim.superseded_by
        else f"{claim.short_id} is {claim.status}"
        for claim in outdated[:3]
    ]
    return f"[Not all current: {'; '.join(fates)}] " if fates else ""
