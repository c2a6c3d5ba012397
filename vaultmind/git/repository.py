"""Finding the project's repository, its worktrees and the vault's repository inside it."""

import errno
import os
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from vaultmind.errors import VaultError
from vaultmind.git.command import Git, GitError
from vaultmind.git.config import Config
from vaultmind.git.files import text_if_present, write_atomically
from vaultmind.hook.locate_repo import state_dir_in
from vaultmind.hook.state import lock_path

MAIN_WORKTREE = "main"
VAULT_GIT_DIR = "vault/.git"  # under the project's common git directory
OLDEST_GIT = (2, 34)  # the first that signs with SSH keys
_OLD_VAULT_LOCK_REASON = "VaultMind keeps its vault here"
# Our own git commands run no hook and start no maintenance.
_OWN_COMMAND_SETTINGS = {
    "core.hooksPath": os.devnull,
    "core.fsync": "objects,reference",
    "gc.auto": "0",
    "maintenance.auto": "false",
}
_OPERATION_MARKERS = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}


class NoRepositoryError(VaultError):
    pass


class NoWriteAccessError(VaultError):
    def __init__(self, repository: "Repository", purpose: str = "change the vault") -> None:
        super().__init__(
            f"VaultMind cannot {purpose}, since it may not write to {repository.common_dir}; "
            "run the command outside the sandbox, or use VaultMind's MCP tools."
        )


class Identity(NamedTuple):
    name: str
    email: str


class Worktree(NamedTuple):
    """A checkout of the code. Its name is git's own for it, so it survives a move."""

    name: str
    path: Path


class ObjectStore(NamedTuple):
    """A repository that commits are written to."""

    git: Git
    git_dir: Path


@dataclass(frozen=True)
class Repository:
    """The project's repository, as seen from one of its worktrees."""

    common_dir: Path
    _own_git_dir: Path
    top: Path  # of the checkout that the caller is in, which may be the vault's
    git_version: tuple[int, ...]

    @classmethod
    def find(cls, start: Path) -> "Repository":
        finish_version = Git(Path("/")).start("version")
        done = Git(start).attempt(
            "rev-parse", "--path-format=absolute", "--git-common-dir", "--git-dir", "--show-toplevel"
        )
        version_text = finish_version(b"").stdout.decode(errors="replace")
        if done.returncode and re.search(rb"bad (\w+ )?config", done.stderr):
            raise GitError("config", done.stderr)
        version = _supported_version(version_text)
        paths = os.fsdecode(done.stdout).splitlines()
        if done.returncode and b"dubious ownership" in done.stderr:
            raise GitError("rev-parse", done.stderr)
        if done.returncode:
            raise NoRepositoryError(f"{start} is not in a git checkout; change to one, or run `git init`.")
        if len(paths) != 3:
            raise VaultError("VaultMind cannot work under a path that has a line break; rename the folder.")
        common_dir, git_dir, top = map(Path, paths)
        if git_dir.as_posix().endswith(f"/{VAULT_GIT_DIR}") and _is_git_dir(git_dir.parents[1]):
            common_dir = git_dir.parents[1]
        elif is_old_vault_worktree(git_dir):
            git_dir = common_dir / VAULT_GIT_DIR
        return cls(common_dir, git_dir, top, version)

    @cached_property
    def config(self) -> Config:
        """The project's settings, also when called from the vault's folder."""
        if self.called_from_vault:
            return Config(Git(self.common_dir, variables={"GIT_DIR": str(self.common_dir)}))
        return Config(Git(self.top))

    @cached_property
    def code_git(self) -> Git:
        """Git in the project's repository."""
        return Git(self.worktree.path, _OWN_COMMAND_SETTINGS)

    @property
    def vault_git_dir(self) -> Path:
        return self.common_dir / VAULT_GIT_DIR

    @cached_property
    def vault_git(self) -> Git:
        """Git for the vault's refs and objects."""
        # Without GIT_DIR, git would fall back on the project's repository if the vault's were missing.
        return Git(self.vault_git_dir.parent, _OWN_COMMAND_SETTINGS, {"GIT_DIR": str(self.vault_git_dir)})

    @property
    def vault_store(self) -> ObjectStore:
        return ObjectStore(self.vault_git, self.vault_git_dir)

    @property
    def code_store(self) -> ObjectStore:
        return ObjectStore(self.code_git, self.common_dir)

    @property
    def state_dir(self) -> Path:
        """Local state, shared by all worktrees and never pushed: the index, spool, locks and ready-made briefs."""
        return Path(state_dir_in(str(self.common_dir)))

    @cached_property
    def main_path(self) -> Path:
        """The main worktree; for a bare repository, its own folder."""
        if self._own_git_dir == self.common_dir:
            return self.top
        if submodule_checkout := self.config.text("core.worktree"):
            return (self.common_dir / submodule_checkout).resolve()
        return self.common_dir.parent if self.common_dir.name == ".git" else self.common_dir

    @cached_property
    def worktree(self) -> Worktree:
        """The caller's worktree. From inside the vault's folder, that is the main one."""
        if self._own_git_dir == self.common_dir or self.called_from_vault:
            return Worktree(MAIN_WORKTREE, self.main_path)
        return _linked_worktree(self._own_git_dir, self.top)

    @property
    def called_from_vault(self) -> bool:
        return self._own_git_dir == self.vault_git_dir

    def code_worktrees(self) -> list[Worktree]:
        """Return every checkout of the code that is still on disk, the caller's first."""
        found = [self.worktree, Worktree(MAIN_WORKTREE, self.main_path)]
        for admin in self.worktree_admin_dirs():
            link = text_if_present(admin / "gitdir").strip("\n")
            if link and (admin / link).exists() and not is_old_vault_worktree(admin):
                found.append(_linked_worktree(admin, (admin / link).resolve().parent))
        return list(dict.fromkeys(found))

    def has_write_access(self) -> bool:
        """Return False in a sandbox such as Codex's. It opens a file, since some sandboxes let `os.access` pass."""
        try:
            os.close(os.open(lock_path(str(self.state_dir)), os.O_WRONLY))
        except FileNotFoundError:
            return os.access(self.common_dir, os.W_OK)
        except OSError as error:
            return error.errno not in (errno.EACCES, errno.EPERM, errno.EROFS)
        return True

    @property
    def author(self) -> str:
        return self.config.text("user.name") or os.environ.get("GIT_AUTHOR_NAME", "")

    def identity(self) -> Identity:
        """Return the user's git name and address. There is no fallback, since hosts reject placeholder authors."""
        email = self.config.text("user.email") or os.environ.get("GIT_AUTHOR_EMAIL") or os.environ.get("EMAIL", "")
        name, email = (part.translate(dict.fromkeys(map(ord, "<>\n"))).strip() for part in (self.author, email))
        if not name or not email:
            raise VaultError(
                "Git does not know who you are; run `git config --global user.name NAME` "
                "and `git config --global user.email ADDRESS`."
            )
        return Identity(name, email)

    def editor(self) -> str:
        return self.code_git.text("var", "GIT_EDITOR")

    def worktree_admin_dirs(self) -> list[Path]:
        return sorted((self.common_dir / "worktrees").glob("*"))


