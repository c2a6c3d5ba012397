"""Plain-text helpers, and the type of text that may be stored."""

import re
import unicodedata

from vaultmind.text.patterns import lazy_regex


class Scrubbed(str):
    """Text in which the scanner knows no secret. Only `vaultmind.secrets` makes it from outside text."""

    __slots__ = ()


class ScannedBytes(bytes):
    """A binary file, such as an image in a note, in which the scanner knows no secret."""

    __slots__ = ()


_TERMINAL_ESCAPE = lazy_regex(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)")
_CONTROL = lazy_regex("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufeff\ufffe\uffff]")
_ASCII_CONTROLS = bytes((*range(0x09), *range(0x0B, 0x20), 0x7F))
_SURROGATE = lazy_regex("[\ud800-\udfff]")
_SLUG_BYTES = 48


def printable(text: str) -> str:
    """Return text that is safe to encode and to show: LF line ends, no escapes, controls or lone surrogates."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "\x1b" in text:
        text = _TERMINAL_ESCAPE.sub("", text)
    if text.isascii():
        return text.encode().translate(None, _ASCII_CONTROLS).decode()  # several times as fast as the pattern
    if text.replace("\n", "").isprintable():  # so is this
        return text
    return _SURROGATE.sub("\ufffd", _CONTROL.sub("", text))


def one_line(text: str) -> str:
    return " ".join(text.split())


def shorten(text: str, limit: int) -> str:
    """Return one line of at most `limit` characters, cut between words where there are any."""
    text = one_line(text)
    if len(text) <= limit:
        return text
    head = text[: limit - 1]
    if " " in head[limit // 2 :]:
        head = head.rsplit(" ", 1)[0]
    return head.rstrip(" ,;:") + "…"


def slug(text: str) -> str:
    """Make a short file name from the first words. It is ASCII, since file systems differ on other letters."""
    unaccented = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    joined = "-".join(re.findall(r"[a-z0-9]+", unaccented.lower().replace("'", "")))
    if len(joined) > _SLUG_BYTES:
        joined = joined[: _SLUG_BYTES + 1].rsplit("-", 1)[0][:_SLUG_BYTES]
    return joined


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"
