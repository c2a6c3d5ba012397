"""How much a successor needs a statement. Every weight is a factor on a plain sentence of the agent's, which is 1."""

import re
from collections.abc import Mapping, Sequence
from math import prod

from vaultmind.handoff.brief.gather import SHORT_SESSION
from vaultmind.model.turn import Turn
from vaultmind.pipeline.scribe.answers import is_short_answer, stance_of
from vaultmind.pipeline.scribe.phrases import Cue
from vaultmind.pipeline.scribe.statements import Statement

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
    Cue.POINTER: 0.6,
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
_AFTER_PASTE = 1.3
_AFTER_A_NUDGE = 0.6
_TURNED_DOWN = 0.35
_OBJECTED_TO = 0.6
_ACCEPTED = 1.2
_HABIT = 2
_MERE_QUESTION = 0.5
_LAST_TURN = 2.0
_NARRATED = 0.6
_MAYBE_PASTED = 0.15
_OWN_VOICE = re.compile(r"\b(?:i|we|my|our|me|you|it|this|that|but|please|let's|should|don't)\b|[^\0-\u024f]{4}", re.I)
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


def of_reply(turn: Turn, prompt: Sequence[Statement], next_prompt: Sequence[Statement]) -> float:
    """A report of work done or a diagnosis counts for more than talk, and one that was turned down for less."""
    worth = _AFTER_EDITS if turn.files else _AFTER_PASTE if turn.said_by("pasted") else 1.0
    if prompt and not any(each.substance or is_short_answer(each.quote) for each in prompt):
        worth *= _AFTER_A_NUDGE
    if not next_prompt:
        return worth
    stance = stance_of(next_prompt[0].quote)
    if stance == "refuses" or next_prompt[0].has(Cue.CORRECTION, Cue.REVERSAL):
        return worth * _TURNED_DOWN
    if next_prompt[0].has(Cue.CONTRAST, Cue.DENIAL, Cue.RULE, Cue.OBJECTION):
        return worth * _OBJECTED_TO
    return worth * (_ACCEPTED if stance == "accepts" else 1.0)


def of_habit(turns: int) -> float:
    """`turns` have a sentence that opens with the same words: the more, the likelier it is a formula."""
    return min(_HABIT / max(turns, 1), 1.0)


def of_narration(statement: Statement) -> float:
    """Between tool calls an agent mostly says what it is about to do. Only what it found is of use later."""
    is_finding = statement.has(Cue.ROOT_CAUSE, Cue.FINDING, Cue.DECIDED, Cue.CAVEAT, Cue.CONTRAST, Cue.DENIAL)
    return of_agent(statement, len(_BY_POSITION)) * _NARRATED if is_finding and not statement.has(Cue.FUTURE) else 0


def of_person(statement: Statement, position: int, *, beside_paste: bool, led_to_edits: bool) -> float:
    worth = PERSON * _from_cues(statement.cues, _PERSONS_CUES) * _from_form(statement)
    may_be_pasted = beside_paste or (position > 1 and len(statement.terms) < 4 and not statement.cues)
    if may_be_pasted and not (statement.is_question or _sounds_typed(statement.text)):
        worth *= _MAYBE_PASTED
    if statement.is_question and not (led_to_edits or statement.has(Cue.OPINION)):
        worth *= _MERE_QUESTION
    return worth / (1 + max(position - 6, 0) / 10)


def _sounds_typed(text: str) -> bool:
    """It has a pronoun, or in whatever language, hardly anything but words."""
    chunks = text.split()
    plain = sum(chunk.strip(",.!").isalpha() for chunk in chunks)
    return _OWN_VOICE.search(text) is not None or plain >= max(0.9 * len(chunks), 5)


def of_agent(statement: Statement, position: int) -> float:
    """`position` counts the statements before it that say something."""
    worth = _BY_POSITION[position] if position < len(_BY_POSITION) else 1 / (1 + position / 60)
    worth *= _from_cues(statement.cues, _AGENTS_CUES) * _from_cues(statement.setting, _UNDER_HEADING)
    if "**" in statement.quote:
        worth *= 1.3
    elif statement.line.number and statement.line.kind == "item":
        worth *= 0.6  # one step of a walk-through
    if statement.is_question or statement.text.endswith("!"):
        worth *= 0.3
    return worth * _from_form(statement)


def _from_cues(cues: frozenset[Cue], factors: Mapping[Cue, float]) -> float:
    present = [factor for cue, factor in factors.items() if cue in cues]
    return min(prod(f for f in present if f > 1), _MOST_FROM_CUES) * prod(f for f in present if f < 1)


def _from_form(statement: Statement) -> float:
    if not statement.substance or statement.line.kind == "heading":
        return 0.0
    worth = 1.5 if _REFERENCE.search(statement.text) else 1.0
    if statement.is_fragment:
        worth *= 0.5 if statement.lead_in and not statement.introduces else 0.1
    elif statement.introduces:
        worth *= 0.5
    return worth * min(len(statement.substance) / 3, 1)
