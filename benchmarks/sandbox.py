"""A scratch HOME to run programs in, and the timing of whole processes."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path

GIT_VAULT = str(Path(sys.executable).with_name("git-vault"))


def enter(home: Path) -> None:
    """From here on, this process and its children see only the scratch HOME."""
    home.mkdir(parents=True, exist_ok=True)
    (home / ".gitconfig").write_text("[user]\nname = Dev\nemail = dev@example.com\n[init]\ndefaultBranch = main\n")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    os.environ.clear()
    os.environ.update(HOME=str(home), PATH=path, LANG="C.UTF-8")


def run(*command: object, cwd: Path, stdin: str = "", variables: Mapping[str, str] | None = None) -> str:
    done = subprocess.run(
        [str(part) for part in command],
        cwd=cwd,
        input=stdin,
        env=os.environ | dict(variables or {}),
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise SystemExit(f"{command} failed: {done.stdout}{done.stderr}")
    return done.stdout


def new_repository(path: Path) -> Path:
    path.mkdir(parents=True)
    (path / "app.py").write_text("def get(key):\n    return None\n")
    for arguments in ("init -q", "add .", "commit -qm Start"):
        run("git", *arguments.split(), cwd=path)
    return path


def side_by_side(
    contestants: Mapping[str, Callable[[], object]], *, rounds: int, before: Callable[[str], object] = str
) -> dict[str, float]:
    """Each one's median wall time in milliseconds. They take turns, so a busy moment slows all alike."""
    times: dict[str, list[float]] = {name: [] for name in contestants}
    for _ in range(rounds + 1):
        for name, work in contestants.items():
            before(name)
            started = time.perf_counter()
            work()
            times[name].append((time.perf_counter() - started) * 1000)
    return {name: statistics.median(taken[1:]) for name, taken in times.items()}  # the first round warms caches
