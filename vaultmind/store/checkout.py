"""The vault's folder: a linked worktree that people may edit while we write to it."""

import os
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from vaultmind.model.errors import VaultError
from vaultmind.model.identity import digest
from vaultmind.model.layout import FORMAT_FILE, ROOT_FILES, is_plain_path
from vaultmind.store.files import read_if_present, text_if_present, write_atomically
from vaultmind.store.git import Git, GitError, nul_terminated
from vaultmind.store.objects import REGULAR_FILE, Difference, differences, read_object, read_objects
from vaultmind.store.repository import VAULT_LOCK_REASON, Repository

# The code's settings must not thin out, convert, watch or hide the vault's files.
_SETTINGS = {
    "core.sparseCheckout": "false",
    "core.fsmonitor": "false",
    "core.safecrlf": "false",
    "core.excludesFile": os.devnull,
}


class Survey(NamedTuple):
    tip: str
    branch: str
    changed: list[str]  # paths that differ from the tip, staged or not


class Checkout:
    def __init__(self, repository: Repository, folder: Path, branch: str) -> None:
        self._repository = repository
        self._branch = branch
        self.folder = folder
        self._overtaken = repository.state_dir / "overtaken"
        self.git = Git(folder, {**repository.git.settings, **_SETTINGS})

    def is_sound(self) -> bool:
        """False once the folder was deleted or emptied, or the repository moved or copied."""
        admin = self._repository.vault_admin_dir()
        return (
            admin is not None
            and all(text_if_present(path) == link for path, link in self._links(admin).items())
            and self._is_filled(admin)
        )

    def repair(self, tip: str) -> None:
        """Make the worktree, or mend its links and bring back its files. Files that are there stay as they are."""
        self._exclude()
        admin = self._repository.vault_admin_dir() or self._register()
        for path, link in self._links(admin).items():
            write_atomically(path, link)
        if not self._is_filled(admin):
            (admin / "index").unlink(missing_ok=True)
            self.update("", tip)

    def survey(self) -> Survey:
        return self.start_survey()()

    def start_survey(self) -> Callable[[], Survey]:
        """A survey looks at every file, so a reader may do its own work meanwhile. Returns the wait for it."""
        options = ("--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "--untracked-files=all")
        finish = self.git.start("status", *options)

        def result() -> Survey:
            done = finish(b"")
            if done.returncode:
                raise GitError("status", done.stderr)
            return _read_status(os.fsdecode(done.stdout).split("\0")[:-1])

        return result

    def read(self, path: str) -> bytes | None:
        """A regular file's bytes. A symlink could lead anywhere, so it counts as no file."""
        return None if self._passes_symlink(path) else read_if_present(self.folder / path)

    def update(self, old: str, new: str, picked_up: Mapping[str, bytes | None] | None = None) -> None:
        """Bring the files and the index from one commit to another. Safe to repeat after a crash.

        A file that a person changed is left alone, unless `picked_up` says that this very content was committed.
        """
        picked_up = picked_up or {}
        changes = [change for change in differences(self.git, old, new) if _may_write(change)]
        # The format file goes last: it marks a checkout as whole.
        changes.sort(key=lambda change: change.path == FORMAT_FILE)
        blobs = read_objects(self.git, [oid for change in changes for oid in (change.old, change.new) if oid])
        in_step, held = [], []
        for change in changes:
            before, after = (next(blobs) if oid else None for oid in (change.old, change.new))
            on_disk = self.read(change.path)
            if on_disk in (None, before, after, picked_up.get(change.path)) and not self._passes_symlink(change.path):
                in_step.append(change.path)
                if on_disk != after:
                    self.write(change.path, after)
            else:
                mode, oid = (REGULAR_FILE, change.new) if change.new else ("0", change.old)
                held.append(f"{mode} {oid}\t{change.path}")
                if old and not self.was_overtaken(change.path):
                    write_atomically(self._overtaken / digest(change.path), change.old)
        self.restage(in_step)
        if held:
            self.git.run("update-index", "-z", "--index-info", stdin=nul_terminated(held))

    def was_overtaken(self, path: str) -> bool:
        """Whether a commit changed the file while a person's edit of it lay uncommitted."""
        return (self._overtaken / digest(path)).exists()

    def started_from(self, path: str) -> bytes | None:
        """What that edit was made on."""
        blob = text_if_present(self._overtaken / digest(path))
        return read_object(self.git, blob) if blob else None

    def note_still_edited(self, paths: list[str]) -> None:
        """Any other overtaken edit has been given up."""
        for mark in set(self._overtaken.glob("*")) - {self._overtaken / digest(path) for path in paths}:
            mark.unlink()

    def restage(self, paths: list[str]) -> None:
        """Keep the index current, or a person's next commit here would undo ours. It writes no object."""
        for path in paths if self._overtaken.exists() else ():
            (self._overtaken / digest(path)).unlink(missing_ok=True)
        if paths:
            options = ("--add", "--remove", "--replace", "--info-only", "-z", "--stdin")
            self.git.run("update-index", *options, stdin=nul_terminated(paths))

    def _is_filled(self, admin: Path) -> bool:
        return (self.folder / FORMAT_FILE).exists() and (admin / "index").exists()

    def write(self, path: str, content: bytes | None) -> None:
        file = self.folder / path
        if content is None:
            file.unlink()
            with suppress(OSError):
                os.removedirs(file.parent)
            return
        write_atomically(file, content)
        # Git reads a file again at every status if it is as young as the index.
        settled = time.time() - 2
        os.utime(file, (settled, settled))

    def _passes_symlink(self, path: str) -> bool:
        parts = path.split("/")
        return any(os.path.islink(os.path.join(self.folder, *parts[: depth + 1])) for depth in range(len(parts)))

    def _links(self, admin: Path) -> dict[Path, str]:
        # The relative link survives a move; git wants the link back to be absolute.
        return {
            self.folder / ".git": f"gitdir: {os.path.relpath(admin, self.folder)}\n",
            admin / "gitdir": f"{self.folder / '.git'}\n",
        }

    def _register(self) -> Path:
        # Registered through a spare folder, since `worktree add` refuses one that already holds files.
        spare = self._repository.state_dir / os.urandom(4).hex() / "vault"
        options = ("--quiet", "--force", "--no-checkout", "--lock", "--reason", VAULT_LOCK_REASON)
        self._repository.git.configured(_SETTINGS).run("worktree", "add", *options, str(spare), self._branch)
        (spare / ".git").unlink()
        spare.rmdir()
        spare.parent.rmdir()
        admin = self._repository.vault_admin_dir()
        if admin is None:
            raise VaultError("Git did not register the vault's worktree; upgrade git to 2.33 or newer.")
        return admin

    def _exclude(self) -> None:
        if self.folder.is_relative_to(self._repository.main_path):
            exclude(self._repository, self.folder.relative_to(self._repository.main_path).as_posix())


def _read_status(entries: list[str]) -> Survey:
    headers, changed = {}, []
    fields_before_path = {"1": 8, "u": 10, "?": 1}
    for entry in entries:
        if entry.startswith("# "):
            key, _, value = entry[2:].partition(" ")
            headers[key] = value
        else:
            changed.append(entry.split(" ", fields_before_path[entry[0]])[-1])
    return Survey(headers["branch.oid"], headers["branch.head"], sorted(set(changed)))


def exclude(repository: Repository, path: str) -> None:
    """Keep a path of the code's worktrees out of `git status`, without touching a tracked file."""
    file = repository.common_dir / "info/exclude"
    lines = text_if_present(file).splitlines()
    if exclusion(path) not in lines:
        write_atomically(file, "\n".join([*lines, exclusion(path)]) + "\n")


def exclusion(path: str) -> str:
    return "/" + "".join(f"\\{character}" if character in "\\*?[ " else character for character in path)


def _may_write(change: Difference) -> bool:
    return (change.path in ROOT_FILES or is_plain_path(change.path)) and (change.is_file or not change.new)
