"""A transcript file as lines and JSON records, however it was damaged."""

import codecs
import hashlib
import json
import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from importlib import import_module
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

import jiter

from vaultmind.clients.parsing.fields import Record, as_record
from vaultmind.clients.parsing.position import Context, Place, Position
from vaultmind.clients.parsing.source import Source
from vaultmind.errors import FormatError
from vaultmind.text.cuts import gap
from vaultmind.text.patterns import lazy_regex

LONGEST_LINE = 16 * 2**20
COMPRESSED = ".zst"

_HEAD_BYTES = 4096
_SAMPLE_BYTES = 2048
_ZSTANDARD = b"\x28\xb5\x2f\xfd"
_SQLITE = b"SQLi"
_LARGEST_UNPACKED = 2**31
_CHUNK = 2**20

_DECODER = json.JSONDecoder(strict=False)
_PADDING = lazy_regex(r"[\s\0\ufeff]*")
_OBJECT_START = lazy_regex(r'\{"')
_RECOVERY_ATTEMPTS = 32

_STRING_END_BYTES = 2**18  # bytes at each end of a string: more than is stored of any
_STRING_BODY = lazy_regex(rb'(?:[^"\\]++|\\u[0-9a-fA-F]{4}|\\[^u])*+')
_LONGEST_ESCAPE = 6
_OUTSIDE_AN_ESCAPE = lazy_regex(rb"[^\\]{5}(?=[^\x80-\xbf])|[^\\](?=\\)")


class FileSource(Source):
    """An open transcript file, in UTF-8. Its client only ever appends to it, so reading resumes at a byte offset."""

    def __init__(self, path: Path, file: BinaryIO) -> None:
        super().__init__(path)
        self.descriptor = file.fileno()
        self._file = file
        self.head = decode_text(self.read_at(0, _HEAD_BYTES)).lstrip("\ufeff\0 \t\r\n")

    def read_at(self, offset: int, length: int) -> bytes:
        return os.pread(self.descriptor, length, offset)

    def line_number(self) -> int:
        """Return the number of the current line, from 1. It reads the file up to there, so use it only for messages."""
        end = self.place.offset
        return 1 + sum(self.read_at(at, min(_CHUNK, end - at)).count(b"\n") for at in range(0, end, _CHUNK))

    def whole_text(self) -> str:
        self._file.seek(0)
        content = self._file.read()
        self.bytes_read = len(content)
        return decode_text(content)

    def lines(self, start: Place) -> Iterator[bytes]:
        """Yield the lines, with their ends. One that is too long to hold is shortened, or else counted as damaged."""
        self.bytes_read, self.damaged_lines = start.offset, start.damaged_before
        self._file.seek(start.offset)
        while piece := self._file.readline(LONGEST_LINE):
            self.place = Place(self.bytes_read, 0, self.damaged_lines)
            self.bytes_read += len(piece)
            if len(piece) < LONGEST_LINE or piece.endswith(b"\n"):
                yield piece
            elif line := shorten_line(chain([piece], self._rest_of_line()), LONGEST_LINE):
                yield line
            elif self.read_at(self.bytes_read - 1, 1) == b"\n":  # or else it is still being written
                self.damaged_lines += 1

    def records(
        self, start: Place, is_noise: Callable[[bytes], bool] = lambda _: False, *, must_be_utf8: bool = False
    ) -> Iterator[Record]:
        """Yield the JSON objects from `start` on. A complete line for which `is_noise` is true is not parsed."""
        for line in self.lines(start):
            if line.startswith(b"{") and line.endswith((b"}\n", b"}\r\n")) and is_noise(line):
                continue
            found, whole = decode_line(line)
            if must_be_utf8 and whole and decode_text(line).encode() != line:
                raise FormatError(
                    f"{self.path} is not UTF-8, in the line at byte {self.place.offset:,}: save it as UTF-8."
                )
            for item, record in enumerate(found):
                if item:
                    self.place = self.place._replace(item=item)
                if self.place >= start:
                    yield record
            if not whole and line.endswith(b"\n"):
                self.damaged_lines += 1

    def position_at(self, format_name: str, place: Place, context: Context) -> Position:
        status = os.fstat(self.descriptor)
        end = min(self.bytes_read, status.st_size)
        modified_ns = status.st_mtime_ns if end == status.st_size else 0
        return Position(format_name, place, context, end, modified_ns, self._fingerprint(place.offset, end))

    def can_resume(self, position: Position) -> bool:
        status = os.fstat(self.descriptor)
        if status.st_size < position.end:
            return False
        if status.st_size == position.end and position.modified_ns not in (0, status.st_mtime_ns):
            return False
        return position.fingerprint == self._fingerprint(position.place.offset, position.end)

    def created(self) -> datetime:
        """Return the earliest of the file's times, which is the least likely to change as the file grows."""
        status = os.fstat(self.descriptor)
        times = [status.st_mtime, getattr(status, "st_birthtime", status.st_mtime)]
        if self.path.parent.name == self.path.stem:  # a folder made for this one file
            times.append(self.path.parent.stat().st_mtime)
        return datetime.fromtimestamp(max(0, int(min(times))), UTC)

    def record_at(self, place: Place) -> Record:
        """Return an earlier record, without disturbing the iteration."""
        with opened(self.path) as source:
            return next(source.records(place), {})

    def _rest_of_line(self) -> Iterator[bytes]:
        while piece := self._file.readline(LONGEST_LINE):
            self.bytes_read += len(piece)
            yield piece
            if piece.endswith(b"\n"):
                return

    def _fingerprint(self, offset: int, end: int) -> str:
        """Hash the file's inode, and samples from its start, the place to resume and the end."""
        digest = hashlib.sha256(str(os.fstat(self.descriptor).st_ino).encode())
        for start in (0, min(offset, end), max(0, end - _SAMPLE_BYTES)):
            digest.update(self.read_at(start, min(_SAMPLE_BYTES, end - start)))
        return digest.hexdigest()[:24]


