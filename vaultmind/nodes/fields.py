"""Typed access to the front-matter keys that only some types of node have. `Node.extra` holds them as they are stored.

Read with `TaskFields.of(node).done_when`. Write with `replace(TaskFields.of(node), progress="").applied_to(node)`.
`docs/format.md` describes each key.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from datetime import datetime
from functools import cache
from typing import Any, ClassVar, Literal, Self

from vaultmind.nodes.identity import digest
from vaultmind.nodes.layout import is_attachment_path
from vaultmind.nodes.markdown import Bare
from vaultmind.nodes.node import Node
from vaultmind.text.times import format_time, parse_time

Receipt = Literal["read", "acknowledged"]

_MAX_DIGITS = 9  # the index stores numbers in SQLite, which refuses very large ones
_WHOLE_NODE = "brief"
_PASSAGE_LISTS = {"pin": "brief_pins", "drop": "brief_drops"}


@dataclass(frozen=True, kw_only=True)
class Fields:
    """A group of keys, each named as its field. The type of a field's default says how to read it; None is a time.

    People edit these files, so a value that cannot be read counts as the default.
    """

    unquoted: ClassVar[tuple[str, ...]] = ()  # the fields that are written without quotes

    @classmethod
    def of(cls, node: Node) -> Self:
        return cls.from_extra(node.extra)

    @classmethod
    def from_extra(cls, extra: Mapping[str, Any]) -> Self:
        defaults = cls._defaults()
        return cls(**{key: _read(value, defaults[key]) for key, value in extra.items() if value and key in defaults})

    @classmethod
    @cache
    def _defaults(cls) -> dict[str, object]:
        return {field.name: field.default for field in fields(cls)}

    def applied_to(self, node: Node) -> Node:
        """Return a copy of the node that has these values."""
        return replace(node, extra=self.merged_into(node.extra))

    def merged_into(self, extra: Mapping[str, Any]) -> dict[str, Any]:
        """Return `extra` with these values. An emptied field loses its key, and an unchanged one stays as written."""
        merged, before = dict(extra), self.from_extra(extra)
        for name in (field.name for field in fields(self)):
            value = getattr(self, name)
            if value == getattr(before, name):
                continue
            if not value:
                del merged[name]
            elif name in self.unquoted:
                merged[name] = Bare(_written(value))
            else:
                merged[name] = _written(value)
        return merged


@dataclass(frozen=True, kw_only=True)
class TurnFields(Fields):
    """The keys of a turn record. `Turn` explains those that it shares."""

    key: str = ""
    ordinal: int = 0
    previous_key: str = ""
    ended: datetime | None = None
    ending: str = ""
    limit_resets_at: datetime | None = None
    branch: str = ""
    code_commit: str = ""
    worktree: str = ""  # the name of the code worktree that the turn ran in
    forked_from: str = ""
    rewinds: str = ""
    compacted_at: datetime | None = None
    session_title: str = ""
    continues: str = ""
    scripted: bool = False
    reader: int = 0  # the `READER_VERSION` that wrote the record
    deleted: tuple[str, ...] = ()  # the hashes of the turn's nodes that a person deleted


@dataclass(frozen=True, kw_only=True)
class TaskFields(Fields):
    unquoted: ClassVar[tuple[str, ...]] = ("priority", "open_since")

    assignee: str = ""
    done_when: str = ""
    progress: str = ""
    priority: str = ""  # as written; `task_of` gives the standard spelling
    code_commit: str = ""  # HEAD when `done_when` was set or the task was reopened; only later commits can close it
    open_since: datetime | None = None  # when that was, if later than the task's creation
    evidence: str = ""  # the words that met `done_when`
    closed_by_commit: str = ""


@dataclass(frozen=True, kw_only=True)
class AgentFields(Fields):
    """The keys of a node that an agent wrote or changed."""

    agent: str = ""  # the label of the agent that wrote it
    updated_by: str = ""  # the name of the agent that last changed it
    body_digest: str = ""  # of a note as the agent left it, since a hand edit to a note sets no `edited_by`
    based_on: str = ""  # in a proposed successor: a short hash of each value of the original


@dataclass(frozen=True, kw_only=True)
class RuleFields(Fields):
    """The keys that decide whether a rule applies in later sessions."""

    verdict: str = ""  # "kept" or "dropped", from `git vault rules`
    said_as: tuple[str, ...] = ()  # the other wordings that the verdict covers
    recorded_by: str = ""  # the agent that recorded the node with a quote of the person's words
    unfound_quote: str = ""  # the agent's quote, while no captured turn holds it


@dataclass(frozen=True, kw_only=True)
class RejectionFields(Fields):
    # The links to a rejected node, each as its kind and its source's hash. An id would hold that node's words.
    linked_from: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class NoteFields(Fields):
    images: tuple[str, ...] = ()  # the paths of the images that came with it
    aliases: tuple[str, ...] = ()
    basis: str = ""  # in a distilled note: a hash of what it was made from
    checksum: str = ""  # in a distilled note: a hash of the note as it was written, to notice a hand edit


def images_of(node: Node) -> list[str]:
    """Return the paths of the images that came with the note."""
    return [path for path in NoteFields.of(node).images if is_attachment_path(path)]


@dataclass(frozen=True, kw_only=True)
class MessageFields(Fields):
    to: str = ""


def receipts(message: Node, kind: Receipt) -> tuple[str, ...]:
    """Return the addresses of those who have read, or acknowledged, the message."""
    prefix = f"{kind} by "
    return tuple(sorted(key.removeprefix(prefix) for key in message.extra if key.startswith(prefix)))


def with_receipt(message: Node, kind: Receipt, address: str, time: datetime) -> Node:
    """Add a key such as "read by Ana/codex". Each reader has its own, which never changes, so no merge can lose one."""
    key = f"{kind} by {address}"
    return message if key in message.extra else replace(message, extra={**message.extra, key: Bare(format_time(time))})


def _read(stored: Any, default: object) -> Any:
    if type(stored) is str and default == "":  # most keys
        return stored
    items = [str(item) for item in stored] if isinstance(stored, list | tuple) else [str(stored)]
    text = ", ".join(items)
    match default:
        case tuple():
            return tuple(items)
        case bool():
            return text.lower() == "true"
        case int():
            return int(text[:_MAX_DIGITS]) if text.isdecimal() else 0
        case None:
            return parse_time(text)
        case _:
            return text


def _written(value: object) -> Any:
    match value:
        case tuple():
            return list(value)
        case bool():
            return "true"
        case datetime():
            return format_time(value)
        case _:
            return str(value)


# Placement: a person can pin a node, or a passage of a turn, to every brief, or drop it from them


def passage_key(*content: str) -> str:
    """Return a key for a passage within its turn. It stays the same when the turn grows."""
    return f"p{digest(*content)[:8]}"


def is_passage_key(text: str) -> bool:
    return re.fullmatch(r"p[0-9a-f]{8}", text) is not None


def placement_of(node: Node, passage: str = "") -> str:
    """Return "pin", "drop" or "" for the node, or for one `passage` of a turn record."""
    if passage:
        return placed_passages(node).get(passage, "")
    return str(node.extra.get(_WHOLE_NODE, ""))


def is_placed(node: Node) -> bool:
    """Whether the node, or any passage of it, is pinned or dropped."""
    return bool(placement_of(node) or placed_passages(node))


def placed_passages(node: Node) -> dict[str, str]:
    """Return the key and placement of each pinned or dropped passage."""
    placed: dict[str, str] = {}
    for placement, name in _PASSAGE_LISTS.items():
        keys = node.extra.get(name) or []
        placed |= dict.fromkeys(map(str, keys if isinstance(keys, list | tuple) else [keys]), placement)
    return placed


def with_placement(node: Node, placement: str, passage: str = "") -> Node:
    """Return the node with it, or one passage of it, pinned or dropped. An empty `placement` undoes that."""
    changes: dict[str, object] = {_WHOLE_NODE: placement}
    if passage:
        placed = placed_passages(node) | {passage: placement}
        changes = {name: [key for key in placed if placed[key] == kind] for kind, name in _PASSAGE_LISTS.items()}
    extra = {key: value for key, value in {**node.extra, **changes}.items() if value or key not in changes}
    return replace(node, extra=extra)
