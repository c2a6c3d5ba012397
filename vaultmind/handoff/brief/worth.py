"""How much a successor needs a statement. Every weight is a factor on a plain sentence of the agent's, which is 1."""

import re
from collections.abc import Sequence, Set
from typing import NamedTuple

from vaultmind.handoff.brief.gather import SHORT_SESSION
from vaultmind.model.turn import Turn
from vaultmind.pipeline.scribe.answers import is_short_answer
from vaultmind.pipeline.scribe.phrases import Cue
from vaultmind.pipeline.scribe.reactions import sounds_typed
from vaultmind.pipeline.scribe.statements import Statement
from vaultmind.secrets.finding import REDACTION_MARK

PERSON = 3.5
_LIFT, _MOST_LIFT = 1.4, 2.5
_WEAK, _ASIDE = 0.6, 0.3


class _Cues(NamedTuple):
    """Three grades. Finer weights fit the sessions that they were set on, and no others."""

    telling: Set[Cue]
    weak: Set[Cue]
    aside: Set[Cue]

    def factor(self, cues: frozenset[Cue]) -> float:
        lift = 1.0 if Cue.CHORE in cues else min(_LIFT ** len(cues & self.telling), _MOST_LIFT)
        return lift * _WEAK ** len(cues & self.weak) * _ASIDE ** len(cues & self.aside)


_TAKES_A_SIDE = {Cue.NEGATION, Cue.CONTRAST, Cue.DENIAL, Cue.REVERSAL, Cue.FINDING}
_DIRECTS = {Cue.LASTING_RULE, Cue.RULE, Cue.CONDITION, Cue.REQUEST, Cue.CHOICE}
_CONCLUDES = {Cue.DECIDED, Cue.RECOMMENDS, Cue.ROOT_CAUSE, Cue.REASON}
_REPORTS = {Cue.CHANGED, Cue.NEW_STATE, Cue.CAVEAT, Cue.NEXT_STEP}
_PERSONS = _Cues(
    telling=_TAKES_A_SIDE | _DIRECTS | {Cue.OBJECTION, Cue.CORRECTION, Cue.OPINION},
    weak={Cue.HEDGE, Cue.POINTER},
    aside={Cue.CHORE, Cue.ROLE},
)
_AGENTS = _Cues(
    telling=_TAKES_A_SIDE | _CONCLUDES | _REPORTS,
    weak={Cue.HEDGE, Cue.SUPPOSING, Cue.DELIVERED},  # the latest delivery has its place at the stopping point
    aside={Cue.POINTER, Cue.CHORE, Cue.CHEER, Cue.OFFER, Cue.NARRATION},
)
_HEADINGS = _Cues(telling={Cue.RECAP, Cue.CAVEAT}, weak={Cue.ALTERNATIVES, Cue.SUPPOSING, Cue.CHORE}, aside={Cue.CHEER})
_BY_POSITION = (2.5, 1.6, 1.3)  # a reply opens with its answer
_AFTER_EDITS = 1.4
_AFTER_A_NUDGE = 0.6
_HABIT = 2
_WHOLE = 5  # terms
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


def reads_alone(statement: Statement) -> bool:
    """It states something in full: no question, aside, chore or lead-in."""
    if statement.introduces or statement.is_question or statement.text.endswith("!"):
        return False
    if statement.has(*_AGENTS.weak, *_AGENTS.aside):
        return False
    is_step = statement.line.number and statement.line.kind == "item" and "**" not in statement.quote
    if is_step or statement.is_fragment or _OF_THE_MOMENT.search(statement.text):
        return False
    return len(statement.substance) >= _WHOLE


def of_recency(recency: float) -> float:
    """`recency` runs from 0 for the oldest turn in view to 1 for the newest."""
    return _LAST_TURN if recency == 1 else 0.8 + 0.4 * recency


def of_earlier_session(own_turns: int) -> float:
    """The longer the followed session, the less the ones before it matter."""
    return max(1 - own_turns / SHORT_SESSION, 0.4)


def of_reply(turn: Turn, prompt: Sequence[Statement]) -> float:
    """A report of work done counts for more than talk."""
    worth = _AFTER_EDITS if turn.files else 1.0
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
    worth = PERSON * _PERSONS.factor(statement.cues) * _from_form(statement)
    takes_a_side = statement.has(Cue.OPINION, Cue.CONDITION)
    if (statement.is_question or statement.has(Cue.REQUEST)) and not (turn.files or takes_a_side):
        worth *= _MERE_QUESTION
    return worth / (1 + max(position - 6, 0) / 10)


def of_agent(statement: Statement, position: int) -> float:
    """`position` counts the statements before it that say something."""
    worth = _BY_POSITION[position] if position < len(_BY_POSITION) else 1 / (1 + position / 60)
    worth *= _AGENTS.factor(statement.cues) * _HEADINGS.factor(statement.setting)
    if "**" in statement.quote:
        worth *= 1.3
    elif statement.line.number and statement.line.kind == "item":
        worth *= 0.6  # one step of a walk-through
    if statement.lead_in and statement.lead_in.lead_in:
        worth *= 0.7  # a detail of a detail
    if statement.is_question or statement.text.endswith("!"):
        worth *= 0.3
    return worth * _from_form(statement)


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
