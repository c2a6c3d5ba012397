"""What the brief is built from: statements that compete for its room."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum
from typing import NamedTuple

from vaultmind.model.node import Node
from vaultmind.model.text import one_line, printable, shorten

_OUR_TAG = re.compile(r"<(?=\W{0,3}vaultmind)", re.IGNORECASE)
_SPEAKERS = {"user": "User", "agent": "Agent", "both": "Agreed"}
_LONGEST_NAME = 40


class Section(Enum):
    """In the order shown; the value is the heading."""

    GOAL = "Goal"
    RULES = "Rules and preferences"
    DECISIONS = "Decisions"
    KNOWLEDGE = "Gotchas and facts"
    EARLIER = "Earlier sessions, oldest first"
    TIMELINE = "Timeline, oldest first"
    OPEN = "Still open"
    STOP = "Where it stopped"


class Row(NamedTuple):
    """A line of the brief, which holds the chosen pieces of one node or turn record."""

    section: Section
    created: datetime
    sequence: int  # among the rows of one moment
    id: str
    remark: str = ""
    label: str = ""  # goes before the words, and the remark after them


@dataclass(slots=True, eq=False, kw_only=True)
class Piece:
    row: Row
    place: int = 0  # within the row
    speaker: str
    text: str
    terms: frozenset[str]
    worth: float
    denies: bool = False
    is_item: bool = False  # of a list
    lead_in: "Piece | None" = field(default=None, repr=False)
    is_inherited: bool = False  # from outside the followed sessions
    is_overtaken: bool = False  # a later turn puts it in doubt
    challenged_in: str = ""  # the short id of a turn that speaks against it
    is_aside: bool = False  # of a reply, but not on what the prompt said
    answer: "Piece | None" = field(default=None, repr=False)  # what the reply says to the prompt of its turn
    needs: list["Piece"] = field(default_factory=list, repr=False)  # it is never shown without these

    def with_needs(self) -> list["Piece"]:
        found = [self]
        for piece in found:
            found += [needed for needed in dict.fromkeys(piece.needs) if needed not in found]
        return found


def speaker_label(speaker: str, source: Node, own_author: str) -> str:
    label = _SPEAKERS.get(speaker, "Noted")
    return f"{label} ({clip(inert(source.author), _LONGEST_NAME)})" if is_someone_elses(source, own_author) else label


def is_someone_elses(source: Node, own_author: str) -> bool:
    return source.author.casefold() not in ("", own_author.casefold())


def inert(text: str) -> str:
    """One line that can neither close the brief nor pass for a heading or an item of it."""
    return _OUR_TAG.sub("‹", one_line(printable(text)))


def size_of(text: str) -> int:
    return len(text.encode())


def clip(text: str, limit: int) -> str:
    """At most `limit` bytes: whole sentences if they fill half of that, or else cut between words."""
    if size_of(text) <= limit:
        return text
    head = text.encode()[: max(limit - size_of(" …"), 1)].decode(errors="ignore")
    last_stop = max(head.rfind(". "), head.rfind("。"))
    return f"{head[: last_stop + 1]} …" if last_stop > len(head) // 2 else shorten(text, max(len(head), 1))
