"""How much a successor needs a statement. Every weight is a factor on a plain sentence of the agent's, which is 1."""

import re
from collections.abc import Mapping
from math import prod

from vaultmind.pipeline.scribe.phrases import Cue
from vaultmind.pipeline.scribe.statements import Statement

PERSON = 3.0
_PERSONS_CUES = {
    Cue.LASTING_RULE: 1.5,
    Cue.RULE: 1.5,
    Cue.CONDITION: 1.3,
    Cue.OPINION: 1.3,
    Cue.REQUEST: 1.2,
    Cue.NEGATION: 1.3,
    Cue.CONTRAST: 1.3,
    Cue.REVERSAL: 1.5,
    Cue.FINDING: 1.3,
    Cue.POINTER: 0.6,
}
_AGENTS_CUES = {
    Cue.DECIDED: 2.0,
    Cue.RECOMMENDS: 1.6,
    Cue.ROOT_CAUSE: 2.0,
    Cue.FINDING: 1.5,
    Cue.CAVEAT: 1.8,
    Cue.NEXT_STEP: 1.5,
    Cue.CHANGED: 1.3,
    Cue.REVERSAL: 1.5,
    Cue.REASON: 1.2,
    Cue.CONTRAST: 1.2,
    Cue.NEGATION: 1.2,
    Cue.HEDGE: 0.7,
    Cue.SUPPOSING: 0.6,
    Cue.POINTER: 0.4,
    Cue.CHEER: 0.3,
    Cue.OFFER: 0.2,
    Cue.NARRATION: 0.1,
}
_UNDER_HEADING = {Cue.RECAP: 1.4, Cue.CAVEAT: 1.5, Cue.ALTERNATIVES: 0.5, Cue.SUPPOSING: 0.6, Cue.CHEER: 0.4}
_BY_POSITION = (2.5, 1.6, 1.3)  # a reply opens with its answer
_MOST_FROM_CUES = 3.0
# What cannot be found again by reading the code: a ticket, a pull request, a commit, a document, a measured limit.
_REFERENCE = re.compile(
    r"\b[A-Z]{2,}-\d+\b|#\d{2,}|/(?:pull|issues)/\d+|\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,10}\b|\.md\b"
    r"|\b\d[\d.,]* ?(?:[KMGT]i?B|bytes|ms|%|seconds|minutes|hours|days)"
)


def of_person(statement: Statement, position: int) -> float:
    worth = PERSON * _from_cues(statement.cues, _PERSONS_CUES) * _from_form(statement)
    if statement.is_question and not statement.has(Cue.REQUEST, Cue.OPINION):
        worth *= 0.5
    return worth / (1 + max(position - 6, 0) / 10)


def of_agent(statement: Statement, position: int) -> float:
    """`position` counts the statements before it that say something."""
    worth = _BY_POSITION[position] if position < len(_BY_POSITION) else 1 / (1 + position / 60)
    worth *= _from_cues(statement.cues, _AGENTS_CUES) * _from_cues(statement.setting, _UNDER_HEADING)
    if "**" in statement.quote:
        worth *= 1.3
    elif statement.line.number and statement.line.kind == "item":
        worth *= 0.6  # one step of a walk-through
    return worth * _from_form(statement) * (0.2 if statement.is_question else 1)


def _from_cues(cues: frozenset[Cue], factors: Mapping[Cue, float]) -> float:
    present = [factor for cue, factor in factors.items() if cue in cues]
    return min(prod(f for f in present if f > 1), _MOST_FROM_CUES) * prod(f for f in present if f < 1)


def _from_form(statement: Statement) -> float:
    if not statement.substance or statement.line.kind == "heading":
        return 0.0
    worth = 1.5 if _REFERENCE.search(statement.text) else 1.0
    if statement.introduces:
        worth *= 0.5
    return worth * min(len(statement.substance) / 3, 1)
