"""Which rules stand, which means that later sessions and CLAUDE.md are given them.

A rule stands for a person only if they worded it as lasting, wrote it down, or confirmed it. That is decided when
reading and never stored, so it holds for older vaults too, and one node can stand for its author and for nobody else.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import dropwhile
from typing import Generic, NamedTuple, TypeVar

from vaultmind.capture.scribe.rule_forms import is_lasting
from vaultmind.nodes.catalogue import Catalogue, NodeFilter
from vaultmind.nodes.fields import RuleFields, TurnFields, is_placed, placement_of
from vaultmind.nodes.identity import written_hash
from vaultmind.nodes.kinds import CONFLICTED, REWORDED, RULE_TYPES
from vaultmind.nodes.node import Node
from vaultmind.nodes.passages import passages_of
from vaultmind.nodes.record import parse_segments
from vaultmind.text.compare import is_negated, same_wording
from vaultmind.text.words import jaccard, terms, words

KEPT, DROPPED = "kept", "dropped"

_LEAST_OVERLAP = 0.7
_LEAST_OVERLAP_OF_A_SUBSET = 0.5

_Value = TypeVar("_Value")

# Every write rebuilds the briefs, which ask about the same quotes each time.
_is_lasting = lru_cache(maxsize=10_000)(is_lasting)


def standing_rules(catalogue: Catalogue, person: str) -> list[Node]:
    """Return the rules that stand for `person`, each once: those they wrote or confirmed, then those they said.

    Within each group the latest comes first. An empty `person` owns every node, as in the personal vault.
    """
    nodes = catalogue.nodes(NodeFilter(types=RULE_TYPES, statuses=("active", "archived")))
    drops = [node for node in nodes if is_drop(node, person)]
    dropped_ids = {source for drop in drops for source in drop.links.get("derived_from", ())}
    dropped = Wordings((wording, drop) for drop in drops for wording in wordings_of(drop))
    current = [node for node in reversed(nodes) if is_current(node) and node.id not in dropped_ids]
    confirmed = [node for node in current if is_confirmed(node, person)]
    said = [
        node
        for node in current
        if not is_confirmed(node, person) and _was_said_as_lasting(catalogue, node, person)
        if not any(map(dropped.find, wordings_of(node)))
    ]
    return _without_repeats([*confirmed, *said])


def is_own(name: str, person: str) -> bool:
    """Whether `name` is this person's. A file written by hand may name no author."""
    return not name or not person or name.casefold() == person.casefold()


def is_current(node: Node) -> bool:
    """Whether the node is live, free of merge conflicts, and not dropped from the briefs."""
    return node.is_live and CONFLICTED not in node.flags and placement_of(node) != "drop"


def is_confirmed(node: Node, person: str) -> bool:
    """Whether the person wrote, edited, approved or kept the node."""
    if node.edited_by and is_own(node.edited_by, person):
        return True
    was_written = not node.scribe and node.speaker != "agent" and not is_quoted_by_agent(node)
    # A teammate's pin or approval sets `edited_by` too, and must not take the rule from its author.
    has_first_text = not node.edited_by or node.hash == written_hash(node.author, node.created, node.text)
    return was_written and is_own(node.author, person) and has_first_text


def is_worded_as_lasting(node: Node) -> bool:
    """Return whether the node quotes the person giving a rule for later sessions too.

    Either the words have that form, such as "always", or the working agent recorded them as a rule.
    """
    return node.speaker == "user" and bool(node.quote) and (is_quoted_by_agent(node) or _is_lasting(node.quote))


def is_quoted_by_agent(node: Node) -> bool:
    """Whether the working agent recorded the node, with a quote that was found in the person's words."""
    return bool(RuleFields.of(node).recorded_by)


def is_drop(node: Node, person: str) -> bool:
    """Whether the node records that this person dropped a rule."""
    return node.status == "archived" and RuleFields.of(node).verdict == DROPPED and is_own(node.author, person)


def is_scripted(record: Node | None) -> bool:
    """Whether a program wrote the turn's prompt. Such a prompt is a template, and its orders are for one call."""
    return record is not None and TurnFields.of(record).scripted


