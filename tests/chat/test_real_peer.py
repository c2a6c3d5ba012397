"""The whole conversation with a second, real uAgent, where only loopback exists."""

import json
import os
import sys
from pathlib import Path

import pytest

from tests.support.programs import need

ALONE = ["--net", "--pid", "--fork", "--kill-child", *(["--map-root-user"] if os.getuid() else [])]
# With no route, a try at another host would fail unseen. This notes each one that the agent makes.
SOCKET_SPY = """
import sys

def note(event, arguments):
    if event in ("socket.bind", "socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        place = arguments[:2] if event.startswith("socket.get") else arguments[1]
        with open(__file__ + ".log", "a") as log:
            print(*place, file=log)

sys.addaudithook(note)
"""


@pytest.mark.scale
def test_a_real_uagent_holds_the_whole_conversation(home, project, vault, agent, monkeypatch):
    python = need(f"{sys.prefix}/uagents/bin/python")
    question = vault.nodes.add("question", "Which bucket holds the exports?")
    [decision] = vault.nodes.list(types=["decision"])
    before = project.git("status", "--porcelain", "--ignored")
    (home / "spy").mkdir()
    (home / "spy/sitecustomize.py").write_text(SOCKET_SPY)
    monkeypatch.setenv("SOCKET_SPY", str(home / "spy"))
    monkeypatch.setenv("PROJECT", str(project.path))

    said = ["hello", "What is the project state?", "open questions", "Why Parquet?", "ready?", "hand off", "CONFIRM"]
    with_loopback = ["sh", "-c", f'{need("ip")} link set lo up && exec "$@"', "sh"]
    done = project.run(
        need("unshare"), *ALONE, *with_loopback, python, Path(__file__).with_name("peer.py"), *said, cwd=home
    )
    log = json.loads(done.stdout.splitlines()[-1])

    assert ([link["ifname"] for link in log["links"] if "UP" in link["flags"]], log["routes"]) == (["lo"], "")
    assert log["acknowledged"] == log["sent"]
    assert len(set(log["sessions"])) == 1
    greeting, state, questions, why, ready, proposal, signed = log["answers"]
    assert "open questions" in greeting
    assert log["waited_for"] == greeting
    assert "Never touch the billing tables." in state
    assert f"[{question.short_id}]" in questions
    assert f"because it is smaller. [{decision.short_id}]" in why
    assert ready.startswith("Ready")
    assert "Nothing is signed yet" in proposal
    assert vault.handoffs.verify().tag in signed
    assert set((home / "spy/sitecustomize.py.log").read_text().splitlines()) == {"127.0.0.1 7417", "127.0.0.1 8001"}
    assert "Dropped" not in done.stderr
    assert project.git("status", "--porcelain", "--ignored") == before
