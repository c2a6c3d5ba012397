"""Hand-off tags: their refs and their objects."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime

from vaultmind.model.errors import VaultError
from vaultmind.model.text import printable
from vaultmind.store.git import Git

PREFIX = "handoff/"
# From refs/tags/ a routine `git push --tags` would publish every prompt, so that place is the user's choice.
PRIVATE_ROOT, TAGS_ROOT = "refs/", "refs/tags/"
SSH_SIGNATURE = b"-----BEGIN SSH SIGNATURE-----"

_SIGNATURE = re.compile(rb"^-----BEGIN (?:SSH SIGNATURE|PGP SIGNATURE|SIGNED MESSAGE)-----$", re.MULTILINE)
_HEADER = re.compile(r"object (\w+)\ntype commit\ntag (.+)\ntagger (.*?) ?<(.*)> (\d{1,11}) [+-]\d+\n")


@dataclass(frozen=True)
class TagObject:
    id: str
    commit: str
    name: str  # the name that was signed, whatever the ref is called
    tagger: str
    email: str
    time: datetime
    payload: bytes
    signature: bytes


def parse_tag(object_id: str, content: bytes) -> TagObject:
    header = _HEADER.match(printable(content[:2000].decode(errors="replace")))
    if not header:
        raise VaultError("That is not a hand-off's tag; `git vault handoff --list` shows them.")
    end = max((found.start() for found in _SIGNATURE.finditer(content)), default=len(content))
    commit, name, tagger, email, seconds = header.groups()
    time = datetime.fromtimestamp(int(seconds), UTC)
    return TagObject(object_id, commit, name, tagger, email, time, content[:end], content[end:])


def read_tag(git: Git, ref: str) -> TagObject:
    object_id = git.resolve(ref)
    return parse_tag(object_id, git.attempt("cat-file", "tag", object_id).stdout)


def handoff_refs(git: Git) -> dict[str, str]:
    """Each hand-off's name and ref, oldest first."""
    refs = git.text("for-each-ref", "--format=%(refname)", PRIVATE_ROOT + PREFIX, TAGS_ROOT + PREFIX).splitlines()
    return dict(sorted((ref.removeprefix(TAGS_ROOT).removeprefix(PRIVATE_ROOT), ref) for ref in refs))


def create_ref(git: Git, ref: str, object_id: str) -> None:
    git.run("update-ref", ref, object_id, "")
