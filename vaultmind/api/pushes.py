"""The pre-push hook's question. It opens no vault, and is not a public call."""

from pathlib import Path

from vaultmind.store.repository import Repository
from vaultmind.team.push_guard import guard_push


def check_push(remote: str, url: str, updates: str) -> None:
    guard_push(Repository.find(Path.cwd()), remote, url, updates)
