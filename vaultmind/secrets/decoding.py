"""Read bytes of any kind as text to scan."""

import codecs
import re

# UTF-32 comes first, since its little-endian mark begins with that of UTF-16.
_MARKS = (
    ((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE), "utf-32"),
    ((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE), "utf-16"),
)
_WIDE_STRING = re.compile(rb"\x00[\t-~](?:\x00[\t-~]){7,}+")


def as_text(content: bytes) -> str:
    """The text of a file. In a binary file, strings of one byte a letter and of two are both legible."""
    if b"\x00" not in content:
        return content.decode("utf-8-sig", "replace")
    for marks, encoding in _MARKS:
        if content.startswith(marks):
            # A shell's `>>` may have added UTF-8 to the file, so its plain reading counts too.
            return content.decode(encoding, "replace") + "\n" + content.decode("utf-8", "replace")
    return _WIDE_STRING.sub(_narrowed, content).decode("utf-8", "replace")


def _narrowed(wide: re.Match[bytes]) -> bytes:
    """Little-endian text has its first letter before the match; after a NUL, the string starts afresh."""
    letters = wide[0][1::2]
    before = wide.string[max(wide.start() - 2, 0) : wide.start()]
    return b"\x00" + letters if len(before) == 2 and before.isalnum() else letters
