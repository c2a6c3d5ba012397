"""Keeping forgotten things out of the vault: loading its tombstones, and applying them to what is written.

Whole sentences are blanked, never single words. The result is then the same in whichever order a clone gets the
tombstones, so clones that rewrite their histories separately end up with the same commits.

Tombstones are committed on the vault's branch, and copied to two places:

- the index, so that a write needs no call to git to obey them;
- the user's data folder. Transcripts outlive a clone, so a fresh clone would otherwise capture the words again.
"""

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from datetime import datetime
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import Any

from vaultmind.errors import FormatError
from vaultmind.git.command import Git
from vaultmind.git.files import text_if_present, user_data_dir, write_atomically
from vaultmind.git.history import files_at
from vaultmind.git.objects import read_objects
from vaultmind.git.repository import Repository
from vaultmind.index.bookmarks import Bookmark
from vaultmind.index.nodes import Index
from vaultmind.index.terms import terms_of
from vaultmind.nodes import markdown
from vaultmind.nodes.identity import digest, hash_of, turn_hash
from vaultmind.nodes.layout import ROOT_FILES, is_node_path, is_record_path
from vaultmind.nodes.node import Node
from vaultmind.nodes.record import parse_segments, render_segments, title_of, turn_of
from vaultmind.nodes.tombstone import (
    FOLDER,
    MARK,
    Phrase,
    SpellingFinder,
    Tombstone,
    file_hash,
    hash_words,
    hint_of,
    is_named_by_hand,
    parse,
    path_of,
    sentences_of,
    text_of,
    version_hash,
    words_of,
)
from vaultmind.nodes.turn import Segment, Turn
from vaultmind.text.patterns import lazy_regex

_INDEX_KEY = "tombstones"
_HOST_AND_PATH = lazy_regex(r"(?:[\w+]+://(?:[^/@]*@)?([^/:]+)(?::\d+)?|(?:[^/@]*@)?([^/:]+):)/*(.*)")
_REFERENCE = lazy_regex(r"!?\[\[([^\[\]\n]+)\]\]|(?<![\w-])[\w-]+-[0-9a-f]{12}\b")  # a wikilink, or a bare id
_WHITESPACE_ESCAPE = lazy_regex(r"\\[nrt]")
_TEXT_SUFFIXES = (".md", ".svg")
_TEXT_FIELDS = ("title", "text", "quote", "summary", "entities", "files", "tags", "extra")
_TEXT_KEYS_OF_A_TURN = ("branch", "session_title")

_Scope = Callable[[Phrase, Tombstone], bool]  # whether a phrase applies to the text in hand


