"""Turns an approved plan into a decision: its title, why it is needed and what was chosen."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, takewhile

from vaultmind.nodes.kinds import ACCEPTED_PROPOSAL
from vaultmind.nodes.proposal import Proposal
from vaultmind.nodes.turn import Turn
from vaultmind.text.patterns import lazy_regex
from vaultmind.text.plain import shorten
from vaultmind.text.sentences import full_stop, plain
from vaultmind.text.statements import Statement, statements

_LONGEST_PART = 350  # characters
_PLAN_LABEL = lazy_regex(r"^(?:implementation )?plan\W+", re.IGNORECASE)
_STATES_THE_CHOICE = lazy_regex(r"\b(?:approach|solution|design|decisions?|recommendation)\b|^fix$", re.IGNORECASE)


def approved_plans(turn: Turn) -> Iterator[Proposal]:
    """Yield a decision for each plan. A plan with a title and no prose says too little to keep."""
    for plan in (statements(segment.text) for segment in turn.segments if segment.label == "plan"):
        if not plan or len(plan[0].content_terms) < 2:
            continue
        title = plan[0]
        body = [each for each in plan if each.line is not title.line and each.line.kind != "heading"]
        sections = [list(section) for _, section in groupby(body, key=lambda each: each.heading)]
        opening = next((section for section in sections if section[0].line.kind == "text"), [])
        reason = _first_passage(opening)
        choice = [each for each in _first_passage(_about_the_choice(sections, opening)) if each not in reason]
        if reason or choice:
            name = _PLAN_LABEL.sub("", title.text)
            yield Proposal(
                type="decision",
                title=name,
                text=" ".join([f"Approved plan: {full_stop(name)}", *_lines(reason + choice)]),
                quote=title.quote,
                speaker="agent",
                importance=4,
                confidence=4,
                tags=(ACCEPTED_PROPOSAL,),
            )


def _about_the_choice(sections: Sequence[list[Statement]], opening: Sequence[Statement]) -> list[Statement]:
    """Return the section that is headed as the approach, or else the last paragraph of the opening section."""
    for section in sections:
        if section[0].heading and section is not opening and _STATES_THE_CHOICE.search(section[0].heading.text):
            return section
    return [each for each in opening if each.line is opening[-1].line and each.line.kind == "text"]


def _first_passage(section: Sequence[Statement]) -> list[Statement]:
    """Return as much as fits of the first paragraph, with the first sentence of each item of a list that follows it."""
    passage: list[Statement] = []
    for each in takewhile(lambda each: each.line is section[0].line or each.line.kind == "item", section):
        if each.line is section[0].line or each.before is None:
            if passage and sum(len(kept.text) for kept in passage) + len(each.text) > _LONGEST_PART:
                break
            passage.append(each)
    while passage and passage[-1].introduces:
        passage.pop()
    return passage


def _lines(passage: Sequence[Statement]) -> Iterator[str]:
    """Yield the part of each line that the statements cover, without markup."""
    for _, group in groupby(passage, key=lambda each: each.line):
        in_line = list(group)
        text = plain(in_line[0].source[in_line[0].start : in_line[-1].end])
        yield shorten(text if in_line[-1].introduces else full_stop(text), 2 * _LONGEST_PART)