@contextmanager
def opened(path: Path, *, unpack_at_most: int | None = None) -> Iterator[FileSource]:
    """Open a transcript file, which may be compressed with Zstandard."""
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise FormatError(f"{path} is not a regular file: name a transcript file instead.")
        with path.open("rb", buffering=2**16) as file:
            signature = os.pread(file.fileno(), len(_ZSTANDARD), 0)
            if signature.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                raise FormatError(f"{path} is UTF-16: save it as UTF-8.")
            if signature == _SQLITE:
                raise FormatError(f"{path} is a database: name one session in it, as {path}/SESSION_ID.")
            if signature == _ZSTANDARD:
                with _unpack(path, file, unpack_at_most) as plain:
                    yield FileSource(path, plain)
            else:
                yield FileSource(path, file)
    except OSError as error:
        raise FormatError(f"Cannot read {path} ({error.strerror}): check its name and permissions.") from error


@contextmanager
def _unpack(path: Path, packed: BinaryIO, most: int | None) -> Iterator[BinaryIO]:
    """Unpack into a temporary file, which has no name, so that nothing else can open it."""
    import tempfile

    try:
        zstd = import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")
    except ImportError as error:
        raise FormatError(f"This Python cannot unpack {path}: run `zstd -d` on it, and import the result.") from error
    with tempfile.TemporaryFile() as plain:
        try:
            with zstd.open(packed) as stream:
                while (most is None or plain.tell() < most) and (chunk := stream.read(_CHUNK)):
                    plain.write(chunk)
                    if plain.tell() > _LARGEST_UNPACKED:
                        raise FormatError(f"{path} unpacks to over 2 GB: run `zstd -d` on it, and import the result.")
        except (zstd.ZstdError, EOFError) as error:
            raise FormatError(f"{path} is not a whole Zstandard file: restore it from a backup.") from error
        plain.flush()
        status = os.fstat(packed.fileno())
        os.utime(plain.fileno(), ns=(status.st_atime_ns, status.st_mtime_ns))
        yield plain


