"""What a killed process leaves lying about: git's lock files, and our own half-written drafts."""

import os
from pathlib import Path

from vaultmind.store.files import is_draft, read_if_present, remove_when_stale
from vaultmind.store.repository import Repository

_DRAFT_SECONDS = 2
# Any of these would stop one of the person's own commands, such as `git gc` or `git remote add`.
_LOCKS = (
    "config.lock",
    "reftable/*.lock",
    "refs/handoff/*.lock",
    "refs/tags/handoff/*.lock",
    "refs/notes/vault.lock",
    "refs/vaultmind/**/*.lock",
    f"refs/heads/**/*-{'[0-9a-f]' * 6}.lock",
    f"logs/refs/heads/**/*-{'[0-9a-f]' * 6}.lock",
)


def clear_leftovers(repository: Repository, vault_folder: Path) -> None:
    common = repository.common_dir
    patterns = _LOCKS if is_collecting(repository) else (*_LOCKS, "packed-refs.lock", "packed-refs.new")
    for lock in [lock for pattern in patterns for lock in common.glob(pattern)]:
        remove_when_stale(lock)
    for top in (vault_folder, repository.state_dir, common / "info"):
        for folder, _, names in os.walk(top):
            for name in filter(is_draft, names):
                remove_when_stale(Path(folder, name), _DRAFT_SECONDS)
    drop_crash_reports(repository)


def drop_crash_reports(repository: Repository) -> None:
    """`git fast-import` writes one when its input breaks off or the disk is full, and it names nodes."""
    for pattern in ("fast_import_crash_*", "worktrees/*/fast_import_crash_*"):
        for report in repository.common_dir.glob(pattern):
            if b"refs/vaultmind/" in (read_if_present(report) or b""):
                report.unlink(missing_ok=True)


def packs_kept_by_imports(repository: Repository) -> set[Path]:
    """The markers of `git fast-import`. One that a failed run leaves stops the same pack from being written again."""
    markers = repository.common_dir.glob("objects/pack/*.keep")
    return {marker for marker in markers if read_if_present(marker) == b"fast-import"}


def is_collecting(repository: Repository) -> bool:
    """Whether `git gc` is at work."""
    process = (read_if_present(repository.common_dir / "gc.pid") or b"").partition(b" ")[0]
    try:
        os.kill(int(process), 0)  # signal 0 only asks
    except PermissionError:
        return True
    except (ValueError, OverflowError, ProcessLookupError):
        return False
    return True
