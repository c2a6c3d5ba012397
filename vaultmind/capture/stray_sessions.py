"""Sessions of this repository that did not start in one of its present worktrees.

Their folder was renamed or removed, or they began elsewhere and worked here. A vault is shared, so a session is taken
only on evidence: a folder's name alone is none.
"""

import json
import os
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from vaultmind.clients import read_transcript
from vaultmind.clients.client import path_slug
from vaultmind.clients.parsing.file_source import COMPRESSED, opened
from vaultmind.clients.parsing.position import Place
from vaultmind.errors import FormatError
from vaultmind.git.files import text_if_present, write_atomically
from vaultmind.git.repository import Repository
from vaultmind.nodes.turn import Turn
from vaultmind.text.patterns import lazy_regex
from vaultmind.text.times import parse_time
from vaultmind.vault.paths import state_paths

_OTHER_REPOSITORY_DAYS = 7  # older sessions of other repositories are not searched, since there may be gigabytes
_CHUNK = 2**20
_LINES_SEARCHED = 20_000
_MOST_COMMITS = 20
_SAME_MOMENT = 3  # seconds

_STARTING_COMMIT = lazy_regex(rb'"(?:commit_hash|headCommit)": ?"([0-9a-f]{12})')
_REMOTE = lazy_regex(rb'"repository_url": ?"([^"]{1,500})"')
_COMMIT_MADE = lazy_regex(rb'\[[\w./-]{1,200} (?:\(root-commit\) )?([0-9a-f]{7,12})\] ([^"\\]{5,40})')
_FILE = lazy_regex(rb'"(?:file_path|filePath)": ?"([^"\\]{1,1000})"')
_TIME = lazy_regex(rb'"timestamp": ?"([^"]{1,40})"')
_CD = lazy_regex(r"""cd ["']?([^\s"';&]+)""")


class StraySessions:
    """Decides which of the sessions that started outside the worktrees belong to this repository.

    What it learns is saved, so that no part of a transcript is searched twice.
    """

    def __init__(self, repository: Repository, worktrees: Sequence[Path]) -> None:
        self._repository, self._worktrees = repository, worktrees
        self._file = state_paths(repository).stray_transcripts
        self._saved = text_if_present(self._file)
        memory = _as_dict(self._saved)
        self._folders: dict[str, Any] = _as_dict(memory.get("folders"))  # of every worktree that there has been
        self._earlier: dict[str, Any] = _as_dict(memory.get("transcripts"))
        self._verdicts: dict[str, list[Any]] = {}  # by path: bytes searched, whether its folder was gone, worktree
        self._is_gone: dict[str, bool] = {}
        for link in (repository.common_dir / "worktrees").glob("*/gitdir"):  # git keeps these until it prunes them
            self._folders.setdefault(str((link.parent / text_if_present(link).strip()).resolve().parent), True)
        self._folders |= dict.fromkeys(map(str, worktrees), True)

    def worktree_of(self, transcript: Path, cwd: str) -> Path | None:
        if cwd not in self._is_gone:
            self._is_gone[cwd] = not os.path.isdir(cwd)
        is_gone = self._is_gone[cwd]
        if is_gone and self._was_a_worktree(transcript, Path(cwd)):
            return self._main
        try:
            status = transcript.stat()
            match self._earlier.get(str(transcript)):
                case [int(searched), bool(was_gone), str(owner)] if owner or was_gone == is_gone:
                    pass
                case _:
                    searched, owner = 0, ""
            if not owner and searched != status.st_size:
                owner = str(self._search(transcript, cwd, searched if searched < status.st_size else 0) or "")
        except (OSError, FormatError):
            return None
        self._verdicts[str(transcript)] = [status.st_size, is_gone, owner]
        return (Path(owner) if Path(owner) in self._worktrees else self._main) if owner else None

    def is_visitor(self, transcript: Path) -> bool:
        """Return whether the session worked here but began in another folder that still exists.

        Only some of such a session's turns are about this repository.
        """
        _, is_gone, owner = self._verdicts.get(str(transcript), (0, False, ""))
        return bool(owner) and not is_gone

    def save(self) -> None:
        current = json.dumps({"folders": self._folders, "transcripts": self._verdicts})
        if self._repository.state_dir.is_dir() and current != self._saved:
            with suppress(OSError):  # it only saves time, and `.git` may be read-only
                write_atomically(self._file, current)

    @property
    def _main(self) -> Path:
        return self._repository.main_path if self._repository.main_path in self._worktrees else self._worktrees[0]

    def _was_a_worktree(self, transcript: Path, folder: Path) -> bool:
        """Return whether the folder that the session started in used to be a worktree of this repository.

        It was if we saw it as one, or if the person renamed the client's folder of transcripts along with the project.
        """
        if any(path_slug(transcript.parent.name) == path_slug(each) != path_slug(folder) for each in self._worktrees):
            return True
        return any(str(each) in self._folders and not each.exists() for each in (folder, *folder.parents))

    def _search(self, transcript: Path, cwd: str, start: int) -> Path | None:
        if self._is_gone[cwd] and self._left_traces_here(transcript, cwd):
            return self._main
        is_anothers = any((folder / ".git").exists() for folder in (Path(cwd), *Path(cwd).parents))
        if is_anothers and time.time() - transcript.stat().st_mtime > _OTHER_REPOSITORY_DAYS * 86_400:
            return None
        names = {os.fsencode(name) for worktree in self._worktrees for name in _names_of(worktree, cwd)}
        return self._worked_in(transcript, is_anothers=is_anothers) if _mentions(transcript, names, start) else None

    def _worked_in(self, transcript: Path, *, is_anothers: bool) -> Path | None:
        """Return the worktree in which the session did most, or None if it did not work here.

        Another repository's session must have made most of its edits here. Any other need only have entered or edited
        one.
        """
        edited: list[str] = []
        entered: list[str] = []
        for turn in read_transcript(transcript):
            edited += (os.path.join(turn.cwd, file) for file in turn.files)
            entered += [turn.cwd, *_folders_entered(turn)]
        places = list(dict.fromkeys(edited if is_anothers else [*edited, *entered]))
        ours = [worktree for place in places if (worktree := self._holding(place))]
        if not ours or (is_anothers and len(ours) * 2 <= len(places)):
            return None
        return max(ours, key=ours.count)

    def _holding(self, place: str) -> Path | None:
        path = Path(os.path.normpath(os.path.expanduser(place)))
        for folder in (path, *path.parents):
            if folder in self._worktrees:
                return folder
            if os.path.lexists(folder / ".git"):
                break
        return None

    def _left_traces_here(self, transcript: Path, cwd: str) -> bool:
        """Return whether the transcript shows that its session ran in this repository.

        The evidence is this repository's remote, a commit that the session began at or made, or a file's time of
        change.
        """
        commits: dict[str, str] = {}  # the start of each one's subject, if known
        for line in _lines(transcript):
            if b'"commit_hash"' in line and b'"session_meta"' in line:
                if (remote := _REMOTE.search(line)) and _normalised_url(os.fsdecode(remote[1])) in self._remotes:
                    return True
                commits |= {found.decode(): "" for found in _STARTING_COMMIT.findall(line)}
            elif b"file changed" in line or b"files changed" in line:
                commits |= {name.decode(): os.fsdecode(subject) for name, subject in _COMMIT_MADE.findall(line)}
            if (file := _FILE.search(line)) and self._was_changed_at_line_time(os.fsdecode(file[1]), cwd, line):
                return True
        return self._has_any(dict(islice(commits.items(), _MOST_COMMITS)))

    def _was_changed_at_line_time(self, file: str, cwd: str, line: bytes) -> bool:
        """Return whether the file, in the main worktree, was last changed at a time that this transcript line gives.

        That identifies a renamed project, since renaming a folder keeps the times of its files.
        """
        if file.startswith(f"{cwd}/"):
            with suppress(OSError, ValueError):
                changed = (self._main / file[len(cwd) + 1 :]).stat().st_mtime
                times = (parse_time(os.fsdecode(found)) for found in _TIME.findall(line))
                return any(each and abs(each.timestamp() - changed) <= _SAME_MOMENT for each in times)
        return False

    def _has_any(self, commits: dict[str, str]) -> bool:
        if not commits:
            return False
        # Short names, since a partial clone would fetch a missing commit that is named in full.
        options = ("--no-walk", "--ignore-missing", "--no-show-signature", "--format=%H %s")
        listed = os.fsdecode(self._repository.code_git.attempt("log", *options, *commits, "--").stdout).splitlines()
        return any(
            line.startswith(name) and line.partition(" ")[2].startswith(subject.rstrip())
            for line in listed
            for name, subject in commits.items()
        )

    @cached_property
    def _remotes(self) -> set[str]:
        listed = self._repository.code_git.attempt("config", "--get-regexp", r"^remote\..*\.url$").stdout
        return {_normalised_url(line.partition(" ")[2]) for line in os.fsdecode(listed).splitlines()}


