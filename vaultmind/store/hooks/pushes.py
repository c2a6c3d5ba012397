"""What a push is about to send, as git tells a pre-push hook."""

from collections.abc import Sequence
from typing import NamedTuple

from vaultmind.model.layout import FORMAT_FILE
from vaultmind.store.git import Git
from vaultmind.store.notes import NOTES_REF
from vaultmind.store.objects import read_objects
from vaultmind.store.tags import PREFIX, PRIVATE_ROOT, TAGS_ROOT


class Update(NamedTuple):
    source: str  # a ref, or the expression that the person typed
    new: str
    destination: str
    old: str

    @property
    def is_public_handoff(self) -> bool:
        return self.source.startswith(TAGS_ROOT + PREFIX)


def parse_updates(lines: str) -> list[Update]:
    """Deletions send nothing, and are left out."""
    updates = [Update(*fields) for line in lines.splitlines() if len(fields := line.rsplit(" ", 3)) == 4]
    return [update for update in updates if update.new.strip("0")]


def holding_vault(git: Git, updates: Sequence[Update]) -> list[Update]:
    """Judged by content, so that no other name gets a vault past."""
    notes = git.resolve(NOTES_REF)
    names = [f"{update.new}:{file}" for update in updates for file in (FORMAT_FILE, ".gitignore")]
    contents = [content or b"" for content in read_objects(git, names)]
    return [
        update
        for update, version, ignored in zip(updates, contents[::2], contents[1::2], strict=True)
        if (version.strip().isdigit() and b"/VaultIndex.md" in ignored)
        or update.source.startswith((PRIVATE_ROOT + PREFIX, TAGS_ROOT + PREFIX))
        or (notes and git.succeeds("merge-base", "--is-ancestor", update.new, notes))
    ]


def is_same_remote(git: Git, chosen: str, name: str, url: str) -> bool:
    """Either side may be a remote's name or its address."""
    addresses = git.attempt("remote", "get-url", "--push", "--all", "--", chosen).stdout.decode(errors="replace")
    return chosen in (name, url) or url in addresses.splitlines()
