"""Reading transcripts into the vault, from where each was left."""

import json
import logging
import os
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path

from vaultmind import clients
from vaultmind.capture import freshness
from vaultmind.capture.steps import Source, Step, in_spoken_order, size_of, stamp_text
from vaultmind.capture.stray_sessions import StraySessions
from vaultmind.git.files import text_if_present, write_atomically
from vaultmind.git.repository import Repository
from vaultmind.index import bookmarks
from vaultmind.index.bookmarks import Bookmark
from vaultmind.nodes.catalogue import NodeFilter
from vaultmind.nodes.record import turn_of
from vaultmind.text.plain import plural
from vaultmind.vault.open_vault import OpenVault
from vaultmind.vault.paths import state_paths
from vaultmind.vault.tombstones import blanked_bookmark

Progress = Callable[[int, int], None]  # bytes done, bytes in all

_log = logging.getLogger(__name__)

_TURNS_PER_BATCH = 200  # other writers get the lock in between
_READ_AHEAD_BYTES = 4_000_000  # less is read here before a second process has started
_READ_EARLY = "read early"


@dataclass
class CaptureReport:
    transcripts: int = 0  # those that had changed, and were read
    new_turns: int = 0
    updated_turns: int = 0
    damaged_lines: int = 0
    problems: list[str] = field(default_factory=list)


def discover(repository: Repository) -> list[Source]:
    """Find the transcripts of this repository's worktrees in every client's history."""
    worktrees = {worktree.path: worktree for worktree in repository.code_worktrees()}
    cache = state_paths(repository).transcript_folders
    saved = text_if_present(cache)
    try:
        known = dict(json.loads(saved))
    except (ValueError, TypeError):
        known = {}
    strays = StraySessions(repository, list(worktrees))
    found = clients.find_transcripts(list(worktrees), known, strays.worktree_of)
    strays.save()
    if repository.state_dir.is_dir() and (current := json.dumps(known)) != saved:
        with suppress(OSError):  # as without write access
            write_atomically(cache, current)
    return [Source(each.path, worktrees[each.worktree], strays.is_visitor(each.path)) for each in found]


def unread_sources(vault: OpenVault) -> list[Source]:
    """Return every transcript, found now or read before, that has changed since it was last read."""
    marks = bookmarks.load(vault.index)
    worktrees = {worktree.name: worktree for worktree in vault.code_worktrees()}
    sources = {source.path: source for source in discover(vault.repository)}
    for path, mark in marks.items():
        sources.setdefault(path, Source(path, worktrees.get(mark.worktree, vault.worktree)))
    unread = []
    for path, source in sources.items():
        stamp = stamp_text(path)
        if not stamp:
            _log.debug("Skipped %s: it is gone.", path)
        elif path in marks and marks[path].stamp == stamp:
            _log.debug("Skipped %s: it has not changed since it was read. %s", path, marks[path].problem)
        else:
            unread.append(source)
    return unread


def problems_of(vault: OpenVault) -> list[str]:
    """Return a message, with its fix, for each transcript, hand edit or committed file that could not be read."""
    transcripts = [
        mark.problem for path, mark in bookmarks.load(vault.index).items() if mark.problem and stamp_text(path)
    ]
    transcripts = list(dict.fromkeys([*clients.store_problems(), *transcripts]))
    return [*transcripts, *(edit.reason for edit in vault.held_edits), *vault.index.unreadable().values()]


def catch_up(vault: OpenVault, progress: Progress | None = None) -> CaptureReport:
    if not vault.is_writable():
        return CaptureReport()
    stamps = freshness.history_stamps()
    report = capture(vault, unread_sources(vault), progress)
    freshness.record_catch_up(vault, stamps)
    return replace(report, problems=list(dict.fromkeys([*clients.store_problems(), *report.problems])))


def capture(
    vault: OpenVault, sources: Sequence[Source], progress: Progress | None = None, *, is_early: bool = False
) -> CaptureReport:
    """Store the transcripts' new turns in the order spoken, so that a reversal comes after what it reverses.

    `is_early` says that older transcripts are still unread. These turns are then connected again once those are in.
    """
    early = set(json.loads(vault.index.remembered(_READ_EARLY) or "[]"))
    report = _capture(vault, sources, progress)
    if is_early:
        marks = filter(None, (bookmarks.get(vault.index, source.path) for source in sources))
        vault.index.remember(_READ_EARLY, json.dumps(sorted(early | {mark.session for mark in marks})))
    elif early and all(bookmarks.get(vault.index, source.path) for source in unread_sources(vault)):
        _connect_again(vault, sorted(early))
    return report


