"""The Orchestrator: starts the chain for each turn, and sees that none is counted twice."""

from dataclasses import replace
from functools import lru_cache
from itertools import dropwhile
from pathlib import Path
from typing import Literal, NamedTuple

from vaultmind.capture.links import apply_extraction, link_nodes
from vaultmind.capture.model_scribe import intake
from vaultmind.capture.note_creator import create_notes
from vaultmind.capture.redaction import ScrubbedTurn, flag_redactions, scrub_turn
from vaultmind.capture.scribe import builtin
from vaultmind.clients import CLIENTS
from vaultmind.git.code import CodeWorktree
from vaultmind.git.repository import Worktree
from vaultmind.nodes.catalogue import NodeFilter
from vaultmind.nodes.fields import TurnFields
from vaultmind.nodes.identity import turn_hash
from vaultmind.nodes.kinds import UNEXTRACTED
from vaultmind.nodes.node import Node
from vaultmind.nodes.proposal import Extraction
from vaultmind.nodes.record import record_of, turn_of
from vaultmind.nodes.turn import READER_VERSION, Segment, Turn
from vaultmind.vault.plugins import TurnSteps
from vaultmind.vault.transaction import Transaction

Outcome = Literal["new", "updated", "known"]


class Taken(NamedTuple):
    outcome: Outcome
    bug: str  # what kept the turn from going through the whole chain


class Orchestrator:
    """Stores turns one at a time, for one run of capture."""

    def __init__(self) -> None:
        self._code_at = lru_cache(maxsize=None)(CodeWorktree)

    def take(self, transaction: Transaction, raw: Turn, worktree: Worktree, ahead: ScrubbedTurn | None = None) -> Taken:
        """Scrub a turn and store it with its nodes, unless it is known already. Return what happened.

        If a bug stops that, the record is stored without nodes; and if even scrubbing fails, without its text.
        """
        outcomes: list[Outcome] = []

        def bug_in(turn: Turn, *, extract: bool) -> str:
            return transaction.attempt(
                lambda: outcomes.append(self._take(transaction, turn, worktree, ahead, extract=extract))
            )

        bug = bug_in(raw, extract=True)
        if bug and bug_in(raw, extract=False):
            bug_in(replace(raw, segments=(), files=()), extract=False)
        return Taken(outcomes[0] if outcomes else "known", bug)

    def _take(
        self, transaction: Transaction, raw: Turn, worktree: Worktree, ahead: ScrubbedTurn | None, *, extract: bool
    ) -> Outcome:
        scrub = transaction.scanner.scrub  # the turn before was stored under its scrubbed names
        previous = previous_turn(
            transaction, replace(raw, client=scrub(raw.client), previous_key=scrub(raw.previous_key))
        )
        turn = scrub_turn(transaction.scanner, raw, worktree.path, previous, transaction.index, ahead)
        if forgotten := transaction.forgotten:
            if turn_hash(turn.client, turn.key) in forgotten.hashes:
                return "known"
            turn = forgotten.clean_turn(turn)
        known = transaction.index.with_hash(turn_hash(turn.client, turn.key))
        if not known and turn_hash(turn.client, turn.key) in transaction.deleted_turns:
            return "known"
        if known:
            turn = _with_stored_command(turn, turn_of(known))
        if known and (known.edited_by or not _should_replace(known, turn, extract=extract)):
            return "known"
        if known and UNEXTRACTED not in known.flags and not _has_more_to_extract(known, turn):
            return _update_record(transaction, known, self._with_origin(turn, previous, raw.cwd, worktree))
        if not known and not turn.rewinds and turn.client in CLIENTS and CLIENTS[turn.client].rewinds_silently:
            turn = replace(turn, rewinds=_replaced_turn_key(transaction, turn))
        outcome: Outcome = "updated" if known else "new"
        steps = TurnSteps(transaction.repository, turn_hash(turn.client, turn.key))
        with steps.step("Orchestrator", is_root=not known):
            turn = self._with_origin(turn, previous, raw.cwd, worktree)
            record = (
                _updated_record(known, turn)
                if known
                else record_of(turn, author=transaction.author, worktree=worktree.name)
            )
            record = _finished(record)
            if not extract:
                transaction.commit(
                    f"Capture {record.client} turn {record.short_id} alone", [record.flagged(UNEXTRACTED)]
                )
                return outcome
            with steps.step("Scribe") as attributes:
                extraction = builtin.extract(turn_of(record), previous)
                attributes |= {"vaultmind.scribe": extraction.scribe, "vaultmind.proposals": len(extraction.proposals)}
            apply_extraction(transaction, record, extraction)
            intake.offer(transaction, record, has_grown=bool(known))
        return outcome

    def _with_origin(self, turn: Turn, previous: Turn | None, cwd: str, worktree: Worktree) -> Turn:
        """Return the turn with the session that it forked from and its code commit, if the transcript lacks them."""
        if previous and not turn.forked_from:
            origin = previous.forked_from if previous.session == turn.session else previous.session
            turn = replace(turn, forked_from=origin)
        if not turn.code_commit and Path(cwd or worktree.path).is_relative_to(worktree.path):
            turn = replace(turn, code_commit=self._code_at(worktree.path).commit_at(turn.started))
        return turn


