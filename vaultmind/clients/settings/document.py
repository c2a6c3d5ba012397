"""Editing JSON in place, so that its comments, order, indentation, BOM and line ends stay as they were."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from vaultmind.errors import FormatError
from vaultmind.text.patterns import lazy_regex

KeyPath = Sequence[str | int]

_GAP = lazy_regex(r"(?:[ \t\r\n\ufeff]+|//[^\r\n]*|/\*.*?\*/)*", re.DOTALL)
_SCALAR = lazy_regex(r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"|[\w.+-]+')
_DEEPEST = 64
_CLOSING = {"{": "}", "[": "]"}


@dataclass
class _Item:
    """A value, where it stands in the text, and its key if it is an object's member."""

    value: Any
    start: int
    end: int
    children: list["_Item"] = field(default_factory=list)
    key: str | None = None
    key_start: int | None = None
    comma: int | None = None

    @property
    def outer_start(self) -> int:
        return self.start if self.key_start is None else self.key_start


class Document:
    """A settings file's text. Removing what was added gives back the same bytes."""

    def __init__(self, text: str, name: str) -> None:
        self.name = name
        self._newline = "\r\n" if "\r\n" in text else "\n"
        indented = re.search(r'^([ \t]+)"', text, re.MULTILINE)
        self._indent = indented[1] if indented else "  "
        if _skip_space(text, 0) == len(text):
            if text.lstrip("\ufeff") and not text.endswith("\n"):
                text += self._newline
            text += "{}" + self._newline
        self._load(text)

    def get(self, path: KeyPath = ()) -> Any:
        """Return the value at `path`, or None."""
        item = self._find(path)
        return item.value if item else None

    def set(self, path: Sequence[str], value: object) -> None:
        """Set a value, making the objects that lead to it."""
        if item := self._find(path):
            self._replace(item, value)
        elif parent := self._find(path[:-1]):
            self._expect(parent, dict, path[:-1])
            self._insert(parent, value, f"{json.dumps(path[-1])}: ")
        else:
            self.set(path[:-1], {path[-1]: value})

    def append(self, path: Sequence[str], value: object) -> None:
        if parent := self._find(path):
            self._expect(parent, list, path)
            self._insert(parent, value, "")
        else:
            self.set(path, [value])

    def replace(self, path: KeyPath, value: object) -> None:
        if item := self._find(path):
            self._replace(item, value)

    def remove(self, path: KeyPath) -> None:
        item, parent = self._find(path), self._find(path[:-1])
        if item is None or parent is None:
            return
        text = self.text
        before = text[: item.outer_start].rstrip()
        follows_comment = "//" in before.rpartition("\n")[2] and "\n" in text[len(before) : item.outer_start]
        if item.comma is not None:
            after = text[item.end : item.comma] + text[item.comma + 1 :]
        else:
            after = text[item.end :]
            if len(parent.children) > 1 and (comma := parent.children[-2].comma) is not None:
                before = before[:comma] + before[comma + 1 :]
        if len(before) == parent.start + 1 and len(parent.children) == 1 and after.lstrip()[0] in "]}":
            after = after.lstrip()
        elif follows_comment and after.lstrip(" \t")[0] not in "\r\n":
            after = self._newline + after  # or the comment would swallow it
        self._load(before + after)

    def remove_if_empty(self, path: KeyPath) -> None:
        """Remove an empty object or list, unless it holds a comment."""
        item = self._find(path)
        if item and item.value in ({}, []) and not self.text[item.start + 1 : item.end - 1].strip():
            self.remove(path)

    def _replace(self, item: _Item, value: object) -> None:
        if item.value != value:
            rendered = self._render(value, self._indent_at(item.outer_start))
            self._load(self.text[: item.start] + rendered + self.text[item.end :])

    def _insert(self, parent: _Item, value: object, label: str) -> None:
        text, last = self.text, parent.children[-1] if parent.children else None
        outer = self._indent_at(parent.start)
        is_spread = last is not None and "\n" in text[parent.start : last.outer_start]
        margin = self._indent_at(last.outer_start) if last and is_spread else outer + self._indent
        at = len(text[: parent.end - 1].rstrip())
        before, after = text[:at], text[at:]
        added = f"{self._newline}{margin}{label}{self._render(value, margin)}"
        if last is None:
            added += "" if "\n" in text[at : parent.end] else self._newline + outer
        elif last.comma is None:
            before = f"{before[: last.end]},{before[last.end :]}"
        else:
            added += ","
        self._load(before + added + after)

    def _render(self, value: object, margin: str) -> str:
        return json.dumps(value, indent=self._indent).replace("\n", self._newline + margin)

    def _indent_at(self, position: int) -> str:
        line = self.text[self.text.rfind("\n", 0, position) + 1 : position]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _find(self, path: KeyPath) -> _Item | None:
        item = self._root
        for step in path:
            # If a key is there twice, the last one counts.
            matches = [c for n, c in enumerate(item.children) if step == (n if c.key is None else c.key)]
            if not matches:
                return None
            item = matches[-1]
        return item

    def _expect(self, item: _Item, kind: type, path: KeyPath) -> None:
        if not isinstance(item.value, kind):
            where = f"`{'.'.join(map(str, path))}`" if path else "the top level"
            wanted = "a list" if kind is list else "an object"
            raise FormatError(f"{self.name} was left alone, since {where} is not {wanted}; mend it and try again.")

    def _load(self, text: str) -> None:
        try:
            root = _parse(text, _skip_space(text, 0), _DEEPEST)
            if (end := _skip_space(text, root.end)) < len(text):
                raise _SyntaxError(end)
        except _SyntaxError as error:
            line = text.count("\n", 0, error.args[0]) + 1
            raise FormatError(
                f"{self.name} was left alone, since it is not valid JSON at line {line}; mend it and try again."
            ) from None
        self._expect(root, dict, ())
        self.text, self._root = text, root


class _SyntaxError(Exception):
    """Invalid JSON, at the offset that is the argument."""


def _skip_space(text: str, at: int) -> int:
    gap = _GAP.match(text, at)
    return gap.end() if gap else at


def _parse(text: str, start: int, depth: int) -> _Item:
    if text[start : start + 1] in _CLOSING and depth:
        return _parse_container(text, start, depth - 1)
    if scalar := _SCALAR.match(text, start):
        try:
            return _Item(json.loads(scalar[0]), start, scalar.end())
        except ValueError:
            pass
    raise _SyntaxError(start)


def _parse_container(text: str, start: int, depth: int) -> _Item:
    is_object, children = text[start] == "{", list[_Item]()
    at = _skip_space(text, start + 1)
    while not text.startswith(_CLOSING[text[start]], at):
        if children and children[-1].comma is None:
            raise _SyntaxError(at)
        child = _parse_member(text, at, depth) if is_object else _parse(text, at, depth)
        at = _skip_space(text, child.end)
        if text.startswith(",", at):
            child.comma, at = at, _skip_space(text, at + 1)
        children.append(child)
    value = {child.key: child.value for child in children} if is_object else [child.value for child in children]
    return _Item(value, start, at + 1, children)


def _parse_member(text: str, start: int, depth: int) -> _Item:
    key = _parse(text, start, 0)
    colon = _skip_space(text, key.end)
    if not isinstance(key.value, str) or not text.startswith(":", colon):
        raise _SyntaxError(colon)
    member = _parse(text, _skip_space(text, colon + 1), depth)
    member.key, member.key_start = key.value, start
    return member
