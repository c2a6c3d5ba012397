"""Making outside text fit to store. Text is scrubbed before it is cut, so that no cut can split a secret."""

import json
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from vaultmind.index.nodes import Index
from vaultmind.model.frontmatter import Bare
from vaultmind.model.identity import digest
from vaultmind.model.kinds import SECRET_REDACTED
from vaultmind.model.node import Node
from vaultmind.model.turn import Segment, Turn
from vaultmind.secrets import REDACTION_MARK, Scanner

_SEGMENT_LIMITS = {"user": 30_000, "agent": 30_000, "pasted": 600}
_TURN_LIMIT = 400_000
_FILES_LIMIT = 200
_HINTS_LIMIT = 200


def scrub_turn(scanner: Scanner, turn: Turn, worktree: Path, previous: Turn | None, index: Index) -> Turn:
    """The index keeps hints of a session's secrets, since an agent repeats them in later turns without their name."""
    scanner = scanner.for_session(turn.cwd)
    key = f"redacted:{digest(turn.client, turn.session)}"
    earlier = json.loads(index.remembered(key) or "{}")
    hints = dict(earlier)
    before = previous.final_reply if previous else ""
    texts = scanner.scrub_dialogue([each.text for each in turn.segments], before, hints)
    if hints != earlier:
        index.remember(key, json.dumps(dict([*hints.items()][-_HINTS_LIMIT:])))
    segments = [
        Segment(segment.label, _cut(text.strip(), _SEGMENT_LIMITS[segment.label]))
        for segment, text in zip(turn.segments, texts, strict=True)
        if text.strip()
    ]
    files = dict.fromkeys(str(scanner.scrub(_relative(file, turn.cwd, worktree))) for file in turn.files)
    names = {
        name: str(scanner.scrub(getattr(turn, name)))
        for name in ("client", "session", "key", "previous_key", "rewinds")
    }
    return replace(
        turn,
        segments=_within_turn_limit(segments),
        files=tuple(files)[:_FILES_LIMIT],
        branch=str(scanner.scrub(turn.branch)),
        cwd="",
        **names,  # type: ignore[arg-type]
    )


def scrub_node(scanner: Scanner, node: Node) -> Node:
    names = ("title", "text", "quote", "summary", "entities", "files", "tags", "client", "session", "extra")
    scrubbed = replace(node, **{name: scrub_value(scanner, getattr(node, name)) for name in names})
    return flag_redactions(scrubbed)


def flag_redactions(node: Node) -> Node:
    return node.flagged(SECRET_REDACTED) if REDACTION_MARK in f"{node.title}{node.text}{node.quote}" else node


def scrub_value(scanner: Scanner, value: Any) -> Any:
    if isinstance(value, dict):
        return {key: scrub_value(scanner, item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(scrub_value(scanner, item) for item in value)
    if isinstance(value, str):
        return (Bare if isinstance(value, Bare) else str)(scanner.scrub(value))
    return value


def _cut(text: str, limit: int) -> str:
    """Keep the start and the end, where a log says what ran and how it failed."""
    if len(text) <= limit + 40:
        return text
    head, tail = text[: limit * 2 // 3], text[-limit // 3 :]
    return f"{head}\n[… {len(text) - len(head) - len(tail):,} characters cut]\n{tail}"


def _within_turn_limit(segments: list[Segment]) -> tuple[Segment, ...]:
    """A turn that ran for hours gives up its earliest narration first, and the person's words last."""
    excess = sum(len(segment.text) for segment in segments) - _TURN_LIMIT
    dropped = set()
    for place in sorted(range(len(segments) - 1), key=lambda place: segments[place].label == "user"):
        if excess <= 0:
            break
        dropped.add(place)
        excess -= len(segments[place].text)
    return tuple(segment for place, segment in enumerate(segments) if place not in dropped)


def _relative(file: str, cwd: str, worktree: Path) -> str:
    """From the top of the worktree; in a transcript from elsewhere, from the folder that it ran in."""
    path = Path(os.path.normpath(os.path.join(cwd, file)))
    for top in (worktree, Path(cwd or worktree)):
        if path.is_relative_to(top):
            return path.relative_to(top).as_posix()
    return path.as_posix()
