"""Which sentences of a prompt the person wrote themselves.

The readers set logs and code apart. Pasted prose, such as another agent's review, reaches us as the person's.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from vaultmind.nodes.turn import Turn
from vaultmind.nodes.work import parse_steps
from vaultmind.text.patterns import lazy_regex
from vaultmind.text.statements import Statement, statements

_LONGEST_TYPED = 1500  # characters
_DOCUMENT_MARK = lazy_regex(r"^#{1,4} |\*\*\w[^*\n]*\*\*| — |\.\w{1,4}:\d+|^\s*<\w[\w-]*>", re.MULTILINE)
_FEWEST_MARKS = 2


class Sentence(NamedTuple):
    statement: Statement
    segment: int  # which of the turn's `user` segments it lies in
    in_document: bool  # in a part of the prompt that reads as pasted
    after_refusal: bool  # the person had just refused a tool call


def sentences_of(turn: Turn) -> Iterator[Sentence]:
    """Yield each sentence of the person's messages in the turn, marked if it is part of a pasted document."""
    spoken = (at for at, segment in enumerate(turn.segments) if segment.label == "user")
    for number, at in enumerate(spoken):
        prompt = turn.segments[at].text
        start = _document_start(prompt)
        after_refusal = at > 0 and turn.segments[at - 1].label == "work" and _ends_refused(turn.segments[at - 1].text)
        for statement in statements(prompt):
            yield Sentence(statement, number, statement.start >= start, after_refusal)


def typed_statements(turn: Turn) -> list[Statement]:
    return [sentence.statement for sentence in sentences_of(turn) if not sentence.in_document]


def _document_start(prompt: str) -> int:
    """Return the offset at which a pasted document begins, or the prompt's length if it has none.

    A short first line counts as the person's own introduction.
    """
    if len(prompt) <= _LONGEST_TYPED and len(_DOCUMENT_MARK.findall(prompt)) < _FEWEST_MARKS:
        return len(prompt)
    first_line = prompt.partition("\n")[0]
    if len(first_line) > _LONGEST_TYPED or _DOCUMENT_MARK.search(first_line):
        return 0
    return first_line.find(": ") + 1 or len(first_line)


def _ends_refused(work: str) -> bool:
    return any(step.status == "refused" for step in parse_steps(work)[-1:])
