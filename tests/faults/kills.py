"""`kill -9` at seeded random points of the real commands: `python -m tests.faults.kills KILLS [SEED]`."""

import os
import random
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from itertools import cycle
from multiprocessing import Pool

from tests.faults.world import World
from tests.support.first_release import FirstRelease
from tests.support.team import scratch_home

KINDS = ("upgrade", "first capture", "capture", "hand-off", "sync", "forget")
_KILLS_PER_WORLD = 10
_OWN_HOOK = "#!/bin/sh\necho mine\n"
_LOCKS = ("lock", "quarantine.lock", "views.lock")


class Killer:
    """Its clock starts when a command first takes a lock, since a kill during Python's start-up would test nothing."""

    def __init__(self, chance):
        self.chance = chance
        self.tally = Counter()
        self._spans = dict.fromkeys(KINDS, 0.5)  # seconds of work, corrected as we go

    def run(self, person, kind, *command):
        quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
        with person.acting():
            process = subprocess.Popen(["git-vault", *command], cwd=person.path, start_new_session=True, **quiet)
        share, whom = self.chance.random(), self.chance.choice(("alone", "group"))
        with process:
            while process.poll() is None and not _holds_a_lock(person):
                time.sleep(0.001)
            started = time.monotonic()
            with suppress(subprocess.TimeoutExpired):
                process.wait(share * self._spans[kind])
            if process.poll() is None:
                (os.kill if whom == "alone" else os.killpg)(process.pid, signal.SIGKILL)
            if process.wait() != -signal.SIGKILL:
                assert process.returncode == 0, process.stderr.read()
                self._spans[kind] = time.monotonic() - started
                self.tally[kind, "finished first"] += 1
                return
        self._spans[kind] *= 1.2
        self.tally.update([(kind, "killed"), (kind, whom), *[(kind, "holding a lock")] * _holds_a_lock(person)])

    def kills(self):
        return sum(self.tally[kind, "killed"] for kind in KINDS)


def _holds_a_lock(person):
    """A lock file has a size from when it is taken until its holder lets go in good order."""
    files = (person.path / ".git/vaultmind" / name for name in _LOCKS)
    return any(file.exists() and file.stat().st_size for file in files)


class Game:
    def __init__(self, root, killer):
        self.world, self.killer, self.chance = World(root), killer, killer.chance
        self.dev, self.mate = self.world.dev, None

    def upgrade(self):
        """From the first release, killed up to three times in a row."""
        world, dev = self.world, self.dev
        own_hook = dev.path / ".git/hooks/pre-push"
        own_hook.write_text(_OWN_HOOK)
        old = FirstRelease(dev)
        for number in range(3):
            old.commit({f"facts/{number}.md": f"Remember {world.mark('edit')}.\n"})
        tag = old.hand_off("Remember the hand-off.")
        old.note("Remember the note.")
        old.install_hooks()
        old.write({"notes/draft.md": f"Remember {world.mark('edit')}.\n", ".obsidian/app.json": "{}"})
        if self.chance.random() < 0.5:
            dev.git("gc", "-q")
        for _ in range(3):
            if not dev.vault_dir.exists() or (dev.vault_dir / ".git/upgrade.json").exists():
                self.killer.run(dev, "upgrade", "path")
        world.recover()
        assert dev.vault_git("tag") == tag
        assert (dev.vault_dir / ".obsidian/app.json").read_text() == "{}"
        assert not old.folder.exists()
        assert "Remember" not in dev.git("cat-file", "--batch-all-objects", "--batch")
        assert [hook.read_text() for hook in dev.path.glob(".git/hooks*/*") if not hook.suffix] == [_OWN_HOOK]
        dev.vault_git("tag", "-d", tag)  # it has no signature, and every hand-off is verified later

    def first_capture(self):
        self.world.talk(2)
        self.killer.run(self.dev, "first capture", "import")
        self.world.recover()

    def capture(self):
        self.world.talk(self.chance.choice((1, 3, 12)), new_session=self.chance.random() < 0.3)
        self.world.edit()
        if self.chance.random() < 0.4:  # a repack falls due
            (self.dev.path / ".git/vaultmind/unpacked-commits").write_text("199")
        self.killer.run(self.dev, "capture", "import")
        self.world.recover()

    def hand_off(self):
        self.world.talk(1)
        self.killer.run(self.dev, "hand-off", "handoff", "--yes")
        self.world.recover()
        self.dev.hand_off()
        for entry in self.dev.handoffs.list():
            self.dev.handoffs.verify(entry.tag)

    def sync(self):
        if not self.mate:
            self.mate = self.world.team.join("mate")
            self.dev.sync(remote="origin", mode="plain")
        self.mate.add(f"Remember {self.world.mark('edit')}.")
        self.mate.sync()
        self.world.edit()
        self.killer.run(self.dev, "sync", "sync", "--yes")
        self._clear_the_host_s_locks()
        self.dev.cli("sync", "--yes")
        self.world.check()
        assert self.world.team.origin.git("rev-parse", self.dev.branch) == self.dev.vault_git(
            "rev-parse", self.dev.branch
        )

    def forget(self):
        doomed = self.dev.add(f"Quillfeather owes {self.chance.randrange(10**9)} euros.")
        self.killer.run(self.dev, "forget", "forget", doomed.id, "--yes")
        self.world.recover()
        if doomed.text in self.dev.texts():  # killed before anything was changed
            self.dev.team.forget(doomed.id)
        assert not self.dev.holds("Quillfeather")

    def _clear_the_host_s_locks(self):
        """A group kill also hits the remote's `git receive-pack`, which a real host would outlive."""
        for lock in self.world.team.origin.path.rglob("*.lock"):
            lock.unlink(missing_ok=True)


def play(root, killer, kills, *, upgrades=False):
    """In one new repository, until the killer has made that many more."""
    game, goal = Game(root, killer), killer.kills() + kills
    game.upgrade() if upgrades else game.first_capture()
    moves = [game.capture, game.hand_off, game.sync, game.forget]
    killer.chance.shuffle(moves)
    for move in cycle(moves):
        if killer.kills() >= goal:
            return
        move()


def _play_many(share):
    seed, kills = share
    killer = Killer(random.Random(seed))
    while (left := kills - killer.kills()) > 0:
        with scratch_home() as root:
            play(root, killer, min(left, _KILLS_PER_WORLD), upgrades=killer.chance.random() < 0.5)
        print(f"seed {seed}: {killer.kills()} of {kills}", file=sys.stderr, flush=True)
    return killer.tally


def main(kills, seed=1):
    players = 2 * (os.cpu_count() or 1)  # each spends time waiting for locks to go stale
    shares = [len(range(player, kills, players)) for player in range(players)]
    with Pool(players) as pool:
        tally = sum(pool.imap_unordered(_play_many, enumerate(shares, seed)), Counter())
    columns = ("killed", "alone", "group", "holding a lock", "finished first")
    print("".join(f"{column:>16}" for column in ("", *columns)))
    for kind in KINDS:
        print(f"{kind:<16}" + "".join(f"{tally[kind, column]:>16}" for column in columns))
    print("Nothing was lost or doubled, and the next command recovered each time.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
