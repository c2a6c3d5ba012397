"""Where to resume a transcript. It is stored unscrubbed, so it holds ids, paths and hashes but nothing said."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from typing import NamedTuple, Self

from vaultmind.nodes.turn import READER_VERSION


class Place(NamedTuple):
    """Where a record is in its source."""

    offset: int = 0  # of its line in a file; in a list of records, its index
    item: int = 0  # among the records on that line
    damaged_before: int = 0  # the number of damaged lines before it


@dataclass(slots=True)
class Context:
    """All that a parser carries from one turn to the next."""

    session: str = ""
    cwd: str = ""
    first_cwd: str = ""
    subfolder: str = ""  # `cwd` within its worktree, where the client records that
    branch: str = ""
    code_commit: str = ""
    forked_from: str = ""
    compacted_at: str = ""
    ordinal: int = 0  # of the next turn
    previous_key: str = ""
    last_entry: str = ""  # its id, where each record names the one before it
    rewinds: str = ""  # the first turn taken back, for the next turn to name
    previous_start: str = ""
    file_time: str = ""  # stands in where records carry no time
    client: str = ""  # where the file names the tool that wrote it
    dialect: str = ""  # the variant of the format, where a header tells it
    queue: tuple[Place, ...] = ()  # of messages typed ahead and not yet delivered
    queue_in_use: bool = False  # the next prompt comes from that queue
    parents: str = ""  # a short hash of the parent record of each prompt so far
    goal: str = ""  # a hash of the goal that the person last set
    is_scripted: bool = False
    is_named: bool = False  # the person has given the session a title


@dataclass(frozen=True, slots=True)
class Position:
    """The start of the last turn read. Outside this package it is opaque: callers only save it and hand it back."""

    format: str = ""
    place: Place = field(default_factory=Place)
    context: Context = field(default_factory=Context, hash=False)
    # The source sets these, to tell later whether what came before `place` has changed.
    end: int = 0  # how far it had been read
    modified_ns: int = 0
    fingerprint: str = ""

    def with_branch_edited(self, edit: Callable[[str], str]) -> Self:
        """Return a copy in which `edit` has changed the branch's name, the only part that a person wrote."""
        return replace(self, context=replace(self.context, branch=edit(self.context.branch)))

    def dumps(self) -> str:
        return json.dumps({"version": READER_VERSION, **_by_name(self)}, separators=(",", ":"), default=_by_name)

    @classmethod
    def loads(cls, text: str) -> Self:
        """Parse a saved position. A damaged one, or another version's, gives the start: reading again is harmless."""
        try:
            saved = json.loads(text)
            if saved.pop("version") != READER_VERSION:
                return cls()
            kept = saved["context"]
            context = Context(**kept | {"queue": tuple(Place(*at) for at in kept["queue"])})
            position = cls(**saved | {"place": Place(*saved["place"]), "context": context})
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            return cls()
        numbers = [position.end, *position.place, *(number for place in context.queue for number in place)]
        is_well_typed = _has_types_of(position, cls()) and _has_types_of(context, Context())
        return position if is_well_typed and all(type(n) is int and 0 <= n < 2**62 for n in numbers) else cls()


def _by_name(value: Position | Context) -> dict[str, object]:
    """Like `asdict`, without its slow deep copy."""
    return {name: getattr(value, name) for name in value.__slots__}


def _has_types_of(value: Position | Context, model: Position | Context) -> bool:
    return all(type(getattr(value, each.name)) is type(getattr(model, each.name)) for each in fields(model))
