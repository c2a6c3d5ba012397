"""Ranked search: from scored passages to a short list of hits that do not repeat each other."""

import heapq
import math
import sqlite3
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from vaultmind.index import rows
from vaultmind.index.passages import indexed
from vaultmind.nodes.catalogue import NodeFilter
from vaultmind.nodes.node import Node
from vaultmind.search.excerpts import Documents
from vaultmind.search.scoring import Scores

_CANDIDATES_PER_HIT = 2
_SPARE_CANDIDATES = 8
_SPARE_SCORED = 40  # nodes that are scored besides the number of candidates
_PASSAGES_PER_NODE = 3  # a node scores the sum of its best matches, about as many as one hit can show
_OUTDATED = 0.1  # a factor on the score of what is no longer active
_CLAIM_MATCH = 0.7  # a claim replaces the passage that it quotes if it matches at least this well, in proportion
_LINKED = 0.005  # a linked node's score, in proportion to that of the hit
_HITS_WITH_LINKS = 5
_LINKS_PER_HIT = 5
_NEAR_COPY = 0.8  # the share of their words that two passages have in common


class Hit(NamedTuple):
    node: Node
    text: str  # the claim, or the matching passage of a turn or note with its surroundings
    score: float  # orders the hits of one search, and means nothing beyond it


class _Candidate(NamedTuple):
    score: float = 0
    match: int = 0  # the number of the node's best matching passage


def search(
    connection: sqlite3.Connection,
    query: str,
    wanted: NodeFilter,
    *,
    limit: int,
    current_session: str = "",
    closeness: Mapping[int, float] | None = None,
) -> list[Hit]:
    """Return the best hits, at most one for each node. Pass `Embeddings.closeness(query)` to search by meaning too."""
    candidates = limit * _CANDIDATES_PER_HIT + _SPARE_CANDIDATES
    nodes = candidates + _SPARE_SCORED
    scores = Scores(connection, query, wanted, nodes=nodes, current_session=current_session, closeness=closeness or {})
    ranking = _Ranking(connection, scores, candidates)
    ranking.prefer_claims()
    ranking.add_linked(wanted)
    return ranking.hits(limit)


class _Ranking:
    def __init__(self, connection: sqlite3.Connection, scores: Scores, candidates: int) -> None:
        self._connection = connection
        self._documents = Documents(connection)
        self._scores, self._matches = scores, scores.matches
        totals = {row: _node_score(scores.of(row, numbers).values()) for row, numbers in self._matches.items()}
        best = heapq.nlargest(candidates, totals, key=lambda row: (totals[row], row))
        self._candidates = {row: self._candidate(row) for row in best}

    def prefer_claims(self) -> None:
        """Put an active claim in the place of the passage that it quotes. Its turn stays if another passage matches."""
        for row, (score, match) in list(self._candidates.items()):
            claims = self._documents[row].claims
            strengths = {
                claim.row: max(self._matches[claim.row].values())
                for claim in claims
                if match in claim.numbers and claim.row in self._matches and claim.node.status == "active"
            }
            if not strengths or max(strengths.values()) < _CLAIM_MATCH * self._matches[row][match]:
                continue
            self._raise_to(max(strengths, key=strengths.__getitem__), score)
            del self._candidates[row]
            quoted = {number for claim in claims for number in claim.numbers}
            if self._matches[row].keys() - quoted:
                rest = self._candidate(row, without=quoted)
                # The turn goes after its claims, or its excerpt would show their quotes and so hide them.
                lowest = min(self._candidates[claim.row].score for claim in claims if claim.row in self._candidates)
                self._candidates[row] = rest._replace(score=min(rest.score, math.nextafter(lowest, 0)))

    def add_linked(self, wanted: NodeFilter) -> None:
        """Add the claims that the best hits are linked to, and put whatever superseded a hit above it."""
        offers: list[tuple[int, float]] = []
        for place, row in enumerate(self._best_first()):
            (score, match), document = self._candidates[row], self._documents[row]
            if place < _HITS_WITH_LINKS:
                offers += [(other, score * _LINKED) for other in self._documents.linked(row, limit=_LINKS_PER_HIT)]
            for node in (document.node, *document.outdated_claims(match)):
                if successor := self._documents.successor(node):
                    offers.append((successor, score / _OUTDATED))
        passing = rows.passing(self._connection, {row for row, _ in offers}, wanted)
        for row, score in offers:
            if row in passing and self._documents[row].node.type not in ("turn", "episodic"):
                self._raise_to(row, score)

    def hits(self, limit: int) -> list[Hit]:
        """Return the best candidates, without those that repeat a better one."""
        hits: list[Hit] = []
        words_of_hits: list[set[str]] = []
        for row in self._best_first():
            (score, match), document = self._candidates[row], self._documents[row]
            node, listed = document.node, {hit.node.id for hit in hits}
            match_words = set(indexed(document.passage_text(match)).lower().split())
            shown = {number for claim in document.claims if claim.node.id in listed for number in claim.numbers}
            is_copy = any(
                _is_copy(node, match_words, hit.node, other) for hit, other in zip(hits, words_of_hits, strict=True)
            )
            if is_copy or match in shown or _is_quoted_in(node, hits):
                continue
            others = [number for number in range(len(document.passages)) if number not in shown]
            scores = self._scores.of(row, others) if row in self._matches else dict.fromkeys(others, 0.0)
            hits.append(Hit(node, document.excerpt(match, scores), score))
            words_of_hits.append(match_words)
            if len(hits) == limit:
                break
        return hits

    def _candidate(self, row: int, without: Collection[int] = ()) -> _Candidate:
        """Score a node by its matching passages, counting what is out of date for less."""
        document = self._documents[row]
        outdated = document.outdated_passages()
        is_current = document.node.status in ("active", "pending")
        scores = {
            number: score if is_current and number not in outdated else score * _OUTDATED
            for number, score in self._scores.of(row, sorted(self._matches[row])).items()
            if number not in without
        }
        return _Candidate(_node_score(scores.values()), max(scores, key=scores.__getitem__))

    def _raise_to(self, row: int, score: float) -> None:
        known = self._candidates.get(row, _Candidate())
        self._candidates[row] = known._replace(score=max(known.score, score))

    def _best_first(self) -> list[int]:
        return sorted(self._candidates, key=lambda row: (self._candidates[row].score, row), reverse=True)


def _node_score(scores: Iterable[float]) -> float:
    return sum(sorted(scores)[-_PASSAGES_PER_NODE:])


def _is_quoted_in(claim: Node, hits: list[Hit]) -> bool:
    """Whether a hit on an active claim's turn already shows its words."""
    if claim.status != "active" or not claim.quote:
        return False
    return any(hit.node.id == claim.turn and claim.quote in hit.text for hit in hits)


def _is_copy(node: Node, node_words: set[str], other: Node, other_words: set[str]) -> bool:
    """Whether a node repeats another. Claims must be identical, since two that differ in one word may be opposites."""
    if node.type == "turn":
        return bool(node_words) and len(node_words & other_words) >= _NEAR_COPY * len(node_words | other_words)
    return bool(node.text) and (node.type, node.status, node.text) == (other.type, other.status, other.text)
