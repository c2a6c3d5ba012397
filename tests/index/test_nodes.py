import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from vaultmind.index import database
from vaultmind.index.nodes import Index
from vaultmind.nodes.catalogue import NodeFilter
from vaultmind.nodes.node import Node

START = datetime(2026, 1, 1, tzinfo=UTC)


def index_of(path, size, **fields):
    index = Index(database.create(path))
    with index.transaction():
        for n in range(size):
            kind, status = ("decision", "fact")[n % 2], "archived" if n % 10 == 0 else "active"
            values = {"created": START + timedelta(hours=n), "status": status, **fields}
            index.put(Node(id=f"n{n}", path=f"{n}.md", type=kind, title="", text="", **values))
    return index


def steps_to_read(index, wanted, found=5):
    steps = []
    index.connection.set_progress_handler(lambda: steps.append(1), 1)
    assert len(index.nodes(wanted, newest=5)) == found
    return len(steps)


@pytest.mark.parametrize("types", [(), ("decision",), ("decision", "fact")])
def test_the_newest_nodes_take_no_more_work_in_a_larger_index(tmp_path, types):
    wanted = NodeFilter(types=types, for_agent=True)
    small, large = (steps_to_read(index_of(tmp_path / str(size), size), wanted) for size in (50, 500))
    assert large == small


@pytest.mark.parametrize(
    "wanted",
    [NodeFilter(types=("task",), handwritten=True), NodeFilter(types=("decision", "fact"), file="nowhere.py")],
    ids=["tasks written by hand", "claims about a file"],
)
def test_what_capture_asks_for_each_turn_does_not_scan_other_nodes(tmp_path, wanted):
    small, large = (index_of(tmp_path / str(size), size, scribe="builtin") for size in (50, 500))
    assert steps_to_read(large, wanted, found=0) == steps_to_read(small, wanted, found=0)


def test_tallies(tmp_path):
    tallies = index_of(tmp_path / "index", 20).tallies()
    assert tallies == [("decision", "active", 8), ("decision", "archived", 2), ("fact", "active", 10)]


def test_an_index_of_another_release_is_rebuilt(project):
    project.cli("add", "fact", "The zeppelin floats.")
    with closing(sqlite3.connect(project.path / ".git/vaultmind/index.sqlite")) as connection:
        connection.executescript("DROP TABLE outlines; PRAGMA user_version = 1")
    assert "floats" in project.cli("search", "zeppelin").stdout


def test_a_node_is_found_by_its_present_words_after_any_change(tmp_path):
    index = index_of(tmp_path / "index", 3)
    node = Node(id="z", path="z.md", type="fact", title="", text="The zeppelin floats.", created=START)

    def found(word):
        return index.with_words(word, NodeFilter(statuses=()))

    for version in (node, node.linked("related", "n1"), replace(node, status="archived", files=("sky.py",))):
        index.put(version)
        assert found("zeppelin") == [version]
    assert index.backlinks("n1") == []
    for name, value in {"text": "Airship", "title": "Airship", "summary": "Airship", "tags": ("airship",)}.items():
        index.put(changed := replace(node, **{name: value}))
        assert found("airship") == [changed]
        index.put(node)
        assert found("airship") == []