def unfinished_operation(git_dir: Path) -> str:
    """Return the name of the merge, rebase, cherry-pick or revert that is under way in a worktree, if any."""
    return next((name for marker, name in _OPERATION_MARKERS.items() if (git_dir / marker).exists()), "")


def is_old_vault_worktree(admin: Path) -> bool:
    """Return whether this is the linked worktree in which the first release kept the vault."""
    return text_if_present(admin / "locked").strip() == _OLD_VAULT_LOCK_REASON


def _is_git_dir(folder: Path) -> bool:
    return (folder / "HEAD").is_file() and (folder / "objects").is_dir()


def _supported_version(output: str) -> tuple[int, ...]:
    version = tuple(map(int, re.findall(r"\d+", output)[:2]))
    if version < OLDEST_GIT:
        needed, found = (".".join(map(str, numbers)) for numbers in (OLDEST_GIT, version))
        raise VaultError(f"VaultMind needs git {needed} or newer, and this is git {found}; upgrade git.")
    return version


def _linked_worktree(admin: Path, path: Path) -> Worktree:
    return Worktree(f"linked-{admin.name}", path)


def add_exclude(repository: Repository, path: str) -> None:
    file = repository.common_dir / "info/exclude"
    lines = text_if_present(file).splitlines()
    if exclude_pattern(path) not in lines:
        write_atomically(file, "\n".join([*lines, exclude_pattern(path)]) + "\n")


def remove_exclude(repository: Repository, path: str) -> bool:
    """Remove a path from `.git/info/exclude`. Return whether it was there."""
    file = repository.common_dir / "info/exclude"
    lines = text_if_present(file).splitlines(keepends=True)
    kept = [line for line in lines if line.rstrip("\r\n") != exclude_pattern(path)]
    if kept != lines:
        write_atomically(file, "".join(kept))
    return kept != lines


def exclude_pattern(path: str) -> str:
    return "/" + "".join(f"\\{character}" if character in "\\*?[ " else character for character in path)


def is_tracked(repository: Repository, path: str) -> bool:
    return bool(repository.code_git.fields("ls-files", "-z", "--", f":(literal){path}"))
