"""Running the git program, with its quirks in one place."""

import os
import subprocess
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from subprocess import PIPE

from vaultmind.errors import VaultError
from vaultmind.git.files import held_locks, remove_when_stale
from vaultmind.text.patterns import lazy_regex
from vaultmind.text.plain import printable

# Git sets these for its hooks. Inherited, they would point our commands at the code's index or worktree.
_REPOSITORY_VARIABLES = (
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
)
_LOCKING = ("config", "symbolic-ref", "update-ref")
# These keep running if only this process is killed, so they inherit its locks. None of them starts a daemon.
_WRITING = (
    *_LOCKING,
    *("fast-import", "index-pack", "init", "pack-objects", "prune", "read-tree", "reflog", "repack"),
    *("unpack-objects", "update-index", "write-tree"),
)
_LOCK_EXISTS = lazy_regex(r"(?:[Uu]nable to create (?:file )?'?(.+\.(?:lock|new))'?|config file (.+)): File exists")
_MAX_LOCKS = 4  # deleting a ref takes its own lock, packed-refs.lock and packed-refs.new


class GitError(VaultError):
    def __init__(self, command: str, stderr: bytes) -> None:
        self.stderr = printable(stderr.decode(errors="replace")).strip()
        lines = self.stderr.splitlines()
        cause = next((line for line in lines if line.startswith(("fatal:", "error:"))), lines[-1] if lines else "")
        super().__init__(f"git {command} failed ({cause.rstrip('.')}); mend that and run the command again.")


@dataclass(frozen=True)
class Git:
    """The git program, run in one folder."""

    folder: Path
    settings: Mapping[str, str] = field(default_factory=dict)
    variables: Mapping[str, str] = field(default_factory=dict)

    def configured(self, settings: Mapping[str, str]) -> "Git":
        return replace(self, settings={**self.settings, **settings})

    def with_variables(self, **variables: str) -> "Git":
        return replace(self, variables={**self.variables, **variables})

    def attempt(self, *arguments: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        """Run a command, and return its result even if it fails.

        A lock file that blocks it is waited for, or removed if stale.
        """
        for _ in range(_MAX_LOCKS):
            done = self.start(*arguments)(stdin)
            lock = (
                self._blocking_lock(os.fsdecode(done.stderr)) if done.returncode and arguments[0] in _LOCKING else None
            )
            if lock is None:
                break
            remove_when_stale(lock)
        return done

    def _blocking_lock(self, stderr: str) -> Path | None:
        if found := _LOCK_EXISTS.search(stderr):
            return self.folder / (found[1] or f"{found[2]}.lock")
        if "cannot lock references" in stderr:
            return self.folder / self.text("rev-parse", "--git-common-dir") / "reftable/tables.list.lock"
        return None

    def start(self, *arguments: str) -> Callable[[bytes], subprocess.CompletedProcess[bytes]]:
        """Start a command, and return the function that gives it its input and waits for it."""
        environment = clean_environment() | {"LANGUAGE": "en", "GIT_OPTIONAL_LOCKS": "0", **self.variables}
        options = [part for key, value in self.settings.items() for part in ("-c", f"{key}={value}")]
        command = ["git", "-C", str(self.folder), *options, *arguments]
        locks = held_locks() if arguments[0] in _WRITING or environment["GIT_OPTIONAL_LOCKS"] == "1" else ()
        try:
            process = subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=PIPE, env=environment, pass_fds=locks)
        except FileNotFoundError as error:
            raise VaultError("The git program is not on PATH; install git.") from error

        def finish(stdin: bytes) -> subprocess.CompletedProcess[bytes]:
            with process:
                stdout, stderr = process.communicate(stdin)
            return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)

        return finish

    def run(self, *arguments: str, stdin: bytes = b"") -> bytes:
        """Run a command, and return its output. Raise a `GitError` if it fails."""
        done = self.attempt(*arguments, stdin=stdin)
        if done.returncode:
            raise GitError(arguments[0], done.stderr)
        return done.stdout

    def text(self, *arguments: str, stdin: bytes = b"") -> str:
        return os.fsdecode(self.run(*arguments, stdin=stdin)).removesuffix("\n")

    def fields(self, *arguments: str, stdin: bytes = b"") -> list[str]:
        """Run a command that has -z, and return its NUL-terminated fields."""
        return os.fsdecode(self.run(*arguments, stdin=stdin)).split("\0")[:-1]

    def succeeds(self, *arguments: str) -> bool:
        return self.attempt(*arguments).returncode == 0

    def resolve(self, revision: str) -> str:
        """Return the object id, or "" if there is no such object."""
        done = self.attempt("rev-parse", "--verify", "--quiet", "--end-of-options", revision)
        return done.stdout.decode().strip() if done.returncode == 0 else ""


def clean_environment() -> dict[str, str]:
    """Return this process's environment without the variables that tie git to one repository."""
    return {name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES}


def nul_terminated(items: list[str]) -> bytes:
    return b"".join(os.fsencode(item) + b"\0" for item in items)
