"""Opening the index. It is a cache of git: one that is outdated or damaged is thrown away."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from vaultmind.errors import VaultError
from vaultmind.index import bindings, pages, passages, rows
from vaultmind.nodes.identity import digest

_SCHEMA = f"""
-- With a rowid, since some values are large: without one, SQLite reads them whole to compare their keys.
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE nodes (
    row INTEGER PRIMARY KEY, path TEXT NOT NULL UNIQUE, id TEXT NOT NULL, hash TEXT NOT NULL, type TEXT NOT NULL,
    status TEXT NOT NULL, state TEXT NOT NULL, session TEXT NOT NULL, turn TEXT NOT NULL, author TEXT NOT NULL,
    speaker TEXT NOT NULL, worktree TEXT NOT NULL, created TEXT NOT NULL, ordinal INTEGER NOT NULL,
    importance INTEGER NOT NULL, handwritten INTEGER NOT NULL, active TEXT NOT NULL, session_title TEXT NOT NULL,
    forked_from TEXT NOT NULL, continues TEXT NOT NULL, node TEXT NOT NULL
);
CREATE INDEX nodes_by_id ON nodes (id);
CREATE INDEX nodes_by_hash ON nodes (hash);
CREATE INDEX nodes_by_time ON nodes (created, ordinal, id);
CREATE INDEX nodes_by_type ON nodes (type, created, ordinal, id, status, state, session);
CREATE INDEX nodes_by_session ON nodes (session, created, ordinal);
CREATE INDEX turns_by_activity ON nodes (active, created, ordinal) WHERE type = 'turn';
CREATE INDEX nodes_not_active ON nodes (status) WHERE status != 'active';
CREATE INDEX nodes_by_turn ON nodes (turn) WHERE turn != '';
CREATE INDEX nodes_handwritten ON nodes (created, ordinal, id) WHERE handwritten;
CREATE INDEX nodes_withheld ON nodes (turn) WHERE status IN ('pending', 'rejected');
CREATE TABLE links (source INTEGER NOT NULL, kind TEXT NOT NULL, target TEXT NOT NULL,
    PRIMARY KEY (source, kind, target)) WITHOUT ROWID;
CREATE INDEX links_by_target ON links (target);
CREATE TABLE files (node INTEGER NOT NULL, file TEXT NOT NULL, PRIMARY KEY (node, file)) WITHOUT ROWID;
CREATE INDEX files_by_name ON files (file);
CREATE TABLE flags (node INTEGER NOT NULL, flag TEXT NOT NULL, PRIMARY KEY (node, flag)) WITHOUT ROWID;
CREATE INDEX flags_by_name ON flags (flag);
CREATE TABLE unreadable (path TEXT PRIMARY KEY, reason TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE bookmarks (path BLOB PRIMARY KEY, bookmark TEXT NOT NULL) WITHOUT ROWID;
{bindings.SCHEMA}
{pages.SCHEMA}
{passages.SCHEMA}
"""
_VERSION = int(digest(_SCHEMA)[:7], 16)

DatabaseError = sqlite3.DatabaseError


def connect(path: Path) -> sqlite3.Connection:
    # Servers call in from worker threads, one at a time.
    connection = sqlite3.connect(path, timeout=60, isolation_level=None, check_same_thread=False)
    try:
        connection.execute("PRAGMA synchronous = NORMAL")
        connection.execute("PRAGMA secure_delete = ON")
    except sqlite3.DatabaseError:
        connection.close()
        raise
    return connection


def open_current(path: Path) -> sqlite3.Connection | None:
    """Open the index, or return None if it is missing, damaged or of another version."""
    if not path.exists():
        return None
    try:
        connection = connect(path)
    except sqlite3.DatabaseError as error:
        if is_damage(error):
            return None
        raise
    if connection.execute("PRAGMA user_version").fetchone()[0] == _VERSION:
        return connection
    connection.close()
    return None


def copy_to_memory(path: Path) -> sqlite3.Connection:
    """Copy the index for a process that has no write access. The copy is empty if the index is missing or unusable."""
    copy = connect(Path(":memory:"))
    # With no write-ahead log, SQLite would create one even to read, unless told that the file will not change.
    mode = "mode=ro" if path.with_name(f"{path.name}-wal").exists() else "immutable=1"
    with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(f"{path.as_uri()}?{mode}", uri=True)) as source:
        if source.execute("PRAGMA user_version").fetchone()[0] == _VERSION:
            source.backup(copy)
            return copy
    copy.executescript(_SCHEMA)
    return copy


def create(path: Path) -> sqlite3.Connection:
    discard(path)
    connection = connect(path)
    connection.execute("PRAGMA journal_mode = WAL")
    try:
        connection.executescript(f"BEGIN; {_SCHEMA} PRAGMA user_version = {_VERSION}; COMMIT;")
    except sqlite3.OperationalError as error:
        if "fts5" in str(error):
            raise VaultError("This Python's SQLite lacks FTS5; install VaultMind with another Python.") from error
        raise
    return connection


def discard(path: Path) -> None:
    for suffix in ("-wal", "-shm", ""):
        path.with_name(path.name + suffix).unlink(missing_ok=True)


def is_damage(error: sqlite3.DatabaseError) -> bool:
    is_garbled = isinstance(error, rows.GarbledRowError) or str(error).startswith("Could not decode to UTF-8")
    return is_garbled or _code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def is_out_of_room(error: sqlite3.DatabaseError) -> bool:
    return _code(error) == sqlite3.SQLITE_FULL


def is_unavailable(error: sqlite3.DatabaseError) -> bool:
    return _code(error) in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY)


def _code(error: sqlite3.DatabaseError) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


@contextmanager
def transaction(connection: sqlite3.Connection) -> Iterator[None]:
    connection.execute("BEGIN IMMEDIATE")
    try:
        yield
        connection.execute("COMMIT")
    finally:
        if connection.in_transaction:
            connection.execute("ROLLBACK")
