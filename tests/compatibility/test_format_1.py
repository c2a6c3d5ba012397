"""A vault as format 1 wrote it. Every later version must open it whole: never regenerate these files."""

import json
from pathlib import Path

import pytest

from vaultmind import VaultError
from vaultmind.api.plain import plain
from vaultmind.model.record import turn_of
from vaultmind.model.text import Scrubbed
from vaultmind.store.commits import Commit, write_commits, write_root
from vaultmind.store.repository import Repository

FILES = Path(__file__).with_name("format-1")
NODES = [json.loads(line) for line in FILES.with_suffix(".jsonl").read_text().splitlines()]


@pytest.fixture(autouse=True)
def old_branch(project):
    repository = Repository.find(project.path)
    files = {p.relative_to(FILES).as_posix(): Scrubbed(p.read_text()) for p in FILES.rglob("*") if p.is_file()}
    tip = write_commits(repository, [Commit("Format 1", files)], base=write_root(repository))
    project.git("branch", "vault/demo-000001", tip)
    project.git("config", "vault.branch", "vault/demo-000001")


def test_every_node_opens_with_every_field(vault):
    opened = {node.path: plain(node) for node in vault.nodes.list(statuses=()) + vault.nodes.list(types=["turn"])}
    assert set(opened) == {node["path"] for node in NODES}
    assert [{key: opened[node["path"]][key] for key in node} for node in NODES] == NODES
    assert vault.capture.status().problems == []


def test_its_quotes_brief_tasks_and_tombstones_still_work(vault):
    quoted = [node for node in vault.nodes.list(statuses=()) if node.quote]
    assert len(quoted) == 10
    assert all(turn_of(vault.nodes.get(node.turn)).holds_quote(node.quote, node.speaker) for node in quoted)
    assert "Python 3.9" in vault.handoffs.brief().text
    assert "high" in [task.priority for task in vault.tasks.list()]
    with pytest.raises(VaultError, match="forgot"):
        vault.nodes.add("fact", "Quillfeather pays late.")
