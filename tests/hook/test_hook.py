"""The client hook of cc-hooks/, run through the command in each client's settings."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.hooked import until
from tests.support.project import Project
from tests.support.sessions import LIMIT, edit, save_session, todo, transcript_of
from vaultmind import Vault
from vaultmind.hook.markers import BRIEF_CLOSE, BRIEF_OPEN, RECALL_OPEN
from vaultmind.hook.state import mark_launch
from vaultmind.install import launcher
from vaultmind.watcher import rounds

RULE = "Invoice totals are rounded with banker's rounding, never half up."
ASKING = "Fix the rounding of invoice totals."


@pytest.fixture
def rule(vault, hooks):
    vault.nodes.add("constraint", RULE, files=["billing.py"])


def set_brief(hooks, body):
    (hooks.state_dir / "briefs/main.md").write_text(f"{BRIEF_OPEN}\n{body}\n{BRIEF_CLOSE}")


@pytest.mark.parametrize(
    ("client", "event", "kind"),
    [
        ("claude", "Stop", "turn"),
        ("claude", "StopFailure", "turn"),
        ("codex", "Interrupt", "turn"),
        ("gemini", "AfterAgent", "turn"),
        ("qwen", "StopFailure", "turn"),
        ("codex", "SessionEnd", "end"),
    ],
)
def test_the_end_of_a_turn_spools_a_pointer_and_prints_nothing(hooks, client, event, kind):
    assert hooks.fire(client, event, transcript_path="/a/b.jsonl") == ""
    assert hooks.spooled() == [(kind, "main", "/a/b.jsonl")]


def test_qwen_gets_context_for_an_expanded_command_so_that_it_records_what_was_typed(hooks):
    def context(typed, sent):
        return hooks.fire("qwen", "UserPromptSubmit", submitted_prompt=typed, prompt=sent)

    context("Hello.", "Hello.")  # the first prompt may get a brief
    assert context("/audit", "Audit the ledger.") == "The user ran a slash command."
    assert context("/srv is full.", "/srv is full.") == ""


def test_no_word_of_the_conversation_is_stored(hooks, rule):
    said = {"prompt": "zeppelin totals", "last_assistant_message": "zeppelin", "transcript_path": "/a/b.jsonl"}
    for event in ("SessionStart", "UserPromptSubmit", "Stop", "SessionEnd"):
        hooks.fire("claude", event, **said)
    assert len(hooks.spooled()) == 3
    assert "zeppelin" not in hooks.project.stored_text()


def test_it_finds_the_vault_from_anywhere_in_any_checkout(hooks, project, home):
    project.git("worktree", "add", "-q", "--detach", home / "my feature")
    (home / "shortcut").symlink_to(project.path)
    folders = [project.path / "a/b", home / "my feature/a", project.vault_dir / "notes", home / "shortcut"]
    for folder in folders:
        folder.mkdir(parents=True, exist_ok=True)
        hooks.fire("claude", "Stop", {"PATH": ""}, cwd=folder)
    assert [worktree for _, worktree, _ in hooks.spooled()] == ["main", "linked-my-feature", "main", "main"]


def test_it_passes_by_everything_without_a_vault(hooks, project, home, rule):
    nested = Project.create(project.path / "vendor/library")
    for folder in (home, nested.path, home / "gone"):
        assert hooks.fire("claude", "SessionStart", cwd=folder) == ""
    assert not (nested.path / ".git/vaultmind").exists()
    assert hooks.spooled() == []


def test_a_claude_session_stays_with_the_project_that_it_started_in(hooks, project, home):
    other = Project.create(home / "other")
    hooks.fire("claude", "Stop", {"CLAUDE_PROJECT_DIR": str(other.path)}, transcript_path="/theirs.jsonl")
    hooks.fire(
        "claude", "Stop", {"CLAUDE_PROJECT_DIR": str(project.path)}, cwd=other.path, transcript_path="/ours.jsonl"
    )
    assert hooks.spooled() == [("turn", "main", "/ours.jsonl")]


def test_our_own_model_calls_are_ignored(hooks, rule):
    assert hooks.fire("claude", "SessionStart", {"VAULTMIND_INTERNAL": "1"}) == ""
    assert hooks.spooled() == []


@pytest.mark.parametrize("sent", [b"", b"[]", b"{", b"\xff\xfe", b'{"hook_event_name": 7, "cwd": {}}', b"[" * 100_000])
def test_bad_input_is_harmless(hooks, sent):
    assert hooks.send("claude", "Stop", sent) is None
    assert hooks.spooled() == []


@pytest.mark.slow
@pytest.mark.parametrize("link", ["python", "cc-hooks", "library"])
def test_a_hook_whose_installation_has_gone_is_harmless_and_doctor_notices(hooks, vault, home, rule, link):
    (launcher.folder() / link).unlink()
    (launcher.folder() / link).symlink_to(home / "gone")
    assert hooks.fire("claude", "SessionStart") == ""
    assert any(finding.level == "fault" and "has gone" in finding.message for finding in vault.setup.doctor())
    vault.setup.init(clients=["claude"])
    assert RULE in hooks.fire("claude", "SessionStart")


def test_the_end_of_a_turn_imports_nothing_slow(hooks, project):
    command = [launcher.folder() / "python", "-ISX", "importtime", launcher.folder() / "cc-hooks/hook.py", "claude"]
    done = project.run(*command, stdin=json.dumps({"hook_event_name": "Stop"}))
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert len(hooks.spooled()) == 1
    assert "_json" in imported
    assert not imported & {"json", "re", "typing", "pathlib", "enum", "collections", "sqlite3"}
    assert subprocess.run([sys.executable, "-IS", command[3]], input=b"").returncode == 0  # even without its argument


def test_an_empty_vault_has_nothing_to_say(hooks):
    assert hooks.fire("claude", "SessionStart", source="startup") == ""


@pytest.mark.slow
@pytest.mark.parametrize("client", ["claude", "codex", "qwen"])
def test_the_brief_comes_at_the_start_and_after_a_compaction(hooks, rule, client):
    brief = hooks.fire(client, "SessionStart", source="startup")
    assert RULE in brief
    assert "behind" not in brief
    for _ in range(2):
        assert hooks.fire(client, "UserPromptSubmit", prompt=ASKING) == ""  # the brief has shown the rule
        assert hooks.fire(client, "SessionStart", source="compact") == brief


def test_a_users_and_a_projects_hook_give_one_brief(hooks, rule):
    with ThreadPoolExecutor() as pool:
        given = pool.map(lambda _: hooks.fire("codex", "SessionStart", source="startup"), range(4))
    assert sum(RULE in context for context in given) == 1


@pytest.mark.parametrize("is_cli", [True, False])
def test_cursor_is_answered_in_its_own_shape_also_through_claudes_settings(hooks, rule, project, is_cli):
    payload = {"hook_event_name": "sessionStart", "cursor_version": "2", "workspace_roots": [str(project.path)]}
    for client, event in (("cursor", "sessionStart"), ("claude", "SessionStart")):
        sent = json.dumps(payload | {"conversation_id": client}).encode()
        answer = hooks.send(client, event, sent, as_here_document=is_cli)
        assert list(answer) == ["additional_context"]
        assert RULE in answer["additional_context"]


@pytest.fixture
def copilot_events(home):
    (home / ".copilot/session-state/one").mkdir(parents=True)
    return home / ".copilot/session-state/one/events.jsonl"


def test_copilot_names_no_event_or_transcript_and_announces_no_compaction(hooks, rule, project, copilot_events):
    def send(event, **fields):
        payload = {"sessionId": "one", "timestamp": 1, "cwd": str(project.path), **fields}
        return (hooks.send("copilot", event, json.dumps(payload).encode()) or {}).get("additionalContext", "")

    assert RULE in send("sessionStart", source="new")
    assert send("userPromptSubmitted", prompt="One.") == send("errorOccurred") == ""
    assert hooks.spooled()[-1] == ("turn", "main", str(copilot_events))
    copilot_events.write_text('{"type":"session.compaction_complete","data":{"success":true}}\n')
    assert RULE in send("userPromptSubmitted", prompt="Two.")
    assert send("userPromptSubmitted", prompt="Three.") == ""


def test_copilot_is_told_from_claude_code_in_claudes_hooks(hooks, rule, project, copilot_events):
    common = {"cwd": str(project.path), "source": "new", "timestamp": "2026-03-02T09:00:00Z"}
    borrowed = json.dumps(common | {"hook_event_name": "SessionStart", "session_id": "one"}).encode()
    assert RULE in hooks.send("claude", "SessionStart", borrowed)["additionalContext"]
    assert hooks.spooled() == [("start", "main", str(copilot_events))]
    assert hooks.send("copilot", "sessionStart", json.dumps(common | {"sessionId": "one"}).encode()) is None
    assert RULE in hooks.fire("claude", "SessionStart", **common, session_id="vs-code", transcript_path="/a/b.jsonl")


@pytest.mark.parametrize("is_hand_off", [False, True])
def test_antigravity_gets_the_brief_before_its_first_call_and_after_a_compaction(hooks, rule, project, is_hand_off):
    full = project.path.parent / "transcript_full.jsonl"
    payload = {"conversationId": "one", "workspacePaths": [str(project.path)]}
    sent = json.dumps(payload | {"transcriptPath": str(full.with_name("transcript.jsonl"))}).encode()

    def injected_after(content):
        with full.open("a") as file:
            print(json.dumps({"content": content}), file=file)
        answer = hooks.send("antigravity", "PreInvocation", sent)
        return answer["injectSteps"][0]["ephemeralMessage"] if answer else ""

    if is_hand_off:
        mark_launch(str(hooks.state_dir), "antigravity")
    assert (RULE in injected_after("Go.")) is not is_hand_off
    assert injected_after("{{ CHECKPOINT 0 }}") == ""
    assert RULE in injected_after("{{ CHECKPOINT 1 }}")
    assert hooks.send("antigravity", "Stop", sent) is None
    assert hooks.spooled()[-1] == ("turn", "main", str(full))


def test_gemini_gets_the_brief_with_its_first_prompt_and_after_a_compression(hooks, rule, home):
    transcript = home / "session.jsonl"

    def prompt_after(text, prompt):
        with transcript.open("a") as file:
            print(json.dumps({"type": "gemini", "content": [{"text": text}]}, separators=(",", ":")), file=file)
        return hooks.fire("gemini", "BeforeAgent", prompt=prompt, transcript_path=transcript)

    assert hooks.fire("gemini", "SessionStart", source="startup") == ""
    assert RULE in prompt_after("", "one")
    assert prompt_after('It writes text:"Got it. Thanks for the additional context!"', "two") == ""
    assert RULE in prompt_after("Got it. Thanks for the additional context!", "three")
    assert prompt_after("Done.", "four") == ""


@pytest.mark.parametrize(("client", "event"), [("codex", "UserPromptSubmit"), ("gemini", "BeforeAgent")])
@pytest.mark.parametrize("arrives", [True, False])
def test_a_brief_passed_as_the_first_prompt_is_not_repeated(hooks, vault, rule, home, client, event, arrives):
    (home / "programs" / client).symlink_to(sys.executable)
    command = vault.handoffs.launch_command(client, vault.handoffs.brief().text)
    assert hooks.fire(client, "SessionStart", source="startup") == ""
    assert (RULE in hooks.fire(client, event, prompt=command[-1] if arrives else "Hello")) is not arrives
    assert RULE in hooks.fire("codex", "SessionStart", source="startup", session_id="later")


def test_a_compacted_session_gets_its_own_work_and_the_code_as_it_is(hooks, project):
    turn = ("Port the gauges.", todo(the_dial="pending"), edit(project.path / "app.py"))
    session = save_session(project.path, turn, minutes_ago=2)
    save_session(project.path, ("Rename the form.", edit(project.path / "form.py"), "Renamed."), minutes_ago=1)
    (project.path / "generated.sql").write_text("select 1;\n")
    hooks.allow_watcher()
    compacted = {"source": "compact", "session_id": session, "transcript_path": transcript_of(project.path, session)}
    hooks.fire("claude", "SessionStart", **compacted)
    until(lambda: not hooks.spooled())  # on a busy machine the hook gives up waiting
    hooks.fire("claude", "UserPromptSubmit", prompt="Go on.", session_id=session)
    brief = hooks.fire("claude", "SessionStart", **compacted)
    assert all(words in brief for words in ("Port the gauges.", "[ ] the dial", "generated.sql"))
    assert "Rename the form" not in brief


@pytest.mark.slow
def test_a_new_session_gets_the_work_of_a_cut_off_one_until_that_is_handed_off(hooks, vault, project):
    save_session(project.path, ("Port the gauges.", todo(the_dial="pending"), LIMIT))
    vault.capture.catch_up()
    assert "[ ] the dial" in hooks.fire("claude", "SessionStart", source="startup")
    assert "the dial" not in hooks.fire("claude", "SessionStart", source="resume", session_id="two")
    vault.handoffs.sign(vault.handoffs.prepare())
    assert "the dial" not in hooks.fire("claude", "SessionStart", source="startup", session_id="three")


@pytest.mark.slow
@pytest.mark.parametrize("is_hooked", [True, False])
def test_it_says_so_when_unread_turns_outlast_its_wait(hooks, vault, rule, project, is_hooked):
    transcript = project.session(("Add expiry.", "Decision: entries expire after one hour."))
    if is_hooked:
        transcript = transcript.rename(project.path.parent / "elsewhere.jsonl")
        hooks.fire("claude", "UserPromptSubmit", prompt="Add expiry.", transcript_path=transcript)

    brief = hooks.fire("codex", "SessionStart", source="startup", session_id="two")

    assert RULE in brief
    assert brief.endswith(f"`git vault brief` prints a current one.\n{BRIEF_CLOSE}")
    assert "behind" in hooks.fire("codex", "SessionStart", source="startup", session_id="hasty")
    assert hooks.fire("codex", "UserPromptSubmit", prompt="Go on.", session_id="hasty") == ""
    vault.capture.import_transcripts([transcript])
    rounds.publish(vault._access.current())
    assert "Add expiry." in hooks.fire("codex", "UserPromptSubmit", prompt="Go on.", session_id="two")
    assert "behind" not in hooks.fire("codex", "SessionStart", source="startup", session_id="three")


@pytest.mark.slow
def test_a_new_personal_preference_is_waited_for(hooks, vault, rule):
    with Vault(name="personal") as personal:
        personal.nodes.add("preference", "Answer in British English.")
    assert "behind" in hooks.fire("claude", "SessionStart")
    rounds.publish(vault._access.current())
    brief = hooks.fire("claude", "SessionStart", session_id="two")
    assert "British English" in brief
    assert "behind" not in brief


def test_the_context_stays_under_the_clients_cap(hooks):
    set_brief(hooks, "- 缓存条目在一小时后过期\n" * 1000)
    brief = hooks.fire("claude", "SessionStart")
    assert 9_000 < len(brief.encode()) < 10_000
    assert brief.endswith(f"过期\n{BRIEF_CLOSE}")


def test_recall_comes_once_on_a_prompt_and_again_after_a_compaction(hooks, rule, project):
    project.git("config", "vault.inject", "false")
    assert hooks.fire("claude", "SessionStart", source="startup") == ""
    assert hooks.fire("claude", "UserPromptSubmit", prompt=f"<task-notification>{ASKING}") == ""
    recalled = hooks.fire("claude", "UserPromptSubmit", prompt=ASKING)
    assert recalled.startswith(RECALL_OPEN)
    assert RULE in recalled
    assert hooks.fire("claude", "UserPromptSubmit", prompt=f"{ASKING} Now.") == ""
    hooks.fire("claude", "SessionStart", source="compact")
    assert hooks.fire("claude", "UserPromptSubmit", prompt=ASKING) == recalled


def test_recall_comes_before_an_edit_and_anew_for_a_subagent(hooks, rule, project, home):
    def before_editing(file, **fields):
        return hooks.fire("claude", "PreToolUse", tool_name="Edit", tool_input={"file_path": file}, **fields)

    assert before_editing(project.path / "app.py") == before_editing(home / "billing.py") == ""
    assert RULE in before_editing(project.path / "billing.py")
    assert RULE in before_editing(project.path / "billing.py", agent_id="helper")


@pytest.mark.parametrize("scope", ["--local", "--global"])
def test_recall_can_be_turned_off(hooks, rule, project, scope):
    project.git("config", scope, "vault.recall", "Off")
    assert hooks.fire("claude", "UserPromptSubmit", prompt=ASKING) == ""
    project.git("config", "vault.recall", "true")
    assert RULE in hooks.fire("claude", "UserPromptSubmit", prompt=f"{ASKING} Now.")
