"""Listing OpenCode's sessions and loading their rows, from the tables of version 1 or of version 2."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from sqlite3 import Connection
from typing import NamedTuple

from vaultmind.clients.client import NOT_A_SESSION, SessionStore, Stamp
from vaultmind.clients.opencode import version1
from vaultmind.clients.opencode.database import FileState, databases, is_database, reading, settled_state, table_names
from vaultmind.clients.opencode.parser import OpenCodeParser
from vaultmind.clients.parsing.fields import Record, as_name, as_record, as_records, as_text, as_time
from vaultmind.clients.parsing.file_source import decode_object
from vaultmind.clients.parsing.source import RecordList
from vaultmind.errors import FormatError
from vaultmind.hook import state
from vaultmind.text.patterns import lazy_regex
from vaultmind.text.times import EPOCH

_BYTES_PER_ROW = 700  # to estimate a session's size without reading it
_VERSIONED_TABLE = lazy_regex(r"session_v\d+")
_MESSAGE_TYPES = (
    *("user", "assistant", "idle", "compaction", "synthetic", "system", "skill", "shell"),
    *("agent-switched", "model-switched", "location-switched"),
)


class _Schema(NamedTuple):
    sessions: str
    messages: str
    parts: str
    message_type: str  # the column that has it; version 1 keeps a `role` in the JSON
    message_order: str
    part_order: str


_VERSION_1 = _Schema("session", "message", "part", "NULL", "time_created, id", "id")
_VERSION_2 = _Schema("session_v2", "session_message", "session_part", "type", "seq", "ordinal")


def history(_worktrees: Sequence[Path] | None) -> Iterator[tuple[str, str]]:
    for file in databases():
        with suppress(FormatError):  # `problems` reports it
            yield from ((f"{file}/{session}", folder) for session, folder in _main_sessions(file).items())


def _main_sessions(file: Path) -> dict[str, str]:
    """Return the folder of each session that is not a subagent's, by its id."""
    with reading(file) as connection:
        tables = table_names(connection)
        known = [schema.sessions for schema in (_VERSION_1, _VERSION_2) if schema.sessions in tables]
        rows = [row for table in known for row in connection.execute(f"SELECT id, directory, parent_id FROM {table}")]
    return {
        session: as_name(folder)
        for session, folder, parent in rows
        if not parent and as_name(folder) != NOT_A_SESSION and re.fullmatch(r"[\w-]+", as_text(session))
    }


class OpenCodeStore(SessionStore):
    parser = OpenCodeParser

    def __init__(self) -> None:
        # A command asks for each stamp several times. It holds for as long as the database's files are unchanged.
        self._stamps: dict[Path, tuple[FileState, Stamp]] = {}

    def holds(self, path: Path) -> bool:
        return is_database(path.parent) and not path.parent.is_dir()

    def stamp(self, path: Path) -> Stamp | None:
        stamp, retry = self._stamp_of_rows(path), _noted_retry(path.name)
        return Stamp(stamp.size, max(stamp.modified_ns, retry.noted * 1_000_000)) if stamp and retry else stamp

    def _stamp_of_rows(self, path: Path) -> Stamp | None:
        files = settled_state(path.parent)
        if files and path in self._stamps and self._stamps[path][0] == files:
            return self._stamps[path][1]
        with suppress(FormatError), reading(path.parent) as connection:
            tables = table_names(connection)
            if schema := _schema_of(connection, tables, path.name):
                stamp = _stamp(connection, tables, schema, path.name)
                self._stamps[path] = files, stamp
                return stamp
        return None

    def load(self, path: Path) -> RecordList:
        with reading(path.parent) as connection:
            tables = table_names(connection)
            if not (schema := _schema_of(connection, tables, path.name)):
                raise FormatError(f"{path.parent} has no session {path.name}; check the id.")
            session = _session_row(connection, schema, path.name)
            messages, skipped = _messages(connection, tables, schema, path.name)
            if schema is _VERSION_1:
                messages = version1.converted(messages, _noted_retry(path.name))
            _name_originals(connection, schema, messages, session["time_created"])
        if skipped and not messages:
            raise FormatError(f"No message of {path} could be read; upgrade VaultMind.")
        records = [_header(session), *messages]
        if reverted := as_name(decode_object(session["revert"]).get("messageID")):
            records.append({"type": "revert", "id": reverted, "time": {"created": session["time_updated"]}})
        return RecordList(path, records, as_time(session["time_created"]) or EPOCH, skipped)

    def problems(self) -> list[str]:
        found = []
        for file in databases():
            try:
                _check_layout(file)
            except FormatError as error:
                found.append(str(error))
        return found


def _check_layout(file: Path) -> None:
    """Raise FormatError unless every session in the database can be listed, and has the columns that are read."""
    _main_sessions(file)
    with reading(file) as connection:
        tables = table_names(connection)
        schemas = [schema for schema in (_VERSION_1, _VERSION_2) if schema.sessions in tables]
        for schema in schemas:
            _stamp(connection, tables, schema, "")
    is_newer = any(_VERSIONED_TABLE.fullmatch(table) for table in tables - {_VERSION_2.sessions})
    if is_newer or (tables and not schemas):
        raise FormatError(f"OpenCode's database {file} keeps sessions in a newer layout; upgrade VaultMind.")


