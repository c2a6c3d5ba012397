"""Finding transcripts in the clients' own history folders."""

import logging
import os
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from vaultmind.clients.client import NOT_A_SESSION, Client
from vaultmind.clients.reading import stamp_of
from vaultmind.clients.registry import CLIENTS
from vaultmind.errors import FormatError

_log = logging.getLogger(__name__)


class Found(NamedTuple):
    path: Path
    worktree: Path


def find_transcripts(
    worktrees: Sequence[Path],
    known: dict[str, str] | None = None,
    adopt: Callable[[Path, str], Path | None] = lambda _path, _cwd: None,
) -> list[Found]:
    """Return the main sessions that started in one of `worktrees`, newest first.

    `known` remembers where each transcript started, so that none is opened twice; the caller keeps it between runs.
    `adopt` is asked whether a session that started in another folder belongs to one of them all the same.
    """
    known = {} if known is None else known
    spellings = {spelling: worktree for worktree in worktrees for spelling in (worktree, worktree.resolve())}
    # macOS takes both Unicode forms for one name, and clients record whichever they were given.
    for spelling, named in list(spellings.items()):
        for other in (Path(normalize(form, str(spelling))) for form in ("NFC", "NFD")):
            if not other.exists() or (spelling.exists() and other.samefile(spelling)):
                spellings.setdefault(other, named)
    owner = cache(lambda cwd: _worktree_of(cwd, spellings))
    dated: list[tuple[int, str, Path]] = []
    listed = set()
    for client in CLIENTS.values():
        for path, listed_cwd in client.history(list(spellings)):
            listed.add(path)
            if path not in known and (cwd := listed_cwd or _started_in(client, path)) is not None:
                known[path] = cwd
            started = known.get(path, "")
            worktree = owner(started) or (adopt(Path(path), started) if os.path.isabs(started) else None)
            if worktree and (stamp := stamp_of(Path(path))):
                dated.append((stamp.modified_ns, path, worktree))
                _log.debug("Found %s: it started in %s, and belongs to the worktree %s.", path, started, worktree)
            elif worktree or not os.path.isabs(started):
                _log.debug("Skipped %s: it is gone, cannot be read, or is not a main session.", path)
            else:
                _log.debug("Skipped %s: it started in %s, and no work in this repository was found.", path, started)
    for path in known.keys() - listed:
        if not stamp_of(Path(path)):
            del known[path]
    return [Found(Path(path), worktree) for _, path, worktree in sorted(dated, reverse=True)]


def all_transcripts() -> Iterator[tuple[Path, Path | None]]:
    """Yield every project's main sessions, each with the folder that it started in if that is known."""
    for client in CLIENTS.values():
        for path, listed_cwd in client.history(None):
            if (cwd := listed_cwd or _started_in(client, path)) != NOT_A_SESSION:
                yield Path(path), Path(cwd) if cwd else None


def _started_in(client: Client, path: str) -> str | None:
    try:
        return client.started_in(Path(path)) if stamp_of(Path(path)) else NOT_A_SESSION
    except (OSError, FormatError):
        return None


def _worktree_of(cwd: str, spellings: dict[Path, Path]) -> Path | None:
    """Return the worktree that holds `cwd`, unless another repository lies between them."""
    if not os.path.isabs(cwd):
        return None
    start = Path(os.path.realpath(cwd))
    if not any(start.is_relative_to(worktree) for worktree in spellings):
        return None
    for folder in (start, *start.parents):
        if folder in spellings:
            return spellings[folder]
        if os.path.lexists(folder / ".git"):
            break
    return None
