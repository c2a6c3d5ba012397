"""How much a successor needs a statement. Every weight is a factor on a plain sentence of the agent's, which is 1."""

import re
from collections.abc import Mapping, Sequence
from math import prod

from vaultmind.handoff.brief.gather import SHORT_SESSION
from vaultmind.model.turn import Turn
from vaultmind.pipeline.scribe.answers import is_short_answer
from vaultmind.pipeline.scribe.phrases import Cue
from vaultmind.pipeline.scribe.reactions import sounds_typed
from vaultmind.pipeline.scribe.statements import Statement
from vaultmind.secrets.finding import REDACTION_MARK

PERSON = 3.5
_PERSONS_CUES = {
    Cue.LASTING_RULE: 1.5,
    Cue.RULE: 2.0,
    Cue.OBJECTION: 1.5,
    Cue.CONDITION: 1.3,
    Cue.OPINION: 1.3,
    Cue.REQUEST: 1.2,
    Cue.NEGATION: 1.3,
    Cue.CONTRAST: 1.3,
    Cue.DENIAL: 1.3,
    Cue.REVERSAL: 1.5,
    Cue.FINDING: 1.3,
    Cue.CHOICE: 1.3,
    Cue.CORRECTION: 1.5,
    Cue.HEDGE: 0.6,
    Cue.POINTER: 0.6,
    Cue.CHORE: 0.3,
    Cue.ROLE: 0.1,
}
_AGENTS_CUES = {
    Cue.DECIDED: 2.0,
    Cue.RECOMMENDS: 1.6,
    Cue.ROOT_CAUSE: 2.0,
    Cue.FINDING: 1.5,
    Cue.CAVEAT: 1.8,
    Cue.UNDONE: 1.2,
    Cue.NEXT_STEP: 1.5,
    Cue.CHANGED: 1.2,
    Cue.NEW_STATE: 1.4,
    Cue.REVERSAL: 1.5,
    Cue.REASON: 1.2,
    Cue.CONTRAST: 1.2,
    Cue.DENIAL: 1.2,
    Cue.NEGATION: 1.2,
    Cue.HEDGE: 0.7,
    Cue.SUPPOSING: 0.6,
    Cue.DELIVERED: 0.6,  # the latest such report has its place at the stopping point
    Cue.POINTER: 0.4,
    Cue.CHORE: 0.4,
    Cue.CHEER: 0.3,
    Cue.OFFER: 0.2,
    Cue.NARRATION: 0.1,
}
_UNDER_HEADING = {
    Cue.RECAP: 1.4,
    Cue.CAVEAT: 1.5,
    Cue.ALTERNATIVES: 0.5,
    Cue.SUPPOSING: 0.6,
    Cue.CHEER: 0.4,
    Cue.CHORE: 0.6,
}
_BY_POSITION = (2.5, 1.6, 1.3)  # a reply opens with its answer
_MOST_FROM_CUES = 3.0
_AFTER_EDITS = 1.4
_AFTER_PASTE = 1.1
_AFTER_A_NUDGE = 0.6
_HABIT = 2
_MERE_QUESTION = 0.5
_LAST_TURN = 2.0
_NARRATED = 0.6
_TRANSIENT = 0.3
CLAIMED = 1.6  # the Scribe made a node of it
# A place in a file or a log, or a number from a list that the reader has not seen.
_OF_THE_MOMENT = re.compile(r"\b[Ll]ines? \d+|\d\d:\d\d:\d\d|\b[0-9a-f]{8}-[0-9a-f]{4}-|#\d\b(?! [(—–-])")
# What cannot be found again by reading the code: a ticket, a pull request, a document, a measured limit.
_REFERENCE = re.compile(
    r"\b[A-Z]{2,}-\d+\b|#\d{2,}|/(?:pull|issues|merge_requests)/\d+|/[\w.-]+\.(?:md|rst|adoc)\b"
    r"|\b\d[\d.,]* ?(?:[KMGT]i?B|bytes|ms|%|seconds|minutes|hours|days)"
)


