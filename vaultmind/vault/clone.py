"""Choosing the vault branch of this clone. Each clone has its own, so that their pushes never conflict."""

import os

from vaultmind.git.files import text_if_present, write_atomically
from vaultmind.git.repository import Repository
from vaultmind.nodes.identity import digest
from vaultmind.text.plain import slug
from vaultmind.vault import named, notices, vault_repository
from vaultmind.vault.folder import vault_folder
from vaultmind.vault.paths import state_paths
from vaultmind.vault.settings import Settings

PREFIXES = ("vault/", "vaultmind/")
CLONE_ID_PATTERN = "[0-9a-f]" * 6
ONLY_COPY_NOTICE = "only-copy"


def is_own_branch(repository: Repository) -> bool:
    """Return False if there is no vault yet, or in a copy of a repository that still has the original's branch."""
    stamp = text_if_present(state_paths(repository).clone_stamp).split()
    is_made = Settings(repository.config).branch.is_set() and vault_repository.exists(repository)
    return is_made and stamp == _clone_stamp(repository)


def claim_branch(repository: Repository) -> None:
    """Give this clone a branch: the one that it had, a renamed one if it is a copy, or else a new one."""
    vault_repository.create_if_missing(repository)
    setting = Settings(repository.config).branch
    git = repository.vault_git
    stamp = text_if_present(state_paths(repository).clone_stamp).split()
    is_copy = bool(stamp) and not set(stamp) & set(_clone_stamp(repository))
    branch = setting.get() or _latest_branch(repository)
    if is_copy or not branch:
        from vaultmind.vault.roots import write_root  # not at the top: it would slow a search

        inherited = git.resolve(f"refs/heads/{branch}") if branch else ""
        if not inherited:
            _add_only_copy_notice(repository)
        former, branch = branch, _new_branch_name(repository)
        git.run("symbolic-ref", "HEAD", f"refs/heads/{branch}")
        git.run("update-ref", f"refs/heads/{branch}", inherited or write_root(git), "")
        setting.set(branch)
        if inherited:
            git.run("update-ref", "-d", f"refs/heads/{former}", inherited)
    setting.set(branch)
    write_atomically(state_paths(repository).clone_stamp, " ".join(_clone_stamp(repository)))


def _add_only_copy_notice(repository: Repository) -> None:
    option = f" --vault {repository.common_dir.parent.name}" if named.is_named(repository) else ""
    text = (
        f"The vault is in {vault_folder(repository)}. `git push` does not send it, so it has no other copy "
        f"until you run `git vault sync REMOTE{option}`."
    )
    notices.add(repository, ONLY_COPY_NOTICE, text)


def branch_prefixes(repository: Repository) -> tuple[str, ...]:
    """Return every prefix that a vault branch of this project may have."""
    return (*PREFIXES, Settings(repository.config).branch_prefix.get(PREFIXES[0]).rstrip("/") + "/")


def author_slug(repository: Repository) -> str:
    return slug(repository.author) or "dev"


def _clone_stamp(repository: Repository) -> list[str]:
    """Return two values that identify this clone.

    Moving it keeps the first, and restoring it from a backup keeps the second. A copy keeps neither.
    """
    return [str(repository.common_dir.stat().st_ino), digest(os.uname().nodename, str(repository.common_dir))]


def _latest_branch(repository: Repository) -> str:
    """Return the newest vault branch. It is used if the setting was lost, or a crash came before it was written."""
    options = ("--sort=-committerdate", "--count=1", "--format=%(refname)")
    newest = repository.vault_git.text("for-each-ref", *options, f"refs/heads/**/*-{CLONE_ID_PATTERN}")
    return newest.removeprefix("refs/heads/")


def _new_branch_name(repository: Repository) -> str:
    # The project's remote cannot hold both a branch `vault` and a branch `vault/x`.
    refs = repository.code_git.text("for-each-ref", "--format=%(refname)", "refs/heads/vault", "refs/remotes/*/vault")
    is_taken = any(ref.endswith("/vault") for ref in refs.splitlines())
    prefix = Settings(repository.config).branch_prefix.get(PREFIXES[1] if is_taken else PREFIXES[0]).rstrip("/")
    return f"{prefix}/{author_slug(repository)}-{os.urandom(3).hex()}"