def _schema_of(connection: Connection, tables: set[str], session: str) -> _Schema | None:
    """Return the schema, of version 1 or 2, whose tables hold the session; None if neither does.

    An upgrade leaves a session in both, and either version may continue it, so the one updated last wins.
    """
    found = [
        (_number(updated), schema is _VERSION_2, schema)
        for schema in (_VERSION_1, _VERSION_2)
        if schema.sessions in tables
        for (updated,) in connection.execute(f"SELECT time_updated FROM {schema.sessions} WHERE id = ?", (session,))
    ]
    return max(found)[2] if found else None


def _stamp(connection: Connection, tables: set[str], schema: _Schema, session: str) -> Stamp:
    """Return a stamp that changes whenever one of the session's rows does.

    Rows change in place, so all their times count: the latest gives the milliseconds, and their sum the nanoseconds.
    """
    rows = f"SELECT time_created AS latest, time_updated + length(coalesce(revert, '')) AS any FROM {schema.sessions}"
    rows += " WHERE id = :session"
    for table in (schema.messages, *({schema.parts} & tables)):
        rows += f" UNION ALL SELECT time_updated, time_updated FROM {table} WHERE session_id = :session"
    query = f"SELECT count(*), max(latest), sum(any % 1000000) FROM ({rows})"
    count, latest, total = map(_number, connection.execute(query, {"session": session}).fetchone())
    return Stamp(count * _BYTES_PER_ROW, latest * 1_000_000 + total % 1_000_000)


def _number(value: object) -> int:
    return int(value) if isinstance(value, int | float) and 0 <= value < 1e13 else 0


def _noted_retry(session: str) -> version1.Retry | None:
    """Return the retry that the session is waiting for, as our hook recorded it, or None.

    OpenCode 1 itself stores nothing while it waits.
    """
    file = state.retry_file(session)
    with suppress(OSError, ValueError):
        return version1.Retry(noted=os.stat(file).st_mtime_ns // 1_000_000, at=int(float(state.read(file))))
    return None


def _session_row(connection: Connection, schema: _Schema, session: str) -> Record:
    cursor = connection.execute(f"SELECT * FROM {schema.sessions} WHERE id = ?", (session,))
    return defaultdict(str, zip((column[0] for column in cursor.description), cursor.fetchone(), strict=True))


def _header(session: Record) -> Record:
    """Return the first record. It leaves out what changes with every turn, so that reading can resume after it."""
    rules = as_records(decode_object(f'{{"rules": {as_text(session["permission"])}}}').get("rules"))
    texts = {name: as_text(session[name]) for name in ("id", "parent_id", "fork_session_id", "directory", "path")}
    cannot_ask = any((rule.get("permission"), rule.get("action")) == ("question", "deny") for rule in rules)
    return {"type": "session", **texts, "title": as_text(session["title"]), "scripted": cannot_ask}


def _messages(connection: Connection, tables: set[str], schema: _Schema, session: str) -> tuple[list[Record], int]:
    """Return a session's messages with their parts as `content`, and the number of rows that could not be read."""
    parts: defaultdict[object, list[Record]] = defaultdict(list)
    skipped = 0
    if schema.parts in tables:
        query = f"SELECT message_id, time_updated, data FROM {schema.parts} WHERE session_id = ?"
        for message_id, updated, data in connection.execute(f"{query} ORDER BY {schema.part_order}", (session,)):
            if part := decode_object(data):
                parts[message_id].append(part | {"updated": _number(updated)})
            else:
                skipped += 1
    messages = []
    query = f"SELECT id, {schema.message_type}, time_updated, data FROM {schema.messages} WHERE session_id = ?"
    for identifier, kind, updated, data in connection.execute(f"{query} ORDER BY {schema.message_order}", (session,)):
        message = decode_object(data)
        if message and (kind := kind or message.get("role")) in _MESSAGE_TYPES:
            content = parts[identifier] or message.get("content")
            times = as_record(message.get("time"))
            if kind == "assistant":
                times["updated"] = max([_number(updated), *(part["updated"] for part in parts[identifier])])
            messages.append(message | {"id": as_name(identifier), "type": kind, "time": times, "content": content})
        else:
            skipped += 1
    return messages, skipped


def _name_originals(connection: Connection, schema: _Schema, messages: list[Record], session_start: object) -> None:
    """Set `original` on each prompt that a fork copied to the id of the prompt that it was copied from.

    A fork gives its copies new ids but keeps their times, by which they are matched.
    """
    prompts = ((_number(message["time"].get("created")), message) for message in messages if message["type"] == "user")
    copies = {created: prompt for created, prompt in prompts if 0 < created < _number(session_start)}
    if not copies:
        return
    # A session that was imported also has older messages. No session was there to write those, so they match none.
    query = f"""
        SELECT message.time_created, message.id FROM {schema.messages} AS message
        JOIN {schema.sessions} AS session ON session.id = message.session_id
        WHERE message.time_created IN ({", ".join(map(str, copies))}) AND session.time_created <= message.time_created
        ORDER BY message.id DESC"""
    for created, original in connection.execute(query):
        copies[created]["original"] = as_name(original)
