"""Cutting nodes into passages of a sentence or two, and the tables that search reads them from.

`passages` and `claims` are full-text tables, with a row for each passage and for each whole claim. `outlines` says
where a node's passages lie and what they look like, so that search can score them without reading the node.
"""

import json
import re
import sqlite3
import struct
from collections.abc import Collection, Iterable, Iterator
from enum import IntEnum
from typing import NamedTuple

from vaultmind.index import words
from vaultmind.nodes.kinds import CLAIM_TYPES
from vaultmind.nodes.node import Node
from vaultmind.nodes.record import parse_segments, render_segments
from vaultmind.nodes.turn import Segment
from vaultmind.text.patterns import lazy_regex

# A passage's id is its node's row times this, plus its number, so a node's passages are one range of ids.
PER_NODE = 1 << 16
TOKENIZER = "porter unicode61 remove_diacritics 2"
# The index is rebuilt when this text changes: raise the version whenever passages or words are cut differently.
SCHEMA = f"""
-- version 3
CREATE VIRTUAL TABLE passages USING fts5(words, tokenize = '{TOKENIZER}');
CREATE VIRTUAL TABLE claims USING fts5(words, tokenize = '{TOKENIZER}', columnsize = 0);
CREATE TABLE outlines (node INTEGER PRIMARY KEY, session TEXT NOT NULL, ordinal INTEGER NOT NULL,
    has_edits INTEGER NOT NULL, size INTEGER NOT NULL, passages BLOB NOT NULL);
CREATE INDEX outlines_by_session ON outlines (session, ordinal, size);
CREATE TABLE embedded (passage INTEGER PRIMARY KEY, key INTEGER NOT NULL UNIQUE);
CREATE TABLE vectors (key INTEGER PRIMARY KEY, name TEXT NOT NULL, vector BLOB NOT NULL);
CREATE INDEX vectors_by_name ON vectors (name);
CREATE TRIGGER drop_vector AFTER DELETE ON embedded BEGIN DELETE FROM vectors WHERE key = old.key; END;
"""
MAX_HIT_LENGTH = 1000  # characters
_MIN_LENGTH = 120
_MAX_LENGTH = 520
_NOT_SPACE = lazy_regex(r"\S")
# A step in which the agent searched the vault. It has every word of the query, and would be a hit for that search.
_OWN_SEARCH = lazy_regex(r"^(?:run\b.*\bgit[ -]vault (?:search|ask)\b|call(?: \[.*?\])?: \S*vaultmind).*", re.MULTILINE)
_PACKED = struct.Struct("<BIIIIIH???")  # the fields of `Passage`


class Kind(IntEnum):
    """What a passage is part of."""

    BODY = 0  # a node that is not a turn, or a turn that someone has edited by hand
    PROMPT = 1
    MATERIAL = 2  # pasted text, or an approved plan
    REPLY = 3  # the agent's last message before the user speaks again
    NARRATION = 4  # a message between tool calls
    STEPS = 5  # tool calls and their output
    ATTACHMENT = 6  # a to-do list, a subagent's report, or the instructions of a skill


_KIND_BY_LABEL = {
    "": Kind.BODY,
    "user": Kind.PROMPT,
    "pasted": Kind.MATERIAL,
    "plan": Kind.MATERIAL,
    "agent": Kind.REPLY,
    "work": Kind.STEPS,
}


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
    part_size: int  # the number of those passages
    line_breaks: int
    has_bold: bool
    has_code: bool
    has_table: bool

    @property
    def is_work(self) -> bool:
        """Whether it is from the record of the agent's work, and not from the dialogue."""
        return self.kind >= Kind.STEPS

    def text_in(self, parts: list[Part]) -> str:
        return parts[self.part].text[self.start : self.end]


class Outline(NamedTuple):
    session: str
    ordinal: int  # of a turn in its session
    has_edits: bool
    size: int  # the number of passages
    packed: bytes

    def passage(self, number: int) -> Passage:
        return Passage._make(_PACKED.unpack_from(self.packed, number * _PACKED.size))


class SessionSize(NamedTuple):
    passages: int
    last_ordinal: int


def parts_of(node: Node, outline: list[Passage]) -> list[Part]:
    """Return the parts of an indexed node that its passages refer to."""
    return [Part("", node.text)] if outline[0].kind == Kind.BODY else _in_order(parse_segments(node.text))


def add(connection: sqlite3.Connection, row: int, node: Node) -> None:
    from vaultmind.nodes.fields import TurnFields  # not at the top: it would slow a search

    parts = _divide(node)
    passages = _split(node, parts)
    texts = [words.indexed(_searchable(passage, parts)) for passage in passages]
    texts[0] += _front_matter_words(node, texts)
    connection.executemany("INSERT INTO passages (rowid, words) VALUES (?, ?)", enumerate(texts, row * PER_NODE))
    packed = b"".join(_PACKED.pack(*passage) for passage in passages)
    outline = Outline(node.session, TurnFields.of(node).ordinal, bool(node.files), len(passages), packed)
    connection.execute("INSERT INTO outlines VALUES (?, ?, ?, ?, ?, ?)", (row, *outline))
    if node.type in CLAIM_TYPES:
        connection.execute("INSERT INTO claims (rowid, words) VALUES (?, ?)", (row, " ".join(texts)))


