"""Live claims that speak of the same thing, and what a model makes of each pair."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from vaultmind.index.nodes import Index
from vaultmind.llm import BadReplyError, Model, Task, object_schema, packaged_prompt
from vaultmind.model.catalogue import NodeFilter
from vaultmind.model.kinds import CLAIM_TYPES, CONFLICTED
from vaultmind.model.node import Node
from vaultmind.model.text import shorten
from vaultmind.pipeline.scribe.words import likeness, terms
from vaultmind.secrets import Scanner
from vaultmind.upkeep.asking.citing import TEXT, enclosed, list_of

_CLAIMS = NodeFilter(types=tuple(name for name in CLAIM_TYPES if name != "episodic"))
_NEIGHBOURS = 5
_MOST_JUDGED = 60
_LEAST_LIKENESS = 0.15
_LONGEST_TEXT = 400


class Pair(NamedTuple):
    older: Node
    newer: Node
    likeness: float


def close_pairs(index: Index) -> list[Pair]:
    """The most alike first."""
    live = {node.id: node for node in index.nodes(_CLAIMS) if node.is_live and CONFLICTED not in node.flags}
    found = {}
    for node in live.values():
        alike = (other.id for other in index.similar(node.text, _CLAIMS, limit=_NEIGHBOURS + 1))
        for other in filter(None, map(live.get, (*alike, *node.links.get("contradicts", ())))):
            older, newer = sorted((node, other), key=lambda each: (each.created, each.id))
            if older is not newer and (older.id, newer.id) not in found:
                found[older.id, newer.id] = Pair(older, newer, likeness(terms(older.text), terms(newer.text)))
    return sorted(found.values(), key=lambda pair: -pair.likeness)


def judged(pairs: Sequence[Pair], relation: str, model: Model, scanner: Scanner) -> Iterator[tuple[Pair, str]]:
    """Those of the closest pairs that the model says are "same" or "opposed", with its reason. One call."""
    close = [pair for pair in pairs if pair.likeness >= _LEAST_LIKENESS][:_MOST_JUDGED]
    labelled = {f"p{number}": pair for number, pair in enumerate(close, 1)}
    if not labelled:
        return
    listed = "\n\n".join(
        f"{label}\nolder: {shorten(pair.older.text, _LONGEST_TEXT)}\nnewer: {shorten(pair.newer.text, _LONGEST_TEXT)}"
        for label, pair in labelled.items()
    )
    verdicts = list_of(pair=TEXT, reason=TEXT, relation={"type": "string", "enum": ["same", "opposed", "neither"]})
    task = Task(prompt=packaged_prompt("compare", 1), schema=object_schema(verdicts=verdicts))
    given = {each["pair"]: each for each in model.ask(task, enclosed(scanner, [("pairs", listed)])).data["verdicts"]}
    for label, pair in labelled.items():
        if label in given and given[label]["relation"] == relation:
            yield pair, shorten(scanner.scrub(given[label]["reason"]), 200)
    if skipped := labelled.keys() - given.keys():
        raise BadReplyError(f"The model gave no verdict on {len(skipped)} of {len(labelled)} pairs")
