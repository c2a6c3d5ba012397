"""The index of nodes: storing them, and looking them up. It implements `Catalogue`."""

import math
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

from vaultmind.index import database, pages, passages, rows, words
from vaultmind.nodes.catalogue import NodeFilter
from vaultmind.nodes.kinds import CLAIM_TYPES
from vaultmind.nodes.node import Node
from vaultmind.nodes.wikilinks import MENTIONS

TIP = "tip"  # the key under which the index remembers the vault commit that it reflects
_MAX_SIMILAR_WORDS = 24
_MAX_REQUIRED_WORDS = 8


class Tally(NamedTuple):
    type: str
    status: str
    nodes: int


class Index:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection

    def transaction(self) -> AbstractContextManager[None]:
        return database.transaction(self.connection)

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Make the reads in the block see one state of the index, whatever another process writes meanwhile."""
        self.connection.execute("SAVEPOINT snapshot")
        try:
            yield
        finally:
            if self.connection.in_transaction:
                self.connection.execute("RELEASE snapshot")

    @contextmanager
    def savepoint(self) -> Iterator[None]:
        """Within a transaction, roll back only the block's writes if it raises."""
        self.connection.execute("SAVEPOINT step")
        try:
            yield
        except Exception:
            if self.connection.in_transaction:
                self.connection.execute("ROLLBACK TO step")
            raise
        finally:
            if self.connection.in_transaction:
                self.connection.execute("RELEASE step")

    def close(self) -> None:
        self.connection.close()

    def remembered(self, key: str) -> str:
        """Return a value cached with `remember`, or "". It is lost when the index is rebuilt."""
        found = self.connection.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
        return found[0] if found else ""

    def remember(self, key: str, value: str) -> None:
        self.connection.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (key, value))

    def put(self, node: Node) -> None:
        """Add or replace a node. If its searched words are the same as before, it keeps its row and its passages."""
        from vaultmind.index import splitting  # not at the top: it would slow a search

        found = self.connection.execute("SELECT row, node FROM nodes WHERE path = ?", (node.path,)).fetchone()
        kept_row = found[0] if found and splitting.has_same_passages(rows.decode(found[1]), node) else None
        if kept_row:
            self._remove_row(kept_row)
        else:
            self.remove(node.path)
        columns = {"row": kept_row, **rows.columns_of(node)}
        statement = f"INSERT INTO nodes ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"
        row = self.connection.execute(statement, list(columns.values())).lastrowid or 0
        links = [(row, kind, target) for kind, targets in node.links.items() for target in targets]
        self.connection.executemany("INSERT OR IGNORE INTO links VALUES (?, ?, ?)", links)
        self.connection.executemany("INSERT OR IGNORE INTO files VALUES (?, ?)", [(row, file) for file in node.files])
        self.connection.executemany("INSERT OR IGNORE INTO flags VALUES (?, ?)", [(row, flag) for flag in node.flags])
        pages.add(self.connection, row, node)
        if not kept_row:
            splitting.add_passages(self.connection, row, node)

    def remove(self, path: str) -> None:
        self.connection.execute("DELETE FROM unreadable WHERE path = ?", (path,))
        for (row,) in self.connection.execute("SELECT row FROM nodes WHERE path = ?", (path,)).fetchall():
            passages.remove(self.connection, row)
            self._remove_row(row)

    def _remove_row(self, row: int) -> None:
        """Remove all of a node but its passages."""
        pages.remove(self.connection, row)
        self.connection.execute("DELETE FROM links WHERE source = ?", (row,))
        self.connection.execute("DELETE FROM files WHERE node = ?", (row,))
        self.connection.execute("DELETE FROM flags WHERE node = ?", (row,))
        self.connection.execute("DELETE FROM nodes WHERE row = ?", (row,))

    def mark_unreadable(self, path: str, reason: str) -> None:
        self.remove(path)
        self.connection.execute("INSERT INTO unreadable VALUES (?, ?)", (path, reason))

    def unreadable(self) -> dict[str, str]:
        """Return the committed files that are not valid nodes, each with the reason."""
        return dict(self.connection.execute("SELECT path, reason FROM unreadable"))

    def paths(self) -> list[str]:
        return [path for (path,) in self.connection.execute("SELECT path FROM nodes UNION SELECT path FROM unreadable")]

    def get(self, identifier: str) -> Node | None:
        return next(iter(self._select("id = ? ORDER BY path LIMIT 1", identifier)), None)

    def at(self, path: str) -> Node | None:
        return next(iter(self._select("path = ?", path)), None)

    def with_hash(self, node_hash: str) -> Node | None:
        return next(iter(self._select("hash = ? ORDER BY path LIMIT 1", node_hash)), None)

    def named(self, name: str, *, limit: int) -> list[Node]:
        """Return the nodes with this id or path, or else those whose hash or id starts with it."""
        return self._select("id = ?1 OR path = ?1 OR path = ?1 || '.md' LIMIT ?2", name, limit) or self._select(
            "(hash >= ?1 AND hash < ?2) OR (id >= ?1 AND id < ?2) LIMIT ?3", name, f"{name}\U0010ffff", limit
        )

    def nodes(self, wanted: NodeFilter, *, newest: int | None = None) -> list[Node]:
        """Return the nodes that pass the filter, or only the `newest` of them, oldest first."""
        condition, parameters = rows.where(wanted)
        # Rows are picked before any is read, so a sort never carries whole nodes.
        picked = f"SELECT row FROM nodes WHERE {condition} ORDER BY created DESC, ordinal DESC, id DESC LIMIT ?"
        limit = -1 if newest is None else newest
        return self._select(f"row IN ({picked}) ORDER BY created, ordinal, id", *parameters, limit)

    def first(self, wanted: NodeFilter) -> Node | None:
        condition, parameters = rows.where(wanted)
        picked = f"SELECT row FROM nodes WHERE {condition} ORDER BY created, ordinal, id LIMIT 1"
        return next(iter(self._select(f"row IN ({picked})", *parameters)), None)

    def count(self, wanted: NodeFilter) -> int:
        condition, parameters = rows.where(wanted)
        return int(self.connection.execute(f"SELECT count(*) FROM nodes WHERE {condition}", parameters).fetchone()[0])

    def is_withheld(self, node: Node) -> bool:
        """Whether the node is pending or rejected, or is the turn that such a node came from."""
        condition, _ = rows.where(NodeFilter(statuses=(), for_agent=True))
        return not self.connection.execute(
            f"SELECT 1 FROM nodes WHERE path = ? AND {condition}", (node.path,)
        ).fetchall()

    def tallies(self) -> list[Tally]:
        """Count the nodes of each type and status."""
        found = self.connection.execute(  # in two parts, so that only the few that are not active are sorted
            "SELECT type, 'active', count(*) FROM nodes WHERE status = 'active' GROUP BY 1 UNION ALL "
            "SELECT type, status, count(*) FROM nodes INDEXED BY nodes_not_active "
            "WHERE status != 'active' GROUP BY 1, 2"
        )
        return sorted(Tally(*row) for row in found)

    def sessions(self, prefix: str) -> list[str]:
        found = self.connection.execute(
            "SELECT DISTINCT session FROM nodes WHERE session >= ? AND session < ?", (prefix, f"{prefix}\U0010ffff")
        )
        return [session for (session,) in found if session]

    def authors(self) -> list[str]:
        return [name for (name,) in self.connection.execute("SELECT DISTINCT author FROM nodes WHERE author != ''")]

    def latest_sessions(self, limit: int = -1, *, author: str = "", worktree: str = "") -> list[str]:
        """Return session ids, the most recently active first."""
        condition, parameters = rows.where(NodeFilter(statuses=(), author=author, worktree=worktree))
        found = self.connection.execute(
            "SELECT DISTINCT session FROM nodes INDEXED BY turns_by_activity "
            f"WHERE type = 'turn' AND session != '' AND {condition} "
            "ORDER BY active DESC, created DESC, ordinal DESC LIMIT ?",
            [*parameters, limit],
        )
        return [session for (session,) in found]

    def session_title(self, session: str) -> str:
        """Return the last title that the client gave the session, or ""."""
        found = self.connection.execute(
            "SELECT session_title FROM nodes WHERE session = ? AND session_title != '' "
            "ORDER BY created DESC, ordinal DESC LIMIT 1",
            (session,),
        ).fetchone()
        return found[0] if found else ""

    def sessions_before(self, session: str) -> list[str]:
        """Return the sessions that this one was forked or handed off from."""
        found = self.connection.execute(
            "SELECT DISTINCT forked_from, continues FROM nodes WHERE session = ?", (session,)
        )
        return sorted({earlier for pair in found for earlier in pair if earlier})

    def similar(self, text: str, wanted: NodeFilter, *, limit: int) -> list[Node]:
        """Return the claims that share the most rare words with a text. Capture asks often, so it is bounded."""
        last_row = words.last_row(self.connection)
        scores: dict[int, float] = defaultdict(float)
        weights = {}
        is_incomplete = False
        for word in words.query_words(text, limit=_MAX_SIMILAR_WORDS):
            found = words.claims_with(self.connection, word)
            is_incomplete |= len(found) == words.CLAIMS_PER_WORD
            weight = weights[word] = math.log(1 + 1 / words.frequency(found, last_row)) if found else 0
            for row in found:
                scores[row] += weight
        if is_incomplete and all(weights.values()):  # an old duplicate made of common words would have been missed
            scores |= dict.fromkeys(words.claims_with(self.connection, *weights), sum(weights.values()))
        ranked = sorted(sorted(scores, reverse=True), key=scores.__getitem__, reverse=True)  # the later row wins a tie
        return rows.first_passing(self.connection, ranked, replace(wanted, types=wanted.types or CLAIM_TYPES), limit)

    def with_words(self, text: str, wanted: NodeFilter) -> list[Node]:
        """Return the last indexed claims that have all of a text's longest words."""
        longest = words.query_words(text, limit=_MAX_REQUIRED_WORDS)
        found = words.claims_with(self.connection, *longest) if longest else []
        return rows.first_passing(self.connection, found, wanted, len(found))

    def backlinks(self, identifier: str) -> list[tuple[str, Node]]:
        """Return the nodes that link to this one, each with the kind of link."""
        found = self.connection.execute(
            "SELECT kind, node FROM links JOIN nodes ON row = source WHERE target = ? ORDER BY created, id, kind",
            (identifier,),
        )
        typed = [(kind, rows.decode(node)) for kind, node in found]
        page = self.get(identifier)
        return typed + [(MENTIONS, source) for source in (pages.mentioning(self.connection, page) if page else ())]

    def _select(self, condition: str, *parameters: Any) -> list[Node]:
        found = self.connection.execute(f"SELECT node FROM nodes WHERE {condition}", parameters)
        return [rows.decode(node) for (node,) in found]
