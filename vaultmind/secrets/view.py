"""A text as the rules see it: the same whether it is raw, inside a JSON string or sprinkled with invisibles."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from vaultmind.secrets.finding import REDACTION_MARK, SecretSpan

# Stands for each character of a redaction mark. No rule takes it for part of a secret.
MASK = "\x01"

_MARK = re.escape(REDACTION_MARK) + r"[a-z-]{1,40}\]"
_ESCAPED_SPACE = r"\\(?<!\\\\)\\*+[nrt]"
_ZERO_WIDTH = "\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff"
_WIDE_SPACES = "\x85\u00a0\u2028\u2029\u202f\u3000"
_COLOUR = r"\[[0-9;]{0,40}+[A-Za-z]"
_INVISIBLE = rf"\x1b{_COLOUR}|[{_ZERO_WIDTH}]"
_CODE = r"u([0-9a-fA-F]{4})|U(000[0-9a-fA-F]{5})|x([0-9a-fA-F]{2})"
_UNICODE_ESCAPE = rf"\\(?<!\\\\)\\*+(?:(?:u001[bB]|x1[bB]|033|e){_COLOUR}|{_CODE})"


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """Compile on first use: most processes need few of the rules."""
    return re.compile(pattern)


class View:
    """`text` has escapes undone and marks masked; `folded` is its lower-case ASCII twin, of the same length."""

    __slots__ = ("_shortenings", "folded", "text")

    def __init__(self, content: str) -> None:
        self._shortenings: list[_Shortening] = []
        if "\\" in content:
            content = self._shortened(content, _UNICODE_ESCAPE)
            content = compiled(_ESCAPED_SPACE).sub(lambda match: " " * len(match[0]), content)
        if "\x1b" in content or (not content.isascii() and any(map(content.__contains__, _ZERO_WIDTH))):
            content = self._shortened(content, _INVISIBLE)
        for space in "\x00" if content.isascii() else "\x00" + _WIDE_SPACES:
            if space in content:
                content = content.replace(space, " ")
        if not content.isascii():
            content = content.replace("：", ":")
        if "[" in content and REDACTION_MARK in content:
            content = compiled(_MARK).sub(lambda match: MASK * len(match[0]), content)
        self.text = content
        self.folded = (content if content.isascii() else content.encode("ascii", "replace").decode()).lower()

    def matches(self, trigger: str, rest: str) -> Iterator[re.Match[str]]:
        """Matches in `folded` of the literal `trigger`, then the pattern `rest`."""
        position = 0
        while (start := self.folded.find(trigger, position)) >= 0:
            position = start + 1
            if match := _led_by(len(trigger), rest).match(self.folded, start):
                position = match.end()
                yield match

    def in_content(self, finding: SecretSpan) -> SecretSpan:
        """A finding in the view as one in the content that the view was made from."""
        start, end = finding.start, finding.end
        for shortening in reversed(self._shortenings):
            start += shortening.lost[bisect_right(shortening.after, start)]
            end += shortening.lost[bisect_right(shortening.at, end - 1)]
        return SecretSpan(start, end, finding.rule)

    def _shortened(self, content: str, pattern: str) -> str:
        """Drop each match, or put in its place the character whose code is its group."""
        at, after, lost = [], [], [0]

        def replace(match: re.Match[str]) -> str:
            character = chr(int(match[match.lastindex], 16)) if match.lastindex else ""
            at.append(match.start() - lost[-1])
            after.append(at[-1] + len(character))
            lost.append(lost[-1] + len(match[0]) - len(character))
            return character

        content = compiled(pattern).sub(replace, content)
        self._shortenings.append(_Shortening(at, after, lost))
        return content


class _Shortening(NamedTuple):
    """Where each replacement starts and ends in the shorter text, and how many characters are gone by then."""

    at: list[int]
    after: list[int]
    lost: list[int]


@cache
def _led_by(length: int, rest: str) -> re.Pattern[str]:
    # Triggers of one length share a pattern, since compiling it takes longer than most scans.
    return re.compile("." * length + rest)
