"""The text that the rules search, and the span that they return."""

import codecs
import re
import string
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from vaultmind.text.patterns import lazy_regex

REDACTION_MARK = "[REDACTED:"

# Stands for each character of a redaction mark. No rule takes it for part of a secret.
MASK = "\x01"

_MARK = re.escape(REDACTION_MARK) + r"[a-z-]{1,40}\]"
_ESCAPED_SPACE = r"\\(?<!\\\\)\\*+[nrt]"
_SPACES = {"n": "\n", "r": " ", "t": "\t"}
_QUOTE_ENTITY = r"&(?:quot|apos|#0?3[49]|#x2[27]);"
# What stands before each line of a quotation, of a step in a turn record, or of a file that a viewer has numbered.
_MARGIN = r"\n(?:  [|>](?!\S)|(?:>(?!\S) ?)++| {0,6}+\d{1,6}+→)"
# Git packs a binary file's change, and writes it in base 85. That shows no secret, and by chance looks like many.
_BASE85 = r"[0-9A-Za-z!#$%&()*+;<=>?@^_`{|}~-]"
_BINARY_PATCH = rf"(?m)^(?:literal|delta) \d++\n(?:z{_BASE85}{{65}}\n)*+(?:[A-Za-y](?:{_BASE85}{{5}}){{1,13}}\n)?(?=\n)"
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

# UTF-32 comes first, since its little-endian mark begins with that of UTF-16.
_MARKS = (
    ((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE), "utf-32"),
    ((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE), "utf-16"),
)
_WIDE_STRING = lazy_regex(rb"\x00[\t-~](?:\x00[\t-~]){7,}+")


@dataclass(frozen=True, slots=True)
class SecretSpan:
    """Where a secret is: `content[start:end]` is all of it. `rule` names what found it."""

    start: int
    end: int
    rule: str


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """Compile a pattern on first use, since most processes need few of the rules."""
    return re.compile(pattern)


class View:
    """A text normalised for the rules, so that they find the same in raw text and inside a JSON string.

    `text` has escapes undone, invisible characters dropped, margins and binary patches blanked, and redaction marks
    masked. `lowered` is the same in lower-case ASCII, and of the same length. `long_runs` are the spans of 16 or more
    letters, digits, hyphens and underscores that are not a name in code.
    """

    __slots__ = ("_shortenings", "long_runs", "lowered", "text")

    def __init__(self, content: str) -> None:
        self._shortenings: list[_Shortening] = []
        if "GIT binary patch\n" in content:
            content = compiled(_BINARY_PATCH).sub(lambda match: compiled(".").sub(" ", match[0]), content)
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
        if "\n" in content and any(sign in content for sign in "|>→"):
            content = compiled(_MARGIN).sub(lambda match: "\n".ljust(len(match[0])), f"\n{content}")[1:]
        self.text = content
        self.lowered = (content if content.isascii() else content.encode("ascii", "replace").decode()).lower()
        self.long_runs = _long_runs(self.text, self.lowered)

    def matches(self, trigger: str, rest: str) -> Iterator[re.Match[str]]:
        """Yield the matches in `lowered` of the literal `trigger` followed by the pattern `rest`."""
        position = 0
        pattern = _after_trigger(len(trigger), rest)
        while (start := self.lowered.find(trigger, position)) >= 0:
            position = start + 1
            if match := pattern.match(self.lowered, start):
                position = match.end()
                yield match

    def original_span(self, finding: SecretSpan) -> SecretSpan:
        """Convert a span of the view to a span of the content that the view was made from."""
        start, end = finding.start, finding.end
        for shortening in reversed(self._shortenings):
            start += shortening.lost[bisect_right(shortening.after, start)]
            end += shortening.lost[bisect_right(shortening.at, end - 1)]
        return SecretSpan(start, end, finding.rule)

    def _shortened(self, content: str, pattern: str) -> str:
        """Drop each match, or replace it with the character that it stands for, and record how the positions moved."""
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


def _long_runs(text: str, lowered: str) -> list[tuple[int, int]]:
    """Return `View.long_runs`. Translating the bytes and searching for a literal is faster than a pattern."""
    if len(lowered) < len(_RUN):
        return []
    outline = lowered.encode().translate(_KEY_OR_NOT) + b" "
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
def _after_trigger(length: int, rest: str) -> re.Pattern[str]:
    # Triggers of one length share a pattern, since compiling it takes longer than most scans.
    return re.compile("." * length + rest)


def as_text(content: bytes) -> str:
    """Decode a file for scanning. In a binary file, both ASCII and UTF-16 strings come out readable."""
    if b"\x00" not in content:
        return content.decode("utf-8-sig", "replace")
    for marks, encoding in _MARKS:
        if content.startswith(marks):
            # A shell's `>>` may have added UTF-8 to the file, so its plain reading counts too.
            return content.decode(encoding, "replace") + "\n" + content.decode("utf-8", "replace")
    return _WIDE_STRING.sub(_narrowed, content).decode("utf-8", "replace")


def _narrowed(wide: re.Match[bytes]) -> bytes:
    """Return the letters of a UTF-16 string in a binary file, one byte each.

    Little-endian text has its first letter before the match. Otherwise a NUL marks the start of the string.
    """
    letters = wide[0][1::2]
    before = wide.string[max(wide.start() - 2, 0) : wide.start()]
    return b"\x00" + letters if len(before) == 2 and before.isalnum() else letters
