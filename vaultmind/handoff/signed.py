"""Finding, verifying and opening hand-offs."""

import json
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from vaultmind.errors import FormatError, NotFoundError
from vaultmind.git import tags
from vaultmind.git.objects import read_objects
from vaultmind.git.repository import Repository
from vaultmind.handoff.views import BRIEF_FILE
from vaultmind.text.plain import printable
from vaultmind.vault.signers import SignatureError, verify_signature

NONE_YET = "There is no hand-off yet; make one with `git vault handoff`."
MANIFEST_FILE = "manifest.json"
PATCH_FILE = "uncommitted.patch"
BUNDLE_FILE = "unpushed.bundle"
COMMITS_FILE = "unpushed.txt"


@dataclass(frozen=True, kw_only=True)
class Handoff:
    """A hand-off whose signature, tagger and name have been verified."""

    tag: str
    brief: str
    created: datetime
    signer: str
    key: str  # the signing key's fingerprint
    commit: str
    sessions: tuple[str, ...]  # the one handed off, after those that it continues
    code_commit: str
    code_branch: str
    commits: tuple[str, ...]  # the unpushed ones that it carries: short id and subject, newest first
    commits_left_out: str  # why it carries none of them
    patch_files: tuple[str, ...]
    patch_left_out: dict[str, str]  # path to reason
    pending_left_out: int
    conflicted_left_out: int


@dataclass(frozen=True)
class HandoffEntry:
    """A hand-off's name, time and tagger as its tag states them. They are not verified."""

    tag: str
    created: datetime
    tagger: str


def list_handoffs(repository: Repository) -> list[HandoffEntry]:
    refs = tags.handoff_refs(repository.vault_git)
    entries = []
    for name, content in zip(refs, read_objects(repository.vault_git, list(refs.values())), strict=True):
        if content and content.startswith(b"object "):
            tag = tags.parse_tag("", content)
            entries.append(HandoffEntry(name, tag.time, tag.tagger))
    return entries


def verify(repository: Repository, name: str | None = None) -> Handoff:
    """Verify and open the named hand-off, or the latest."""
    refs = tags.handoff_refs(repository.vault_git)
    if not refs:
        raise NotFoundError(NONE_YET)
    wanted = tags.PREFIX + name.rpartition(tags.PREFIX)[2] if name else list(refs)[-1]
    if wanted not in refs:
        raise NotFoundError(f"There is no hand-off {name}; `git vault handoff --list` shows them.")
    return open_verified(repository, wanted, tags.read_tag(repository.vault_git, refs[wanted]))


def open_verified(repository: Repository, name: str, tag: tags.TagObject) -> Handoff:
    """Check the tag's name and signature, and read its brief and manifest."""
    if tag.name != name:
        raise SignatureError(f"{name} was signed as {tag.name} and renamed; do not rely on it.")
    key = verify_signature(repository, tag)
    brief, manifest = read_objects(
        repository.vault_git, [f"{tag.commit}:{file}" for file in (BRIEF_FILE, MANIFEST_FILE)]
    )
    try:
        details: dict[str, Any] = json.loads(manifest or b"")
        return Handoff(
            tag=name,
            brief=printable((brief or b"").decode(errors="replace")),
            created=tag.time,
            signer=f"{tag.tagger} <{tag.email}>",
            key=key,
            commit=tag.commit,
            sessions=tuple(map(str, details["sessions"])),
            code_commit=str(details["code_commit"]),
            code_branch=str(details["code_branch"]),
            commits=tuple(map(str, details.get("commits", ()))),
            commits_left_out=str(details.get("commits_left_out", "")),
            patch_files=tuple(map(str, details["patch_files"])),
            patch_left_out={str(file["path"]): str(file["reason"]) for file in details["patch_left_out"]},
            pending_left_out=int(details["pending_left_out"]),
            conflicted_left_out=int(details["conflicted_left_out"]),
        )
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise FormatError(f"{name} has no readable {MANIFEST_FILE}; ask for a new hand-off.") from error