def decode_text(content: bytes) -> str:
    return content.decode("utf-8", "replace")


def decode_line(line: bytes) -> tuple[list[Record], bool]:
    """Return the objects on a line, and whether it held nothing else."""
    with suppress(ValueError):  # three times as fast as the standard parser, but it takes only flawless JSON
        if isinstance(record := jiter.from_json(line, cache_mode="keys"), dict):
            return [record], True
    text = decode_text(line)
    found: list[Record] = []
    at = 0
    while (at := _past_padding(text, at)) < len(text):
        value, end = _decode_at(text, at)
        if not isinstance(value, dict):
            return found + _record_after_damage(text, at), False
        found.append(value)
        at = end
    return found, True


def decode_object(text: object) -> Record:
    """Return the object that a string holds as JSON, or else an empty one."""
    return as_record(_decode_at(text, _past_padding(text, 0))[0] if isinstance(text, str) else text)


def _past_padding(text: str, at: int) -> int:
    padding = _PADDING.match(text, at)
    return padding.end() if padding else at


def _decode_at(text: str, at: int) -> tuple[object, int]:
    try:
        return _DECODER.raw_decode(text, at)
    except (ValueError, RecursionError):
        return None, at


def _record_after_damage(text: str, broken_at: int) -> list[Record]:
    """Return the complete record at the end of a broken line, if there is one.

    That happens when a client dies in mid-line, restarts, and appends its next record.
    """
    if text.endswith("\n"):
        for start in islice(_OBJECT_START.finditer(text, broken_at + 1), _RECOVERY_ATTEMPTS):
            value, end = _decode_at(text, start.start())
            if isinstance(value, dict) and _past_padding(text, end) == len(text):
                return [value]
    return []


def first_records(path: Path, count: int) -> Iterator[Record]:
    with opened(path, unpack_at_most=_CHUNK) as source:
        yield from islice(source.records(Place()), count)


class _LongString:
    """A JSON string that is read in pieces, of which only the two ends are kept."""

    def __init__(self) -> None:
        self._head, self._tail, self._missing = bytearray(), b"", 0

    def add(self, body: bytes) -> None:
        space = _STRING_END_BYTES - len(self._head)
        self._head += body[:space]
        self._tail += body[space:]
        if (excess := len(self._tail) - _STRING_END_BYTES) > 0:
            self._tail, self._missing = self._tail[excess:], self._missing + excess

    def text(self) -> bytes:
        if not self._missing:
            return bytes(self._head) + self._tail
        whole, start = _STRING_BODY.match(self._head), _OUTSIDE_AN_ESCAPE.search(self._tail)
        head, tail = self._head[: whole.end() if whole else 0], self._tail[start.end() :] if start else b""
        missing = self._missing + 2 * _STRING_END_BYTES - len(head) - len(tail)
        return bytes(head) + json.dumps(gap(missing)).encode()[1:-1] + tail


def shorten_line(pieces: Iterable[bytes], limit: int) -> bytes | None:
    """Make a huge line of JSON small enough to parse, by cutting the middle out of its long strings.

    Such a line holds a tool's whole output or a prompt's images, and the rest of its record is worth keeping.
    Returns None if the line is still over `limit`, or ends inside a string.
    """
    line, carried = bytearray(), b""
    string: _LongString | None = None
    for next_piece in pieces:
        piece, at, carried = carried + next_piece, 0, b""
        while at < len(piece) and len(line) <= limit:
            if string is None:
                end = piece.find(b'"', at) + 1
                line += piece[at : end or None]
                string, at = (_LongString(), end) if end else (None, len(piece))
                continue
            body = _STRING_BODY.match(piece, at)
            end = body.end() if body else at
            string.add(piece[at:end])
            if piece[end : end + 1] == b'"':
                line += string.text() + b'"'
                string, at = None, end + 1
            elif len(piece) - end < _LONGEST_ESCAPE:  # an escape that the next piece completes
                carried, at = piece[end:], len(piece)
            else:  # one that JSON does not have
                at = end + 1
    return bytes(line) if string is None and len(line) <= limit else None