def is_quote_dropped(node: Node, record: Node) -> bool:
    """Whether the person dropped the turn from the briefs, or the passage of it that the node quotes."""
    if not is_placed(record):
        return False
    return placement_of(record) == "drop" or any(
        node.quote in (step.written if step else text) and placement_of(record, key) == "drop"
        for key, label, text, step in passages_of(parse_segments(record.text))
        if label != "todo"
    )


def was_reworded(node: Node) -> bool:
    """Whether a person edited the node to say something that its quote does not."""
    if REWORDED in node.flags:
        return True
    # The release that had the first Scribes set no flag. Later Scribes themselves say more than they quote, and an
    # approval or a pin sets `edited_by` too.
    may_lack_flag = node.scribe.endswith(("builtin/1", "/scribe.1"))
    return may_lack_flag and bool(node.edited_by and node.quote) and not terms(node.text) <= terms(node.quote)


def wordings_of(node: Node) -> list[str]:
    """Return the node's text, its quote, and the wordings that its verdict covers."""
    return list(dict.fromkeys(filter(None, (node.text, node.quote, *RuleFields.of(node).said_as))))


class _Meaning(NamedTuple):
    terms: frozenset[str]
    is_negated: bool
    denied: frozenset[str]  # the terms after the first negation, which tell "tabs, not spaces" from its reverse


class Wordings(Generic[_Value]):
    """A lookup from rules to values, which also finds a rule that is put in other words."""

    def __init__(self, entries: Iterable[tuple[str, _Value]] = ()) -> None:
        self._by_term: dict[str, list[tuple[_Meaning, _Value]]] = defaultdict(list)
        for text, value in entries:
            self.add(text, value)

    def add(self, text: str, value: _Value) -> None:
        meaning = _meaning_of(text)
        for term in meaning.terms:
            self._by_term[term].append((meaning, value))

    def find(self, text: str) -> _Value | None:
        """Return the value of a rule that says what `text` says."""
        if not self._by_term:
            return None
        meaning = _meaning_of(text)
        entries = (entry for term in sorted(meaning.terms) for entry in self._by_term.get(term, ()))
        return next((value for other, value in entries if _is_same_rule(meaning, other)), None)


@lru_cache(maxsize=10_000)
def _meaning_of(text: str) -> _Meaning:
    # A rule made of stop words alone is found only by its exact words.
    found = terms(text) or frozenset([" ".join(words(text)) or text])
    if not is_negated(text):
        return _Meaning(found, False, frozenset())
    return _Meaning(found, True, terms(" ".join(dropwhile(lambda word: not is_negated(word), words(text)))))


def _is_same_rule(a: _Meaning, b: _Meaning) -> bool:
    if a.is_negated != b.is_negated or (a.denied and b.denied and a.denied.isdisjoint(b.denied)):
        return False
    is_subset = a.terms <= b.terms or b.terms <= a.terms
    return jaccard(a.terms, b.terms) >= (_LEAST_OVERLAP_OF_A_SUBSET if is_subset else _LEAST_OVERLAP)


def _was_said_as_lasting(catalogue: Catalogue, node: Node, person: str) -> bool:
    if not is_own(node.author, person) or not is_worded_as_lasting(node) or was_reworded(node):
        return False
    record = catalogue.get(node.turn)
    return record is None or not (is_scripted(record) or is_quote_dropped(node, record))


def _without_repeats(nodes: Iterable[Node]) -> list[Node]:
    """Drop each rule that has the wording or the quote of an earlier one. A paraphrase stays: it may add detail."""
    kept = []
    wordings: dict[frozenset[str], list[str]] = defaultdict(list)
    quotes: dict[str, list[str]] = defaultdict(list)
    for node in nodes:
        own = node.quote if is_quoted_by_agent(node) and not node.edited_by else node.text
        is_repeat = any(same_wording(own, other) for other in wordings[_meaning_of(own).terms])
        if is_repeat or (not node.edited_by and any(node.quote in other for other in quotes[node.turn])):
            continue
        kept.append(node)
        for wording in wordings_of(node):
            wordings[_meaning_of(wording).terms].append(wording)
        if node.turn and node.quote:
            quotes[node.turn].append(node.quote)
    return kept
