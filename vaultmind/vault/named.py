"""The personal vault and the other named vaults, which belong to no project.

Each lives in a repository without code, which holds its settings and remotes as a project's would.
"""

import json
import os
import shutil
from pathlib import Path

from vaultmind.errors import NotFoundError, UsageError
from vaultmind.git.command import Git
from vaultmind.git.config import Config
from vaultmind.git.files import locked, text_if_present, user_data_dir, write_atomically
from vaultmind.git.repository import Repository
from vaultmind.hook.locate_repo import locate
from vaultmind.text.patterns import lazy_regex
from vaultmind.vault.settings import Settings

PROJECT = "project"  # what the vault of the caller's own repository is called
PERSONAL = "personal"
FILES_FOLDER = "vault"  # not under .git, since there is no code whose tools could trip over it
_NAME = lazy_regex(r"[a-z0-9][a-z0-9_-]{0,39}")


def checked_name(name: str) -> str:
    name = name.strip().lower()
    if not _NAME.fullmatch(name):
        raise UsageError(f"{name[:60]!r} cannot name a vault; use up to 40 letters, digits, hyphens and underscores.")
    return name


def folder_of(name: str) -> Path:
    return user_data_dir() / "vaults" / checked_name(name)


def exists(name: str) -> bool:
    return (folder_of(name) / ".git").is_dir()


def is_named(repository: Repository) -> bool:
    return repository.common_dir.parent.parent == (user_data_dir() / "vaults").resolve()


def names() -> list[str]:
    """Return the personal vault's name, whether or not it exists yet, and then the others."""
    found = (git_dir.parent.name for git_dir in (user_data_dir() / "vaults").glob("*/.git"))
    return [PERSONAL, *sorted(name for name in found if _NAME.fullmatch(name) and name not in (PERSONAL, PROJECT))]


def repository_of(name: str) -> Repository:
    """Return the vault's repository. Only the personal vault is created on first use, so that a typo creates none."""
    if not exists(name):
        if name != PERSONAL:
            raise NotFoundError(f"No vault is called {name!r}; make it with `git vault vaults create {name}`.")
        create(name)
    return Repository.find(folder_of(name))


def create(name: str) -> None:
    folder = folder_of(name)
    with locked(folder.parent / ".lock"):
        if not exists(name):
            draft = folder.with_name(f".{os.urandom(4).hex()}")
            draft.mkdir(mode=0o700)
            Git(draft).run("init", "--quiet", "--template=")
            Settings(Config(Git(draft))).folder.set(FILES_FOLDER)
            draft.rename(folder)


def remove(name: str) -> None:
    shutil.rmtree(folder_of(name))


def known_projects() -> list[Path]:
    """Return the remembered projects that still have a vault."""
    return [path for path in _listed_projects() if (place := locate(str(path))) and Path(place.top) == path]


def remember_project(path: Path) -> None:
    with locked(user_data_dir() / "projects.lock"):
        write_atomically(
            _projects_file(), json.dumps(sorted({*map(str, _listed_projects()), str(path.resolve())}), indent=2)
        )


def _projects_file() -> Path:
    return user_data_dir() / "projects.json"


def _listed_projects() -> list[Path]:
    try:
        return [Path(path) for path in json.loads(text_if_present(_projects_file()))]
    except (ValueError, TypeError):
        return []
