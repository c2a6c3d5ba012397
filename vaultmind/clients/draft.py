"""A turn while its records are still arriving."""

import re
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import NamedTuple

from vaultmind.clients.fields import as_name
from vaultmind.clients.injected import without_injected
from vaultmind.clients.pasted import split_prompt
from vaultmind.clients.position import Context
from vaultmind.clients.source import Place
from vaultmind.model.text import printable
from vaultmind.model.times import parse_time
from vaultmind.model.turn import Ending, Segment, SegmentLabel, Turn


def patched_files(patch: str) -> list[str]:
    """The paths in a patch of the `*** Begin Patch` kind."""
    return re.findall(r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\r?$", patch)


class Mark(NamedTuple):
    """A record that may open a turn, and what the parser knew on reaching it."""

    place: Place
    context: Context


@dataclass(slots=True)
class Draft:
    mark: Mark
    opening: Turn  # what was known at the first record
    ending: Ending = "open"
    ended: datetime | None = None
    compacted_at: str = ""
    segments: list[Segment] = field(default_factory=list)
    edits: dict[str, list[str]] = field(default_factory=dict)  # by tool call, so that a failed one can be taken back
    _replies: dict[str, int] = field(default_factory=dict)  # the segment of each message that has an id

    def add(self, label: SegmentLabel, text: str) -> None:
        if text := printable(text).strip():
            self.segments.append(Segment(label, text))

    def add_reply(self, text: str) -> None:
        self.add("agent", without_injected(text, may_be_cut=False))

    def put_reply(self, identifier: str, text: str) -> None:
        """A message that the client may write again, and whose last version counts."""
        count = len(self.segments)
        self.add_reply(text)
        if identifier and len(self.segments) > count and self._replies.setdefault(identifier, count) != count:
            self.segments[self._replies[identifier]] = self.segments.pop()

    def has_reply(self, identifier: str) -> bool:
        return identifier in self._replies

    def add_typed(self, text: str) -> None:
        """What the person sent: their own words, and whatever they pasted among them."""
        self.segments += split_prompt(printable(without_injected(text)))

    def add_answer(self, question: str, answer: str) -> None:
        """The agent's question stands just before the answer, which may mean nothing alone."""
        if answer.strip():
            self.add_reply(question)
            self.add_typed(answer)

    def add_edit(self, call: str, path: object) -> None:
        if name := as_name(path):
            self.edits.setdefault(call, []).append(name)

    def to_turn(self) -> Turn:
        return replace(
            self.opening,
            segments=tuple(self.segments),
            ended=self.ended,
            ending=self.ending,
            files=tuple(dict.fromkeys(path for paths in self.edits.values() for path in paths)),
            compacted_at=parse_time(self.compacted_at),
        )
