"""Splitting a text at the places where it can be cut and still be read."""

import re
from collections.abc import Iterator
from itertools import pairwise

from vaultmind.text.patterns import lazy_regex
from vaultmind.text.sentences import sentence_spans

_PART_BYTES = 320  # a longer paragraph is split into lines, and a longer line into sentences
_LONGEST_PART = 500  # characters; a sentence past this is split between words
_FENCE = lazy_regex(r"\s*(?:```|~~~)")
_WORDS = lazy_regex(rf".{{1,{_LONGEST_PART}}}(?:\s+|\Z)|.{{{_LONGEST_PART}}}", re.DOTALL)
_LEAD_IN = lazy_regex(r"\s*(?:#{1,6} .*|\*\*[^*]*\*\*|.*[:：]\**|[-*_]{3,}|```.*)\s*")


def split_parts(text: str) -> list[str]:
    """Split a text into paragraphs, and long ones into lines and sentences. Joining the parts gives `text` again.

    A heading, or a line that ends in a colon, is one part with what follows it.
    """
    parts: list[str] = []
    lead_in = ""
    for piece in _pieces(text):
        if not piece.strip() and parts and not lead_in:
            parts[-1] += piece
        elif len(lead_in + piece) < _PART_BYTES and _LEAD_IN.fullmatch(piece):
            lead_in += piece
        else:
            parts.append(lead_in + piece)
            lead_in = ""
    return [*parts, lead_in] if lead_in else parts


def _pieces(text: str) -> Iterator[str]:
    for paragraph in _paragraphs(text):
        if _is_short(paragraph):
            yield paragraph
            continue
        for line in paragraph.splitlines(keepends=True):
            for sentence in [line] if _is_short(line) else _sentences(line):
                yield from _WORDS.findall(sentence)


def _sentences(line: str) -> list[str]:
    """Split a line into sentences, each with the space after it. A bracket stays with the sentence before it."""
    starts = [_after_spaces(line, start) for start, _ in sentence_spans(line)][1:]
    cuts = [start for start in starts if start < len(line) and line[start] not in "[("]
    return [line[start:end] for start, end in pairwise([0, *cuts, len(line)])]


def _after_spaces(line: str, at: int) -> int:
    while line[at : at + 1].isspace():
        at += 1
    return at


def _paragraphs(text: str) -> Iterator[str]:
    lines: list[str] = []
    in_fence = False
    for line in text.splitlines(keepends=True):
        if lines and line.strip() and not lines[-1].strip() and not in_fence:
            yield "".join(lines)
            lines = []
        lines.append(line)
        if _FENCE.match(line):
            in_fence = not in_fence
    yield "".join(lines)


def _is_short(text: str) -> bool:
    return len(text.encode()) <= _PART_BYTES
