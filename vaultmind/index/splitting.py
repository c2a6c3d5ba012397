"""Cutting a node into passages, and adding them to the tables of `passages.py`."""

import re
import sqlite3
from collections.abc import Iterator
from operator import attrgetter

from vaultmind.index.passages import MAX_HIT_LENGTH, PER_NODE, Kind, Outline, Part, Passage, in_order, indexed, pack
from vaultmind.nodes.kinds import CLAIM_TYPES
from vaultmind.nodes.node import Node
from vaultmind.nodes.record import parse_segments, render_segments
from vaultmind.text.patterns import lazy_regex
from vaultmind.text.sentences import sentence_spans

_MIN_LENGTH = 120
_MAX_LENGTH = 520
_NOT_SPACE = lazy_regex(r"\S")
# A step in which the agent searched the vault. It has every word of the query, and would be a hit for that search.
_OWN_SEARCH = lazy_regex(r"^(?:run\b.*\bgit[ -]vault (?:search|ask)\b|call(?: \[.*?\])?: \S*vaultmind).*", re.MULTILINE)

_KIND_BY_LABEL = {
    "": Kind.BODY,
    "user": Kind.PROMPT,
    "pasted": Kind.MATERIAL,
    "plan": Kind.MATERIAL,
    "agent": Kind.REPLY,
    "work": Kind.STEPS,
}


def add_passages(connection: sqlite3.Connection, row: int, node: Node) -> None:
    parts = _divide(node)
    passages = _split(node, parts)
    texts = [indexed(_searchable(passage, parts)) for passage in passages]
    texts[0] += _front_matter_words(node, texts)
    connection.executemany("INSERT INTO passages (rowid, words) VALUES (?, ?)", enumerate(texts, row * PER_NODE))
    outline = Outline(node.session, len(passages), pack(passages))
    connection.execute("INSERT INTO outlines VALUES (?, ?, ?, ?)", (row, *outline))
    if node.type in CLAIM_TYPES:
        connection.execute("INSERT INTO claims (rowid, words) VALUES (?, ?)", (row, " ".join(texts)))


def has_same_passages(one: Node, other: Node) -> bool:
    """Return whether two versions of a node agree in all that `add_passages` reads."""
    read = attrgetter("type", "session", "text", "title", "summary", "tags", "entities")
    return bool(read(one) == read(other))


def _searchable(passage: Passage, parts: list[Part]) -> str:
    text = passage.text_in(parts)
    return _OWN_SEARCH.sub("", text) if passage.kind == Kind.STEPS else text


def _divide(node: Node) -> list[Part]:
    """Return a turn's segments. Any other node is one part, and so is a turn with text outside its segments."""
    segments = parse_segments(node.text) if node.type == "turn" else ()
    return in_order(segments) if segments and render_segments(segments) == node.text else [Part("", node.text)]


def _split(node: Node, parts: list[Part]) -> list[Passage]:
    """Return at least one passage. A claim that fits in a hit is not cut."""
    is_whole = node.type not in ("turn", "note") and len(node.text) <= MAX_HIT_LENGTH
    passages = []
    for place, part in enumerate(parts):
        kind = _KIND_BY_LABEL.get(part.label, Kind.ATTACHMENT)
        if kind == Kind.REPLY and place + 1 < len(parts) and parts[place + 1].label == "agent":
            kind = Kind.NARRATION
        spans = [(0, len(part.text))] if is_whole else list(_spans(part.text))
        passages += [Passage(kind, place, start, end, position) for position, (start, end) in enumerate(spans)]
    return passages[:PER_NODE] or [Passage(Kind.BODY, 0, 0, 0, 0)]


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
    described = indexed(" ".join((node.title, node.summary, *node.tags, *node.entities))).lower()
    body = " ".join(["", *texts, ""]).lower()
    return "".join(f" {word}" for word in dict.fromkeys(described.split()) if f" {word} " not in body)
