"""Listing a worktree's uncommitted changes, and making a patch of them, with a fixed number of git commands."""

import base64
import os
import re
import string
import tempfile
import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, NamedTuple

from vaultmind.git.command import Git, nul_terminated
from vaultmind.text.patterns import lazy_regex

State = Literal["tracked", "deleted", "intended", "untracked"]  # "intended": added with `git add -N`

_SECTION = lazy_regex(rb"^(?=diff --git )", re.MULTILINE)
_HEADER_END = lazy_regex(rb"^(?:--- |Binary files )", re.MULTILINE)
_MAX_INSERT, _MAX_COPY, _BYTES_PER_LINE = 0x7F, 0xFFFFFF, 52  # set by git's delta and binary patch formats

_SCRATCH_SETTINGS = {
    "core.fsmonitor": "false",
    "core.fsync": "none",
    "core.safecrlf": "false",
    "core.sparseCheckout": "false",
    "core.splitIndex": "false",  # the shared half would be written beside the real index
    "index.sparse": "false",
}


class Change(NamedTuple):
    """One file in two trees. A side that lacks it has an empty blob id."""

    path: str
    old_path: str  # differs after a rename
    old: str
    new: str
    changes_type: bool  # between a file and a symlink


def changed_paths(git: Git) -> dict[str, State]:
    """Return every path that differs from HEAD and is not ignored.

    Changed submodules and nested repositories are included.
    """
    states: dict[str, State] = {}
    for entry in git.fields("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"):
        code, path = entry[:2], entry[3:].removesuffix("/")
        if code == "??":
            # After `git rm --cached` a file is listed twice. A folder of the deleted file's name is not.
            states[path] = "tracked" if path in states else "untracked"
        elif code == "D " or (code[1] == "D" and code != "UD"):
            states[path] = "deleted"
        else:
            states[path] = "intended" if code == " A" else "tracked"
    return states


def stored_in_lfs(git: Git, paths: Collection[str]) -> set[str]:
    """Return those of `paths` that Git LFS manages."""
    fields = git.fields("check-attr", "-z", "--stdin", "filter", stdin=nul_terminated(list(paths))) if paths else []
    return {path for path, value in zip(fields[::3], fields[2::3], strict=True) if value == "lfs"}


def stage(scratch: Git, base: str, *, present: Sequence[str], deleted: Sequence[str]) -> None:
    """Fill the scratch index with `base`, and these paths as they are on disk."""
    scratch.run("read-tree", base)
    scratch.run("update-index", "--force-remove", "-z", "--stdin", stdin=nul_terminated(list(deleted)))
    scratch.run("update-index", "--add", "--replace", "-z", "--stdin", stdin=nul_terminated(list(present)))


def staged_patches(scratch: Git, base: str) -> Iterator[tuple[Change, bytes]]:
    """Yield each file's patch from `base` to the scratch index. A binary file's patch has only a header."""
    command = ("diff-index", "--cached", "-M", "--no-ext-diff", "--no-textconv", "--ignore-submodules=all")
    changes = parse_changes(scratch.fields(*command, "--raw", "-z", base, "--"))
    sections = iter(_SECTION.split(scratch.run(*command, "-p", "--full-index", base, "--"))[1:])
    for change in changes:
        # Git writes a change of type as a deletion and a creation.
        yield change, next(sections) + (next(sections) if change.changes_type else b"")


def parse_changes(fields: Sequence[str]) -> list[Change]:
    """Parse the output of a diff with `--raw -z`. A submodule gets an empty blob id."""
    changes = []
    remaining = iter(fields)
    for summary in remaining:
        old_mode, new_mode, old, new, status = summary.removeprefix(":").split()
        old_path = next(remaining)
        path = next(remaining) if status.startswith("R") else old_path
        old, new = (oid if mode.startswith(("10", "12")) else "" for oid, mode in ((old, old_mode), (new, new_mode)))
        changes.append(Change(path, old_path, old, new, changes_type=status == "T"))
    return changes


def lacks_content(patch: bytes) -> bool:
    return b"\nBinary files " in patch


def as_delta(patch: bytes, old: bytes, new: bytes) -> bytes:
    """Return the change as a binary patch that contains no line of `old`, and applies only to that exact content.

    Git's own binary patches include the old content, so that they can be reversed.
    """
    header = _HEADER_END.split(patch, maxsplit=1)[0]
    kind, data = (b"delta", _delta(old, new)) if old and new else (b"literal", new)
    packed = zlib.compress(data)
    lengths = (string.ascii_uppercase + string.ascii_lowercase).encode()
    chunks = (packed[start : start + _BYTES_PER_LINE] for start in range(0, len(packed), _BYTES_PER_LINE))
    lines = (b"%c%s\n" % (lengths[len(chunk) - 1], base64.b85encode(chunk, pad=True)) for chunk in chunks)
    return b"%sGIT binary patch\n%s %d\n%s\n" % (header, kind, len(data), b"".join(lines))


def _delta(old: bytes, new: bytes) -> bytes:
    """Git's delta format, as in gitformat-pack(5): copy each line that `old` has, and insert the others."""
    offsets: dict[bytes, int] = {}
    position = 0
    for line in old.splitlines():
        offsets.setdefault(line, position)
        position += len(line)
        position += 2 if old.startswith(b"\r\n", position) else 1
    steps: list[bytes | range] = []
    for line in new.splitlines(keepends=True):
        last, words = steps[-1] if steps else None, line.rstrip(b"\r\n")
        if isinstance(last, range) and old.startswith(line, last.stop):
            steps[-1] = range(last.start, last.stop + len(line))
        elif words in offsets:
            start = offsets[words]
            copied = len(line) if old.startswith(line, start) else len(words)
            steps.append(range(start, start + copied))
            steps += filter(None, [line[copied:]])
        else:
            steps.append(line)
    parts = [_varint(len(old)), _varint(len(new))]
    for step in steps:
        if isinstance(step, range):
            for start in step[::_MAX_COPY]:
                size = min(_MAX_COPY, step.stop - start)
                parts.append(b"\xff" + start.to_bytes(4, "little") + size.to_bytes(3, "little"))
        else:
            pieces = (step[start : start + _MAX_INSERT] for start in range(0, len(step), _MAX_INSERT))
            parts += (bytes([len(piece)]) + piece for piece in pieces)
    return b"".join(parts)


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + _varint(number >> 7)


def code_git(worktree: Path) -> Git:
    """Return a `Git` for the project that runs none of its hooks and ignores replace refs."""
    settings = {"core.hooksPath": os.devnull, "gc.auto": "0", "maintenance.auto": "false"}
    return Git(worktree, settings, {"GIT_NO_REPLACE_OBJECTS": "1"})


@contextmanager
def scratch_git(worktree: Path) -> Iterator[Git]:
    """Yield a `Git` that reads the project's objects, but writes objects and its index to a temporary folder.

    Do not move a ref with it.
    """
    git = code_git(worktree)
    objects = git.text("rev-parse", "--path-format=absolute", "--git-path", "objects")
    with tempfile.TemporaryDirectory(prefix="vaultmind-") as folder:
        for name in ("info", "pack"):
            Path(folder, "objects", name).mkdir(parents=True)
        Path(folder, "objects/info/alternates").write_bytes(os.fsencode(objects) + b"\n")
        yield git.configured(_SCRATCH_SETTINGS).with_variables(
            GIT_OBJECT_DIRECTORY=f"{folder}/objects", GIT_INDEX_FILE=f"{folder}/index"
        )
