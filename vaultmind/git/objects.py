"""Reading git objects in bulk."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from vaultmind.git.command import Git
from vaultmind.text.patterns import lazy_regex

OBJECT_ID = lazy_regex(r"[0-9a-f]{40}|[0-9a-f]{64}")
_NO_INDEX = "/nonexistent/index"
_BLOBS_PER_CALL = 2000


class Difference(NamedTuple):
    """One path in two trees. A side that lacks it has an empty id."""

    path: str
    old: str
    new: str
    mode: str  # on the new side

    @property
    def is_file(self) -> bool:
        return self.mode.startswith("100")


def differences(git: Git, old: str, new: str) -> list[Difference]:
    """Return the files that differ between two commits or trees. If `old` is empty, every file is new."""
    without_index = git.with_variables(GIT_INDEX_FILE=_NO_INDEX)  # git would read the whole index, though it needs none
    fields = without_index.fields("diff-tree", "-r", "-z", "--no-renames", old or empty_tree(git), new, "--")
    return [parse_difference(summary, path) for summary, path in zip(fields[::2], fields[1::2], strict=True)]


def parse_difference(summary: str, path: str) -> Difference:
    """Parse one entry of `git diff-tree --raw`."""
    _, mode, *ids, _ = summary.split()
    before, after = (oid if oid.strip("0") else "" for oid in ids)
    return Difference(path, before, after, mode)


def empty_tree(git: Git) -> str:
    return git.text("hash-object", "-t", "tree", "--stdin")


def read_objects(git: Git, names: Sequence[str]) -> Iterator[bytes | None]:
    """Yield the content of each object, named by id or as `commit:path`; None for one that is missing."""
    for start in range(0, len(names), _BLOBS_PER_CALL):
        chunk = names[start : start + _BLOBS_PER_CALL]
        output = git.run("cat-file", "--batch", stdin=b"".join(os.fsencode(name) + b"\n" for name in chunk))
        position = 0
        for _ in chunk:
            header_end = output.index(b"\n", position)
            size = output[position:header_end].rpartition(b" ")[2]
            position = header_end + 1
            if size.isdigit():
                yield output[position : position + int(size)]
                position += int(size) + 1
            else:
                yield None


def read_object(git: Git, name: str) -> bytes | None:
    return next(read_objects(git, [name]))


def copy_objects(source: Git, target: Git, tips: Sequence[str]) -> None:
    """Copy all objects of `tips` into another repository, which verifies each id against the content."""
    exact = source.with_variables(GIT_NO_REPLACE_OBJECTS="1")
    names = "".join(f"{tip}\n" for tip in tips).encode()
    pack = exact.run("pack-objects", "--revs", "--stdout", "--delta-base-offset", "-q", stdin=names)
    target.run("index-pack", "--stdin", stdin=pack)
