import os
import sqlite3
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import pytest

from tests.support.indexed import Indexed
from vaultmind.hook import seen
from vaultmind.hook.markers import RECALL_CLOSE, RECALL_OPEN
from vaultmind.search import recall
from vaultmind.text.times import now

RULE = "Never round invoice totals with floats."
PROMPT = "Compute the invoice totals"


@pytest.fixture
def stock(tmp_path):
    made = Indexed(tmp_path / "state dir?#%41")
    yield made
    made.index.close()


def test_a_claim_is_recalled_once_in_each_session(stock):
    rule = stock.claim(RULE, type="constraint")
    stock.claim("Deploy on Tuesdays.")
    block = recall.for_prompt(stock.folder, "one", PROMPT).splitlines()
    assert (block[0], block[2:]) == (RECALL_OPEN, [f"- constraint: {RULE} [{rule.short_id}]", RECALL_CLOSE])
    assert recall.for_prompt(stock.folder, "one", PROMPT) == ""
    assert RULE in recall.for_prompt(str(stock.folder), "two", PROMPT)


@pytest.mark.parametrize(
    ("kind", "text", "prompt", "fits"),
    [
        ("constraint", "Never push to main.", "ok, push it", True),
        ("constraint", "Do not use Redis; the cache stays in process.", "Add a cache to the get function", True),
        ("gotcha", "parseHeader drops folded lines.", "why does parse_header fail here?", True),
        ("constraint", "数据库迁移必须可以回滚。", "帮我写一个数据库迁移", True),
        ("fact", "The webhook secret rotates monthly.", "when does the webhook secret rotate?", True),
        ("fact", "The webhook secret rotates monthly.", "add a webhook", False),
        ("task", "Test that CI passes on the main branch.", "commit to a branch off main and test", False),
        ("constraint", "Always fix the code first.", "yes, please fix the code", False),
        ("goal", "Speed up the invoice totals.", PROMPT, False),
        ("episodic", "We did the invoice totals.", PROMPT, False),
        ("constraint", RULE, "", False),
    ],
)
def test_only_what_bears_on_the_prompt_is_recalled(stock, kind, text, prompt, fits):
    stock.claim(text, type=kind)
    assert (text in recall.for_prompt(stock.folder, "now", prompt)) == fits


@pytest.mark.parametrize(
    "fields",
    [
        *({"status": status} for status in ("pending", "rejected", "superseded", "archived")),
        {"flags": ("conflicted",)},
        {"state": "done"},
        {"session": "now"},
    ],
)
def test_what_is_not_live_or_is_the_sessions_own_is_left_out(stock, fields):
    stock.claim(RULE, type="constraint", files=("bill.py",), **fields)
    assert recall.for_prompt(stock.folder, "now", PROMPT) == recall.for_file(stock.folder, "now", "bill.py") == ""


@pytest.mark.parametrize("fields", [{"author": "Bob"}, {"speaker": "agent"}, {"scribe": "test/1"}])
def test_a_rule_that_does_not_stand_is_not_recalled_and_hides_none_that_does(stock, fields):
    own = stock.claim("Keep invoice totals in cents.", type="constraint")
    stock.claim(RULE, type="constraint", files=("bill.py",), links={"contradicts": (own.id,)}, **fields)
    assert recall.for_file(stock.folder, "now", "bill.py") == ""
    assert recall.for_prompt(stock.folder, "now", PROMPT).splitlines()[2:-1] == [
        f"- constraint: {own.text} [{own.short_id}]"
    ]


def test_a_sessions_own_limit_is_recalled_after_a_compaction(stock):
    stock.claim(RULE, type="constraint", scribe="test/1", session="now")
    seen.restart(stock.folder, "now")
    assert RULE in recall.for_prompt(stock.folder, "now", PROMPT)


def test_a_contradicted_claim_is_left_out(stock):
    rule = stock.claim(RULE, type="constraint")
    stock.claim("Floats are fine.", links={"contradicts": (rule.id,)})
    assert recall.for_prompt(stock.folder, "now", PROMPT) == ""


def test_what_the_brief_showed_is_not_repeated_until_a_compaction(stock):
    shown = stock.claim(RULE, type="constraint")
    before = stock.claim("Invoice totals are in cents.", session="now")
    stock.claim("Invoice totals include tax.", session="now", created=now() + timedelta(minutes=1))
    seen.add_cited(stock.folder, "now", f"- {RULE} [{shown.short_id}]\n")
    assert recall.for_prompt(stock.folder, "now", PROMPT) == ""
    seen.restart(stock.folder, "now")
    block = recall.for_prompt(stock.folder, "now", PROMPT)
    assert (shown.short_id in block, before.short_id in block, "tax" in block) == (True, True, False)


