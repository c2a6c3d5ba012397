"""Whether words report that a condition has been met. In doubt they do not: an open task costs less than a lost one."""

import re
from collections.abc import Iterator

from vaultmind.pipeline.scribe.phrases import Cue
from vaultmind.pipeline.scribe.statements import Statement, statements
from vaultmind.pipeline.scribe.words import share, terms, word_set, words

_DENIALS = word_set("no not never none neither nor nothing nobody cannot without zero")
# Each of these spoils a report, unless the condition has the word too.
_DOUBTS = word_set("""
    fail fails failed failing failure failures broke broken breaks unable flaky sometimes but except although though
    however only some most mostly partly partially partial half almost nearly yet still pending remaining remains left
    if whether when once until till unless before assuming provided suppose imagine
    will would should could must may might shall maybe perhaps probably likely hopefully seems think believe assume
    need needs want wants hope expect expected plan plans planned planning goal aim intend going gonna let lets let's
    please todo next later soon tomorrow try trying tried attempt attempted working start started starting begin began
    check checking verify verifying ensure confirm sure task tasks criteria criterion condition done_when acceptance
    wip draft stub skeleton scaffold placeholder prepare toward towards revert reverted reverts fixup previously
    skip skipped disable disabled claims claimed says said
""")
_ABOUT_IT = re.compile(
    r"\b(?:(?:tests?|docs?|specs?|notes?|issue|ticket|design|proposal) (?:for|on|about|of|that)|document(?:s|ed)?|"
    r"(?:\d+ (?:out )?of|to (?:be|get|make|see)|used to)|\w+'(?:ll|d))\b"
)
_NOT_A_REPORT = (Cue.NEXT_STEP, Cue.LATER, Cue.SUPPOSING, Cue.OFFER, Cue.HEDGE, Cue.UNFINISHED, Cue.UNDONE)
_STATES_A_FACT = word_set("is are was were has have now pass passes passed passing works green succeeds succeeded")
_SAYS_ONLY_DONE = terms("complete finished successfully")
_PARTICIPLE = re.compile(r"\w{2,}[^e]ed|written|built|made|sent|gone")
_SOURCE = re.compile(r"\bfrom (?:the )?(\w+)")
_ENOUGH = 0.85  # of the condition's terms; all of them, up to six


def in_turn(condition: str, said: list[Statement]) -> str:
    """The statement that reports the condition as met, or ""."""
    return _last_word(condition, said, in_commit=False)


def in_commit(condition: str, message: str) -> str:
    """A commit's message is a report, though it is worded as an order. Its subject speaks for all of it."""
    said = statements(re.sub(r"^\w+(?:\([^()\n]*\))?!?: (?=.)", lambda kind: kind[0].replace(":", ""), message))
    return "" if not said or _doubts(said[0], condition) else _last_word(condition, said, in_commit=True)


def _last_word(condition: str, said: list[Statement], *, in_commit: bool) -> str:
    """Of the statements about the condition, the last one counts."""
    wanted = terms(condition) - _SAYS_ONLY_DONE
    about = [each for each in said if share(wanted, each.terms) >= _ENOUGH]
    if not about or not _holds(about[-1], condition) or not (in_commit or _is_report(about[-1], condition)):
        return ""
    is_taken_back = any(each.before is about[-1] and each.points_back and _doubts(each, condition) for each in said)
    return "" if is_taken_back else about[-1].text


def _holds(statement: Statement, condition: str) -> bool:
    if statement.is_question or statement.introduces or _is_unticked(statement):
        return False
    if _doubts(statement, condition) or any(_doubts(each, "") or each.is_question for each in _above(statement)):
        return False
    sources = [set(_SOURCE.findall(text.lower())) for text in (statement.text, condition)]
    numbers = {word for word in words(condition) if any(map(str.isdigit, word))}
    return (
        _denials(statement.text) == _denials(condition)
        and statement.has(Cue.NEGATION) == _cues(condition, Cue.NEGATION)
        and (not all(sources) or sources[1] <= sources[0])
        and numbers <= set(words(statement.text))
    )


def _is_report(statement: Statement, condition: str) -> bool:
    """In a turn, "add the limit" and "adding the limit" do not say that it is added."""
    spoken = words(statement.text)
    if statement.has(Cue.REQUEST, Cue.NARRATION, Cue.INTENDS, Cue.RULE, Cue.GOAL) or spoken[0] in ("get", "run", "see"):
        return False
    if not all(word in spoken for word in words(condition) if _PARTICIPLE.fullmatch(word)):
        return False
    is_under_way = any(word.endswith("ing") and terms(word) <= terms(condition) for word in _new(spoken, condition))
    states_it = statement.has(Cue.FINISHED, Cue.CHANGED) or not _STATES_A_FACT.isdisjoint(spoken)
    return not is_under_way and (states_it or _is_said_outright(spoken, condition))


def _is_said_outright(spoken: list[str], condition: str) -> bool:
    """A condition with a verb of its own, as in "the export returns CSV"."""
    verbs = [word for word in words(condition)[1:-1] if word.endswith("s")]
    return bool(verbs) and set(verbs) <= set(spoken)


def _new(spoken: list[str], condition: str) -> set[str]:
    return set(spoken) - set(words(condition)) - _STATES_A_FACT


def _doubts(statement: Statement, condition: str) -> bool:
    about_it = set(_ABOUT_IT.findall(statement.text.lower().replace("’", "'")))
    return (
        not _DOUBTS.isdisjoint(_new(words(statement.text), condition))
        or any(phrase not in condition.lower() for phrase in about_it)
        or any(statement.has(cue) and not _cues(condition, cue) for cue in _NOT_A_REPORT)
        or _denials(statement.text) > _denials(condition)
    )


def _cues(condition: str, cue: Cue) -> bool:
    return any(each.has(cue) for each in statements(condition))


def _denials(text: str) -> int:
    return sum(word in _DENIALS or word.endswith("n't") for word in words(text))


def _is_unticked(statement: Statement) -> bool:
    line_start = statement.source.rfind("\n", 0, statement.start) + 1
    return any(mark in statement.source[line_start : statement.end] for mark in ("[ ]", "❌", "✗", "⏳"))


def _above(statement: Statement) -> Iterator[Statement]:
    return filter(None, (statement.lead_in, statement.heading))
