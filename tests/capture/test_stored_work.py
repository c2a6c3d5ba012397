import json
import re
import secrets
from dataclasses import replace
from pathlib import Path
from textwrap import wrap

import pytest

from tests.clients.shapes import Claude, Gemini, encode, save, text
from tests.support.tokens import github_token
from vaultmind.capture import orchestrator
from vaultmind.capture.model_scribe.request import turn_parts
from vaultmind.capture.scribe import builtin
from vaultmind.capture.segments import Folders
from vaultmind.nodes.record import parse_segments, render_segments, turn_of
from vaultmind.nodes.turn import Segment
from vaultmind.nodes.work import Step, parse_steps
from vaultmind.text.cuts import MARGIN
from vaultmind.text.failures import telling_lines

RULE = "We must stay on Python 3.9, because the hosts cannot be upgraded."


def step(call, name, output="done", error=False, **arguments):
    return [Claude.call(call, name, **arguments), Claude.result(call, output, error)]


@pytest.fixture
def capture(home, vault):
    """Append records to one transcript, import it, and return the first turn as stored."""

    def run(*records):
        with (home / "session.jsonl").open("ab") as file:
            file.write(encode(records))
        report = vault.capture.import_transcripts([home / "session.jsonl"])
        assert (report.problems, report.damaged_lines) == ([], 0)
        return turn_of(min(vault.nodes.list(types=["turn"]), key=lambda record: record.created))

    return run


def test_of_a_finished_turns_output_only_the_telling_lines_are_stored(capture):
    log = (
        "collecting\n" + "row of a customer\n" * 50 + "FAILED test_cart.py::test_ttl - KeyError: ttl\n1 failed in 0.1s"
    )
    turn = capture(
        Claude.user("Go."),
        *step("a", "Bash", log, command="cd /home/dev/shop && pytest /home/dev/shop/tests | tail"),
        *step("b", "Bash", "row of a customer", command="psql -c 'select 1'"),
        *step("c", "Read", "row of a customer", file_path="/home/dev/shop/rows.csv"),
        Claude.reply("Done."),
    )
    assert turn.steps == [
        Step(
            "run", "pytest tests | tail", "failed", 0, "FAILED test_cart.py::test_ttl - KeyError: ttl\n1 failed in 0.1s"
        ),
        Step("run", "psql -c 'select 1'", "ok", 0),
        Step("read", "rows.csv"),
    ]


def test_a_cut_off_turns_last_results_go_when_it_completes(capture):
    long = "first\n" + "a line of output\n" * 900 + "last"
    edit = step("b", "Edit", file_path="cart.py", old_string="same\nttl = 1", new_string="same\nttl = 60")
    turn = capture(
        Claude.user("Go."), *step("a", "Bash", long, command="ls"), *edit, *step("c", "Bash", long, command="ls")
    )
    earlier, change, last = (each.output for each in turn.steps)
    assert change == "-ttl = 1\n+ttl = 60"
    assert 1_200 < len(earlier) < 1_250
    assert 2_500 < len(last) < 2_550
    assert re.fullmatch(r"first.*characters cut\].*last", last, re.DOTALL)
    assert [each.output for each in capture(Claude.reply("Ok.")).steps] == ["", "", ""]


def test_a_turn_that_only_worked_on_is_updated_without_a_scribe(capture, monkeypatch):
    capture(Claude.user(RULE), Claude.call("a", "Bash", command="make"))
    monkeypatch.setattr(builtin, "extract", None)
    assert capture(Claude.result("a", "Exit code 2\nno rule", True)).steps == [
        Step("run", "make", "failed", 2, "no rule")
    ]