def of_recency(recency: float) -> float:
    """`recency` runs from 0 for the oldest turn in view to 1 for the newest."""
    return _LAST_TURN if recency == 1 else 0.8 + 0.4 * recency


def of_earlier_session(own_turns: int) -> float:
    """The longer the followed session, the less the ones before it matter."""
    return max(1 - own_turns / SHORT_SESSION, 0.4)


def of_reply(turn: Turn, prompt: Sequence[Statement]) -> float:
    """A report of work done or a diagnosis counts for more than talk."""
    worth = _AFTER_EDITS if turn.files else _AFTER_PASTE if turn.said_by("pasted") else 1.0
    asks = (each for each in prompt if each.substance or is_short_answer(each.quote))
    is_nudge = turn.said_by("user") and not turn.said_by("pasted") and all(each.has(Cue.CHORE) for each in asks)
    return worth * (_AFTER_A_NUDGE if is_nudge else 1)


def of_habit(turns: int) -> float:
    """`turns` have a sentence that opens with the same words: the more, the likelier it is a formula."""
    return min(_HABIT / max(turns, 1), 1.0)


def of_narration(statement: Statement) -> float:
    """Between tool calls an agent mostly says what it is about to do. Only what it found is of use later."""
    is_finding = statement.has(Cue.ROOT_CAUSE, Cue.FINDING, Cue.DECIDED, Cue.CAVEAT, Cue.CONTRAST, Cue.DENIAL)
    return of_agent(statement, len(_BY_POSITION)) * _NARRATED if is_finding and not statement.has(Cue.FUTURE) else 0


def of_person(statement: Statement, position: int, turn: Turn) -> float:
    if not sounds_typed(statement, turn):
        return 0.0
    worth = PERSON * _from_cues(statement.cues, _PERSONS_CUES) * _from_form(statement)
    takes_a_side = statement.has(Cue.OPINION, Cue.CONDITION)
    if (statement.is_question or statement.has(Cue.REQUEST)) and not (turn.files or takes_a_side):
        worth *= _MERE_QUESTION
    return worth / (1 + max(position - 6, 0) / 10)


def of_agent(statement: Statement, position: int) -> float:
    """`position` counts the statements before it that say something."""
    worth = _BY_POSITION[position] if position < len(_BY_POSITION) else 1 / (1 + position / 60)
    worth *= _from_cues(statement.cues, _AGENTS_CUES) * _from_cues(statement.setting, _UNDER_HEADING)
    if "**" in statement.quote:
        worth *= 1.3
    elif statement.line.number and statement.line.kind == "item":
        worth *= 0.6  # one step of a walk-through
    if statement.lead_in and statement.lead_in.lead_in:
        worth *= 0.7  # a detail of a detail
    if statement.is_question or statement.text.endswith("!"):
        worth *= 0.3
    return worth * _from_form(statement)


def _from_cues(cues: frozenset[Cue], factors: Mapping[Cue, float]) -> float:
    present = [factor for cue, factor in factors.items() if cue in cues]
    lift = 1.0 if Cue.CHORE in cues else min(prod(f for f in present if f > 1), _MOST_FROM_CUES)
    return lift * prod(f for f in present if f < 1)


def _from_form(statement: Statement) -> float:
    if not statement.substance or statement.line.kind == "heading":
        return 0.0
    worth = 1.5 if _REFERENCE.search(statement.text) else 1.0
    if _OF_THE_MOMENT.search(statement.text) or REDACTION_MARK in statement.text:
        worth *= _TRANSIENT
    if statement.is_fragment:
        worth *= 0.5 if statement.lead_in and not statement.introduces else 0.1
    elif statement.introduces:
        worth *= 0.6 if len(statement.substance) > 4 else 0.2
    return worth * min(sum(len(term) > 1 for term in statement.substance) / 3, 1)
