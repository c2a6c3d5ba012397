"""Small file operations that are safe against a crash or a second process."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def write_atomically(path: Path, content: bytes | str, *, mode: int = 0o666) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{os.urandom(6).hex()}.tmp")
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            file.write(os.fsencode(content))
        draft.replace(path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise


def read_if_present(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None


def text_if_present(path: Path) -> str:
    return os.fsdecode(read_if_present(path) or b"")


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold an exclusive lock, which the kernel frees however the process ends."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def user_data_dir() -> Path:
    """Where what belongs to the person, not to a repository, is kept."""
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "vaultmind"
