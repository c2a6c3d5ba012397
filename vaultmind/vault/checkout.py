"""The vault's folder: a checkout of its branch that people may edit while we write to it."""

import os
import stat
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from vaultmind.errors import FormatError
from vaultmind.git.command import Git, GitError, nul_terminated
from vaultmind.git.files import age_of, read_if_present, text_if_present, write_atomically
from vaultmind.git.objects import Difference, differences, read_object, read_objects
from vaultmind.git.repository import Repository, unfinished_operation
from vaultmind.nodes.identity import digest
from vaultmind.nodes.layout import FORMAT_FILE, MAX_ATTACHMENT_BYTES, ROOT_FILES, is_plain_path
from vaultmind.vault import folder
from vaultmind.vault.paths import state_paths

if TYPE_CHECKING:
    from vaultmind.secrets import SecretHit

# The user's settings must not skip, convert, watch or hide the vault's files.
_SETTINGS = {
    "core.sparseCheckout": "false",
    "core.fsmonitor": "false",
    "core.fileMode": "false",
    "core.ignoreStat": "false",
    "core.safecrlf": "false",
    "core.excludesFile": os.devnull,
    "splitIndex.maxPercentChange": "2",
    "splitIndex.sharedIndexExpire": "now",
    # Together these let `git status` skip the folders in which no file was added or removed.
    "core.untrackedCache": "true",
    "status.showUntrackedFiles": "all",
}
_SPLIT_BYTES = 2_000_000
_FEW_FILES = 50  # git may hash this many at each status, until the next write records their times


class WorktreeStatus(NamedTuple):
    tip: str
    branch: str
    changed: list[str]  # paths that differ from the tip, staged or not
    is_unmerged: bool = False


class HeldEdit(NamedTuple):
    """A changed file that stays uncommitted, and untouched, until the person fixes it."""

    path: str
    reason: str
    secrets: "tuple[SecretHit, ...]" = ()


