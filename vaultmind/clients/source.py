"""The bytes of a transcript as lines and JSON records, whatever saved it and however it was damaged."""

import codecs
import io
import json
import os
import re
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import BinaryIO, NamedTuple

from vaultmind.clients.fields import Record, as_record

LONGEST_LINE = 16 * 2**20
HEAD_BYTES = 4096

_DECODER = json.JSONDecoder(strict=False)
_PADDING = re.compile(r"[\s\0\ufeff]*")
_OBJECT_START = re.compile(r'\{"')
_RESCUE_ATTEMPTS = 32


class Place(NamedTuple):
    """Where a record lies."""

    offset: int = 0  # of its line
    item: int = 0  # among the records on that line
    damaged_before: int = 0


class Source:
    """An open transcript. While it is iterated, `place` is that of the latest record."""

    def __init__(self, path: Path, file: BinaryIO) -> None:
        self.path = path
        self.descriptor = file.fileno()
        self.place = Place()
        self.bytes_read = 0
        self.damaged_lines = 0
        self._file = file
        head = self.read_at(0, HEAD_BYTES)
        self._encoding = _encoding_of(head)
        self.head = head.decode(self._encoding, "ignore").lstrip("\ufeff\0 \t\r\n")

    def read_at(self, offset: int, length: int) -> bytes:
        return os.pread(self.descriptor, length, offset)

    def whole_text(self) -> str:
        self._file.seek(0)
        content = self._file.read()
        self.bytes_read = len(content)
        return decode_text(content) if self._encoding == "utf-8" else content.decode(self._encoding, "replace")

    def lines(self, start: Place) -> Iterator[bytes]:
        """Lines in UTF-8, with their ends. One that is too long to hold is counted as damaged."""
        self.bytes_read, self.damaged_lines = start.offset, start.damaged_before
        self._file.seek(start.offset)
        overlong = False
        for piece, size in self._pieces():
            self.place = Place(self.bytes_read, 0, self.damaged_lines)
            self.bytes_read += size
            ended = piece.endswith(b"\n")
            if overlong or (len(piece) >= LONGEST_LINE and not ended):
                overlong = not ended
                self.damaged_lines += ended
            else:
                yield piece

    def records(self, start: Place, is_noise: Callable[[bytes], bool] = lambda _: False) -> Iterator[Record]:
        """The JSON objects from `start` on, without parsing the whole-looking lines that `is_noise` picks."""
        for line in self.lines(start):
            if line.startswith(b"{") and line.endswith((b"}\n", b"}\r\n")) and is_noise(line):
                continue
            found, whole = decode_line(line)
            for item, record in enumerate(found):
                if item:
                    self.place = self.place._replace(item=item)
                if self.place >= start:
                    yield record
            self.damaged_lines += not whole and line.endswith(b"\n")

    def record_at(self, place: Place) -> Record:
        """An earlier record, without disturbing the iteration."""
        with self.path.open("rb") as file:
            return next(Source(self.path, file).records(place), {})

    def _pieces(self) -> Iterator[tuple[bytes, int]]:
        if self._encoding == "utf-8":
            while piece := self._file.readline(LONGEST_LINE):
                yield piece, len(piece)
            return
        text = io.TextIOWrapper(self._file, self._encoding, "replace", newline="\n")
        try:
            while line := text.readline(LONGEST_LINE):
                yield line.encode(), len(line.encode(self._encoding))
        finally:
            if not self._file.closed:
                text.detach()


def _encoding_of(head: bytes) -> str:
    if head.startswith(codecs.BOM_UTF16_LE) or re.match(rb"[^\0]\0[^\0]\0", head):
        return "utf-16-le"
    if head.startswith(codecs.BOM_UTF16_BE) or re.match(rb"\0[^\0]\0[^\0]", head):
        return "utf-16-be"
    return "utf-8"


def decode_text(line: bytes) -> str:
    """UTF-8, or what a Windows editor saves when a line is not that."""
    text = line.decode("utf-8", "replace")
    if "\ufffd" in text and line.decode("utf-8", "ignore").isascii():
        return line.decode("cp1252", "replace")
    return text


def decode_line(line: bytes) -> tuple[list[Record], bool]:
    """The objects on a line, and whether it held nothing else."""
    text = decode_text(line)
    found: list[Record] = []
    at = 0
    while (at := _past_padding(text, at)) < len(text):
        value, end = _decode_at(text, at)
        if not isinstance(value, dict):
            return found + _rescued(text, at), False
        found.append(value)
        at = end
    return found, True


def decode_object(text: object) -> Record:
    """The object that a string holds as JSON, or else an empty one."""
    return as_record(_decode_at(text, _past_padding(text, 0))[0] if isinstance(text, str) else text)


def _past_padding(text: str, at: int) -> int:
    padding = _PADDING.match(text, at)
    return padding.end() if padding else at


def _decode_at(text: str, at: int) -> tuple[object, int]:
    try:
        return _DECODER.raw_decode(text, at)
    except (ValueError, RecursionError):
        return None, at


def _rescued(text: str, broken_at: int) -> list[Record]:
    """The whole record that a restarted client appended to the half that it wrote as it died."""
    if text.endswith("\n"):
        for start in islice(_OBJECT_START.finditer(text, broken_at + 1), _RESCUE_ATTEMPTS):
            value, end = _decode_at(text, start.start())
            if isinstance(value, dict) and _past_padding(text, end) == len(text):
                return [value]
    return []


def first_records(path: Path, count: int) -> Iterator[Record]:
    with path.open("rb") as file:
        yield from islice(Source(path, file).records(Place()), count)
