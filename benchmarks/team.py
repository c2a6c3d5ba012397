"""Sync and forget at two sizes of vault, in CPU seconds and as ratios: `python -m benchmarks.team [SMALL LARGE]`."""

import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from benchmarks import vaults
from tests.support.team import Person, Team, scratch_home


def cpu(work: Callable[[], object]) -> float:
    """Of this process and of git, the remote's side included."""
    before = sum(os.times()[:4])
    work()
    return sum(os.times()[:4]) - before


def measure(root: Path, nodes: int) -> dict[str, float]:
    team = Team(root)
    ann = Person(root / "ann", "ann")
    ann.home.mkdir()
    shutil.copy(Path.home() / ".gitconfig", ann.home)
    with ann.acting():
        vaults.build(ann.path, nodes)
    team.people.append(ann)
    oldest = ann.nodes.list()[0].id  # forgetting it rewrites every commit
    seconds = {"first push": cpu(lambda: ann.sync(remote=str(team.origin.path), mode="plain"))}
    seconds["join"] = cpu(lambda: team.join("bob"))
    bob = team.people[1]
    team.settle()
    seconds["idle sync"] = cpu(ann.sync)
    bob.add("Refunds take a week.")
    bob.sync()
    seconds["sync of one node"] = cpu(ann.sync)
    seconds["forget"] = cpu(lambda: ann.team.forget(oldest))
    return seconds


if __name__ == "__main__":
    sizes = [int(size) for size in sys.argv[1:]] or [1000, 10_000]
    with scratch_home() as folder:
        small, large = (measure(folder / str(size), size) for size in sizes)
    print(f"{'':<18}{sizes[0]:>8,}{sizes[1]:>8,}   ratio")
    for name in small:
        print(f"{name:<18}{small[name]:>8.2f}{large[name]:>8.2f}{large[name] / small[name]:>8.1f}")
