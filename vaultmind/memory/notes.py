"""Adding and changing notes and their images, under notes/ at paths that every teammate's file system can hold."""

import os
import posixpath
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from vaultmind.errors import UsageError, VaultError
from vaultmind.git.files import read_if_present
from vaultmind.git.repository import Repository
from vaultmind.memory import authoring, write_policy
from vaultmind.memory.authoring import NodeChanges
from vaultmind.nodes.agent import Agent
from vaultmind.nodes.fields import AgentFields, NoteFields, images_of
from vaultmind.nodes.identity import digest
from vaultmind.nodes.layout import (
    ATTACHMENT_SUFFIXES,
    MAX_ATTACHMENT_BYTES,
    is_plain_path,
    may_name_new_note,
)
from vaultmind.nodes.node import Node
from vaultmind.nodes.wikilinks import folded
from vaultmind.secrets import Scanner
from vaultmind.text.patterns import lazy_regex
from vaultmind.text.plain import ScannedBytes, one_line, shorten
from vaultmind.text.times import now
from vaultmind.vault.folder import vault_folder
from vaultmind.vault.transaction import Transaction

_LONGEST_TEXT = 1_000_000
_MOST_IMAGES = 20
_FORBIDDEN_CHARACTERS = lazy_regex(r'[/\\:*?"<>|#^\[\]]')  # for some file system, or for a wikilink
_OUTSIDE_PATH = lazy_regex(r"^(?:[/\\]|~/|[A-Za-z]:[/\\])|(?:^|[/\\])\.\.(?:[/\\]|$)")
_WINDOWS_DEVICE = lazy_regex(r"(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)", re.IGNORECASE)
_LONGEST_NAME = 200  # bytes
_DEEPEST = 8


def create(
    transaction: Transaction,
    agent: Agent | None,
    title: str,
    text: str,
    folder: str,
    images: Mapping[str, bytes],
    tags: tuple[str, ...],
) -> Node:
    """Add a note, with its images beside it."""
    title = str(transaction.scanner.scrub(write_policy.line("title", title)))
    folder = _folder_path(vault_folder(transaction.repository), folder, transaction.scanner)
    node = write_policy.draft(transaction, agent, "note", write_policy.within("note", text, _LONGEST_TEXT), tags=tags)
    return _add(transaction, agent, node, title, folder, images)


def update(
    transaction: Transaction,
    agent: Agent | None,
    node: Node,
    images: Mapping[str, bytes],
    **changes: Unpack[NodeChanges],
) -> Node:
    """Change a note. An agent's change to a person's note is a new note, which supersedes it once approved."""
    write_policy.check_is_current(agent, node)
    if "text" in changes:
        text = write_policy.within("note", changes["text"], _LONGEST_TEXT)
        changes["text"] = str(transaction.scanner.scrub(text)).strip()
    if not images and replace(node, **changes) == node:
        return node
    folder = _folder_path(vault_folder(transaction.repository), posixpath.dirname(node.path), transaction.scanner)
    own = write_policy.rewritable(transaction, agent, node)
    if own is None:
        title = f"{node.id[:150]} ({now():%Y-%m-%d %H.%M.%S})"
        changes["extra"] = replace(NoteFields.of(node), images=(), aliases=()).merged_into(node.extra)
        successor = write_policy.successor(transaction, agent, node, **changes)
        return _add(transaction, agent, successor, title, folder, images)
    changes["extra"] = _extra(replace(own, **changes), agent, _store_images(transaction, folder, images))
    changes["title"] = own.title
    return write_policy.in_place(transaction, agent, own, **changes)


def image_from_code(repository: Repository, file: str) -> tuple[str, bytes]:
    """Return the name and content of an image in the code's worktree."""
    top = repository.worktree.path.resolve()
    path = Path(os.path.realpath(top / file)) if file.isprintable() else top
    is_ours = any(path.is_relative_to(own.resolve()) for own in (repository.common_dir, vault_folder(repository)))
    if is_ours or not path.is_relative_to(top) or not os.path.isfile(path):
        raise UsageError(f"{file[:100]!r} is not a file inside the project; give a path from the project's top.")
    _check_is_image(path.name)
    with path.open("rb") as image:
        return path.name, image.read(MAX_ATTACHMENT_BYTES + 1)


def _add(
    transaction: Transaction, agent: Agent | None, node: Node, title: str, folder: str, images: Mapping[str, bytes]
) -> Node:
    name = _file_name(title)
    is_a_nodes_id = (other := transaction.index.get(name)) is not None and other.type != "note"
    if is_a_nodes_id or _existing_entry(vault_folder(transaction.repository) / folder, f"{name}.md"):
        raise VaultError(f"The title {name!r} is taken in {folder}/; update that note, or choose another title.")
    node = replace(node, id=name, path=f"{folder}/{name}.md", title=title)
    extra = _extra(node, agent, _store_images(transaction, folder, images))
    if name != title:
        extra = replace(NoteFields.from_extra(extra), aliases=(title,)).merged_into(extra)
    return authoring.add(transaction, replace(node, extra=extra))


