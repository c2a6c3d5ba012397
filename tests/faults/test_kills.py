"""Kills at random points, and at the few points that chance would seldom find."""

import os
import random
import shutil
import signal
import subprocess

import pytest

from tests.faults.kills import Killer, play
from tests.faults.world import World
from tests.support.programs import need


def test_kills_at_random_points(home):
    need("ssh-keygen")
    killer = Killer(random.Random(9))
    play(home, killer, 6)
    assert sum(count for (_, what), count in killer.tally.items() if what == "holding a lock") >= 2


def killed_at(world, program, words, script, *command):
    """Run a command with a `program` that, when called with these words, runs `script` in place of itself."""
    folder = world.dev.home / "shims"
    folder.mkdir()
    shim = f'real="{shutil.which(program)}"\ncase " $* " in *" {words} "*) {script}; exit;; esac\nexec "$real" "$@"\n'
    (folder / program).write_text(f"#!/bin/sh\n{shim}")
    (folder / program).chmod(0o755)
    environment = os.environ | {"HOME": str(world.dev.home), "PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}
    options = {"cwd": world.dev.path, "env": environment, "start_new_session": True, "stdout": subprocess.DEVNULL}
    assert subprocess.run(["git-vault", *command], **options).returncode == -signal.SIGKILL


def test_a_git_that_outlives_us_finishes_before_the_next_writer_starts(world):
    """Else the branch would move after the folder was checked, and the new files would count as deleted by hand."""
    world.talk(1)
    landed = world.dev.home / "landed"
    killed_at(world, "git", "update-ref", f'kill -9 $PPID; sleep 2; "$real" "$@"; touch {landed}', "import")
    world.dev.nodes.list()
    assert landed.exists()
    world.recover()


OLD = "touch -t 202001010000"
HALF_WAY = {
    "config": ("--replace-all", f"{OLD} .git/config.lock"),
    "empty worktree": ("worktree add", "mkdir -p .git/worktrees/vault"),
    "worktree with no HEAD": ("worktree add", '"$real" "$@"; cd .git/worktrees/vault; rm HEAD; : >commondir'),
    "worktree with no link": ("worktree add", '"$real" "$@"; cd .git/worktrees/vault; rm HEAD commondir gitdir'),
    "draft of the link": ("worktree add", f'"$real" "$@"; mkdir vault; {OLD} vault/.0123456789ab.tmp'),
    "first checkout": ("update-index", f"{OLD} .git/worktrees/vault/index.lock"),
    "new branch": ("update-ref", f"mkdir .git/refs/heads/vault; {OLD} .git/refs/heads/vault/dev-0a1b2c.lock"),
}


@pytest.mark.parametrize("point", HALF_WAY)
def test_a_kill_while_the_vault_is_made(home, point):
    world = World(home)
    world.talk(1)
    words, script = HALF_WAY[point]
    killed_at(world, "git", words, f"{script}; kill -9 0", "import")
    world.recover()
    assert len(list(world.dev.path.glob(".git/worktrees/*"))) == 1
    world.dev.git("gc", "-q")


def test_a_kill_while_the_signing_key_is_made(world):
    killed_at(world, "ssh-keygen", "ed25519", 'for last; do :; done; echo half >"$last"; kill -9 0', "handoff", "--yes")
    world.dev.git("verify-tag", world.dev.hand_off().tag)
    world.check()


def test_a_kill_after_a_hand_edit_is_committed_does_not_take_it_in_twice(world):
    [node, _] = (node for node in world.dev.nodes.list() if node.type == "constraint")
    file = world.dev.vault_dir / node.path
    file.write_text(file.read_text() + "Nor on disk.\n")
    killed_at(world, "git", "update-ref", '"$real" "$@"; kill -9 0', "status")
    world.recover()
    assert world.dev.nodes.get(node.id).text == f"{node.text}\nNor on disk."