class Checkout:
    """The files of the vault's folder, and git's index of them.

    "Index" in this class means git's, not the search index.
    """

    def __init__(self, repository: Repository, folder: Path, branch: str) -> None:
        self._repository = repository
        self._branch = branch
        self.folder = folder
        self._edit_bases = state_paths(repository).edit_bases
        self._git_dir = repository.vault_git_dir

    @property
    def git(self) -> Git:
        settings = {
            **self._repository.vault_git.settings,
            **_SETTINGS,
            "core.splitIndex": str(self._splits_index()).lower(),
        }
        return Git(self.folder, settings, {"GIT_DIR": str(self._git_dir), "GIT_WORK_TREE": "."})

    def _splits_index(self) -> bool:
        """Return whether to use a split index.

        It is faster to write but libgit2 cannot read it, so only a large one is.
        """
        with suppress(FileNotFoundError):
            return any(self._git_dir.glob("sharedindex.*")) or (self._git_dir / "index").stat().st_size > _SPLIT_BYTES
        return False

    def purge_index(self) -> None:
        """Drop the index's caches and shared part, which keep the names of removed files."""
        self.cache_tree_ids()
        split = ["--split-index"] if self._splits_index() else []
        self.git.run("update-index", "--no-untracked-cache", *split)

    def is_intact(self) -> bool:
        """Return False if the folder was emptied or deleted, or the settings name another one."""
        return folder.is_attached(self._repository, self.folder) and self._has_files()

    def has_stale_timestamps(self) -> bool:
        """Return whether all files look newer than the index, as after a copy.

        Every `git status` would then hash them.
        """
        return 0 < age_of(self.folder / FORMAT_FILE) < age_of(self._git_dir / "index")

    def repair(self, tip: str) -> None:
        """Put the folder in its place, and restore its missing files. Existing files are not changed."""
        folder.attach(self._repository, self.folder)
        if not self._has_files():
            (self._git_dir / "index").unlink(missing_ok=True)
            self.update("", tip)

    def drop_damaged_index(self) -> None:
        """Delete the index if git cannot read it. `repair` creates it again."""
        if not self.git.succeeds("diff-index", "--cached", "HEAD"):
            for file in (self._git_dir / "index", *self._git_dir.glob("sharedindex.*")):
                file.unlink(missing_ok=True)

    def obstacle(self, status: WorktreeStatus) -> str:
        """Return a message if a person has unfinished git work in the folder, which a commit of ours would damage."""
        git = f"git -C {self.folder}"
        if work := unfinished_operation(self._git_dir):
            return f"A {work} is under way in the vault; finish it, or run `{git} {work} --abort`."
        if status.branch != self._branch:
            return f"The vault is not on its own branch; run `{git} switch {self._branch}`."
        return f"The vault has unmerged files; resolve those that `{git} status` names." if status.is_unmerged else ""

    def worktree_status(self, *, refresh: bool = False) -> WorktreeStatus:
        """Run `git status`.

        With `refresh`, which needs the vault's lock, git records the files' times to be faster next time.
        """
        return self.start_worktree_status(refresh=refresh)()

    def start_worktree_status(self, *, refresh: bool = False) -> Callable[[], WorktreeStatus]:
        """Start `git status`, and return the function that waits for its result."""
        options = ("--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "--untracked-files=all")
        finish = self.git.with_variables(GIT_OPTIONAL_LOCKS=str(int(refresh))).start("status", *options)

        def result() -> WorktreeStatus:
            done = finish(b"")
            if done.returncode:
                raise GitError("status", done.stderr)
            return _read_status(os.fsdecode(done.stdout).split("\0")[:-1])

        return result

    def read(self, path: str) -> bytes | None:
        """Return a regular file's bytes. A symlink could lead anywhere, so it counts as a missing file."""
        return None if self._passes_symlink(path) else read_if_present(self.folder / path)

    def read_edit(self, path: str) -> bytes | None:
        """Return a file's bytes, or None if it is gone. Raise a `FormatError` for a file that cannot be committed."""
        file = self.folder / path
        if self._passes_symlink(path):
            raise FormatError(f"{path} is a symlink or lies behind one; put the file itself there.")
        try:
            status = file.stat()
            if stat.S_ISDIR(status.st_mode):
                return None
            if not stat.S_ISREG(status.st_mode):
                raise FormatError(f"{path} is not a regular file; remove it.")
            if status.st_size > MAX_ATTACHMENT_BYTES:
                raise FormatError(f"{path} is over {MAX_ATTACHMENT_BYTES // 1_000_000} MB; shrink it.")
            return file.read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            raise FormatError(f"{path} cannot be read ({error.strerror}); mend its permissions.") from error

    def update(self, old: str, new: str, committed_edits: Mapping[str, bytes | None] | None = None) -> None:
        """Update the files and the index from commit `old` to `new`. Safe to repeat after a crash.

        A file that a person changed is left alone, unless `committed_edits` shows that this very content was committed.
        """
        committed_edits = committed_edits or {}
        changes = [change for change in differences(self.git, old, new) if _may_write(change)]
        # The format file goes last: it marks a checkout as complete.
        changes.sort(key=lambda change: change.path == FORMAT_FILE)
        blobs = read_objects(self.git, [oid for change in changes for oid in (change.old, change.new) if oid])
        written = []
        for change in changes:
            before, after = (next(blobs) if oid else None for oid in (change.old, change.new))
            if self._replace(change.path, (None, before, committed_edits.get(change.path)), after):
                written.append(change.path)
            elif old and not self.changed_during_edit(change.path):
                write_atomically(self._edit_bases / digest(change.path), change.old)
        self._drop_edit_bases(written)
        self._stage([f"{change.mode} {change.new or change.old}\t{change.path}" for change in changes])

    def _replace(self, path: str, replaceable: tuple[bytes | None, ...], content: bytes | None) -> bool:
        """Write `content` if the file holds one of the `replaceable` contents.

        Return whether it now holds `content`.
        """
        try:
            on_disk = self.read_edit(path)
        except FormatError:
            return False
        if on_disk != content and on_disk in replaceable:
            self.write(path, content)
            return True
        return on_disk == content

    def changed_during_edit(self, path: str) -> bool:
        """Return whether a commit changed the file while a person had an uncommitted edit in it."""
        return (self._edit_bases / digest(path)).exists()

    def edit_base(self, path: str) -> bytes | None:
        """Return the content that such an edit started from, for a three-way merge."""
        blob = text_if_present(self._edit_bases / digest(path))
        return read_object(self.git, blob) if blob else None

    def drop_unused_edit_bases(self, paths: list[str]) -> None:
        """Forget the edit bases of all files but `paths`, which are the ones that still have edits."""
        for mark in set(self._edit_bases.glob("*")) - {self._edit_bases / digest(path) for path in paths}:
            mark.unlink()

    def restage(self, paths: list[str]) -> None:
        """Reset these paths in the index to what the branch has."""
        if paths:
            self._drop_edit_bases(paths)
            committed = {row.partition("\t")[2]: row for row in self.git.fields("ls-tree", "-r", "-z", "HEAD")}
            absent = f"0 {self.git.resolve('HEAD')}"
            self._stage([committed.get(path, f"{absent}\t{path}") for path in paths])

    def _stage(self, entries: list[str]) -> None:
        """Update the index. If it fell behind, a person's next commit here would undo ours.

        Entries come from commits, never from files: an id whose object is missing would stop `git gc`.
        """
        if entries and self.git.attempt("update-index", "-z", "--index-info", stdin=nul_terminated(entries)).returncode:
            self.git.run("read-tree", "HEAD")  # which does not read the old index, should that be damaged
        if len(entries) > _FEW_FILES:
            self.git.attempt("update-index", "-q", "--refresh")
            self.cache_tree_ids()

    def cache_tree_ids(self) -> None:
        """Record each folder's tree id in the index, so that `git status` compares only the changed folders."""
        self.git.attempt("write-tree", "--missing-ok")

    def _drop_edit_bases(self, paths: list[str]) -> None:
        for path in paths if self._edit_bases.exists() else ():
            (self._edit_bases / digest(path)).unlink(missing_ok=True)

    def _has_files(self) -> bool:
        return (self.folder / FORMAT_FILE).exists() and (self._git_dir / "index").exists()

    def write(self, path: str, content: bytes | None) -> None:
        file = self.folder / path
        if content is None:
            file.unlink()
            with suppress(OSError):
                os.removedirs(file.parent)
            return
        write_atomically(file, content)
        # Git reads a file again at every status if it is as new as the index.
        backdated = time.time() - 2
        os.utime(file, (backdated, backdated))

    def _passes_symlink(self, path: str) -> bool:
        parts = path.split("/")
        return any(os.path.islink(os.path.join(self.folder, *parts[: depth + 1])) for depth in range(len(parts)))


def _read_status(entries: list[str]) -> WorktreeStatus:
    headers, changed = {}, []
    fields_before_path = {"1": 8, "u": 10, "?": 1}
    for entry in entries:
        if entry.startswith("# "):
            key, _, value = entry[2:].partition(" ")
            headers[key] = value
        else:
            changed.append(entry.split(" ", fields_before_path[entry[0]])[-1])
    is_unmerged = any(entry.startswith("u ") for entry in entries)
    return WorktreeStatus(headers["branch.oid"], headers["branch.head"], sorted(set(changed)), is_unmerged)


def _may_write(change: Difference) -> bool:
    return (change.path in ROOT_FILES or is_plain_path(change.path)) and (change.is_file or not change.new)
