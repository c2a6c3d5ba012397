"""The tables that search reads passages from. A passage is a sentence or two of a node: see `splitting.py`.

`passages` and `claims` are full-text tables, with a row for each passage and for each whole claim. `outlines` says
where a node's passages lie and of what kind they are, so that search can score them without reading the node.
"""

import json
import sqlite3
import struct
from collections.abc import Collection, Iterable
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from vaultmind.nodes.node import Node
from vaultmind.nodes.record import parse_segments
from vaultmind.nodes.turn import Segment
from vaultmind.text.tokens import forms, written_words

# A passage's id is its node's row times this, plus its number, so a node's passages are one range of ids.
PER_NODE = 1 << 16
TOKENIZER = "porter unicode61 remove_diacritics 2"
# The index is rebuilt when this text changes: raise the version whenever passages or words are cut differently.
SCHEMA = f"""
-- version 4
CREATE VIRTUAL TABLE passages USING fts5(words, tokenize = '{TOKENIZER}', columnsize = 0);
CREATE VIRTUAL TABLE claims USING fts5(words, tokenize = '{TOKENIZER}', columnsize = 0);
-- Capture adds one claim at a time and looks several words up for each, which is quickest with few segments.
INSERT INTO claims (claims, rank) VALUES ('crisismerge', 2);
CREATE TABLE outlines (node INTEGER PRIMARY KEY, session TEXT NOT NULL, size INTEGER NOT NULL, passages BLOB NOT NULL);
CREATE INDEX outlines_by_session ON outlines (session, size);
CREATE TABLE embedded (passage INTEGER PRIMARY KEY, key INTEGER NOT NULL UNIQUE);
CREATE TABLE vectors (key INTEGER PRIMARY KEY, name TEXT NOT NULL, vector BLOB NOT NULL);
CREATE INDEX vectors_by_name ON vectors (name);
CREATE TRIGGER drop_vector AFTER DELETE ON embedded BEGIN DELETE FROM vectors WHERE key = old.key; END;
"""
MAX_HIT_LENGTH = 1000  # characters
_PACKED = struct.Struct("<BIIII")  # the fields of `Passage`


class Kind(IntEnum):
    """What a passage is part of."""

    BODY = 0  # a node that is not a turn, or a turn that someone has edited by hand
    PROMPT = 1
    MATERIAL = 2  # pasted text, or an approved plan
    REPLY = 3  # the agent's last message before the user speaks again
    NARRATION = 4  # a message between tool calls
    STEPS = 5  # tool calls and their output
    ATTACHMENT = 6  # a to-do list, a subagent's report, or the instructions of a skill


class Part(NamedTuple):
    """A segment of a turn with its label, or the body of another node with none."""

    label: str
    text: str


class Passage(NamedTuple):
    kind: int  # a `Kind`
    part: int  # its place in `parts_of`
    start: int
    end: int
    position: int  # among the passages of its part, from 0

    @property
    def is_work(self) -> bool:
        """Whether it is from the record of the agent's work, and not from the dialogue."""
        return self.kind >= Kind.STEPS

    def text_in(self, parts: list[Part]) -> str:
        return parts[self.part].text[self.start : self.end]


class Outline(NamedTuple):
    session: str
    size: int  # the number of passages
    packed: bytes

    def kind_and_position(self, number: int) -> tuple[Kind, int]:
        kind, _, _, _, position = _PACKED.unpack_from(self.packed, number * _PACKED.size)
        return kind, position


def indexed(text: str) -> str:
    """Return what the full-text tables hold for a text."""
    return " ".join(map(_indexed_word, written_words(text)))


@lru_cache(maxsize=20_000)
def _indexed_word(word: str) -> str:
    return word if word.isascii() and word.isalpha() and word[1:].islower() else " ".join(forms(word, whole=True))


def parts_of(node: Node, outline: list[Passage]) -> list[Part]:
    """Return the parts of an indexed node that its passages refer to."""
    return [Part("", node.text)] if outline[0].kind == Kind.BODY else in_order(parse_segments(node.text))


def remove(connection: sqlite3.Connection, row: int) -> None:
    ids = (row * PER_NODE, (row + 1) * PER_NODE - 1)
    connection.execute("DELETE FROM passages WHERE rowid BETWEEN ? AND ?", ids)
    connection.execute("DELETE FROM embedded WHERE passage BETWEEN ? AND ?", ids)
    connection.execute("DELETE FROM outlines WHERE node = ?", (row,))
    connection.execute("DELETE FROM claims WHERE rowid = ?", (row,))


def pack(passages: Iterable[Passage]) -> bytes:
    return b"".join(_PACKED.pack(*passage) for passage in passages)


def unpack(packed: bytes) -> list[Passage]:
    return list(map(Passage._make, _PACKED.iter_unpack(packed)))


def outlines(connection: sqlite3.Connection, rows: Collection[int]) -> dict[int, Outline]:
    found = connection.execute(
        "SELECT * FROM outlines WHERE node IN (SELECT value FROM json_each(?))", [json.dumps(list(rows))]
    )
    return {row: Outline(*fields) for row, *fields in found}


def count(connection: sqlite3.Connection) -> int:
    return connection.execute("SELECT sum(size) FROM outlines").fetchone()[0] or 0


def count_by_session(connection: sqlite3.Connection, sessions: Collection[str]) -> dict[str, int]:
    found = connection.execute(
        "SELECT session, sum(size) FROM outlines WHERE session IN (SELECT value FROM json_each(?)) GROUP BY session",
        [json.dumps(list(sessions))],
    )
    return dict(found)


def in_order(segments: Iterable[Segment]) -> list[Part]:
    """Put a turn's work last, so that its dialogue is contiguous."""
    return [Part(each.label, each.text) for each in sorted(segments, key=lambda each: not each.is_dialogue)]