def previous_turn(transaction: Transaction, turn: Turn) -> Turn | None:
    record = transaction.index.with_hash(turn_hash(turn.client, turn.previous_key)) if turn.previous_key else None
    return turn_of(record) if record else None


def _replaced_turn_key(transaction: Transaction, turn: Turn) -> str:
    """Return the key of the stored turn whose place in the session this one has taken, or "".

    Older Gemini CLIs rewind by rewriting their file, so only the vault still knows that turn.
    """
    earlier = transaction.index.nodes(NodeFilter(types=("turn",), sessions=(turn.session,), until=turn.started))
    place = (turn.ordinal, turn.previous_key)
    same = [fields for fields in map(TurnFields.of, earlier) if (fields.ordinal, fields.previous_key) == place]
    return same[-1].key if same else ""


def _with_stored_command(read: Turn, stored: Turn) -> Turn:
    """Return the turn with the slash command that an earlier reading recognised, by a file that may be gone now."""
    if [each.label for each in stored.segments[:2]] != ["user", "instructions"] or read.said_by("instructions"):
        return read

    def is_expanded(segment: Segment) -> bool:
        """Only its start is compared, since long instructions are stored cut."""
        return segment.label in ("user", "pasted") and segment.text[:200] in stored.segments[1].text

    rest = tuple(dropwhile(is_expanded, read.segments))
    return read if rest == read.segments else replace(read, segments=(*stored.segments[:2], *rest))


def _should_replace(known: Node, read: Turn, *, extract: bool) -> bool:
    """Return whether the turn as just read should replace its stored record.

    A fork's partial copy, or a slower reader's, never replaces a fuller record.
    """
    stored = turn_of(known)
    is_retried = extract and UNEXTRACTED in known.flags
    if stored.session != read.session:
        return _completeness(read) > _completeness(stored) or (
            is_retried and _completeness(read) == _completeness(stored)
        )
    if read.ended and stored.ended and read.ended != stored.ended:
        return read.ended > stored.ended
    if _is_from_an_older_reader(known):
        return True
    if _completeness(read) != _completeness(stored):
        return _completeness(read) > _completeness(stored)
    is_retitled = read.session_title not in ("", stored.session_title)
    compacted_since = read.compacted_at is not None and not stored.compacted_at
    return (
        is_retried or is_retitled or compacted_since or (read.ending, read.segments) != (stored.ending, stored.segments)
    )


def _completeness(turn: Turn) -> tuple[int, int, int, bool]:
    """Return a sort key for how complete a reading of a turn is: its dialogue, steps, files, and whether it ended.

    The steps' output does not count, since it is dropped when a cut-off turn goes on.
    """
    said = sum(len(segment.text) for segment in turn.as_dialogue().segments)
    return said, len(turn.steps), len(turn.files), turn.ending != "open"


def _is_from_an_older_reader(record: Node) -> bool:
    return TurnFields.of(record).reader < READER_VERSION


def _has_more_to_extract(known: Node, read: Turn) -> bool:
    """Return whether the Scribe should read the turn again, because its dialogue, ending or compaction has changed.

    It need not if only the recorded work has changed, or a newer version parses the same turn differently.
    """
    stored = turn_of(known)
    if read.ending != stored.ending or (read.compacted_at and not stored.compacted_at):
        return True
    if _is_from_an_older_reader(known):
        # Times can differ between versions, so it is the agent's messages that tell whether the turn went on.
        return _messages(read) > _messages(stored) and (read.ended != stored.ended or not read.ended)
    return read.as_dialogue().segments != stored.as_dialogue().segments


def _messages(turn: Turn) -> int:
    return sum(segment.label == "agent" for segment in turn.as_dialogue().segments)


def _update_record(transaction: Transaction, known: Node, turn: Turn) -> Outcome:
    """Store the turn's new content without running a Scribe.

    Its nodes stay, except machine-made ones whose quote turns out not to be the person's words.
    """
    record, commits = _finished(_updated_record(known, turn)), len(transaction.commits)
    nodes = transaction.index.nodes(NodeFilter(turn=known.id, statuses=()))
    before = turn_of(known)
    misquoted = {
        node.id
        for node in nodes
        if node.speaker == "user"
        and before.holds_quote(node.quote, "user")
        and not turn.holds_quote(node.quote, "user")
    }
    create_notes(transaction, record, Extraction(scribe=""), keep={node.id for node in nodes} - misquoted)
    if turn.rewinds and not before.rewinds:
        link_nodes(transaction, [], turn_of(record), spare_edited=True)
    return "updated" if len(transaction.commits) > commits else "known"


def _finished(record: Node) -> Node:
    return flag_redactions(replace(TurnFields.of(record), reader=READER_VERSION).applied_to(record))


def _updated_record(known: Node, turn: Turn) -> Node:
    """Return the stored record with the turn's new content. Its id, path, status and session stay."""
    stored = turn_of(known)
    turn = replace(turn, started=stored.started, session=stored.session, forked_from=stored.forked_from)
    fresh = record_of(turn, author=known.author, worktree=TurnFields.of(known).worktree)
    earlier = replace(TurnFields.of(known), limit_resets_at=None).merged_into(known.extra)
    return replace(fresh, id=known.id, path=known.path, status=known.status, extra={**earlier, **fresh.extra})