class Forgotten:
    """What a set of tombstones forbids. It is false if there are none."""

    def __init__(self, tombstones: Iterable[Tombstone] = (), *, all_spellings: bool = False) -> None:
        """With `all_spellings`, the tombstones' `terms` match as well as their `phrases`."""
        self.tombstones = tuple(tombstones)
        self.hashes = frozenset(node for tombstone in self.tombstones for node in tombstone.nodes)
        self.spellings = SpellingFinder(self.tombstones if all_spellings else (), terms_of)
        self._all_spellings = all_spellings
        self._by_hint: dict[int, list[tuple[Phrase, Tombstone]]] = {}
        for tombstone in self.tombstones:
            for phrase in tombstone.phrases:
                self._by_hint.setdefault(phrase.hint, []).append((phrase, tombstone))

    def __bool__(self) -> bool:
        return bool(self.tombstones)

    def since(self, time: datetime) -> "Forgotten":
        """Return only the tombstones made at or after that time."""
        later = (tombstone for tombstone in self.tombstones if tombstone.created >= time)
        return Forgotten(later, all_spellings=self._all_spellings)

    def without_hashes(self, hashes: Collection[str]) -> "Forgotten":
        """Return a copy that does not list these files or names."""
        narrowed = copy(self)
        narrowed.hashes = self.hashes.difference(hashes)
        return narrowed

    # What must be removed

    def lists_path(self, path: str) -> bool:
        """Whether a tombstone lists the file by its id or path."""
        return _is_removable(path) and file_hash(path) in self.hashes

    def lists_version(self, path: str, content: bytes) -> bool:
        """Whether a tombstone lists this version of a file that a person named."""
        return is_named_by_hand(path) and _is_removable(path) and version_hash(path, content) in self.hashes

    def is_forgotten(self, node: Node) -> bool:
        """Whether the node is listed, derives from a listed one, or holds the words where they cannot be blanked.

        Only turns and notes can lose a sentence. The id of any other node is made of its words.
        """
        sources = filter(None, (node.turn, *node.links.get("derived_from", ())))
        if self.lists_path(node.path) or self._has_words_in_name(node.path) or any(map(self._lists_id, sources)):
            return True
        return node.type not in ("turn", "note") and self.has_words_in(node)

    def is_file_forgotten(self, path: str, content: bytes) -> bool:
        """Whether a file must be removed because of its name or content."""
        if not _is_removable(path):
            return False
        if self._has_words_in_name(path):
            return True
        text = text_of(path, content) if path.lower().endswith(_TEXT_SUFFIXES) else ""
        if not self._may_affect_text(text):
            return False
        if not is_node_path(path):
            return self.clean_text(text) != text
        try:
            return self.is_forgotten(markdown.parse(text, path))
        except FormatError:
            return False

    def may_affect(self, path: str, content: bytes) -> bool:
        """Return whether the tombstones might remove or change the file. It is a quick test, and False is certain."""
        if self.lists_path(path) or self.lists_version(path, content) or self._has_words_in_name(path):
            return True
        return path.lower().endswith(_TEXT_SUFFIXES) and self._may_affect_text(text_of(path, content))

    # Where the words are

    def has_words_in(self, node: Node) -> bool:
        """Whether any field of the node has a sentence that must be blanked."""
        scope = _scope_of(node)
        return any(self._blank_sentences(text, scope) != text for text in texts_of(node))

    def has_vault_phrase(self, words: list[str]) -> bool:
        """Whether the words contain a phrase that applies everywhere."""
        return self._has_phrase(words, _vault_scope)

    def occurs_in(self, text: str) -> bool:
        """Whether the words occur at all, even across lines or in text that their tombstone does not apply to."""
        has_phrase = self._has_phrase(words_of(text), lambda phrase, _: phrase.reach != "turn")
        return has_phrase or bool(self.spellings.spans(text))

    def is_mentioned_in(self, text: str) -> bool:
        """Whether the text links to a forgotten file, or has the words of any phrase, whatever its reach."""
        if not self.hashes.isdisjoint(names_linked_in(text)):
            return True
        if not self._by_hint:
            return False
        variants = [text, _WHITESPACE_ESCAPE.sub(" ", text)] if "\\" in text else [text]
        return any(
            self.spellings.spans(variant) or self._has_phrase(words_of(variant), _any_scope, is_sentence=False)
            for variant in variants
        )

    # Taking the words out

    def clean_file(self, path: str, content: bytes) -> bytes | None:
        """Return the file as history may keep it: None if it is listed, and the same bytes if nothing is forgotten."""
        if self.lists_path(path) or self.lists_version(path, content):
            return None
        cleaned = self._clean_content(path, content)
        return None if cleaned != content and self.lists_version(path, cleaned) else cleaned

    def clean_node(self, node: Node) -> Node:
        """Return the node without the forgotten words, and without links to forgotten nodes."""
        scope = _scope_of(node)
        changes = _map_strings(_text_fields(node), lambda text: self._clean(text, scope))
        changes["extra"] = {**node.extra, **changes["extra"]}
        segments = parse_segments(node.text) if node.type == "turn" else ()
        if segments and render_segments(segments) == node.text:
            text = changes["text"] = render_segments(self._clean_segments(segments, scope))
            # The title is the start of the prompt, and may have been cut in the middle of the words.
            changes["title"] = node.title if text == node.text else title_of(turn_of(replace(node, text=text)))
        links = {}
        for kind, targets in node.links.items():
            if kept := tuple(target for target in targets if not self._lists_id(target)):
                links[kind] = kept
        superseded_by = "" if self._lists_id(node.superseded_by) else node.superseded_by
        return replace(node, **changes, links=links, superseded_by=superseded_by)

    def clean_turn(self, turn: Turn) -> Turn:
        """Return a turn from a transcript without the forgotten words."""
        scope = _capture_scope(turn_hash(turn.client, turn.key), turn.started)
        return replace(turn, segments=self._clean_segments(turn.segments, scope))

    def clean_text(self, text: str, written: datetime | None = None) -> str:
        """Clean text that is not a node. If `written` is given, the text counts as captured at that time."""
        return self._clean(text, _capture_scope("", written) if written else _vault_scope)

    def _clean_content(self, path: str, content: bytes) -> bytes:
        text = text_of(path, content)
        if not is_node_path(path) or not self._may_affect_text(text):
            return content
        try:
            node = markdown.parse(text, path)
        except FormatError:
            cleaned_text = self.clean_text(text)
            return content if cleaned_text == text else cleaned_text.encode()
        cleaned = self.clean_node(node)
        if cleaned == node:
            return content
        has_front_matter = text.startswith("---")
        return (markdown.render(cleaned) if has_front_matter else f"{cleaned.text}\n").encode()

    def _clean_segments(self, segments: Sequence[Segment], scope: _Scope) -> tuple[Segment, ...]:
        return tuple(Segment(segment.label, self._clean(segment.text, scope)) for segment in segments)

    def _clean(self, text: str, scope: _Scope) -> str:
        blanked = self._blank_sentences(text, scope)
        cleaned = _REFERENCE.sub(lambda found: MARK if self._lists_id(_target_of(found)) else found[0], blanked)
        return text if cleaned == text else cleaned  # unchanged text keeps its type, which may be Scrubbed

    def _blank_sentences(self, text: str, scope: _Scope) -> str:
        if not self._by_hint:
            return text
        pieces, position = [], 0
        spans = self.spellings.spans(text)
        for start, end in sentences_of(text):
            has_spelling = any(first < end and start < last for first, last in spans)
            if has_spelling or self._has_phrase(words_of(text[start:end]), scope):
                after_indent = end - len(text[start:end].lstrip())
                pieces += [text[position:after_indent], MARK]
                position = end
        return "".join(pieces) + text[position:]

    def _may_affect_text(self, text: str) -> bool:
        may_be_escaped = bool(self._by_hint) and "\\u" in text  # front matter may spell the words with escapes
        return may_be_escaped or self.is_mentioned_in(text)

    def _has_phrase(self, words: list[str], scope: _Scope, *, is_sentence: bool = True) -> bool:
        for position, word in enumerate(words):
            for phrase, tombstone in self._by_hint.get(hint_of(word), ()):
                if phrase.reach == "turn" and is_sentence and phrase.words != len(words):
                    continue
                candidate = words[position : position + phrase.words]
                if scope(phrase, tombstone) and hash_words(tombstone.salt, candidate) == phrase.hash:
                    return True
        return False

    def _has_words_in_name(self, path: str) -> bool:
        if path.startswith("turns/"):
            return False
        # People name the folders under notes/ too.
        name = path.partition("/")[2].rpartition(".")[0] if path.startswith("notes/") else PurePosixPath(path).stem
        return self.has_vault_phrase(words_of(name)) or bool(self.spellings.spans(name))

    def _lists_id(self, identifier: str) -> bool:
        return hash_of(identifier) in self.hashes


