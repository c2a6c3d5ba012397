"""Our hook settings. They live in files of our own, so `.git/config` gains one line and loses none."""

import os
import re
from pathlib import Path

from vaultmind.store.clone import vault_folder
from vaultmind.store.files import write_atomically
from vaultmind.store.hooks.routes import Route
from vaultmind.store.hooks.scripts import EVENTS, code_events, hooks_home
from vaultmind.store.repository import STATE_FOLDER, Repository

CODE_FOLDER, VAULT_FOLDER = "code", "vault"
_INCLUDE = "include.path"
_INCLUDED = f"{STATE_FOLDER}/hooks/config"


def hook_name(event: str) -> str:
    return f"vaultmind-{event}"


def write_settings(repository: Repository, route: Route) -> None:
    home = hooks_home(repository)
    text = ""
    if route == "named":
        for event in code_events(repository):
            script = f'"$(git rev-parse --git-common-dir)/{STATE_FOLDER}/hooks/{CODE_FOLDER}/{event}"'
            text += _section("hook", hook_name(event), event=event, command=script)
    if route == "relay":
        write_atomically(home / "relay.config", _hooks_path(str(home / CODE_FOLDER)))
        # The path must be absolute. Once the repository moves, the condition fails and their hooks run as before.
        here = _literal(str(repository.common_dir))
        for pattern in (here, f"{here}/worktrees/*"):
            text += _section("includeIf", f"gitdir:{pattern}", path="relay.config")
    if admin := repository.vault_admin_dir():
        write_atomically(home / "vault.config", _vault_settings(repository))
        text += _section("includeIf", f"gitdir:worktrees/{_literal(admin.name)}", path="vault.config")
    write_atomically(home / "config", text)
    # Last in the file, since the last core.hooksPath wins.
    if _last_word(repository) != _INCLUDED:
        remove_settings(repository)
        _append_include(repository.common_dir / "config")
    repository.config.reload()


def remove_settings(repository: Repository) -> None:
    repository.git.attempt("config", "--local", "--fixed-value", "--unset-all", _INCLUDE, _INCLUDED)
    repository.config.reload()


def _vault_settings(repository: Repository) -> str:
    """In the vault's folder only our hooks run: the project's would reject its files and commit messages."""
    relative = os.path.relpath(hooks_home(repository) / VAULT_FOLDER, vault_folder(repository).resolve())
    keys = repository.git.attempt("config", "-z", "--name-only", "--get-regexp", r"^hook\..*\.command$").stdout
    named = {key[len("hook.") : -len(".command")] for key in os.fsdecode(keys).split("\0")[:-1]}
    silenced = sorted(named | set(map(hook_name, EVENTS)))
    return _hooks_path(relative) + "".join(_section("hook", name, enabled="false") for name in silenced)


def _last_word(repository: Repository) -> str:
    pattern = r"^(include\.path|core\.hookspath)$"
    entries = repository.git.attempt("config", "--local", "-z", "--get-regexp", pattern).stdout
    return os.fsdecode(entries).removesuffix("\0").rpartition("\n")[2]


def _append_include(config: Path) -> None:
    # `git config --add` would put it in the first [include] section, wherever that is.
    with config.open("a+b") as file:
        file.seek(0)
        opening = "" if file.read().endswith(b"\n") else "\n"
        file.write(f"{opening}[include]\n\tpath = {_INCLUDED}\n".encode())


def _hooks_path(path: str) -> str:
    return f"[core]\n\thooksPath = {_quoted(path)}\n"


def _section(kind: str, name: str, **values: str) -> str:
    return f"[{kind} {_quoted(name)}]\n" + "".join(f"\t{key} = {_quoted(value)}\n" for key, value in values.items())


def _quoted(text: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", text) + '"'


def _literal(path: str) -> str:
    return re.sub(r"[*?\[\\]", r"\\\g<0>", path)
