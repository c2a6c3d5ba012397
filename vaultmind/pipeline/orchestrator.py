"""The Orchestrator: starts the chain for each turn, and sees that none is counted twice."""

from collections.abc import Collection
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

from vaultmind.model.identity import turn_hash
from vaultmind.model.kinds import UNEXTRACTED
from vaultmind.model.node import Node
from vaultmind.model.proposal import Extraction
from vaultmind.model.record import record_of, turn_of
from vaultmind.model.turn import Turn
from vaultmind.pipeline import scribe
from vaultmind.pipeline.batch import Batch
from vaultmind.pipeline.linking import link_nodes
from vaultmind.pipeline.model_scribe import intake
from vaultmind.pipeline.note_creator import Created, create_notes
from vaultmind.pipeline.scrubbing import flag_redactions, scrub_turn
from vaultmind.pipeline.tracing import Trace
from vaultmind.store.code import CodeWorktree
from vaultmind.store.repository import Worktree

Outcome = Literal["new", "updated", "known"]


class Taken(NamedTuple):
    outcome: Outcome
    bug: str  # what kept the turn from going through the whole chain


class Orchestrator:
    """One run of capture."""

    def __init__(self) -> None:
        self._code_at = lru_cache(maxsize=None)(CodeWorktree)

    def take(self, batch: Batch, raw: Turn, worktree: Worktree) -> Taken:
        """A turn that breaks the chain still gets its record: without nodes, or if it cannot be scrubbed, words."""
        outcomes: list[Outcome] = []

        def bug_in(turn: Turn, *, extract: bool) -> str:
            return batch.attempt(lambda: outcomes.append(self._take(batch, turn, worktree, extract=extract)))

        bug = bug_in(raw, extract=True)
        if bug and bug_in(raw, extract=False):
            bug_in(replace(raw, segments=(), files=()), extract=False)
        return Taken(outcomes[0] if outcomes else "known", bug)

    def _take(self, batch: Batch, raw: Turn, worktree: Worktree, *, extract: bool) -> Outcome:
        scrub = batch.scanner.scrub  # the turn before was stored under its scrubbed names
        previous = previous_turn(batch, replace(raw, client=scrub(raw.client), previous_key=scrub(raw.previous_key)))
        turn = scrub_turn(batch.scanner, raw, worktree.path, previous, batch.index)
        if forgotten := batch.forgotten:
            if turn_hash(turn.client, turn.key) in forgotten.hashes:
                return "known"
            turn = forgotten.turn(turn)
        known = batch.index.with_hash(turn_hash(turn.client, turn.key))
        if known and (known.edited_by or not _is_due(known, turn, extract=extract)):
            return "known"
        outcome: Outcome = "updated" if known else "new"
        trace = Trace(batch.repository, turn_hash(turn.client, turn.key))
        with trace.step("Orchestrator", is_root=not known):
            turn = self._placed(turn, previous, raw.cwd, worktree)
            record = _grown(known, turn) if known else record_of(turn, author=batch.author, worktree=worktree.name)
            record = flag_redactions(record)
            if not extract:
                batch.commit(f"Capture {record.client} turn {record.short_id} alone", [record.flagged(UNEXTRACTED)])
                return outcome
            with trace.step("Scribe") as attributes:
                extraction = scribe.extract(turn_of(record), previous)
                attributes |= {"vaultmind.scribe": extraction.scribe, "vaultmind.proposals": len(extraction.proposals)}
            apply_extraction(batch, record, extraction)
            intake.offer(batch, record, has_grown=bool(known))
        return outcome

    def _placed(self, turn: Turn, previous: Turn | None, cwd: str, worktree: Worktree) -> Turn:
        """Fill in what the transcript does not say: the session that it forked from, and the code commit."""
        if previous and not turn.forked_from:
            origin = previous.forked_from if previous.session == turn.session else previous.session
            turn = replace(turn, forked_from=origin)
        if not turn.code_commit and Path(cwd or worktree.path).is_relative_to(worktree.path):
            turn = replace(turn, code_commit=self._code_at(worktree.path).commit_at(turn.started))
        return turn


def apply_extraction(
    batch: Batch, record: Node, extraction: Extraction, *, keep: Collection[str] = (), spare_edited: bool = False
) -> Created:
    """The chain after the Scribe: the Note Creator's commit, then the Connector's."""
    trace = Trace(batch.repository, record.hash)
    with trace.step("Note Creator") as attributes:
        created = create_notes(batch, record, extraction, keep)
        attributes |= {"vaultmind.nodes": len(created.nodes), "vaultmind.unquoted": created.unquoted}
    with trace.step("Connector"):
        link_nodes(batch, created.nodes, turn_of(record), extraction, spare_edited=spare_edited)
    return created


def previous_turn(batch: Batch, turn: Turn) -> Turn | None:
    record = batch.index.with_hash(turn_hash(turn.client, turn.previous_key)) if turn.previous_key else None
    return turn_of(record) if record else None


def _is_due(known: Node, read: Turn, *, extract: bool) -> bool:
    stored = turn_of(known)
    return _has_grown(stored, read) or (extract and UNEXTRACTED in known.flags and not _has_grown(read, stored))


def _has_grown(stored: Turn, read: Turn) -> bool:
    """A fork's partial copy, or a slower reader's, must never replace a fuller record."""

    def extent(turn: Turn) -> tuple[int, int, bool]:
        return sum(len(segment.text) for segment in turn.segments), len(turn.files), turn.ending != "open"

    ended_otherwise = stored.session == read.session and extent(read) == extent(stored) and read.ending != stored.ending
    compacted_since = stored.session == read.session and read.compacted_at and not stored.compacted_at
    return extent(read) > extent(stored) or ended_otherwise or bool(compacted_since)


def _grown(known: Node, turn: Turn) -> Node:
    """The same record, in the same place and session, with the turn's new content."""
    stored = turn_of(known)
    turn = replace(turn, started=stored.started, session=stored.session, forked_from=stored.forked_from)
    fresh = record_of(turn, author=known.author, worktree=str(known.extra.get("worktree", "")))
    return replace(fresh, id=known.id, path=known.path, status=known.status, extra={**known.extra, **fresh.extra})