def names_linked_in(text: str) -> set[str]:
    """Return the hash of each name or id that the text refers to."""
    return {hash_of(_target_of(reference)) for reference in _REFERENCE.finditer(text)}


def texts_of(node: Node) -> Iterator[str]:
    """Yield every string of the node that may hold people's words."""
    return strings_in(_text_fields(node))


def _is_removable(path: str) -> bool:
    return path not in ROOT_FILES and not is_record_path(path)


def _target_of(reference: re.Match[str]) -> str:
    target = re.split(r"[|#]", reference[1] or reference[0])[0]
    return target.rsplit("/", 1)[-1].strip().removesuffix(".md")


def _any_scope(phrase: Phrase, tombstone: Tombstone) -> bool:
    return True


def _vault_scope(phrase: Phrase, tombstone: Tombstone) -> bool:
    return phrase.reach == "vault"


def _capture_scope(turn: str, captured: datetime) -> _Scope:
    return lambda phrase, tombstone: (
        phrase.reach == "vault"
        or (bool(turn) and phrase.turn == turn)
        or (phrase.reach == "past" and captured <= tombstone.created)
    )


def _scope_of(node: Node) -> _Scope:
    if node.type == "turn":
        return _capture_scope(node.hash, node.created)
    return _capture_scope(hash_of(node.turn), node.created) if node.scribe else _vault_scope


def _text_fields(node: Node) -> dict[str, Any]:
    """Return the fields that hold people's words. A turn record's other keys are VaultMind's own."""
    extra = {key: value for key, value in node.extra.items() if node.type != "turn" or key in _TEXT_KEYS_OF_A_TURN}
    return {name: getattr(node, name) for name in _TEXT_FIELDS} | {"extra": extra}


