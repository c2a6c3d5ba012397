"""What makes a clone's vault its own: its branch, and where its folder goes."""

import os
from pathlib import Path

from vaultmind.model.identity import digest
from vaultmind.model.layout import FORMAT_FILE
from vaultmind.model.text import slug
from vaultmind.store.files import is_draft, text_if_present, write_atomically
from vaultmind.store.git import Git
from vaultmind.store.repository import Repository

BRANCH_SETTING = "vault.branch"
FOLDER_SETTING = "vault.dir"
PREFIXES = ("vault/", "vaultmind/")


def is_own_branch(repository: Repository) -> bool:
    """False before there is a vault, and in a copy of a repository, which must not share the original's branch."""
    stamp = text_if_present(repository.state_dir / "clone").split()
    return bool(repository.config.text(BRANCH_SETTING)) and stamp == _stamp(repository)


def claim_branch(repository: Repository) -> None:
    """Give this clone a branch: the one that it had, a renamed one in a copy, or a new one."""
    from vaultmind.store.commits import write_root  # readers start sooner without it

    git = repository.git
    stamp = text_if_present(repository.state_dir / "clone").split()
    is_copy = bool(stamp) and not set(stamp) & set(_stamp(repository))
    branch = repository.config.text(BRANCH_SETTING) or _left_by_uninstall(repository)
    if is_copy or not branch:
        inherited = git.resolve(f"refs/heads/{branch}") if branch else ""
        former, branch = branch, _new_branch_name(repository)
        git.run("update-ref", f"refs/heads/{branch}", inherited or write_root(repository), "")
        repository.config.set(BRANCH_SETTING, branch)
        if admin := repository.vault_admin_dir():
            git.with_variables(GIT_DIR=str(admin)).run("symbolic-ref", "HEAD", f"refs/heads/{branch}")
        if inherited:
            git.run("update-ref", "-d", f"refs/heads/{former}", inherited)
    repository.config.set(FOLDER_SETTING, repository.config.text(FOLDER_SETTING) or _free_folder_name(repository))
    repository.config.set(BRANCH_SETTING, branch)
    write_atomically(repository.state_dir / "clone", " ".join(_stamp(repository)))


def vault_folder(repository: Repository) -> Path:
    chosen = Path(repository.config.text(FOLDER_SETTING, "vault")).expanduser()
    return Path(os.path.normpath(repository.main_path / chosen))


def is_free_for_vault(folder: Path) -> bool:
    """Whether the folder is missing, empty or a vault already."""
    if not folder.exists():
        return True
    is_vault = (folder / FORMAT_FILE).is_file() and (folder / "VaultIndex.md").is_file()
    is_linked = "/worktrees/vault" in text_if_present(folder / ".git")
    return folder.is_dir() and (is_vault or is_linked or all(map(is_draft, os.listdir(folder))))


def _stamp(repository: Repository) -> list[str]:
    """A move keeps the first part and a restore in place keeps the second; a copy keeps neither."""
    return [str(repository.common_dir.stat().st_ino), digest(os.uname().nodename, str(repository.common_dir))]


def _left_by_uninstall(repository: Repository) -> str:
    prefixes = (*PREFIXES, f"{repository.config.text('vault.prefix', PREFIXES[0]).rstrip('/')}/")
    own = [f"refs/heads/{prefix}{_author_slug(repository)}-{'[0-9a-f]' * 6}" for prefix in prefixes]
    newest = repository.git.text("for-each-ref", "--sort=-committerdate", "--count=1", "--format=%(refname)", *own)
    return newest.removeprefix("refs/heads/")


def _new_branch_name(repository: Repository) -> str:
    # Git cannot hold both a branch `vault` and a branch `vault/x`, here or on a remote.
    refs = repository.git.text("for-each-ref", "--format=%(refname)", "refs/heads/vault", "refs/remotes/*/vault")
    is_taken = any(ref.endswith("/vault") for ref in refs.splitlines())
    prefix = repository.config.text("vault.prefix", PREFIXES[is_taken]).rstrip("/")
    return f"{prefix}/{_author_slug(repository)}-{os.urandom(3).hex()}"


def _author_slug(repository: Repository) -> str:
    return slug(repository.identity().name) or "dev"


def _free_folder_name(repository: Repository) -> str:
    for name in ("vault", ".vault"):
        is_tracked = Git(repository.main_path).attempt("ls-files", "--", f":(icase){name}").stdout
        if not is_tracked and is_free_for_vault(repository.main_path / name):
            return name
    return ".vaultmind"
