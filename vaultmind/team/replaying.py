"""History as the tombstones allow it. Every clone works out the same commits, so they still share their ancestors."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from vaultmind.model import tombstone
from vaultmind.model.forgotten import Forgotten, file_hash, version_hash
from vaultmind.model.identity import hash_of
from vaultmind.model.layout import is_node_path
from vaultmind.model.tombstone import Tombstone
from vaultmind.pipeline.tombstones import forgotten_by
from vaultmind.store.commits import Commit
from vaultmind.store.git import Git
from vaultmind.store.history import Revision, revisions, versions
from vaultmind.store.objects import read_objects
from vaultmind.store.rewriting import rewrite

FileVersion = tuple[str, str]  # path and blob

_OUR_MESSAGE_END = Commit("", {}).message.encode()


@dataclass(frozen=True)
class Replay:
    tombstones: dict[str, str]  # path to content: those given, and one more if further nodes had to go
    replaced: dict[str, str]  # old commit to new
    replacements: dict[FileVersion, bytes | None]

    def of(self, commit: str) -> str:
        return self.replaced.get(commit, commit)


def replay(git: Git, tombstones: Mapping[str, str], tips: Sequence[str], clean: Sequence[str] = ()) -> Replay:
    """Rewrite what `tips` hold. The history of `clean` is known to obey these tombstones already."""
    forgotten = forgotten_by(tombstones.values())
    history = revisions(git, tips, clean) if forgotten else []
    touched = dict(_touched(git, forgotten, versions(history)))
    if more := _further_victims(forgotten, touched) or _later_versions(git, forgotten, history, touched):
        sequel = Tombstone(created=max(stone.created for stone in forgotten.tombstones), nodes=more).render()
        return replay(git, {**tombstones, tombstone.path_of(sequel): sequel}, tips)
    kept = {version: forgotten.file(version[0], content) for version, content in touched.items()}
    replacements = {version: content for version, content in kept.items() if content != touched[version]}

    def reworded(message: bytes) -> bytes:
        text = message.decode(errors="replace")
        blanked = text if message.endswith(_OUR_MESSAGE_END) else forgotten.text(text)
        return message if blanked == text else blanked.encode()

    return Replay(dict(tombstones), rewrite(git, history, replacements, reworded), replacements)


def offending(git: Git, forgotten: Forgotten, files: Iterable[FileVersion]) -> set[FileVersion]:
    """Those that hold something forgotten."""
    return {
        (path, blob)
        for (path, blob), content in _touched(git, forgotten, list(files))
        if forgotten.dooms_file(path, content) or forgotten.file(path, content) != content
    }


def hashes_for(path: str) -> set[str]:
    """By which a tombstone names a file, and the links to it."""
    file = PurePosixPath(path)
    return {file_hash(path), hash_of(file.stem if is_node_path(path) else file.name)}


def _touched(git: Git, forgotten: Forgotten, files: list[FileVersion]) -> Iterator[tuple[FileVersion, bytes]]:
    for (path, blob), content in zip(files, read_objects(git, [blob for _, blob in files]), strict=True):
        if forgotten.may_concern(path, content or b""):
            yield (path, blob), content or b""


def _further_victims(forgotten: Forgotten, files: Mapping[FileVersion, bytes]) -> tuple[str, ...]:
    doomed = {path for (path, _), content in files.items() if forgotten.dooms_file(path, content)}
    return tuple(sorted({name for path in doomed if not forgotten.removes(path) for name in hashes_for(path)}))


def _later_versions(
    git: Git, forgotten: Forgotten, history: Sequence[Revision], files: Mapping[FileVersion, bytes]
) -> tuple[str, ...]:
    """What a teammate made of a forgotten file under its former name."""
    listed = {(path, blob) for (path, blob), content in files.items() if forgotten.lists(path, content)}
    later: dict[FileVersion, None] = {}
    for change in (change for revision in history for change in revision.changes) if listed else ():
        before, after = (change.path, change.old), (change.path, change.new)
        if change.new and after not in listed and (before in listed or before in later):
            later[after] = None
    contents = zip(later, read_objects(git, [blob for _, blob in later]), strict=True)
    hashes = {version_hash(path, content) for (path, _), content in contents if content and content.strip()}
    return tuple(sorted(hashes - forgotten.hashes))
