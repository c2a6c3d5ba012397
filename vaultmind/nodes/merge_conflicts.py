"""Conflicts in a node's body: their markers, how they are shown to a person, and resolving them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

from vaultmind.errors import UsageError
from vaultmind.nodes.markdown import TITLE_LENGTH
from vaultmind.nodes.node import Node
from vaultmind.text.patterns import lazy_regex
from vaultmind.text.plain import shorten

Choice = Literal["ours", "theirs", "both"]
_CONTEXT_LINES = 3
_BLOCK = lazy_regex(r"^<{7} ([^\n]*\n(?:(?![<>]{7})[^\n]*\n)*+)>{7}$", re.MULTILINE)
_NEXT_SIDE = lazy_regex(r"^={7} ", re.MULTILINE)
_MARKER = lazy_regex(r"(?<![<=>`])([<=>])\1{6}(?![<=>`])")


class Side(NamedTuple):
    """One person's version of the lines in a conflict."""

    lines: tuple[str, ...]
    by: str


Conflict = tuple[Side, ...]
Piece = str | Conflict  # a line, or a whole conflict


@dataclass(frozen=True, kw_only=True)
class Hunk:
    """One conflict as shown. `ours` is the reader's side, or the first if they wrote none; `theirs` is the rest."""

    ours: str
    theirs: str
    ours_by: str
    theirs_by: str
    before: str  # the lines of context
    after: str


def pieces_of(body: str) -> list[Piece]:
    """Split a body into lines and conflicts."""
    pieces: list[Piece] = []
    position = 0
    for block in _BLOCK.finditer(body):
        sides = [text.split("\n")[:-1] for text in _NEXT_SIDE.split(block[1])]
        if len(sides) > 1:
            pieces += body[position : block.start()].split("\n")[:-1]
            pieces.append(tuple(Side(tuple(lines), by) for by, *lines in sides))
            position = block.end() + 1
    return pieces + (body[position:].split("\n") if position < len(body) else [])


def body_of(pieces: Sequence[Piece]) -> str:
    """Join lines and conflicts into a body with conflict markers."""
    lines: list[str] = []
    for piece in pieces:
        if isinstance(piece, str):
            lines.append(piece)
            continue
        for number, side in enumerate(piece):
            lines += [f"{('=' if number else '<') * 7} {side.by}", *side.lines]
        lines.append(">" * 7)
    return "\n".join(lines)


def has_conflict(body: str) -> bool:
    return "<" * 7 in body and not all(isinstance(piece, str) for piece in pieces_of(body))


def has_stray_marker(body: str, before: str) -> bool:
    """Whether an edit of the conflicted text `before` has left a marker that belongs to no whole conflict."""
    new, old = (set(resolve_conflicts(text, "", ["both"]).split("\n")) for text in (body, before))
    return any(map(_MARKER.search, new - old))


def has_two_sides_by(body: str, name: str) -> bool:
    """Whether one of the conflicts is between two clones of the same person."""
    conflicts = (piece for piece in pieces_of(body) if not isinstance(piece, str))
    return any(sum(side.by == name for side in conflict) > 1 for conflict in conflicts)


def hunks_of(body: str, reader: str, own_text: str = "") -> list[Hunk]:
    """Return the body's conflicts as the person named `reader` sees them.

    `own_text` is the body that their clone had before the merge, which tells two sides of theirs apart.
    """
    runs: list[list[str]] = [[]]
    conflicts = []
    for piece in pieces_of(body):
        if isinstance(piece, str):
            runs[-1].append(piece)
        else:
            conflicts.append(_readers_first(piece, reader, own_text))
            runs.append([])
    return [
        Hunk(
            ours="\n".join(ours.lines),
            theirs="\n".join(_lines(others)),
            ours_by=ours.by,
            theirs_by=", ".join(side.by for side in others),
            before="\n".join(runs[number][-_CONTEXT_LINES:]),
            after="\n".join(runs[number + 1][:_CONTEXT_LINES]),
        )
        for number, (ours, *others) in enumerate(conflicts)
    ]


def resolve_conflicts(body: str, reader: str, choices: Sequence[str], own_text: str = "") -> str:
    """Return the body with one choice made for each hunk, or a single choice for all."""
    pieces = pieces_of(body)
    count = sum(not isinstance(piece, str) for piece in pieces)
    if len(choices) not in (1, count) or not set(choices) <= set(get_args(Choice)):
        raise UsageError(f"Choose ours, theirs or both, either once or for each hunk ({count} here).")
    remaining = list(choices) * (count if len(choices) == 1 else 1)
    lines: list[str] = []
    for piece in pieces:
        if isinstance(piece, str):
            lines.append(piece)
        else:
            sides = _readers_first(piece, reader, own_text)
            lines += _lines({"ours": sides[:1], "theirs": sides[1:], "both": sides}[remaining.pop(0)])
    return "\n".join(lines)


def _readers_first(conflict: Conflict, reader: str, own_text: str) -> list[Side]:
    def own_lines(side: Side) -> int:
        """Count the side's lines if `own_text` has them. A side that removed the lines beats one that it lacks."""
        is_held = "\n".join(("", *side.lines, "")) in f"\n{own_text}\n"
        return len(side.lines) if own_text and is_held else -1

    return sorted(conflict, key=lambda side: (side.by != reader, -own_lines(side)))


def _lines(sides: Sequence[Side]) -> list[str]:
    return [line for side in sides for line in side.lines]


def title_for(node: Node, text: str) -> str:
    """Return the node's title after its text changes to `text`. A title made from the old text is made anew."""
    is_from_text = any(node.title == shorten(variant, TITLE_LENGTH) for variant in _variants(node.text))
    return shorten(text, TITLE_LENGTH) if is_from_text else node.title


def _variants(text: str) -> list[str]:
    """Return the text, and if it holds a conflict, the text as each side wrote it."""
    names = [hunk.theirs_by for hunk in hunks_of(text, "")]
    readers = {"", *(name for listed in names for name in listed.split(", "))} if names else ()
    return [text, *(resolve_conflicts(text, reader, [choice]) for reader in readers for choice in ("ours", "theirs"))]
