"""Small file operations that are safe against a crash or a second process."""

import fcntl
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from vaultmind.hook import state
from vaultmind.text.patterns import lazy_regex

_STALE_SECONDS = 5  # a live git holds the lock on a ref or on the config for a moment only

_NEARLY_FULL_BYTES = 1_000_000
_TEMP_FILE = lazy_regex(r"\.[0-9a-f]{12}\.tmp")
_held_locks: ContextVar[tuple[int, ...]] = ContextVar("held", default=())


def write_atomically(path: Path, content: bytes | str, *, mode: int = 0o666) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{os.urandom(6).hex()}.tmp")
    try:
        with open(os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            file.write(content if isinstance(content, bytes) else content.encode(errors="surrogateescape"))
        temporary.replace(path)
    except BaseException:
        temporary.unlink(missing_ok=True)
        raise


def is_temp_file(name: str) -> bool:
    """Return whether this is the name of a temporary file of `write_atomically`."""
    return bool(_TEMP_FILE.fullmatch(name))


def read_if_present(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None


def text_if_present(path: Path) -> str:
    return os.fsdecode(read_if_present(path) or b"")


def age_of(path: Path) -> float:
    """Return the seconds since the file was changed, or infinity if it does not exist."""
    try:
        return time.time() - path.stat().st_mtime
    except (FileNotFoundError, NotADirectoryError):
        return float("inf")


def stays_unchanged(path: Path, seconds: float) -> bool:
    """Wait until the file is `seconds` old, and return whether it is still there and unchanged."""
    try:
        seen, deadline = path.stat(), time.monotonic() + seconds
        while age_of(path) < seconds and time.monotonic() < deadline:
            time.sleep(0.02)
        return path.stat().st_mtime_ns == seen.st_mtime_ns
    except (FileNotFoundError, NotADirectoryError):  # with reftable, refs/heads is a file
        return False


def remove_when_stale(path: Path, seconds: float = _STALE_SECONDS) -> None:
    if stays_unchanged(path, seconds):
        path.unlink(missing_ok=True)


@contextmanager
def locked(path: Path, if_abandoned: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Hold an exclusive lock, which the kernel frees however the process ends.

    If its last holder died, `if_abandoned` runs first.
    """
    descriptor = _lock(path)
    before = _held_locks.get()
    _held_locks.set((*before, descriptor))
    try:
        if os.fstat(descriptor).st_size:
            if_abandoned()
        os.ftruncate(descriptor, 1)  # marks the lock as held; unlike a write, it works on a full disk
        try:
            yield
        finally:
            os.ftruncate(descriptor, 0)
    finally:
        _held_locks.set(before)
        fcntl.flock(descriptor, fcntl.LOCK_UN)  # explicitly, since a grandchild process may still have it open
        os.close(descriptor)


def held_locks() -> tuple[int, ...]:
    """Return the descriptors of this thread's locks. A child that inherits them keeps the locks if we are killed."""
    return _held_locks.get()


def is_abandoned(lock: Path) -> bool:
    """Return whether the lock's last holder died while holding it."""
    try:
        with lock.open("rb") as file:
            if os.fstat(file.fileno()).st_size:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            return os.fstat(file.fileno()).st_size > 0
    except (FileNotFoundError, BlockingIOError):
        return False


def _lock(path: Path) -> int:
    while True:
        path.parent.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT, 0o666)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        except BaseException:
            os.close(descriptor)
            raise
        if os.fstat(descriptor).st_nlink:  # else it was deleted while we waited, and guards nothing
            return descriptor
        os.close(descriptor)


def is_nearly_full(folder: Path) -> bool:
    try:
        disk = os.statvfs(folder)
    except OSError:
        return False
    return disk.f_blocks > 0 and disk.f_bavail * disk.f_frsize < _NEARLY_FULL_BYTES


def user_data_dir() -> Path:
    """Return the folder for data that belongs to the user rather than to one repository."""
    return Path(state.user_data_dir())