def works_in(turn: Turn, worktree: Path, *, did_before: bool) -> bool:
    """Return whether a turn of a session that began elsewhere is about this worktree.

    A turn that touches no file or folder counts if the turn before did (`did_before`), or if it ran in the worktree.
    """
    read = (step.subject for step in turn.steps if step.kind == "read")
    touched = [os.path.join(turn.cwd, os.path.expanduser(file)) for file in (*turn.files, *read)]
    places = [Path(os.path.normpath(place)) for place in (*touched, *_folders_entered(turn))]
    if not places:
        return did_before or Path(turn.cwd).is_relative_to(worktree)
    return any(place.is_relative_to(worktree) for place in places)


def _folders_entered(turn: Turn) -> list[str]:
    commands = (_CD.match(step.subject) for step in turn.steps if step.kind == "run")
    return [os.path.join(turn.cwd, os.path.expanduser(found[1])) for found in commands if found]


def _normalised_url(url: str) -> str:
    """Return a remote's URL in a form that is the same for its HTTPS and SSH addresses."""
    return re.sub(r"^(?:\w+://)?(?:[^@/]*@)?|(?:\.git)?/?$", "", url).replace(":", "/").lower()


def _names_of(worktree: Path, cwd: str) -> Iterator[str]:
    """Yield the ways in which the transcript of a session in `cwd` may spell the worktree's path."""
    yield str(worktree)
    yield json.dumps(str(worktree))[1:-1]
    if worktree.is_relative_to(cwd):
        yield str(worktree.relative_to(cwd))


def _mentions(transcript: Path, names: set[bytes], start: int) -> bool:
    overlap = max(map(len, names))
    with opened(transcript) as source:
        offset = 0 if transcript.suffix == COMPRESSED else max(0, start - overlap)
        while chunk := source.read_at(offset, _CHUNK + overlap):
            if any(name in chunk for name in names):
                return True
            offset += _CHUNK
    return False


def _lines(transcript: Path) -> Iterator[bytes]:
    with opened(transcript) as source:
        yield from islice(source.lines(Place()), _LINES_SEARCHED)


def _as_dict(saved: object) -> dict[str, Any]:
    """Return a saved dictionary, parsing it if it is JSON text. Anything damaged gives an empty one."""
    with suppress(ValueError):
        saved = json.loads(saved) if isinstance(saved, str) else saved
    return saved if isinstance(saved, dict) else {}