def remove(connection: sqlite3.Connection, row: int) -> None:
    ids = (row * PER_NODE, (row + 1) * PER_NODE - 1)
    connection.execute("DELETE FROM passages WHERE rowid BETWEEN ? AND ?", ids)
    connection.execute("DELETE FROM embedded WHERE passage BETWEEN ? AND ?", ids)
    connection.execute("DELETE FROM outlines WHERE node = ?", (row,))
    connection.execute("DELETE FROM claims WHERE rowid = ?", (row,))


def unpack(packed: bytes) -> list[Passage]:
    return list(map(Passage._make, _PACKED.iter_unpack(packed)))


def outlines(connection: sqlite3.Connection, rows: Collection[int]) -> dict[int, Outline]:
    found = connection.execute(
        "SELECT * FROM outlines WHERE node IN (SELECT value FROM json_each(?))", [json.dumps(list(rows))]
    )
    return {row: Outline(*fields) for row, *fields in found}


def session_sizes(connection: sqlite3.Connection, sessions: Collection[str]) -> dict[str, SessionSize]:
    found = connection.execute(
        "SELECT session, sum(size), max(ordinal) FROM outlines "
        "WHERE session IN (SELECT value FROM json_each(?)) GROUP BY session",
        [json.dumps(list(sessions))],
    )
    return {session: SessionSize(*fields) for session, *fields in found}


def _searchable(passage: Passage, parts: list[Part]) -> str:
    text = passage.text_in(parts)
    return _OWN_SEARCH.sub("", text) if passage.kind == Kind.STEPS else text


def _divide(node: Node) -> list[Part]:
    """Return a turn's segments. Any other node is one part, and so is a turn with text outside its segments."""
    segments = parse_segments(node.text) if node.type == "turn" else ()
    return _in_order(segments) if segments and render_segments(segments) == node.text else [Part("", node.text)]


def _in_order(segments: Iterable[Segment]) -> list[Part]:
    """Put a turn's work last, so that its dialogue is contiguous."""
    return [Part(each.label, each.text) for each in sorted(segments, key=lambda each: not each.is_dialogue)]


def _split(node: Node, parts: list[Part]) -> list[Passage]:
    """Return at least one passage. A claim that fits in a hit is not cut."""
    is_whole = node.type not in ("turn", "note") and len(node.text) <= MAX_HIT_LENGTH
    passages = []
    for place, part in enumerate(parts):
        kind = _KIND_BY_LABEL.get(part.label, Kind.ATTACHMENT)
        if kind == Kind.REPLY and place + 1 < len(parts) and parts[place + 1].label == "agent":
            kind = Kind.NARRATION
        spans = [(0, len(part.text))] if is_whole else list(_spans(part.text))
        for position, (start, end) in enumerate(spans):
            text = part.text[start:end]
            layout = text.count("\n"), "**" in text, "`" in text, "|" in text
            passages.append(Passage(kind, place, start, end, position, len(spans), *layout))
    return passages[:PER_NODE] or [Passage(Kind.BODY, 0, 0, 0, 0, 1, 0, False, False, False)]


def _spans(text: str) -> Iterator[tuple[int, int]]:
    end = 0
    while first := _NOT_SPACE.search(text, end):
        start = first.start()
        end = start + _first_passage_length(text[start : start + _MAX_LENGTH + 1])
        yield start, end


def _first_passage_length(text: str) -> int:
    """Return the length of the text's first passage.

    It ends with the first line or sentence after the minimum length; failing that at a space, or anywhere.
    """
    from vaultmind.text.sentences import sentence_spans  # slow to import, and a search cuts nothing

    line_start = text.rfind("\n", 0, _MIN_LENGTH) + 1
    line = text[line_start:].partition("\n")[0]
    ends = (line_start + end for _, end in sentence_spans(line))
    end = next((end for end in ends if end >= _MIN_LENGTH), len(text))
    if end > _MAX_LENGTH:
        space = text.rfind(" ", _MIN_LENGTH)
        end = space if space > 0 else _MAX_LENGTH
    elif text.startswith(";", end):  # it divides a long sentence, and should not start the next passage
        end += 1
    return len(text[:end].rstrip())


def _front_matter_words(node: Node, texts: list[str]) -> str:
    """Return the words that only the front matter has. A title mostly repeats the body, and must not count twice."""
    described = words.indexed(" ".join((node.title, node.summary, *node.tags, *node.entities))).lower()
    in_body = set(" ".join(texts).lower().split())
    return "".join(f" {word}" for word in dict.fromkeys(described.split()) if word not in in_body)