def _map_strings(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _map_strings(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(_map_strings(item, change) for item in value)
    return change(value) if isinstance(value, str) else value


def strings_in(value: Any) -> Iterator[str]:
    """Yield every string in nested lists and dictionaries."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)


def blanked_bookmark(forgotten: Forgotten, mark: Bookmark) -> Bookmark:
    """Clean a transcript's bookmark, which holds the name of the code's branch and the last error."""
    if not forgotten:
        return mark
    from vaultmind.clients import Position  # not at the top: it would slow every write

    position = Position.loads(mark.position)
    if (cleaned := position.with_branch_edited(forgotten.clean_text)) != position:
        mark = replace(mark, position=cleaned.dumps())
    return replace(mark, problem=forgotten.clean_text(mark.problem))


# Loading tombstones from git and from the index


def files_in(git: Git, commit: str) -> dict[str, str]:
    """Return the path and content of each tombstone in a commit."""
    blobs = files_at(git, commit, FOLDER)
    contents = read_objects(git, list(blobs.values()))
    return {path: (content or b"").decode(errors="replace") for path, content in zip(blobs, contents, strict=True)}


def forgotten_by(contents: Iterable[str]) -> Forgotten:
    """Parse tombstones. An invalid one is skipped here, and `sync` reports it."""
    tombstones = []
    for content in contents:
        with suppress(FormatError):
            tombstones.append(parse(content))
    return Forgotten(tombstones, all_spellings=True)


def copy_to_index(index: Index, git: Git, commit: str) -> None:
    index.remember(_INDEX_KEY, json.dumps(list(files_in(git, commit).values())))


def from_index(index: Index) -> Forgotten:
    """Return the vault's own tombstones."""
    return _parse_cached(_indexed_json(index))


def for_capture(repository: Repository, index: Index) -> Forgotten:
    """Return the vault's tombstones and those of the project's other clones here, which read the same transcripts."""
    own = json.loads(_indexed_json(index))
    folders = project_folders(repository)
    save_copies(folders, own)
    return _parse_cached(json.dumps(list(dict.fromkeys([*own, *load_copies(folders).values()]))))


def stamp(index: Index) -> str:
    """Return a hash that changes whenever something is forgotten."""
    return digest(*sorted(json.loads(_indexed_json(index))))


def _indexed_json(index: Index) -> str:
    return index.remembered(_INDEX_KEY) or "[]"


@lru_cache(maxsize=2)
def _parse_cached(contents_json: str) -> Forgotten:
    return forgotten_by(json.loads(contents_json))


# The copies in the user's data folder


def project_folders(repository: Repository) -> list[Path]:
    """Return the folders for this project's copies. A clone with the same path or any same remote shares one."""
    urls = [url for key, url in repository.config.under("remote.").items() if key.endswith(".url")]
    return [_copies_folder("project", repository, location) for location in (str(repository.main_path), *urls)]


def team_folder(repository: Repository, url: str) -> Path:
    """Return the folder for the tombstones that must reach this remote, which the vault was synced with."""
    return _copies_folder("team", repository, url)


def load_copies(folders: Iterable[Path]) -> dict[str, str]:
    """Return each undamaged copy's path in a vault, and its content."""
    files = (file for folder in folders for file in folder.glob("*.json"))
    found = {f"{FOLDER}/{file.name}": text_if_present(file) for file in files}
    return {path: content for path, content in found.items() if path == path_of(content)}


def save_copies(folders: Iterable[Path], contents: Iterable[str]) -> None:
    """Write the copies that are missing. Does nothing where the folders are read-only, as in a sandbox."""
    files = {Path(path_of(content)).name: content for content in contents}
    with suppress(OSError):
        for folder in folders:
            for name, content in files.items():
                if not (folder / name).exists():
                    write_atomically(folder / name, content, mode=0o600)


def _copies_folder(kind: str, repository: Repository, location: str) -> Path:
    """Return one folder for all the ways to write a remote's address or a path."""
    if not location.startswith("file://") and (url := _HOST_AND_PATH.fullmatch(location)):
        name = f"{url[1] or url[2]}/{url[3]}".lower()
    else:
        name = str((repository.main_path / location.removeprefix("file://")).resolve())
    return user_data_dir() / FOLDER / digest(kind, name.rstrip("/").removesuffix(".git").rstrip("/"))