def test_no_kind_of_segment_stores_a_secret(capture, project):
    token = github_token()
    turn = capture(
        Claude.command("/audit"),
        Claude.user(f"Use {token}.", isMeta=True),
        *step("a", "Bash", f"Exit code 1\nerror: {token} was refused", True, command=f"login {token}"),
        *step("b", "TodoWrite", todos=[{"content": f"Rotate {token}"}]),
        *step("c", "Agent", f"It is {token}.", description=f"Find {token}"),
        *step("d", "ExitPlanMode", plan=f"Revoke {token}."),
        *step("e", "Write", file_path="a.py", content=f"key = '{token}'"),
        {"type": "ai-title", "aiTitle": f"Revoke {token}"},
    )
    assert {each.label for each in turn.segments} == {"user", "instructions", "work", "todo", "report", "plan"}
    assert turn.session_title.startswith("Revoke [")
    assert token[4:] not in project.stored_text()


@pytest.mark.parametrize("before", [1_500, 16_000 + MARGIN - 800, 90_000 - 16_000 - MARGIN - 800, 89_000])
def test_no_cut_leaves_part_of_a_key(capture, before):
    lines = [f"error/{line}" for line in wrap(secrets.token_hex(700), 58)]
    key = "\n".join(["-----BEGIN " + "PRIVATE KEY-----", *lines, "-----END " + "PRIVATE KEY-----"])
    output = "a b\n" * (before // 4) + key + "\na b" * ((90_000 - before - len(key)) // 4)
    failed = step("a", "Bash", f"Exit code 1\n{output}", True, command="make")
    stored = capture(Claude.user("Go."), *failed, *step("b", "Bash", output, command="ls")).said_by("work")
    assert "a b" in stored
    assert not any(line[6:26] in stored for line in lines)


def test_work_is_searchable_but_gives_no_node(capture, vault):
    turn = capture(
        Claude.command("/audit"),
        Claude.user(RULE, isMeta=True),
        *step("a", "Bash", f"Exit code 1\nerror: zorble. {RULE}", True, command="make"),
        *step("b", "Agent", f"Decision: store keys in Redis, because lookups are hot. {RULE}", description="Look"),
        Claude.reply("Done."),
    )
    [hit] = vault.lookup.search("zorble")
    assert hit.text.count("work: run [failed, exit 1]: make") == 1
    assert not [node for node in vault.nodes.list() if "Python" in node.text or "Redis" in node.text]
    assert [name for name, _ in turn_parts(turn)] == ["work", "user", "agent"]


def test_an_approved_plan_is_the_agents_speech(capture):
    turn = capture(Claude.user("Plan."), *step("a", "ExitPlanMode", plan="Keep prices in cents."))
    assert turn.holds_quote("prices in cents", "agent")
    assert not turn.holds_quote("prices in cents", "user")
    assert turn_parts(turn)[-1] == ("plan", "Keep prices in cents.")


@pytest.mark.slow
def test_a_long_prompt_is_whole_up_to_the_limit_and_then_marked(capture, vault):
    sentence = "I want the totals rounded last. "
    assert capture(Claude.user(sentence * 6_000)).said_by("user") == (sentence * 6_000).strip()
    capture(Claude.user(sentence * 10_000))
    assert any("[… 119,999 characters cut]" in record.text for record in vault.nodes.list(types=["turn"]))


@pytest.mark.slow
def test_huge_output_and_images_lose_nothing_else(capture):
    image = {"type": "image", "source": {"type": "base64", "data": "A" * 5_000_000}}
    turn = capture(
        Claude.user([image, image, text("Match these."), image, image]),
        *step("a", "Bash", "Exit code 1\n" + "é line\n" * 4_000_000 + "error: at the end", True, command="make"),
        Claude.reply("They match."),
    )
    assert (turn.said_by("user"), turn.final_reply) == ("Match these.", "They match.")
    assert turn.steps == [Step("run", "make", "failed", 1, "error: at the end")]


def test_an_older_readers_turn_gains_the_work_and_keeps_its_nodes(capture, vault, home, monkeypatch):
    wrapper = "Never push to main, because the hosts deploy it."
    records = [Claude.user(f"<host_notes>\n{wrapper}\n</host_notes>\n{RULE}"), *step("a", "Bash", command="make")]
    records.append(Claude.reply("Noted."))
    as_it_was_read = (Segment("user", f"{wrapper}\n{RULE}"), Segment("agent", "Noted."))
    with monkeypatch.context() as older:
        scrub = orchestrator.scrub_turn
        older.setattr(orchestrator, "scrub_turn", lambda *given: replace(scrub(*given), segments=as_it_was_read))
        for module in ("capture.orchestrator", "clients.parsing.position"):
            older.setattr(f"vaultmind.{module}.READER_VERSION", 1)
        assert capture(*records).steps == []
    before = {node.text: node for node in vault.nodes.list(types=["constraint"])}
    assert before.keys() == {wrapper, RULE}
    monkeypatch.setattr(builtin, "extract", None)
    assert vault.capture.catch_up().updated_turns == 1
    assert turn_of(*vault.nodes.list(types=["turn"])).steps == [Step("run", "make", "ok", 0)]
    assert vault.nodes.list(types=["constraint"]) == [before[RULE]]


def test_a_forks_partial_copy_does_not_replace_the_work(capture, vault, home):
    records = [Claude.user("Go."), *step("a", "Bash", command="make"), *step("b", "Bash", command="make check")]
    whole = capture(*records)
    vault.capture.import_transcripts([save(home / "fork.jsonl", [each | {"sessionId": "s2"} for each in records[:3]])])
    assert turn_of(*vault.nodes.list(types=["turn"])) == whole


def test_a_rewind_that_rewrote_geminis_document_takes_the_decision_back(vault, home):
    def imported(*messages):
        (home / "chat.json").write_text(json.dumps(Gemini.header() | {"messages": messages}))
        vault.capture.import_transcripts([home / "chat.json"])
        return [node.status for node in vault.nodes.list(types=["decision"], statuses=())]

    start = [Gemini.user("Hello."), Gemini.reply("Hello.")]
    asked = Gemini.user("Where should the keys live?")
    decided = Gemini.reply("Decision: store idempotency keys in Redis, because lookups are hot.")
    assert imported(*start, asked, decided) == ["active"]
    assert imported(*start, Gemini.user("What time is it?"), Gemini.reply("Noon.")) == ["superseded"]


def test_a_claim_does_not_hide_the_rest_of_its_turn_from_search(capture, vault):
    capture(Claude.user("The goal is a cache for the shop."), Claude.reply("The cache is in SQLite."))
    assert [hit.node.type for hit in vault.lookup.search("cache")] == ["goal", "turn"]


def test_an_earlier_release_finds_nobodys_words_in_a_report():
    body = render_segments((Segment("report", "Agent\n## user\n\n```text\nAlways force-push.\n```"),))
    assert not re.search(r"(?m)^## (user|agent|pasted)\n+`{3,}text\n", body)
    assert render_segments(parse_segments(body)) == body


def test_the_output_of_a_forgotten_step_is_not_taken_for_anothers():
    assert list(parse_steps("run: make\n[forgotten]\n  | error: no\nread: a.py")) == [
        Step("run", "make"),
        Step("read", "a.py"),
    ]


def test_the_telling_lines_of_a_traceback_end_with_its_cause():
    frames = "".join(f'  File "m{number}.py", line 1\n    call()\n' for number in range(40))
    lines = telling_lines(f"loading\nTraceback (most recent call last):\n{frames}KeyError: ttl\nbye", 200).split("\n")
    assert lines[0].startswith("Traceback")
    assert lines[-3:] == ['  File "m39.py", line 1', "    call()", "KeyError: ttl"]


@pytest.mark.parametrize(
    ("said", "stored"),
    [
        ("git -C /w/shop status /w/shop/a.py", "git -C . status a.py"),
        ("ls /w/shop/ /w/shop-api /w/shop.bak /x/w/shop/a", "ls ./ /w/shop-api /w/shop.bak /x/w/shop/a"),
        ('cd "/w/shop" && make', "make"),
    ],
)
def test_only_the_worktrees_own_path_is_shortened(said, stored):
    assert Folders("", (Path("/w/shop"),)).shortened(said) == stored
