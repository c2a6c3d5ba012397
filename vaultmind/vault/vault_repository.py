"""The vault's own git repository: creating it, and giving it the project's identity and signing settings."""

import os
import re
import shutil
from collections.abc import Mapping
from pathlib import Path

from vaultmind.git.command import Git
from vaultmind.git.files import locked, text_if_present, write_atomically
from vaultmind.git.repository import Repository
from vaultmind.text.patterns import lazy_regex
from vaultmind.vault.paths import PROJECT_SETTINGS_FILE, state_paths
from vaultmind.vault.settings import Settings

ALLOWED_SIGNERS_SETTING = "gpg.ssh.allowedSignersFile"
_COPIED_SETTINGS = lazy_regex(r"(user|author|committer|gpg)\..+|(commit|tag)\.gpgsign")
_PATH_SETTINGS = ("user.signingkey", ALLOWED_SIGNERS_SETTING.lower(), "gpg.ssh.revocationfile")


def exists(repository: Repository) -> bool:
    return repository.vault_git_dir.is_dir()


def create_if_missing(repository: Repository, files: Mapping[str, str] | None = None) -> None:
    """Create the repository atomically, with `files` in its git directory."""
    if exists(repository):
        return
    with locked(state_paths(repository).create_lock):
        if exists(repository):
            return
        draft = state_paths(repository).new_vault
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        # The project's hash, since both push to one remote; and plain ref files, which libgit2 can read.
        options = [f"--object-format={repository.code_git.text('rev-parse', '--show-object-format')}"]
        if shared := repository.config.text("core.sharedRepository"):
            options.append(f"--shared={shared}")
        git = Git(draft).with_variables(GIT_DEFAULT_REF_FORMAT="files")
        git.run("init", "--quiet", "--template=", *options)
        git.run("config", "include.path", PROJECT_SETTINGS_FILE)
        for name, text in (files or {}).items():
            write_atomically(draft / ".git" / name, text)
        if not files and Settings(repository.config).branch.get():  # of a vault that was deleted
            Settings(repository.config).branch.unset()
        repository.vault_git_dir.parent.mkdir(exist_ok=True)
        if repository.vault_git_dir.is_file():  # in a bare clone, the first release had its worktree just here
            repository.vault_git_dir.unlink()
        (draft / ".git").rename(repository.vault_git_dir)
        draft.rmdir()


def allowed_signers_file(repository: Repository) -> Path:
    return state_paths(repository).allowed_signers


def has_current_settings(repository: Repository) -> bool:
    return text_if_present(repository.vault_git_dir / PROJECT_SETTINGS_FILE) == _settings_text(repository)


def update_settings(repository: Repository) -> None:
    """Copy the project's settings, so that plain git in the vault's folder commits, signs and verifies as it does
    there.
    """
    write_atomically(repository.vault_git_dir / PROJECT_SETTINGS_FILE, _settings_text(repository))


def _settings_text(repository: Repository) -> str:
    settings = {ALLOWED_SIGNERS_SETTING.lower(): str(allowed_signers_file(repository))}
    settings |= {key.lower(): value for key, value in repository.config.entries if _COPIED_SETTINGS.fullmatch(key)}
    for key in _PATH_SETTINGS:
        if key in settings and os.path.isfile(in_project := repository.main_path / settings[key]):
            settings[key] = str(in_project)
    settings["core.hookspath"] = str(repository.vault_git_dir / "hooks")  # a global one is meant for code
    lines = ["# Written by VaultMind from the project's settings; change those instead."]
    for key, value in settings.items():
        section, _, name = key.rpartition(".")
        section, _, subsection = section.partition(".")
        lines.append(f"[{section} {_quoted(subsection)}]" if subsection else f"[{section}]")
        lines.append(f"\t{name} = {_quoted(value)}")
    return "\n".join(lines) + "\n"


def _quoted(text: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", text).replace("\n", "\\n") + '"'
