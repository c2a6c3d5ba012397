"""Converting between a turn and its record, the node that stores it."""

import re
from dataclasses import replace
from functools import lru_cache
from typing import cast, get_args

from vaultmind.nodes.identity import node_path, turn_id
from vaultmind.nodes.kinds import CUT_OFF, POST_COMPACTION
from vaultmind.nodes.node import Node
from vaultmind.nodes.turn import Ending, Segment, SegmentLabel, Turn
from vaultmind.text.patterns import lazy_regex
from vaultmind.text.plain import shorten
from vaultmind.text.times import format_time

_OPENING = lazy_regex(rf"^## ({'|'.join(get_args(SegmentLabel))})\n+(`{{3,}})text\n", re.MULTILINE)
# Earlier releases know only these three headings, and would find one inside a segment of another kind.
_OLD_LABELS = ("user", "agent", "pasted")
_OLD_OPENING = lazy_regex(r"^(?=## (?:user|agent|pasted)\n+`{3,}text$)", re.MULTILINE)
_BACKTICKS = lazy_regex(r"`{3,}")
_TITLE_LENGTH = 80


def render_segments(segments: tuple[Segment, ...]) -> str:
    """Render each segment in a fence longer than any inside it, so that it stays text in every Markdown viewer."""
    blocks = []
    for segment in segments:
        fence, text = "```", segment.text
        if fence in text:
            fence = "`" * (max(map(len, _BACKTICKS.findall(text))) + 1)
            text = text if segment.label in _OLD_LABELS else _OLD_OPENING.sub(" ", text)
        blocks.append(f"## {segment.label}\n\n{fence}text\n{text}\n{fence}")
    return "\n\n".join(blocks)


@lru_cache(maxsize=4)  # each stage of capture reads the turn, and the one before
def parse_segments(body: str) -> tuple[Segment, ...]:
    segments = []
    position = 0
    while opening := _OPENING.search(body, position):
        closing = f"\n{opening[2]}"
        end = body.find(closing, opening.end() - 1)
        end = len(body) if end < 0 else end
        segments.append(Segment(cast(SegmentLabel, opening[1]), body[opening.end() : end]))
        position = end + len(closing)
    return tuple(segments)


def title_of(turn: Turn) -> str:
    kinds = {"Pasted material": turn.said_by("pasted"), "Hand-off": turn.continues, "Revert": turn.rewinds}
    fallback = next((title for title, applies in kinds.items() if applies), "Work with no prompt")
    return shorten(turn.said_by("user") or turn.as_dialogue().final_reply or fallback, _TITLE_LENGTH)


def record_of(turn: Turn, *, author: str = "", worktree: str = "") -> Node:
    """Return the turn's record. `worktree` is the code worktree's name; the machine's paths are not stored."""
    identifier = turn_id(turn.client, turn.key, turn.started)
    details = {
        "key": turn.key,
        "ordinal": str(turn.ordinal),
        "previous_key": turn.previous_key,
        "ended": format_time(turn.ended) if turn.ended else "",
        "ending": turn.ending,
        "limit_resets_at": format_time(turn.limit_resets_at) if turn.limit_resets_at else "",
        "branch": turn.branch,
        "code_commit": turn.code_commit,
        "worktree": worktree,
        "forked_from": turn.forked_from,
        "rewinds": turn.rewinds,
        "compacted_at": format_time(turn.compacted_at) if turn.compacted_at else "",
        "session_title": turn.session_title,
        "continues": turn.continues,
        "scripted": "true" if turn.is_scripted else "",
    }
    flags = {POST_COMPACTION: turn.compacted_at is not None, CUT_OFF: turn.ending != "complete"}
    return Node(
        id=identifier,
        path=node_path("turn", identifier, turn.started),
        type="turn",
        title=title_of(turn),
        text=render_segments(turn.segments),
        created=turn.started,
        author=author,
        client=turn.client,
        session=turn.session,
        files=turn.files,
        flags=tuple(flag for flag, holds in flags.items() if holds),
        extra={key: value for key, value in details.items() if value},
    )


def turn_of(record: Node) -> Turn:
    """Return the turn that a record holds."""
    from vaultmind.nodes.fields import TurnFields  # not at the top: it would slow a search

    fields = TurnFields.of(record)
    return Turn(
        client=record.client,
        session=record.session,
        key=fields.key,
        started=record.created,
        segments=parse_segments(record.text),
        ordinal=fields.ordinal,
        previous_key=fields.previous_key,
        ended=fields.ended,
        ending=cast(Ending, fields.ending) if fields.ending in get_args(Ending) else "complete",
        limit_resets_at=fields.limit_resets_at,
        files=record.files,
        branch=fields.branch,
        code_commit=fields.code_commit,
        forked_from=fields.forked_from,
        rewinds=fields.rewinds,
        compacted_at=fields.compacted_at,
        session_title=fields.session_title,
        continues=fields.continues,
        is_scripted=fields.scripted,
    )


def deleted_from(record: Node) -> list[str]:
    """Return the hashes of the turn's nodes that a person deleted."""
    from vaultmind.nodes.fields import TurnFields  # not at the top: it would slow a search

    return list(TurnFields.of(record).deleted)


def with_deleted(record: Node, node_hash: str) -> Node:
    """Note on the record that a person deleted this node, so that it is not extracted again."""
    from vaultmind.nodes.fields import TurnFields  # not at the top: it would slow a search

    fields = TurnFields.of(record)
    return replace(fields, deleted=tuple(sorted({*fields.deleted, node_hash}))).applied_to(record)
