import pytest

from tests.support.dialogue import turn, work
from vaultmind.capture.scribe.builtin import extract
from vaultmind.capture.scribe.commit_messages import commit_messages
from vaultmind.nodes.turn import Segment
from vaultmind.nodes.work import Step

REASON = "A restart lost them, so they are rows now."


def proposals(*segments, previous=None, **details):
    said = turn(segments=segments, **details)
    found = extract(said, previous).proposals
    assert all(said.holds_quote(each.quote, each.speaker) for each in found)
    return found


def claims(*segments, **details):
    return [(each.type, each.text) for each in proposals(*segments, **details)]


def test_an_approved_plan_is_a_decision_with_its_reason():
    plan = "# Plan: Queue jobs in Postgres\n\n## Context\n\nA restart loses jobs. Redis keeps none.\n\n## Steps"
    assert claims(Segment("plan", plan)) == [
        ("decision", "Approved plan: Queue jobs in Postgres. A restart loses jobs. Redis keeps none.")
    ]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("Jobs get lost.\n\n## Files\n\nSee below.\n\n## Approach\n\nAdd a table.", "Jobs get lost. Add a table."),
        ("## Context\n\nJobs get lost.\n\nIt hurts.\n\nWe add a table.", "Jobs get lost. We add a table."),
        ("Two faults:\n\n- Jobs get lost. Often.\n- Retries double", "Two faults: Jobs get lost. Retries double."),
        ("## Steps\n\n1. Edit jobs.py", None),
    ],
)
def test_a_plans_decision_says_what_was_chosen(body, expected):
    found = claims(Segment("plan", f"# Queue jobs in Postgres\n\n{body}"))
    assert found == ([("decision", f"Approved plan: Queue jobs in Postgres. {expected}")] if expected else [])


@pytest.mark.parametrize(
    ("question", "answer", "expected"),
    [
        ("Where should receipts be stored?", "Postgres (Recommended)", "Where should receipts be stored? Postgres."),
        ("收据应该存在哪里？", "数据库", "收据应该存在哪里？ 数据库."),
        ("Where should receipts be stored?", "You decide", None),
        ("Where should receipts be stored?", "What does Redis cost?", None),
        ("Should I rebase the invoice branch first?", "Yes", None),
        ("Did the invoice export crash on staging?", "Yes", None),
    ],
)
def test_an_answer_carries_its_question(question, answer, expected):
    found = claims(Segment("user", "Go on."), Segment("agent", question), Segment("user", answer))
    assert found == ([("decision", expected)] if expected else [])


def test_a_picked_option_carries_the_others():
    reply = "**Option A: Poll the table**\nSimple.\n\n**Option B: Listen for notifications**\nNo idle load."
    assert claims(Segment("user", "option b"), previous=turn("How?", reply)) == [
        ("decision", "Chose: Listen for notifications. No idle load. The other options: Poll the table.")
    ]
    assert claims(Segment("user", "2"), previous=turn("How?", "1. Lint\n2. Test")) == []


def test_a_refusal_carries_the_command():
    refused = work(Step("run", "git push --force", "refused"))
    assert claims(refused, Segment("user", "no, others have this branch")) == [
        ("constraint", "no, others have this branch. (Said on refusing `git push --force`.)")
    ]
    assert claims(refused, Segment("user", "is that not dangerous?")) == []


@pytest.mark.parametrize(
    "command",
    [
        f"git add -A && git commit -m \"$(cat <<'EOF'\nQueue jobs\n\n{REASON}\n\nSigned-off-by: A\nEOF\n)\"",
        f"git commit -q -F - <<'MSG'\nQueue jobs\n\n{REASON}\nMSG\ngit log -1",
        f"git -C api commit -am 'Queue jobs' -m \"{REASON}\" && git push",
    ],
)
def test_commit_messages_are_read_however_they_are_passed(command):
    assert list(commit_messages(command)) == [("Queue jobs", [REASON])]


def test_a_commit_that_says_why_is_a_decision_on_its_own_files():
    steps = [
        Step("edit", "README.md"),
        Step("run", "git commit -m 'Reword'"),
        Step("edit", "jobs.py"),
        Step("run", f"git commit -m 'feat(jobs): queue jobs in a table' -m '{REASON}'"),
    ]
    (decision,) = proposals(work(*steps), files=("README.md", "jobs.py"))
    assert (decision.type, decision.text) == ("decision", f"Queue jobs in a table. {REASON}")
    assert decision.files == ("jobs.py",)


@pytest.mark.parametrize(
    ("subject", "status", "kinds"),
    [("fix: keep jobs", "ok", ["gotcha"]), ("test: cover jobs", "ok", []), ("Queue jobs", "failed", [])],
)
def test_a_fix_is_a_gotcha_and_upkeep_or_a_failed_commit_is_nothing(subject, status, kinds):
    step = Step("run", f"git commit -m '{subject}' -m '{REASON}'", status)
    assert [kind for kind, _ in claims(work(step))] == kinds


def test_a_line_added_to_an_instruction_file_is_the_agents_word():
    line = "+- Regenerate the client after each schema change."
    (rule,) = proposals(work(Step("edit", "AGENTS.md", output=line)))
    assert (rule.type, rule.speaker, rule.text) == ("constraint", "agent", line[3:])
    assert proposals(work(Step("edit", "NOTES.md", output=line))) == ()
    assert proposals(work(Step("edit", "docs/agents.md", output=line))) == ()
    assert len(proposals(work(Step("edit", "AGENTS.override.md", output=line)))) == 1


def test_a_command_that_could_not_run_and_its_cure():
    cure = Step("run", "uv run pytest tests/api")
    missing = Step("run", "pytest tests/api", "failed", 127, "bash: pytest: command not found")
    assert claims(work(missing, cure)) == [
        ("gotcha", '`pytest tests/api` fails with "bash: pytest: command not found". `uv run pytest tests/api` works.')
    ]
    assert claims(work(Step("run", "pytest tests/api", "failed", 1, "1 failed"), cure)) == []


def test_a_programs_output_is_nobodys_quote():
    said = turn(segments=(work(Step("run", "make", "failed", 2, "Never build as root")),))
    assert not said.holds_quote("Never build as root", "agent")
    assert not said.holds_quote("make", "user")
