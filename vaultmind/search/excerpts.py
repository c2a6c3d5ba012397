"""The text of a hit: the best passages of one node, with a warning if they are out of date."""

import heapq
import sqlite3
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from vaultmind.index import passages, rows
from vaultmind.index.passages import MAX_HIT_LENGTH, Kind, Part, Passage
from vaultmind.nodes.identity import short_id
from vaultmind.nodes.node import Node
from vaultmind.text.plain import one_line, shorten

_MAX_TRIED = 20  # passages, for one excerpt
_CONTEXT = 3  # a factor for the passages that make the match readable: its neighbours and the start of the prompt
_GAP = " … "
_LABEL_LENGTH = len("\n\n: ")  # besides the label itself
_MAX_NAMED_CLAIMS = 2
_TITLE_LENGTH = 70
_CLAIM_OPENING = 80  # characters by which a claim is found in a session's summary


class QuotedClaim(NamedTuple):
    row: int
    node: Node
    numbers: set[int]  # of the passages that state it


class Document:
    """A node with its passages, and the claims that were made from them."""

    def __init__(self, node: Node, packed: bytes, claims: Sequence[tuple[int, Node, str]]) -> None:
        """Each of `claims` has its row, and the words to find it by."""
        self.node = node
        self._packed = packed
        self.claims = [QuotedClaim(row, claim, self._passages_with(quote)) for row, claim, quote in claims]

    # These two are computed on first use, since most candidates have no claims and do not become hits.
    @cached_property
    def passages(self) -> list[Passage]:
        return passages.unpack(self._packed)

    @cached_property
    def parts(self) -> list[Part]:
        return passages.parts_of(self.node, self.passages)

    def passage_text(self, number: int) -> str:
        return self.passages[number].text_in(self.parts)

    def outdated_claims(self, number: int) -> list[Node]:
        """Return the claims that this passage states and that are no longer active."""
        return [claim.node for claim in self.claims if claim.node.status != "active" and number in claim.numbers]

    def outdated_passages(self) -> set[int]:
        return {number for claim in self.claims if claim.node.status != "active" for number in claim.numbers}

    def excerpt(self, match: int, scores: Mapping[int, float]) -> str:
        """Return the text of a hit on the passage numbered `match`. Outdated passages are not added to it."""
        warning, outdated = self._warning(match), self.outdated_passages()
        current = {number: score for number, score in scores.items() if number not in outdated}
        text = warning + self._render(self._choose(match, current, MAX_HIT_LENGTH - len(warning)))
        return (text or self.node.title)[:MAX_HIT_LENGTH]

    def _choose(self, match: int, scores: Mapping[int, float], budget: int) -> list[int]:
        """Return the passages to show with the one numbered `match`, in order. Only those in `scores` may be added."""
        shows_work = self.passages[match].is_work

        def value(number: int) -> float:
            is_context = abs(number - match) == 1 or (number == 0 and self.passages[0].kind == Kind.PROMPT)
            return scores[number] * (_CONTEXT if is_context else 1)

        others = (number for number in scores if number != match and (shows_work or not self.passages[number].is_work))
        chosen: list[int] = []
        parts_shown = set()
        for number in (match, *heapq.nlargest(_MAX_TRIED, others, key=value)):
            passage = self.passages[number]
            lead = len(_GAP) if passage.part in parts_shown else len(self.parts[passage.part].label) + _LABEL_LENGTH
            length = lead + passage.end - passage.start
            if length <= budget or number == match:
                chosen.append(number)
                parts_shown.add(passage.part)
                budget -= length
        return sorted(chosen)

    def _render(self, numbers: Sequence[int]) -> str:
        """Join passages. In a turn each speaker's words follow their label, and an ellipsis marks what is skipped."""
        text, previous = "", None
        for number in numbers:
            passage = self.passages[number]
            label, part_text = self.parts[passage.part]
            if previous is None or self.parts[self.passages[previous].part].label != label:
                text += ("\n\n" if text else "") + (f"{label}: " if label else "")
            elif previous < number - 1:
                text += _GAP
            elif passage.position:
                text += part_text[self.passages[previous].end : passage.start][:2]
            else:
                text += "\n\n"
            text += self.passage_text(number)
            previous = number
        return text

    def _warning(self, number: int) -> str:
        """Return the line that keeps an outdated passage from being read as current, or "".

        The rest of a turn tends to repeat a claim and act on it, so a superseded claim marks the whole turn.
        """
        superseded = [claim.node for claim in self.claims if claim.node.status == "superseded"]
        outdated = list({claim.id: claim for claim in (*self.outdated_claims(number), *superseded)}.values())
        if not outdated:
            return ""
        clauses = [_describe_outdated(claim) for claim in outdated[:_MAX_NAMED_CLAIMS]]
        if len(outdated) > _MAX_NAMED_CLAIMS:
            clauses.append(f"and {len(outdated) - _MAX_NAMED_CLAIMS} more")
        return f"[No longer current: {'; '.join(clauses)}]\n"

    def _passages_with(self, quote: str) -> set[int]:
        """Return the numbers of the passages that overlap the quote."""
        if not quote:
            return set()
        starts = [part.text.find(quote) for part in self.parts]
        return {
            number
            for number, passage in enumerate(self.passages)
            if 0 <= starts[passage.part] < passage.end and passage.start < starts[passage.part] + len(quote)
        }


class Documents:
    """The documents of one search, by row. Each is read once."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._cache: dict[int, Document] = {}

    def __getitem__(self, row: int) -> Document:
        if row not in self._cache:
            [(_, node)] = self._select("row = ?", row)
            packed = passages.outlines(self._connection, [row])[row].packed
            self._cache[row] = Document(node, packed, self._claims_from(row, node))
        return self._cache[row]

    def successor(self, node: Node) -> int | None:
        """Return the row of the last node in the chain of those that superseded this one."""
        row, visited = None, {node.id}
        while node.status == "superseded" and node.superseded_by not in visited:
            visited.add(node.superseded_by)
            if found := self._select("id = ?", node.superseded_by):
                row, node = found[0]
        return row

    def linked(self, row: int, *, limit: int) -> list[int]:
        found = self._connection.execute(
            "SELECT row FROM links JOIN nodes ON id = target WHERE source = ? "
            "UNION ALL SELECT source FROM links WHERE target = ? LIMIT ?",
            (row, self[row].node.id, limit),
        )
        return [other for (other,) in found]

    def _claims_from(self, row: int, node: Node) -> list[tuple[int, Node, str]]:
        """Return the claims that a node's text states: each with its row, and the words to find it by."""
        if node.type == "turn":
            return [(at, claim, claim.quote) for at, claim in self._select("turn = ? AND turn != ''", node.id)]
        if node.type == "episodic":  # a session's summary repeats its claims
            linked = self._select("id IN (SELECT target FROM links WHERE source = ?)", row)
            return [(at, claim, one_line(claim.text)[:_CLAIM_OPENING]) for at, claim in linked]
        return []

    def _select(self, condition: str, value: object) -> list[tuple[int, Node]]:
        found = self._connection.execute(f"SELECT row, node FROM nodes WHERE {condition}", (value,))
        return [(row, rows.decode(node)) for row, node in found]


def _describe_outdated(claim: Node) -> str:
    by = f" by {short_id(claim.superseded_by)}" if claim.status == "superseded" and claim.superseded_by else ""
    return f'"{shorten(claim.title, _TITLE_LENGTH)}" was {claim.status}{by}'
