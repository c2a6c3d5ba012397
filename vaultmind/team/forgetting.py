"""`forget`: from what a person names to a tombstone, and what carrying it out does and cannot do."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath
from urllib.parse import unquote

from vaultmind.index import bookmarks
from vaultmind.model import markdown, tombstone
from vaultmind.model.catalogue import NodeFilter
from vaultmind.model.errors import FormatError, NotFoundError, UsageError, VaultError
from vaultmind.model.forgotten import Forgotten, is_named_by_hand, version_hash
from vaultmind.model.identity import hash_of
from vaultmind.model.layout import ROOT_FILES, is_attachment_path, is_node_path, is_record_path
from vaultmind.model.node import Node
from vaultmind.model.record import parse_segments
from vaultmind.model.times import now
from vaultmind.model.tombstone import Phrase, Tombstone, phrase_of, sentences_of, words_of
from vaultmind.pipeline import tombstones
from vaultmind.pipeline.vault import OpenVault
from vaultmind.store import tags
from vaultmind.store.git import Git
from vaultmind.store.history import describe, revisions, versions
from vaultmind.store.objects import read_objects
from vaultmind.store.quarantine import quarantined
from vaultmind.store.transport import Remote
from vaultmind.team import purging
from vaultmind.team.branches import REMOTE_SETTING, vault_branches_in_code
from vaultmind.team.renames import earlier_versions
from vaultmind.team.replaying import FileVersion, hashes_for, replay
from vaultmind.team.state import TeamState, remembering

_TELLING_WORDS = 4  # fewer than these, such as "yes, do that", also stand in turns that have nothing to do with it
_SHORTEST_TEXT_BYTES = 3


@dataclass(frozen=True, kw_only=True)
class Forgetting:
    """What `forget` did, or in a dry run would do."""

    dry_run: bool
    removed: list[str]  # paths, of history too
    changed: list[str]  # paths that lose sentences or links
    handoffs: list[str]
    commits: int  # rewritten
    still_in: list[str]  # paths that keep the same words: written by a person, or broken across lines
    out_of_reach: list[str]  # copies that only someone else can remove, each with the cure


def forget(vault: OpenVault, names: Sequence[str], text: str, *, dry_run: bool) -> Forgetting:
    """`names` are paths; or for files that only history holds, ids too."""
    repository = vault.repository
    with quarantined(repository) as quarantine, remembering(repository) as state, vault.branch.lock():
        vault.settle()
        if not vault.branch.is_writable():
            raise VaultError("This vault has a newer format and is read-only here; upgrade VaultMind to forget in it.")
        git, old = quarantine.git, vault.tip
        content = _tombstone(vault, git, names, text).render()
        replayed = replay(git, tombstones.files_in(git, old) | {tombstone.path_of(content): content}, [old])
        forgotten = tombstones.forgotten_by(replayed.tombstones.values())
        removed = {path for (path, _), kept in replayed.replacements.items() if kept is None}
        changed = {path for path, _ in replayed.replacements} - removed
        still_in = _still_in(vault, forgotten, tombstones.forgotten_by([content]), removed)
        copies = [*_copies(vault, forgotten, removed | changed), *_former_remotes(vault, state)]
        if dry_run:
            handoffs = purging.affected_handoffs(git, forgotten, tags.handoff_refs(git))
        else:
            tip = purging.with_tombstones(vault, git, replayed.of(old), replayed.tombstones)
            handoffs = purging.purge_to(vault, quarantine, state, tip)
            if any(oid for oid, _, _ in describe(vault.branch.git, list(replayed.replaced))):
                copies.append("Old vault commits are still held by a ref or a reflog of yours in the vault.")
        return Forgetting(
            dry_run=dry_run,
            removed=sorted(removed),
            changed=sorted(changed),
            handoffs=handoffs,
            commits=len(replayed.replaced),
            still_in=still_in,
            out_of_reach=copies,
        )


def _tombstone(vault: OpenVault, git: Git, names: Sequence[str], text: str) -> Tombstone:
    history = revisions(git, [vault.tip])
    files = versions(history)
    known = {change.path for revision in history for change in revision.changes}
    paths = {path for name in names for path in _paths_named(name, known)}
    earlier = sorted(earlier_versions(git, history, paths))
    paths |= {path for path, _ in earlier if not is_named_by_hand(path)}
    nodes = _parsed(git, [file for file in files if file[0] in paths or file in earlier])
    turns = {node.turn for node in nodes}
    records = _parsed(git, [file for file in files if PurePosixPath(file[0]).stem in turns])
    paths |= _own_attachments(vault, nodes, known)
    salt = os.urandom(8).hex()
    phrases = [phrase for node in nodes for phrase in _phrases_of(salt, node, records)]
    phrases += [phrase_of(salt, words, "vault") for words in _sentences_given(text)]
    hashes = {name for path in paths for name in hashes_for(path)}
    for (path, _), content in zip(earlier, read_objects(git, [blob for _, blob in earlier]), strict=True):
        hashes |= {version_hash(path, content)} if content and content.strip() and path not in paths else set()
    return Tombstone(created=now(), salt=salt, nodes=tuple(sorted(hashes)), phrases=tuple(sorted(set(phrases))))


def _paths_named(name: str, known: set[str]) -> list[str]:
    paths = [path for path in known if name in (path, PurePosixPath(path).stem)]
    paths = [name] if name in paths else paths
    if len(paths) > 1 and len({frozenset(hashes_for(path)) for path in paths}) > 1:
        raise NotFoundError(f"{name!r} fits several files; name one, such as {', '.join(sorted(paths)[:4])}.")
    if not paths or any(path in ROOT_FILES or is_record_path(path) for path in paths):
        raise NotFoundError(f"No node is called {name!r}; find its id with `git vault list --all`, or use --text.")
    return paths


def _parsed(git: Git, files: Sequence[FileVersion]) -> list[Node]:
    nodes = []
    files = [file for file in files if is_node_path(file[0])]
    for (path, _), content in zip(files, read_objects(git, [blob for _, blob in files]), strict=True):
        with suppress(FormatError):
            nodes.append(markdown.parse(markdown.decode(content or b"", path), path))
    return nodes


def _own_attachments(vault: OpenVault, nodes: Sequence[Node], known: set[str]) -> set[str]:
    """The images that these nodes show and no other note does."""

    def shown_by(pages: Sequence[Node]) -> set[str]:
        text = unquote("\n".join(markdown.render(page) for page in pages))
        return {path for path in known if is_attachment_path(path) and PurePosixPath(path).name in text}

    going = {node.path for node in nodes}
    notes = vault.index.nodes(NodeFilter(types=("note",), statuses=()))
    return shown_by(nodes) - shown_by([note for note in notes if note.path not in going])


def _phrases_of(salt: str, node: Node, records: Sequence[Node]) -> Iterator[Phrase]:
    if node.type in ("turn", "note", "episodic"):
        return
    segments = (segment for record in records if record.id == node.turn for segment in parse_segments(record.text))
    for text in (segment.text for segment in segments if node.quote and node.quote in segment.text):
        first = text.index(node.quote)
        for start, end in sentences_of(text):
            if start < first + len(node.quote) and first < end and (words := words_of(text[start:end])):
                yield phrase_of(salt, words, "turn", hash_of(node.turn))
    # After a bare "yes", the claim's words are those of the question.
    said = node.quote if len(words_of(node.quote)) >= _TELLING_WORDS else node.text
    yield from (phrase_of(salt, words, "past") for words in _sentences(said) if len(words) >= _TELLING_WORDS)


def _sentences(text: str) -> list[list[str]]:
    return [words for start, end in sentences_of(text) if (words := words_of(text[start:end]))]


def _sentences_given(text: str) -> list[list[str]]:
    sentences = _sentences(text)
    if text and len("".join(word for words in sentences for word in words).encode()) < _SHORTEST_TEXT_BYTES:
        raise UsageError("That text is too short to tell from other words; give at least three letters or digits.")
    if len(sentences) > 1 and min(map(len, sentences)) < _TELLING_WORDS:
        raise UsageError("Each sentence would be forgotten on its own, and one is very short; give one at a time.")
    return sentences


def _still_in(vault: OpenVault, forgotten: Forgotten, fresh: Forgotten, removed: set[str]) -> list[str]:
    nodes = (node for node in vault.index.nodes(NodeFilter(statuses=())) if node.path not in removed)
    return [node.path for node in nodes if fresh.lingers_in(node) and fresh.lingers_in(forgotten.node(node))]


def _copies(vault: OpenVault, forgotten: Forgotten, paths: set[str]) -> Iterator[str]:
    sessions = {node.session for node in map(vault.index.at, paths) if node and node.session}
    for path, mark in bookmarks.load(vault.index).items():
        if mark.session in sessions and path.exists():
            yield f"The client's own transcript {path} keeps the words; delete it if it must go too."
    for file in purging.uncommitted_copies(vault, forgotten):
        yield f"{file} is not committed, so it is left as it is; edit or delete it."
    for ref in purging.tainted_refs(vault, forgotten):
        yield f"{ref} of the vault holds the old history; delete it with `git vault git`, and forget again."
    if fetched := vault_branches_in_code(vault.repository):
        yield (
            f"The project has copies of vault branches, such as {fetched[0]}, which `git fetch` made. Once all have "
            "synced, run `git fetch --prune`, `git reflog expire --expire-unreachable=now --all` and "
            "`git gc --prune=now`; these also drop the code's own unreachable commits."
        )
    if remote := vault.config.text(REMOTE_SETTING):
        yield (
            f"{Remote(vault.repository, remote).shown} and each teammate's clone keep it until you and they have run "
            "`git vault sync`; a host may keep unreachable objects and backups until you ask it to remove them."
        )


def _former_remotes(vault: OpenVault, state: TeamState) -> Iterator[str]:
    chosen = vault.config.text(REMOTE_SETTING)
    for url in state.reached:
        if not chosen or url != Remote(vault.repository, chosen).url:
            yield f"{url} was synced with earlier and may keep it; sync with it once more, or delete the vault there."
