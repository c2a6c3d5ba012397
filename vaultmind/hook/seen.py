"""What each session has been shown: a file of short ids, and the time of its last compaction.

A list that cannot be read or written costs a repeat at worst, so nothing here raises.
"""

import os
import time

_FOLDER = "seen"
_KEPT_SECONDS = 14 * 24 * 3600
_COMPACTED = "compacted="


def read(state_dir: str | os.PathLike[str], session: str) -> tuple[set[str], str]:
    """Return the short ids, and the time of the last compaction in the index's format ("" if there was none)."""
    try:
        with open(_path(state_dir, session), "rb") as file:
            entries = file.read().decode(errors="replace").split()
    except OSError:
        return set(), ""
    was_compacted = entries and entries[0].startswith(_COMPACTED)
    return set(entries), entries[0].removeprefix(_COMPACTED) if was_compacted else ""


def add(state_dir: str | os.PathLike[str], session: str, short_ids: list[str]) -> None:
    hexadecimal = [name for name in short_ids if not name.strip("0123456789abcdef")]
    _write(_path(state_dir, session), hexadecimal, "ab")


def add_cited(state_dir: str | os.PathLike[str], session: str, brief_text: str) -> None:
    """Add the nodes whose short ids a brief shows in brackets."""
    add(state_dir, session, [part[:6] for part in brief_text.split("[")[1:] if part[6:7] == "]"])


def restart(state_dir: str | os.PathLike[str], session: str) -> None:
    """Empty the list, since the session has just been compacted."""
    _write(_path(state_dir, session), [_COMPACTED + time.strftime("%Y-%m-%dT%H:%M:%S.999Z", time.gmtime())], "wb")


def _path(state_dir: str | os.PathLike[str], session: str) -> str:
    name = "".join(letter if letter.isascii() and letter.isalnum() else "-" for letter in session[-200:])
    return os.path.join(state_dir, _FOLDER, f"{name}.ids")


def _write(path: str, entries: list[str], mode: str) -> None:
    folder = os.path.dirname(path)
    try:
        is_new = not os.path.exists(path)
        if not os.path.isdir(folder):
            os.mkdir(folder)
        with open(path, mode) as file:
            file.write("".join(f"{entry}\n" for entry in entries).encode())
        if is_new:
            _drop_old_lists(folder)
    except OSError:
        return


def _drop_old_lists(folder: str) -> None:
    for entry in list(os.scandir(folder)):
        if entry.stat().st_mtime < time.time() - _KEPT_SECONDS:
            os.unlink(entry.path)