def _connect_again(vault: OpenVault, sessions: list[str]) -> None:
    from vaultmind.capture.links import link_nodes

    with vault.writing() as transaction:
        for record in vault.index.nodes(NodeFilter(types=("turn",), sessions=sessions)):
            claims = vault.index.nodes(NodeFilter(turn=record.id))
            transaction.attempt(partial(link_nodes, transaction, claims, turn_of(record), spare_edited=True))
        vault.index.remember(_READ_EARLY, "")


def _capture(vault: OpenVault, sources: Sequence[Source], progress: Progress | None) -> CaptureReport:
    if not sources:
        return CaptureReport()
    with _reading_ahead(vault, sources) as ahead, closing(_steps(vault, sources, ahead)) as steps:
        return _store(vault, sources, steps, progress)


def _store(
    vault: OpenVault, sources: Sequence[Source], steps: Iterator[Step], progress: Progress | None
) -> CaptureReport:
    from vaultmind.capture.orchestrator import Orchestrator  # slow to import, and mostly nothing is unread

    report = CaptureReport()
    orchestrator = Orchestrator()
    sizes = {source.path: size_of(source.path) for source in sources}
    total, done = sum(sizes.values()), dict.fromkeys(sizes, 0)
    bugs: dict[Path, list[str]] = {path: [] for path in sizes}
    for first in steps:
        with vault.capturing() as transaction:
            for step in chain([first], islice(steps, _TURNS_PER_BATCH - 1)):
                path, mark = step.source.path, step.bookmark
                if step.turn:
                    taken = orchestrator.take(transaction, step.turn, step.source.worktree, step.scrubbed)
                    report.new_turns += taken.outcome == "new"
                    report.updated_turns += taken.outcome == "updated"
                    bugs[path] += filter(None, [taken.bug])
                mark = _after_bugs(vault, path, mark, bugs[path]) if bugs[path] else mark
                if not step.turn:
                    report.transcripts += 1
                    report.damaged_lines += mark.damaged_lines
                    report.problems += filter(None, [mark.problem])
                bookmarks.save(vault.index, path, blanked_bookmark(transaction.forgotten, mark))
                if progress:
                    done[step.source.path] = step.bytes_done if step.turn else sizes[step.source.path]
                    progress(min(total, sum(done.values())), total)
    return report


def _after_bugs(vault: OpenVault, path: Path, mark: Bookmark, bugs: list[str]) -> Bookmark:
    """Return the bookmark with a report of the bugs, and with no position, so that those turns are tried again."""
    problem = (
        f"{plural(len(bugs), 'turn')} of {path} gave no nodes because of a bug ({bugs[0]}); "
        "please report it, and `git vault import` the file after an upgrade."
    )
    return replace(mark, position="", failed_turns=len(bugs), problem=str(vault.scanner.redact(problem)))


def _reading_ahead(vault: OpenVault, sources: Sequence[Source]) -> AbstractContextManager[Iterable[Step]]:
    """Start a second process, if there is much to read."""
    marks = _bookmarks_of(vault, sources)
    unread_bytes = sum(_unread_bytes(source, mark) for source, mark in marks.items())
    # The second process has no log.
    if unread_bytes < _READ_AHEAD_BYTES or (os.cpu_count() or 1) == 1 or _log.isEnabledFor(logging.DEBUG):
        return nullcontext(())
    from vaultmind.capture.read_ahead import reading_ahead

    return reading_ahead(marks, vault.scanner)


def _steps(vault: OpenVault, sources: Sequence[Source], ahead: Iterable[Step]) -> Generator[Step, None, None]:
    """Yield the steps that were read `ahead`, and then read here whatever those did not finish."""
    left = dict.fromkeys(sources)
    for step in ahead:
        yield step
        if not step.turn:
            del left[step.source]
    steps = in_spoken_order(_bookmarks_of(vault, left), vault.scanner)
    while batch := list(islice(steps, _TURNS_PER_BATCH)):  # at once, which is before the lock is taken
        yield from batch


def _bookmarks_of(vault: OpenVault, sources: Iterable[Source]) -> dict[Source, Bookmark | None]:
    return {source: bookmarks.get(vault.index, source.path) for source in sources}


def _unread_bytes(source: Source, mark: Bookmark | None) -> int:
    return max(0, size_of(source.path) - (clients.Position.loads(mark.position).end if mark else 0))
