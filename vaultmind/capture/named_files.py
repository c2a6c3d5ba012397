"""Importing the transcripts that the user names, as opposed to those found in the clients' history."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from vaultmind import clients
from vaultmind.capture.steps import Source
from vaultmind.capture.transcripts import CaptureReport, Progress, capture
from vaultmind.errors import FormatError, NotFoundError
from vaultmind.git.repository import NoWriteAccessError
from vaultmind.index import bookmarks
from vaultmind.index.nodes import Index
from vaultmind.text.patterns import lazy_regex
from vaultmind.vault.open_vault import OpenVault

_TRANSCRIPT_NAME = lazy_regex(r".*\.jsonl|session-.*\.json", re.IGNORECASE)


def transcript_files(paths: Sequence[str | os.PathLike[str]]) -> list[Path]:
    """Return these files, and the transcripts in these folders."""
    return [file for path in paths for file in _transcripts_at(Path(path).resolve())]


def import_files(vault: OpenVault, files: Sequence[Path], progress: Progress | None) -> CaptureReport:
    """Capture the files' turns as this worktree's."""
    if not vault.has_write_access:
        raise NoWriteAccessError(vault.repository)
    report = capture(vault, [Source(file, vault.worktree) for file in files], progress)
    if report.problems:
        _drop_non_transcripts(vault.index, files)
    return report


def _transcripts_at(path: Path) -> list[Path]:
    if clients.stamp_of(path):  # a file, or a session in a database
        return [path]
    # Clients keep other JSON files beside their transcripts; only Gemini's old sessions are wanted of those.
    found = sorted(file for file in path.rglob("*") if _TRANSCRIPT_NAME.fullmatch(file.name) and file.is_file())
    if not found:
        raise NotFoundError(
            f"There is no transcript at {path}; check the path, or run `git vault import` to find them."
        )
    return found


def _drop_non_transcripts(index: Index, files: Sequence[Path]) -> None:
    """Drop the bookmarks of files that are not transcripts, so that later commands do not report them again."""
    for file in files:
        if (mark := bookmarks.get(index, file)) and mark.problem and not mark.session:
            try:
                clients.read_transcript(file)
            except FormatError:
                with index.transaction():
                    bookmarks.drop(index, file)