def _extra(node: Node, agent: Agent | None, images: list[str]) -> dict[str, Any]:
    """Return the note's extra front matter with these images and, for an agent's note, a hash of its body."""
    if images:
        node = replace(NoteFields.of(node), images=tuple(dict.fromkeys((*images_of(node), *images)))).applied_to(node)
    if agent:
        node = replace(AgentFields.of(node), body_digest=digest(node.text.strip())).applied_to(node)
    return dict(node.extra)


def _store_images(transaction: Transaction, folder: str, images: Mapping[str, bytes]) -> list[str]:
    if len(images) > _MOST_IMAGES:
        raise UsageError(f"A note takes {_MOST_IMAGES} images at a time; add the rest with an update.")
    if len({name.lower() for name in images}) < len(images):
        raise UsageError("Two images have the same name but for letter case; rename one.")
    on_disk = vault_folder(transaction.repository) / folder
    files = {}
    for name, content in images.items():
        scanned = _scanned_image(transaction, _checked_name(name, transaction.scanner), content)
        taken = _existing_entry(on_disk, name)
        if not taken:
            files[f"{folder}/{name}"] = scanned
        elif (on_disk / taken).is_symlink() or read_if_present(on_disk / taken) != content:
            raise VaultError(f"The name {name!r} is taken in {folder}/; give the image another.")
    transaction.commit("Add images to a note", files=files)
    return list(files)


def _check_is_image(name: str) -> None:
    if not name.lower().endswith(ATTACHMENT_SUFFIXES):
        raise UsageError(f"{name!r} is not an image; use a name that ends in {', '.join(ATTACHMENT_SUFFIXES)}.")


def _scanned_image(transaction: Transaction, name: str, content: bytes) -> ScannedBytes:
    _check_is_image(name)
    if not 0 < len(content) <= MAX_ATTACHMENT_BYTES:
        raise UsageError(f"{name!r} is empty or over {MAX_ATTACHMENT_BYTES // 1_000_000} MB; give another image.")
    scanned = transaction.scanner.certify_bytes(content)
    if scanned is None:
        raise VaultError(f"{name!r} holds a secret; remove it, or leave the image out.")
    return scanned


def _file_name(title: str) -> str:
    """Return the title without the characters that a file name or a wikilink cannot hold."""
    if _OUTSIDE_PATH.search(title):
        raise UsageError(f"The title {shorten(title, 60)!r} reads as a path outside the vault; give a plain title.")
    name = one_line(_FORBIDDEN_CHARACTERS.sub(" ", unicodedata.normalize("NFC", title))).removesuffix(".md").strip(". ")
    name = name.encode()[:_LONGEST_NAME].decode(errors="ignore").strip(". ")
    if not name or _WINDOWS_DEVICE.match(name) or not may_name_new_note(f"{name}.md"):
        raise UsageError(f"{shorten(title, 60)!r} cannot name a note's file; choose another title.")
    return name


def _folder_path(vault_folder: Path, folder: str, scanner: Scanner) -> str:
    """Return the folder's path from the top of the vault. One that exists in another letter case is reused."""
    if _OUTSIDE_PATH.search(folder.strip()):
        raise UsageError(f"The folder {shorten(folder, 60)!r} lies outside the vault; give one such as design/auth.")
    parts = [part.strip() for part in folder.strip().split("/") if part.strip()]
    parts = parts[1:] if parts[:1] == ["notes"] else parts
    if len(parts) > _DEEPEST:
        raise UsageError(f"Folders nest at most {_DEEPEST} deep; choose a shallower one.")
    path = ""
    for part in ("notes", *parts):
        if part.lower().endswith((".md", *ATTACHMENT_SUFFIXES)):
            raise UsageError(f"{shorten(part, 60)!r} names a file, not a folder; leave out its ending.")
        path += _existing_entry(vault_folder / path, _checked_name(part, scanner)) or unicodedata.normalize("NFC", part)
        place = vault_folder / path
        if place.is_symlink() or place.is_file():
            raise UsageError(f"{path} is a link or a file, and may lead outside the vault; choose another folder.")
        path += "/"
    return path.removesuffix("/")


def _checked_name(name: str, scanner: Scanner) -> str:
    """Return the name of a folder or an image unchanged, or raise if some file system could not hold it."""
    is_valid = is_plain_path(name) and not (
        _FORBIDDEN_CHARACTERS.search(name) or _WINDOWS_DEVICE.match(name) or name.endswith(".")
    )
    if not is_valid or len(name.encode()) > _LONGEST_NAME or scanner.scrub(name) != name:
        shown = shorten(scanner.scrub(name), 60)
        raise UsageError(f"{shown!r} cannot name a file or folder in the vault; use a short, plain name.")
    return name


def _existing_entry(folder: Path, name: str) -> str:
    """Return the folder's entry that some file system would take `name` for, or ""."""
    entries = sorted(os.listdir(folder)) if folder.is_dir() else []
    alike = [each for each in entries if folded(f"{each}/") == folded(f"{name}/")]
    return name if name in alike else next(iter(alike), "")
