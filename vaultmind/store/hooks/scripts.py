"""The shipped scripts, and our own folder of them in the git directory."""

import os
import sys
from pathlib import Path

from vaultmind.model.identity import digest
from vaultmind.store.files import read_if_present, text_if_present, write_atomically
from vaultmind.store.repository import Repository
from vaultmind.store.shipped import shipped_dir

GATE_SETTING = "vault.gate"
GATE = "pre-commit"
EVENTS = (GATE, "pre-push", "post-commit", "post-merge", "post-rewrite")
HELPERS = ("launch", "wake")
RELAY = "relay"
_MARK = b"\n# VaultMind git hook:"


def hooks_home(repository: Repository) -> Path:
    return repository.state_dir / "hooks"


def code_events(repository: Repository) -> tuple[str, ...]:
    return tuple(event for event in EVENTS if event != GATE or repository.config.flag(GATE_SETTING))


def shipped(name: str) -> bytes:
    return (shipped_dir("git-hooks") / name).read_bytes()


def shipped_version() -> str:
    return digest(*(shipped(name).decode() for name in (*EVENTS, *HELPERS, RELAY)))


def is_ours(path: Path) -> bool:
    return _MARK in (read_if_present(path) or b"")[:100]


def is_runnable(path: Path) -> bool:
    return is_ours(path) and os.access(path, os.X_OK)


def has_added_lines(name: str, path: Path) -> bool:
    return {*shipped(name).splitlines()} < {*(read_if_present(path) or b"").splitlines()}


def copy_script(name: str, target: Path) -> None:
    if read_if_present(target) != shipped(name) or not os.access(target, os.X_OK):
        write_atomically(target, shipped(name), mode=0o777)


def fill_folder(folder: Path, scripts: dict[str, str]) -> None:
    """Make one of our folders hold exactly these hooks, each a copy of the named script."""
    for hook, script in scripts.items():
        copy_script(script, folder / hook)
    for stale in folder.glob("*"):
        if stale.name not in scripts and is_ours(stale):
            stale.unlink()


def record_program(repository: Repository) -> None:
    """Tell `launch` where this installation is."""
    write_atomically(hooks_home(repository) / "program", f"{sys.executable}\n{__file__}\n")


def is_program_there(repository: Repository) -> bool:
    paths = text_if_present(hooks_home(repository) / "program").splitlines()
    return bool(paths) and all(map(os.path.exists, paths))
