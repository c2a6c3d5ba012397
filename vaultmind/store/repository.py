"""The code repository that a vault lives in, as seen from one of its worktrees."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from vaultmind.model.errors import VaultError
from vaultmind.store.config import Config
from vaultmind.store.files import text_if_present
from vaultmind.store.git import Git, GitError

STATE_FOLDER = "vaultmind"
MAIN_WORKTREE = "main"
VAULT_LOCK_REASON = "VaultMind keeps its vault here"


class NoRepositoryError(VaultError):
    pass


class Identity(NamedTuple):
    name: str
    email: str


class Worktree(NamedTuple):
    """A checkout of the code. Its name is git's own for it, so it survives a move."""

    name: str
    path: Path


@dataclass(frozen=True)
class Repository:
    common_dir: Path
    _own_git_dir: Path
    top: Path  # of the checkout that the caller is in, which may be the vault's

    @classmethod
    def find(cls, start: Path) -> "Repository":
        done = Git(start).attempt(
            "rev-parse", "--path-format=absolute", "--git-common-dir", "--git-dir", "--show-toplevel"
        )
        paths = os.fsdecode(done.stdout).splitlines()
        if done.returncode and b"dubious ownership" in done.stderr:
            raise GitError("rev-parse", done.stderr)
        if done.returncode:
            raise NoRepositoryError(f"{start} is not in a git checkout; change to one, or run `git init`.")
        if len(paths) != 3:
            raise VaultError("VaultMind needs git 2.31 or newer, and a path with no line break; upgrade git.")
        return cls(*map(Path, paths))

    @cached_property
    def config(self) -> Config:
        return Config(Git(self.top))

    @cached_property
    def git(self) -> Git:
        """Git for our own refs and objects. It fires none of the project's hooks and starts no upkeep."""
        settings = {
            "core.hooksPath": os.devnull,
            "core.fsync": "objects,reference",  # a truncated vault tip would break the code's fetch
            "gc.auto": "0",
            "maintenance.auto": "false",
        }
        return Git(self.worktree.path, settings)

    @property
    def state_dir(self) -> Path:
        """Local state, shared by all worktrees and never pushed: the index, spool, locks and ready-made briefs."""
        return self.common_dir / STATE_FOLDER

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
        return _linked(self._own_git_dir, self.top)

    @property
    def called_from_vault(self) -> bool:
        return _is_vault(self._own_git_dir)

    def code_worktrees(self) -> list[Worktree]:
        """Every checkout of the code that is still on disk, the caller's first."""
        found = [self.worktree, Worktree(MAIN_WORKTREE, self.main_path)]
        for admin in self._admin_dirs():
            link = text_if_present(admin / "gitdir").strip("\n")
            if link and (admin / link).exists() and not _is_vault(admin):
                found.append(_linked(admin, (admin / link).resolve().parent))
        return list(dict.fromkeys(found))

    def vault_admin_dir(self) -> Path | None:
        """Git's own folder for the vault's worktree."""
        return next(filter(_is_vault, self._admin_dirs()), None)

    @property
    def author(self) -> str:
        return self.config.text("user.name") or os.environ.get("GIT_AUTHOR_NAME", "")

    def identity(self) -> Identity:
        """Who commits. Hosts reject placeholder authors, so there is no fallback."""
        email = self.config.text("user.email") or os.environ.get("GIT_AUTHOR_EMAIL") or os.environ.get("EMAIL", "")
        name, email = (part.translate(dict.fromkeys(map(ord, "<>\n"))).strip() for part in (self.author, email))
        if not name or not email:
            raise VaultError(
                "Git does not know who you are; run `git config --global user.name NAME` "
                "and `git config --global user.email ADDRESS`."
            )
        return Identity(name, email)

    def editor(self) -> str:
        return self.git.text("var", "GIT_EDITOR")

    def _admin_dirs(self) -> list[Path]:
        return sorted((self.common_dir / "worktrees").glob("*"))


def _is_vault(admin: Path) -> bool:
    return text_if_present(admin / "locked").strip() == VAULT_LOCK_REASON


def _linked(admin: Path, path: Path) -> Worktree:
    return Worktree(f"linked-{admin.name}", path)
