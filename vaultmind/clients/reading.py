"""Reading any client's session, from the start or from a saved position, and telling whether it has changed."""

import stat
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from copy import copy
from datetime import UTC, datetime
from pathlib import Path

from vaultmind.clients.client import SessionStore, Stamp
from vaultmind.clients.parsing.draft import Draft
from vaultmind.clients.parsing.file_source import FileSource, decode_line, decode_text, opened
from vaultmind.clients.parsing.parser import EarlierTurnsNeededError, FileParser, Parser
from vaultmind.clients.parsing.position import Context, Place, Position
from vaultmind.clients.parsing.source import Source
from vaultmind.clients.registry import CLIENTS, PARSERS
from vaultmind.errors import FormatError
from vaultmind.nodes.turn import Turn
from vaultmind.text.patterns import lazy_regex
from vaultmind.text.times import EPOCH, format_time, parse_time

_LINES_TO_TELL_A_FORMAT = 1000
_TAIL_BYTES = 32_768
_TIME = lazy_regex(rb'"(?:timestamp|time)": ?"([0-9][^"]{9,40})"')


class Reading:
    """One pass over a transcript's turns. The attributes are current after each turn and at the end."""

    def __init__(self, opening: AbstractContextManager[Source], parser: type[Parser] | None, start: Position) -> None:
        self.client = parser.client if parser else ""  # empty for a file with nothing in it yet
        self.position = start  # resuming here yields the last turn again, since it may have grown
        self.bytes_read = start.place.offset  # from the start of the file
        self.damaged_lines = start.place.damaged_before
        self.unread_conversation = False  # the file holds a conversation, yet no turn came of it
        self.problem = ""  # a value that could not be read, and how to correct it
        self._has_yielded = False
        self._turns = self._read(opening, parser) if parser else iter(())

    def __iter__(self) -> Iterator[Turn]:
        return self._turns

    def _read(self, opening: AbstractContextManager[Source], parser_type: type[Parser]) -> Iterator[Turn]:
        with opening as source:
            if not source.can_resume(self.position):
                self.position = _start_of(source, self.position)
            try:
                yield from self._turns_from(parser_type(source, copy(self.position.context)), self.position.place)
            except EarlierTurnsNeededError:
                yield from self._turns_from(parser_type(source, _start_of(source, self.position).context), Place())

    def _turns_from(self, parser: Parser, start: Place) -> Iterator[Turn]:
        """Parse from `start`, and yield the turns from the position on. Earlier ones only inform the parser."""
        source, (offset, item, _) = parser.source, self.position.place
        first = (offset, item + 1) if self._has_yielded else (offset, item)
        for draft in _drafts(parser, start):
            if draft.mark.place[:2] >= first:
                self.position = source.position_at(parser.format, *draft.mark)
                self.bytes_read, self.damaged_lines = source.bytes_read, source.damaged_lines
                self.client = draft.opening.client
                self._has_yielded = True
                yield draft.to_turn()
        self.bytes_read, self.damaged_lines = source.bytes_read, source.damaged_lines
        self.unread_conversation = parser.saw_conversation and not parser.draft and not start.offset
        self.problem = parser.problem


def read_transcript(path: Path, position: Position | None = None) -> Reading:
    """Read a session's turns from `position`, or from the start if what came before it has changed."""
    if store := _store_of(path):
        loaded = store.load(path)
        if not position or position.format != store.parser.format:
            position = _start_of(loaded, position)
        return Reading(nullcontext(loaded), store.parser, position)
    with opened(path) as source:
        if position and position.format in PARSERS and source.can_resume(position):
            return Reading(opened(path), PARSERS[position.format], position)
        return Reading(opened(path), _parser_for(source), _start_of(source, position))


def stamp_of(path: Path) -> Stamp | None:
    """Return a session's stamp, without reading the session; None if there is no such session."""
    if store := _store_of(path):
        return store.stamp(path)
    try:
        status = path.stat()
    except OSError:
        return None
    return Stamp(status.st_size, status.st_mtime_ns) if stat.S_ISREG(status.st_mode) else None


def last_activity(path: Path) -> datetime:
    """Return when a session was last active, without reading all of it.

    The last time written in a file counts for more than the file's own, which a copy or a restore resets.
    """
    if not (stamp := stamp_of(path)):
        return EPOCH
    tail = b""
    with suppress(OSError), path.open("rb") as file:  # a session in a store has no file of its own
        file.seek(max(0, stamp.size - _TAIL_BYTES))
        tail = file.read(_TAIL_BYTES)
    written = (parse_time(decode_text(time)) for time in _TIME.findall(tail))
    return max(filter(None, written), default=datetime.fromtimestamp(stamp.modified_ns / 1e9, UTC))


def store_problems() -> list[str]:
    """Return why the sessions of a client's database cannot be listed, for each such database."""
    return [problem for client in CLIENTS.values() if client.store for problem in client.store.problems()]


def _store_of(path: Path) -> SessionStore | None:
    return next((client.store for client in CLIENTS.values() if client.store and client.store.holds(path)), None)


def _drafts(parser: Parser, start: Place) -> Iterator[Draft]:
    for record in parser.records(start):
        parser.feed(record)
        if parser.is_subagent:
            return
        while parser.closed:
            yield parser.closed.pop(0)
    parser.finish()
    yield from parser.closed
    if parser.draft:
        yield parser.draft


def _start_of(source: Source, earlier: Position | None) -> Position:
    file_time = earlier.context.file_time if earlier else ""
    return source.position_at("", Place(), Context(file_time=file_time or format_time(source.created())))


def _parser_for(source: FileSource) -> type[FileParser] | None:
    """Return the parser that recognises the file's content; None while too little is written to tell."""
    for parser in PARSERS.values():
        if parser.recognises_head(source.head):
            return parser
    started = False
    for _, line in zip(range(_LINES_TO_TELL_A_FORMAT), source.lines(Place()), strict=False):
        records, whole = decode_line(line)
        for record in records:
            if known := next((parser for parser in PARSERS.values() if parser.recognises(record)), None):
                return known
        half_written = not line.endswith(b"\n") and source.head[:1] in ("{", "")
        started = started or bool(records) or not (whole or half_written)
    if started or source.damaged_lines:
        raise FormatError(
            f"{source.path} is not a transcript of a known client: "
            "convert it to VaultMind's plain JSONL format in UTF-8, which docs/capture.md describes."
        )
    return None
