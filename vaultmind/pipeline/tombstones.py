"""The vault's tombstones. The index keeps a copy, so that obeying them costs a write no call to git."""

import json
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache

from vaultmind.index.nodes import Index
from vaultmind.model import tombstone
from vaultmind.model.errors import FormatError
from vaultmind.model.forgotten import Forgotten
from vaultmind.model.identity import digest
from vaultmind.store.git import Git
from vaultmind.store.history import files_at
from vaultmind.store.objects import read_objects

_KEY = "tombstones"


def files_in(git: Git, commit: str) -> dict[str, str]:
    """Each tombstone's path and content."""
    blobs = files_at(git, commit, tombstone.FOLDER)
    contents = read_objects(git, list(blobs.values()))
    return {path: (content or b"").decode(errors="replace") for path, content in zip(blobs, contents, strict=True)}


def forgotten_by(contents: Iterable[str]) -> Forgotten:
    tombstones = []
    for content in contents:
        with suppress(FormatError):  # sync names such a file
            tombstones.append(tombstone.parse(content))
    return Forgotten(tombstones)


def remember(index: Index, git: Git, commit: str) -> None:
    index.remember(_KEY, json.dumps(list(files_in(git, commit).values())))


def recall(index: Index) -> Forgotten:
    return _parsed(index.remembered(_KEY) or "[]")


def stamp(index: Index) -> str:
    """It changes whenever something is forgotten."""
    return digest(*sorted(json.loads(index.remembered(_KEY) or "[]")))


@lru_cache(maxsize=1)
def _parsed(remembered: str) -> Forgotten:
    return forgotten_by(json.loads(remembered))
