"""Hand-off tags: their refs and their objects."""

import re
from datetime import UTC, datetime
from typing import NamedTuple

from vaultmind.errors import VaultError
from vaultmind.git.command import Git
from vaultmind.text.patterns import lazy_regex
from vaultmind.text.plain import printable

PREFIX = "handoff/"
TAGS_ROOT = "refs/tags/"
# On a remote. As a tag, a shared hand-off would reach every clone of the code and the host's release pages.
SHARED_ROOT = "refs/"
SSH_SIGNATURE = b"-----BEGIN SSH SIGNATURE-----"

_SIGNATURE = lazy_regex(rb"^-----BEGIN (?:SSH SIGNATURE|PGP SIGNATURE|SIGNED MESSAGE)-----$", re.MULTILINE)
_HEADER = lazy_regex(r"object (\w+)\ntype commit\ntag (.+)\ntagger (.*?) ?<(.*)> (\d{1,11}) [+-]\d+\n")


class TagObject(NamedTuple):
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
    """Return the ref of each hand-off by its name, oldest first."""
    if not git.folder.is_dir():  # there is no vault yet
        return {}
    refs = git.text("for-each-ref", "--format=%(refname)", TAGS_ROOT + PREFIX).splitlines()
    return {ref.removeprefix(TAGS_ROOT): ref for ref in sorted(refs)}


def create_ref(git: Git, name: str, object_id: str) -> None:
    git.run("update-ref", TAGS_ROOT + name, object_id, "")
