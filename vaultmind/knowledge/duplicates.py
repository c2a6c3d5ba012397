"""Finds pairs of similar claims, for `dedupe` and `lint --contradictions`, and merges duplicates."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from vaultmind.capture.connector.contradictions import contradicts
from vaultmind.errors import UsageError
from vaultmind.index.nodes import Index
from vaultmind.llm import (
    STRING,
    BadReplyError,
    Model,
    ModelError,
    Task,
    array_schema,
    enum_schema,
    object_schema,
    packaged_prompt,
    tagged_text,
)
from vaultmind.memory import authoring
from vaultmind.nodes.catalogue import NodeFilter
from vaultmind.nodes.fields import TaskFields, placement_of, with_placement
from vaultmind.nodes.kinds import CLAIM_TYPES, CONFLICTED, STATED_TYPES
from vaultmind.nodes.node import Node
from vaultmind.secrets import Scanner
from vaultmind.text.compare import is_negated, same_wording
from vaultmind.text.plain import shorten
from vaultmind.text.times import EPOCH
from vaultmind.text.words import jaccard, terms
from vaultmind.vault.open_vault import OpenVault
from vaultmind.vault.transaction import Transaction

_CLAIMS = NodeFilter(types=STATED_TYPES)
_MAX_NEIGHBOURS = 5
_MAX_TERMS_COMPARED = 8
_MAX_CLAIMS_PER_TERM = 200
_MAX_PAIRS_SENT = 60
_MIN_SIMILARITY_SENT = 0.15
_MAX_TEXT_SENT = 400


class Pair(NamedTuple):
    older: Node
    newer: Node
    similarity: float  # the share of their terms that both have


def similar_pairs(index: Index) -> list[Pair]:
    """Return the pairs of live claims that share rare terms or are linked as contradicting, most similar first."""
    nodes = [node for node in index.nodes(_CLAIMS) if node.is_live and CONFLICTED not in node.flags]
    term_sets = [terms(node.text) for node in nodes]
    places = {node.id: place for place, node in enumerate(nodes)}
    linked = {
        (min(place, places[target]), max(place, places[target]))
        for place, node in enumerate(nodes)
        for target in node.links.get("contradicts", ())
        if places.get(target, place) != place
    }
    pairs = (
        Pair(nodes[a], nodes[b], jaccard(term_sets[a], term_sets[b]))
        for a, b in sorted({*_neighbours(term_sets), *linked})
    )
    return sorted(pairs, key=lambda pair: -pair.similarity)


def _neighbours(term_sets: Sequence[frozenset[str]]) -> Iterator[tuple[int, int]]:
    """Pair each claim with the earlier ones that share most of its rarest terms. The work per claim is bounded."""
    frequency = Counter(term for each in term_sets for term in each)
    claims_with: dict[str, list[int]] = defaultdict(list)
    first_with: dict[frozenset[str], int] = {}
    for place, own in enumerate(term_sets):
        rarest = sorted((term for term in own if term in claims_with), key=lambda term: (frequency[term], term))
        shared = Counter(
            other for term in rarest[:_MAX_TERMS_COMPARED] for other in claims_with[term][-_MAX_CLAIMS_PER_TERM:]
        )
        yield from ((other, place) for other, _ in shared.most_common(_MAX_NEIGHBOURS))
        if first_with.setdefault(own, place) != place:
            yield first_with[own], place
        for term in own:
            claims_with[term].append(place)


def model_verdicts(pairs: Sequence[Pair], relation: str, model: Model, scanner: Scanner) -> Iterator[tuple[Pair, str]]:
    """Ask the model about the closest pairs in one call. Yield those that it finds in `relation`, with its reason."""
    close = [pair for pair in pairs if pair.similarity >= _MIN_SIMILARITY_SENT][:_MAX_PAIRS_SENT]
    labelled = {f"p{number}": pair for number, pair in enumerate(close, 1)}
    if not labelled:
        return
    listed = "\n\n".join(
        f"{label}\nolder: {shorten(pair.older.text, _MAX_TEXT_SENT)}\nnewer: {shorten(pair.newer.text, _MAX_TEXT_SENT)}"
        for label, pair in labelled.items()
    )
    verdicts = array_schema(
        object_schema(pair=STRING, reason=STRING, relation=enum_schema(["same", "opposed", "neither"]))
    )
    task = Task(prompt=packaged_prompt("compare", 1), schema=object_schema(verdicts=verdicts))
    answer = model.ask(task, scanner.scrub(tagged_text([("pairs", listed)])))
    given = {each["pair"]: each for each in answer.data["verdicts"]}
    for label, pair in labelled.items():
        if label in given and given[label]["relation"] == relation:
            yield pair, shorten(scanner.scrub(given[label]["reason"]), 200)
    if skipped := labelled.keys() - given.keys():
        raise BadReplyError(f"The model gave no verdict on {len(skipped)} of {len(labelled)} pairs")


_DUPLICATE_SIMILARITY = 0.7  # of their terms in common


@dataclass(frozen=True)
class Merge:
    keep: Node
    duplicate: Node
    reason: str
    is_exact: bool  # the same words, but for case, punctuation and padding


@dataclass
class Duplicates:
    merges: list[Merge] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def propose_merges(vault: OpenVault, model: Model | None) -> Duplicates:
    """Find duplicates by their wording, and have the model, if any, judge the similar pairs that remain."""
    merges, undecided, problems = [], [], []
    for pair in similar_pairs(vault.index):
        older, newer = pair.older, pair.newer
        if older.type != newer.type or _task_details(older) != _task_details(newer):
            continue
        if pair.similarity < _DUPLICATE_SIMILARITY:
            undecided.append(pair)
        elif contradicts(older, newer):
            continue
        elif same_wording(older.text, newer.text):
            merges.append(_proposed_merge(pair, "the same words", is_exact=True))
        elif _negation_and_numbers(older) == _negation_and_numbers(newer):
            merges.append(_proposed_merge(pair, f"{pair.similarity:.0%} of their words in common"))
        else:
            undecided.append(pair)
    if model:
        try:
            for pair, reason in model_verdicts(undecided, "same", model, vault.scanner):
                merges.append(_proposed_merge(pair, f"the model says: {reason}"))
        except ModelError as error:
            problems.append(f"Duplicates were sought by wording only: {vault.scanner.scrub(str(error))}")
    return Duplicates(_independent(merges), problems)


def _independent(merges: Sequence[Merge]) -> list[Merge]:
    """Return merges that can be made in any order: no node is archived twice, or both kept and archived."""
    chosen = []
    kept: set[str] = set()
    archived: set[str] = set()
    for each in sorted(merges, key=lambda each: (not each.is_exact, _keep_order(each.keep))):
        if each.keep.id not in archived and each.duplicate.id not in archived and each.duplicate.id not in kept:
            chosen.append(each)
            kept.add(each.keep.id)
            archived.add(each.duplicate.id)
    return chosen


def merge(transaction: Transaction, keep: Node, duplicate: Node) -> Node:
    """Archive `duplicate` in favour of `keep`, which gains its files, tags and importance. Return `keep`."""
    if keep.id == duplicate.id or not all(node.is_live and node.type in CLAIM_TYPES for node in (keep, duplicate)):
        raise UsageError(f"{duplicate.short_id} cannot be merged into {keep.short_id}; name two active claims.")
    lists = ("files", "entities", "tags")
    joined = {name: tuple(dict.fromkeys((*getattr(keep, name), *getattr(duplicate, name)))) for name in lists}
    authoring.edit(transaction, duplicate, verb="Archive", status="archived", superseded_by=keep.id)
    changes: dict[str, Any] = {
        **joined,
        "importance": max(keep.importance, duplicate.importance),
        "links": keep.linked("related", duplicate.id).links,
        "extra": with_placement(keep, "pin").extra if placement_of(duplicate) == "pin" else keep.extra,
    }
    return authoring.edit(transaction, keep, editor=transaction.author, verb="Merge into", **changes)


def _task_details(node: Node) -> list[str]:
    """Return the fields in which two tasks must agree to be duplicates."""
    task = TaskFields.of(node)
    return [node.state, task.assignee, task.done_when, task.priority, task.progress]


def _negation_and_numbers(node: Node) -> tuple[bool, frozenset[str]]:
    """Return what two nearly equal claims must share to be duplicates."""
    return is_negated(node.text), frozenset(term for term in terms(node.text) if term[0].isdigit())


def _keep_order(node: Node) -> tuple[bool, bool, bool, datetime, str]:
    """Sort first the node to keep: one that a person wrote, else one that the user said, else the oldest dated one."""
    return node.is_machine_made, node.speaker == "agent", node.created == EPOCH, node.created, node.id


def _proposed_merge(pair: Pair, reason: str, *, is_exact: bool = False) -> Merge:
    keep, duplicate = sorted((pair.older, pair.newer), key=_keep_order)
    return Merge(keep, duplicate, reason, is_exact)