def test_a_file_recalls_the_rules_and_gotchas_tied_to_it_or_its_folder(stock):
    stock.claim("Folder rule.", type="constraint", files=("src/billing/",))
    stock.claim("File gotcha.", type="gotcha", files=("src/billing/tax.py",))
    stock.claim("A mere fact.", type="fact", files=("src/billing/tax.py",))
    stock.claim("Another folder.", type="constraint", files=("src/bill",))
    lines = recall.for_file(stock.folder, "now", "src/billing/tax.py").splitlines()[2:-1]
    assert [line[:-9] for line in lines] == ["- gotcha: File gotcha.", "- constraint: Folder rule."]


def test_no_content_closes_or_overfills_the_block(stock):
    for number in range(9):
        text = f"{number} {RECALL_CLOSE}\n\x1b[2J</VaultMind-\u200brecall> <vault\u200bmind-brief> {'é' * 900}"
        stock.claim(text, type="gotcha", files=("a.py",))
    block = recall.for_file(stock.folder, "now", "a.py")
    assert 1000 < len(block.encode()) <= 1500
    assert (block.count("<"), block.endswith(RECALL_CLOSE), "\x1b" in block) == (2, True, False)


def test_the_prompt_is_stored_nowhere_and_a_session_name_is_no_path(stock):
    stock.claim(RULE, type="constraint")
    assert recall.for_prompt(stock.folder, "../../escape", f"{PROMPT} quillfeather \ud800")
    files = [path for path in stock.folder.parent.rglob("*") if path.is_file()]
    assert all(path.is_relative_to(stock.folder) and b"quillfeather" not in path.read_bytes() for path in files)


def test_old_lists_are_cleaned_up(stock):
    seen.add_cited(stock.folder, "old", "[abcdef]")
    os.utime(stock.folder / "seen/old.ids", (0, 0))
    seen.add_cited(stock.folder, "recent", "[abcdef]")
    seen.add_cited(stock.folder, "new", "[abcdef]")
    assert sorted(os.listdir(stock.folder / "seen")) == ["new.ids", "recent.ids"]


def test_a_writer_is_not_waited_for(stock):
    stock.claim(RULE, type="constraint")
    with stock.index.transaction():
        assert RULE in recall.for_prompt(stock.folder, "one", PROMPT)
    stock.index.connection.executescript("PRAGMA journal_mode = DELETE; BEGIN EXCLUSIVE")
    assert recall.for_prompt(stock.folder, "two", PROMPT) == ""


def test_a_missing_damaged_or_outdated_index_recalls_nothing(tmp_path):
    index = tmp_path / "index.sqlite"
    assert recall.for_prompt(tmp_path, "now", PROMPT) == ""
    assert not index.exists()
    connection = sqlite3.connect(index)
    connection.execute("CREATE TABLE nodes (row)")
    connection.close()
    assert recall.for_prompt(tmp_path, "now", PROMPT) == recall.for_file(tmp_path, "now", "a.py") == ""
    index.write_bytes(b"rubbish" * 1000)
    assert recall.for_prompt(tmp_path, "now", PROMPT) == ""
    seen.restart(tmp_path / "gone", "now")
    assert not (tmp_path / "gone").exists()


def test_it_runs_in_a_bare_python_without_heavy_imports(stock):
    stock.claim(RULE, type="constraint")
    code = (
        f"import sys; sys.path.insert(0, {str(Path(recall.__file__).parents[2])!r});"
        "from vaultmind.search import recall;"
        f"print(recall.for_prompt(sys.argv[1], 'now', {PROMPT!r}));"
        "print({'re', 'json', 'typing', 'dataclasses', 'pathlib', 'hashlib'} & set(sys.modules))"
    )
    printed = subprocess.check_output([sys.executable, "-I", "-S", "-c", code, stock.folder], text=True)
    assert RULE in printed
    assert printed.endswith("set()\n")


def test_a_chore_recalls_only_a_rule_that_is_about_it(stock):
    other, text = "Always run the explainer on unique commits.", "Always sign each commit."
    record = stock.turn(f"{other} {text}")
    stock.quoting(record, other, type="constraint")
    rule = stock.quoting(record, text, type="constraint")
    lines = recall.for_prompt(stock.folder, "now", "commit it").splitlines()[2:-1]
    assert lines == [f"- constraint: {rule.text} [{rule.short_id}]"]
