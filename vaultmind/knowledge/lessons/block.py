"""Reading and replacing the marked block in an instruction file, without changing any byte outside it."""

import codecs
import re

from vaultmind.errors import FormatError
from vaultmind.text.patterns import lazy_regex
from vaultmind.text.plain import one_line, printable

START, END = "<!-- vaultmind:lessons:start -->", "<!-- vaultmind:lessons:end -->"
_LINE = lazy_regex(rb"([^\r\n]*)(?:\r\n|\r|\n|\Z)")
_FENCE = lazy_regex(rb" {0,3}(`{3,}(?!.*`)|~{3,})")
_MARKER = lazy_regex(rb"\s*(?:<!--\s*)?vaultmind:lessons")
_IMPORT = lazy_regex(r"(?<![^\W_])@")
_TAG = lazy_regex(r"<(?=[!?/]|\W{0,3}vaultmind|system)", re.IGNORECASE)


def escape_line(text: str) -> str:
    """Return one line that can neither end the block, nor open a comment, nor be taken for an `@path` import."""
    return _IMPORT.sub("＠", _TAG.sub("‹", one_line(printable(text)))).replace("-->", "--›")


def block_in(content: bytes) -> str:
    """Return the block with its markers, or "" if the file has none."""
    start, end = _span(content) or (0, 0)
    return printable(content[start:end].decode(errors="replace"))


def with_block(content: bytes, body: str) -> bytes:
    """Return the file with `body` between the markers, or with an empty body, without the block."""
    first_break = re.search(rb"\r\n|\r|\n", content)
    newline = first_break[0] if first_break else b"\n"
    block = f"{START}\n{body}\n{END}".encode().replace(b"\n", newline) if body else b""
    if span := _span(content):
        before, after = content[: span[0]], content[span[1] :]
        if not block and after == newline:  # take away what appending it added, and no more
            return before.removesuffix(newline)
        return before + block + after
    if not block:
        return content
    separator = newline if content.removeprefix(codecs.BOM_UTF8) else b""
    appended = content + separator + block + newline
    if not _span(appended):
        raise FormatError("it ends inside a code fence; close the fence")
    return appended


def _span(content: bytes) -> tuple[int, int] | None:
    """Return the start of the first marker and the end of the second. One in a code fence is only an example."""
    if b"\0" in content or content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise FormatError("it is not UTF-8 text; save it as UTF-8")
    markers, fence = [], b""
    start = len(codecs.BOM_UTF8) if content.startswith(codecs.BOM_UTF8) else 0
    for line in _LINE.finditer(content, start):
        if fence:
            closing = line[1].strip()
            fence = b"" if closing.startswith(fence) and not closing.strip(fence[:1]) else fence
        elif opening := _FENCE.match(line[1]):
            fence = opening[1]
        elif _MARKER.match(line[1]):
            markers.append(line)
    if not markers:
        return None
    if [marker[1].strip() for marker in markers] != [START.encode(), END.encode()]:
        raise FormatError(f"its markers are damaged; leave one line `{START}` and below it one `{END}`, or neither")
    return markers[0].start(1) + markers[0][1].index(b"<"), markers[1].start(1) + len(markers[1][1].rstrip())
