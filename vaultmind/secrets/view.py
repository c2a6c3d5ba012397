"""A text as the rules see it: the same whether it is raw, inside a JSON string or sprinkled with invisibles."""

import re
import string
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from vaultmind.secrets.finding import REDACTION_MARK, SecretSpan

# Stands for each character of a redaction mark. No rule takes it for part of a secret.
MASK = "\x01"

_MARK = re.escape(REDACTION_MARK) + r"[a-z-]{1,40}\]"
_ESCAPED_SPACE = r"\\(?<!\\\\)\\*+[nrt]"
_SPACES = {"n": "\n", "r": " ", "t": "\t"}
_QUOTE_ENTITY = r"&(?:quot|apos|#0?3[49]|#x2[27]);"
# What stands before each line of a quotation, of a step in a turn record, or of a file that a viewer has numbered.
_MARGIN = r"\n(?:  [|>](?!\S)|(?:>(?!\S) ?)++| {0,6}+\d{1,6}+→)"
_ZERO_WIDTH = "\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff"
_WIDE_SPACES = "\x85\u00a0\u2028\u2029\u202f\u3000"
_COLOUR = r"\[[0-9;]{0,40}+[A-Za-z]"
_INVISIBLE = rf"\x1b{_COLOUR}|[{_ZERO_WIDTH}]"
_CODE = r"u([0-9a-fA-F]{4})|U(000[0-9a-fA-F]{5})|x([0-9a-fA-F]{2})"
_UNICODE_ESCAPE = rf"\\(?<!\\\\)\\*+(?:(?:u001[bB]|x1[bB]|033|e){_COLOUR}|{_CODE})"
_KEY_CHARACTERS = (string.ascii_letters + string.digits + "_-").encode()
_KEY_OR_NOT = bytes(ord("k") if byte in _KEY_CHARACTERS else ord(" ") for byte in range(256))
_RUN = b"k" * 16
# Most long runs are names in code. A key has a digit, or capitals where no name would have them.
_NAME = r"(?![a-z]{20})[a-z_-]*+(?:[A-Z][a-z]{2}[a-z_-]*+)*+|[A-Z]{0,12}+(?:_++[A-Z]{1,15}+)++"


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """Compile on first use: most processes need few of the rules."""
    return re.compile(pattern)


class View:
    """`text` has escapes undone, margins blanked and marks masked.

    `folded` is the same in lower-case ASCII, and of the same length.
    `long_runs` are where 16 or more letters, digits, hyphens and underscores follow one another and make no name.
    """

    __slots__ = ("_shortenings", "folded", "long_runs", "text")

    def __init__(self, content: str) -> None:
        self._shortenings: list[_Shortening] = []
        if "\\" in content:
            content = self._shortened(content, _UNICODE_ESCAPE)
            content = compiled(_ESCAPED_SPACE).sub(lambda match: _SPACES[match[0][-1]].rjust(len(match[0])), content)
        if "&" in content and compiled(_QUOTE_ENTITY).search(content):
            content = self._shortened(content, _QUOTE_ENTITY)
        if "\x1b" in content or (not content.isascii() and any(map(content.__contains__, _ZERO_WIDTH))):
            content = self._shortened(content, _INVISIBLE)
        for space in "\x00" if content.isascii() else "\x00" + _WIDE_SPACES:
            if space in content:
                content = content.replace(space, " ")
        if not content.isascii():
            content = content.replace("：", ":")
        if "[" in content and REDACTION_MARK in content:
            content = compiled(_MARK).sub(lambda match: MASK * len(match[0]), content)
        if "\n" in content:
            content = compiled(_MARGIN).sub(lambda match: "\n".ljust(len(match[0])), f"\n{content}")[1:]
        self.text = content
        self.folded = (content if content.isascii() else content.encode("ascii", "replace").decode()).lower()
        self.long_runs = _long_runs(self.text, self.folded)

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
        """Drop each match, or put in its place the character that it stands for."""
        at, after, lost = [], [], [0]

        def replace(match: re.Match[str]) -> str:
            character = chr(int(match[match.lastindex], 16)) if match.lastindex else ""
            if match[0].startswith("&"):
                character = '"' if match[0] in ("&quot;", "&#34;", "&#034;", "&#x22;") else "'"
            at.append(match.start() - lost[-1])
            after.append(at[-1] + len(character))
            lost.append(lost[-1] + len(match[0]) - len(character))
            return character

        content = compiled(pattern).sub(replace, content)
        self._shortenings.append(_Shortening(at, after, lost))
        return content


def _long_runs(text: str, folded: str) -> list[tuple[int, int]]:
    outline = folded.encode().translate(_KEY_OR_NOT) + b" "
    runs = []
    end = 0
    while (start := outline.find(_RUN, end)) >= 0:
        end = outline.index(b" ", start)
        if end - start >= 36 or not compiled(_NAME).fullmatch(text, start, end):
            runs.append((start, end))
    return runs


class _Shortening(NamedTuple):
    """Where each replacement starts and ends in the shorter text, and how many characters are gone by then."""

    at: list[int]
    after: list[int]
    lost: list[int]


@cache
def _led_by(length: int, rest: str) -> re.Pattern[str]:
    # Triggers of one length share a pattern, since compiling it takes longer than most scans.
    return re.compile("." * length + rest)
