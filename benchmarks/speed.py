"""Whole processes, side by side in one run, against the project's targets. Run it with `make bench`."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache, partial
from itertools import count
from pathlib import Path

from benchmarks import hooks, vaults
from benchmarks.peers import PEERS, Tool
from benchmarks.prose import QUERY, Writer
from benchmarks.sandbox import GIT_VAULT, enter, new_repository, run, side_by_side
from vaultmind.capture.linked_vault import open_vault
from vaultmind.git.commits import Commit, land_commits
from vaultmind.git.repository import Repository
from vaultmind.memory import authoring
from vaultmind.text.times import now
from vaultmind.vault.open_vault import OpenVault

SMALL, MEDIUM, LARGE = 1_000, 10_000, 100_000
MEGABYTE = 1_000_000
ROUNDS = 9
_SESSION_BYTES, _TURNS_PER_SESSION = 500_000, 8  # about the mean of real sessions
_TOOL_OUTPUT_BYTES = 20_000
_FIRST_TURN = datetime(2024, 1, 1, tzinfo=UTC)
_BARE_PARSE = "import json, sys\nfor name in sys.argv[1:]:\n for line in open(name, 'rb'):\n  json.loads(line)"


@dataclass(frozen=True)
class Row:
    work: str
    value: float
    unit: str
    bound: float | None
    detail: str
    at_least: bool = False

    def __str__(self) -> str:
        target = verdict = ""
        if self.bound is not None:
            met = self.value >= self.bound if self.at_least else self.value <= self.bound
            target = f"{'at least' if self.at_least else 'at most'} {self.bound:g}{self.unit}"
            verdict = "met" if met else "**missed**"
        cells = (self.work, f"{self.value:.{2 if self.value < 2 else 1}f}{self.unit}", target, verdict, self.detail)
        return f"| {' | '.join(cells)} |"


def ratio(
    work: str, times: dict[str, float], slow: str, fast: str, bound: float | None, *, at_least: bool = False
) -> Row:
    detail = ", ".join(f"{name} {taken:.{1 if taken < 100 else 0}f} ms" for name, taken in times.items())
    return Row(work, times[slow] / times[fast], "x", bound, detail, at_least)


class Bench:
    def __init__(self, folder: Path, peers: Path | None, sessions: Path | None, release: Path | None) -> None:
        self._folder, self._peer_programs, self._sessions, self._release = folder, peers, sessions, release
        self._writer = Writer(seed=1)
        self._numbers = count()
        self._vault = cache(self._build_vault)
        self._peers = cache(self._build_peers)

    def hooks(self) -> Iterator[Row]:
        project = self._vault(MEDIUM)
        self._cli(project, "init", "--yes", "--client", "claude")
        warm, cold = hooks.measure(project)
        for times, name in ((warm, "end of turn, watcher running"), (cold, "end of turn, starting a watcher")):
            pair = {"ours": times[name], "bare": times[hooks.BARE]}
            yield ratio(f"Hook at {name}, against `{hooks.BARE}`", pair, "ours", "bare", 2)
        if not self._peers():
            return
        ours = hooks.Hook(project)
        lock = ours.lock_when_idle()
        prompt, *_, reply = self._writer.claude_turn("peers", project)
        transcript = self._folder / "peers.jsonl"
        transcript.write_text(prompt + reply)  # after an edit, one peer's Stop hook refuses to let the agent stop
        fields = {"transcript_path": str(transcript), "prompt": QUERY, "source": "startup"}

        def fire(tool: Tool, event: str) -> str:
            return tool.hook({"hook_event_name": event, "session_id": str(uuid.uuid4()), **fields})

        for event, bound in (("Stop", 3), ("SessionStart", 15), ("UserPromptSubmit", 15)):
            own_fields = fields if event == "Stop" else {"prompt": QUERY}
            peers = {name: partial(fire, tool, event) for name, tool in self._peers().items()}
            contestants = {"ours": partial(ours.fire, event, **own_fields)} | peers
            times = side_by_side(contestants, rounds=ROUNDS, before=ours.empty_spool)
            work = f"{event} hook at 10,000, faster than the fastest peer"
            yield ratio(work, times, min(peers, key=times.__getitem__), "ours", bound, at_least=True)
        ours.empty_spool()
        os.close(lock)

    def search(self) -> Iterator[Row]:
        ours = {f"{size:,}": partial(self._cli, self._vault(size), "search", QUERY) for size in (SMALL, MEDIUM)}
        peers = {name: tool.search for name, tool in self._peers().items()}
        bare = {"bare": partial(run, sys.executable, "-I", "-S", "-c", "pass", cwd=self._folder)}
        times = side_by_side(ours | peers | bare, rounds=ROUNDS)
        pair = {"ours": times["10,000"], "bare": times["bare"]}
        yield ratio(f"Cold `search` at 10,000, against `{hooks.BARE}`", pair, "ours", "bare", None)
        yield ratio("Cold `search`, 10,000 against 1,000", {name: times[name] for name in ours}, "10,000", "1,000", 2.5)
        if peers:
            times = {"ours": times["10,000"]} | {name: times[name] for name in peers}
            work = "Cold `search` at 10,000, faster than the fastest peer"
            yield ratio(work, times, min(peers, key=times.__getitem__), "ours", 8, at_least=True)

    def handoff(self) -> Iterator[Row]:
        projects = {f"{size:,}": self._vault(size) for size in (SMALL, MEDIUM)}
        times = side_by_side(
            {name: partial(self._cli, project, "handoff", "--yes") for name, project in projects.items()},
            rounds=5,
            before=lambda name: self._append_turn(self._own_transcript(projects[name]), projects[name]),
        )
        yield ratio("`handoff` with one turn unread, 10,000 against 1,000", times, "10,000", "1,000", 3)

    def first_handoff(self) -> Iterator[Row]:
        projects: dict[str, Path] = {}

        def prepare(name: str) -> None:
            for done in projects.values():  # its watcher would go on reading while the next one is timed
                shutil.rmtree(self._own_transcript(done).parent, ignore_errors=True)
                os.close(hooks.Hook(done).lock_when_idle())
            project = projects[name] = self._new_project()
            for _ in range(int(name.split()[0])):
                transcript = self._own_transcript(project).with_name(f"{uuid.uuid4()}.jsonl")
                for _ in range(_TURNS_PER_SESSION):
                    self._append_turn(transcript, project, _SESSION_BYTES // _TURNS_PER_SESSION)

        def hand_off(name: str) -> None:
            self._cli(projects[name], "handoff", "--yes")

        contestants = {name: partial(hand_off, name) for name in ("175 sessions", "1 session")}
        times = side_by_side(contestants, rounds=3, before=prepare)
        yield ratio("The first `handoff`, with 175 sessions unread against 1", times, "175 sessions", "1 session", 3)

    def long_transcript(self) -> Iterator[Row]:
        pairs = {f"{size} MB": self._imported(size * MEGABYTE) for size in (1, 200)}
        yield ratio("One more turn, after 200 MB against 1 MB", self._one_more_turn(pairs), "200 MB", "1 MB", 1.2)

    def commit(self) -> Iterator[Row]:
        projects = {f"{size:,}": self._vault(size) for size in (SMALL, LARGE)}
        opened = {name: open_vault(Repository.find(project)) for name, project in projects.items()}
        for vault in opened.values():
            vault.refresh()

        def commit(vault: OpenVault) -> None:
            with vault.lock(), vault.transaction() as transaction:
                transaction.commit("Add", [authoring.draft(transaction, *self._writer.claim()) for _ in range(3)])

        def commit_alone(vault: OpenVault) -> None:
            """The same objects, landing on a ref that has no folder."""
            paths = [f"{folder}/{now():%Y-%m}/{uuid.uuid4()}.md" for folder in ("turns", "decisions", "facts")]
            files = {path: vault.scanner.redact(self._writer.paragraph(4)) for path in paths}
            point = partial(vault.git.run, "update-ref", "refs/benchmark")
            land_commits(vault.repository, [Commit("Add", files)], point, base=vault.tip)

        for work, step in (("A turn's commit", commit_alone), ("With its indexing and checkout", commit)):
            times = side_by_side({name: partial(step, vault) for name, vault in opened.items()}, rounds=25)
            yield ratio(f"{work}, 100,000 against 1,000", times, "100,000", "1,000", 2)
        times = self._one_more_turn(
            {name: (project, self._own_transcript(project)) for name, project in projects.items()}
        )
        yield ratio("The whole `import` of that turn, with the look for hand edits", times, "100,000", "1,000", 2)

    def importing(self) -> Iterator[Row]:
        files, projects = self._sessions_to_import(), {}
        older = {"PYTHONPATH": str(self._release)}
        contestants = {
            "import": lambda: self._cli(projects["import"], "import", *files),
            "json.loads": lambda: run(sys.executable, "-I", "-S", "-c", _BARE_PARSE, *files, cwd=self._folder),
        }
        if self._release:
            contestants["release"] = lambda: run(GIT_VAULT, "import", *files, cwd=projects["release"], variables=older)
        times = side_by_side(contestants, rounds=7, before=lambda name: projects.update({name: self._new_project()}))
        kind = "real" if self._sessions else "made-up"
        yield ratio(f"`import` of {kind} sessions, against a bare `json.loads`", times, "import", "json.loads", 6)
        if self._release:
            yield ratio("The same `import`, against the older release", times, "import", "release", None)

    def many_turns(self) -> Iterator[Row]:
        """Sessions of 25 turns, at 500 turns a month."""
        times = self._cost_per_turn((1_000, 10_000), vaults.TURNS_PER_SESSION, vaults.BETWEEN_TURNS)
        yield ratio("Cost of a turn imported, 10,000 against 1,000", times, "of 10,000", "of 1,000", 1.2)

    def long_session(self) -> Iterator[Row]:
        """A turn every five minutes, so that all are in one month's folder."""
        times = self._cost_per_turn((300, 3_000), 3_000, timedelta(minutes=5))
        yield ratio("The same within one session, 3,000 against 300", times, "of 3,000", "of 300", 1.2)

    def against_release(self) -> Iterator[Row]:
        """Each version imports the same sessions into a project of its own."""
        if not self._release:
            print("The rows against an older release need --release.", file=sys.stderr)
            return
        older = {"PYTHONPATH": str(self._release)}
        versions = {
            "ours": partial(run, GIT_VAULT, cwd=self._new_project()),
            "release": partial(run, GIT_VAULT, cwd=self._new_project(), variables=older),
        }
        files = self._sessions_to_import()
        for cli in versions.values():
            cli("import", *files)
        for work, arguments, bound in (
            ("`handoff` with nothing unread", ("handoff", "--yes"), 0.5),
            ("Cold `search`", ("search", QUERY), 1),
        ):
            times = side_by_side({name: partial(cli, *arguments) for name, cli in versions.items()}, rounds=ROUNDS)
            yield ratio(f"{work}, against the older release", times, "ours", "release", bound)

    def memory(self) -> Iterator[Row]:
        transcript = self._transcript(2000, MEGABYTE // 2)
        process = subprocess.Popen(
            [GIT_VAULT, "import", transcript], cwd=self._new_project(), stdout=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        transcript.unlink()
        if status:
            raise SystemExit("The import failed.")
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / MEGABYTE
        yield Row(
            "Peak memory to import 1 GB", peak, " MB", 150, "2,000 turns; the largest of the process and its gits"
        )

    def disk(self) -> Iterator[Row]:
        objects = Repository.find(self._vault(MEDIUM)).vault_git_dir / "objects"
        files = [file.stat() for file in objects.rglob("*") if file.is_file()]
        size = sum(file.st_blocks * 512 for file in files)
        yield Row("Git objects for each node", size / MEDIUM / 1000, " KB", 2, "at 10,000, with only automatic packing")

    def _sessions_to_import(self) -> list[Path]:
        return sorted(self._sessions.glob("*.jsonl")) if self._sessions else [self._transcript(250, _TOOL_OUTPUT_BYTES)]

    def _cost_per_turn(self, sizes: tuple[int, int], turns_per_session: int, between: timedelta) -> dict[str, float]:
        """The milliseconds of a whole `import` for each turn.

        The larger size takes minutes and runs once. A machine's speed drifts, so the smaller runs before and after it.
        """
        self._cli(self._new_project(), "import", self._transcript(1, 0))  # warms the caches
        small, large = sizes
        times: dict[int, list[float]] = {small: [], large: []}
        for size in (small, small, small, large, small, small, small):
            project, history = self._new_project(), Path(tempfile.mkdtemp(dir=self._folder))
            for number in range(size):
                transcript = history / f"session-{number // turns_per_session:05}.jsonl"
                self._append_turn(transcript, project, _TOOL_OUTPUT_BYTES, _FIRST_TURN + between * number)
            started = time.perf_counter()
            report = json.loads(self._cli(project, "import", "--json", history))
            times[size].append((time.perf_counter() - started) * 1000 / size)
            if report["new_turns"] != size:
                raise SystemExit(f"Not every turn was imported: {report}")
            shutil.rmtree(history)
        return {f"of {size:,}": statistics.mean(taken) for size, taken in times.items()}

    def _one_more_turn(self, pairs: dict[str, tuple[Path, Path]]) -> dict[str, float]:
        return side_by_side(
            {name: partial(self._cli, project, "import", transcript) for name, (project, transcript) in pairs.items()},
            rounds=ROUNDS,
            before=lambda name: self._append_turn(pairs[name][1], pairs[name][0]),
        )

    def _imported(self, size: int) -> tuple[Path, Path]:
        project, transcript = self._new_project(), self._transcript(200, size // 200)
        self._cli(project, "import", transcript)
        return project, transcript

    def _transcript(self, turns: int, bytes_per_turn: int) -> Path:
        path = self._folder / f"{uuid.uuid4()}.jsonl"
        for _ in range(turns):
            self._append_turn(path, self._folder, bytes_per_turn)
        return path

    def _append_turn(
        self, transcript: Path, project: Path, tool_output_bytes: int = 0, at: datetime | None = None
    ) -> None:
        with transcript.open("a") as file:
            file.writelines(self._writer.claude_turn(transcript.stem, project, tool_output_bytes, at))

    def _own_transcript(self, project: Path) -> Path:
        """Where Claude Code would keep a session of the project."""
        folder = Path.home() / ".claude/projects" / "".join(c if c.isalnum() else "-" for c in str(project))
        folder.mkdir(parents=True, exist_ok=True)
        return folder / f"session-of-{project.name}.jsonl"

    def _new_project(self) -> Path:
        return new_repository(self._folder / f"project-{os.getpid()}-{next(self._numbers)}")

    def _build_vault(self, size: int) -> Path:
        project = self._folder / f"v{size}"
        if not project.exists():
            print(f"Building a vault of {size:,} nodes...", file=sys.stderr)
            vaults.build(project, size)
        self._cli(project, "status")
        return project

    def _build_peers(self) -> dict[str, Tool]:
        if not self._peer_programs:
            return {}
        folder = Path(tempfile.mkdtemp(dir=self._folder))
        return {name: make(self._peer_programs, folder / name, MEDIUM) for name, make in PEERS.items()}

    @staticmethod
    def _cli(project: Path, *arguments: object) -> str:
        return run(GIT_VAULT, *arguments, cwd=project)


GROUPS = (
    *("importing", "many_turns", "long_session", "against_release", "hooks", "search"),
    *("handoff", "first_handoff", "long_transcript", "memory", "disk", "commit"),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=GROUPS, help="measure only these groups of rows")
    parser.add_argument("--peers", type=Path, help="the folder that holds the programs `cosmos` and `mem`")
    parser.add_argument(
        "--sessions", type=Path, help="a folder of real transcripts, for `importing` and `against_release`"
    )
    parser.add_argument(
        "--release", type=Path, help="a folder with an older release's source, and the packages that only it needs"
    )
    parser.add_argument("--keep", type=Path, help="work in this folder, and reuse the vaults that are there")
    options = parser.parse_args()
    if options.release and not (options.release / "vaultmind/__init__.py").is_file():
        parser.error(f"{options.release} holds no package `vaultmind`")
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        bench = Bench(folder, *(path and path.resolve() for path in (options.peers, options.sessions, options.release)))
        enter(folder / "home")
        print("| Work | Result | Target | | Medians |\n|---|---|---|---|---|")
        for group in options.only:
            for row in getattr(bench, group)():
                print(row, flush=True)


if __name__ == "__main__":
    main()
