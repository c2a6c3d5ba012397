"""What the knowledge commands cost in a large vault, and what tracing to a dead collector adds to capture.

Run it as `python -m benchmarks.knowledge [NODES]`. A command's time is its CPU time, without git's.
"""

import socket
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.sandbox import enter, new_repository, run
from benchmarks.vaults import build
from tests.support.project import Project
from vaultmind import Vault


def cpu_ms(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return (time.process_time() - started) * 1000


def commands(path: Path, nodes: int) -> None:
    with Vault(build(path, nodes)) as vault:
        vault.capture.status()
        brief = cpu_ms(vault.handoffs.brief)
        calls = {
            "status: vitals": vault.health.vitals,
            "status: catalogue": vault.health.write_catalogue,
            "status: catalogue, unchanged": vault.health.write_catalogue,
            "ask": lambda: vault.knowledge.ask("why does the cache fail"),
            "summarize": vault.knowledge.summarize,
            "sync-claude": lambda: vault.knowledge.sync_lessons(dry_run=True),
            "lint": vault.health.lint,
            "eval": vault.evaluation.run,
            "dedupe": vault.health.duplicates,
        }
        print(f"{nodes:,} nodes; a brief takes {brief:,.0f} ms")
        for name, call in calls.items():
            taken = cpu_ms(call)
            print(f"{name:<30}{taken:>9,.0f} ms{taken / brief:>8.1f} briefs", flush=True)


def tracing(path: Path, rounds: int = 15) -> None:
    times: dict[str, list[float]] = {"off": [], "dead collector": []}
    projects = {name: Project(new_repository(path / name)) for name in times}
    with socket.create_server(("127.0.0.1", 0)) as silent:  # it takes a connection, and never answers
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/v1/traces"
        run("git", "config", "vault.tracing.url", url, cwd=projects["dead collector"].path)
        for number in range(rounds):
            for name, project in projects.items():
                project.session((f"Never cache table{number}.", "Understood."))
                with Vault(project.path) as vault:
                    started = time.perf_counter()
                    vault.capture.catch_up()
                    times[name].append(time.perf_counter() - started)
    off, dead = (statistics.median(taken) for taken in times.values())
    print(f"Capturing a turn with a dead collector takes {dead / off:.2f} times the wall time with tracing off")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        enter(Path(folder) / "home")
        tracing(Path(folder) / "traced")
        commands(Path(folder) / "large", int(sys.argv[1]) if sys.argv[1:] else 10_000)
