import json

import pytest

from tests.clients.shapes import CWD, Claude, Codex, Cursor, Gemini, done, read, said, save, text, todo
from vaultmind.nodes.work import Step

LIMIT = {"isApiErrorMessage": True, "error": "rate_limit"}
PATCH = "*** Begin Patch\n*** Update File: cart.py\n@@\n-old\n+new\n*** End Patch"


def claude_step(call, name, output="done", error=False, details=None, **arguments):
    return [Claude.call(call, name, **arguments), Claude.result(call, output, error, **(details or {}))]


def notified(task, status, more=""):
    return f"<task-notification>\n<task-id>{task}</task-id>\n<status>{status}</status>\n{more}\n</task-notification>"


def codex_turn(folder, *records):
    (turn,) = read(folder, [Codex.meta(), Codex.event("task_started", turn_id="k"), Codex.user("Go."), *records])
    return turn


def test_steps_stand_in_order_among_the_messages(tmp_path):
    (turn,) = read(
        tmp_path,
        [
            Claude.user("Fix it."),
            *claude_step("a", "Grep", pattern="total", path="src"),
            *claude_step("b", "Read", file_path="cart.py"),
            Claude.reply("Found it.", "tool_use"),
            *claude_step("c", "Edit", "The user doesn't want to proceed.", True, file_path="tax.py"),
            *claude_step("d", "Bash", "Exit code 3\nboom", True, command="make"),
            *claude_step("e", "Bash", "private rows", command="make report"),
            Claude.reply("Fixed."),
        ],
    )
    assert [segment.label for segment in turn.segments] == ["user", "work", "agent", "work", "agent"]
    assert turn.steps == [
        Step("call", "Grep total in src"),
        Step("read", "cart.py"),
        Step("edit", "tax.py", "refused"),
        Step("run", "make", "failed", 3, "boom"),
        Step("run", "make report", "ok", 0),
    ]


@pytest.mark.parametrize(
    ("after", "kept"),
    [
        ([], 5),
        ([Claude.reply("Limit.", **LIMIT), Claude.user("Go on.")], 5),
        ([Claude.user("[Request interrupted by user]")], 5),
        ([Claude.user("[Request interrupted by user]"), Claude.user("Go on.")], 0),
        ([Claude.reply("Done.")], 0),
    ],
)
def test_only_a_cut_off_turn_keeps_its_last_results(tmp_path, after, kept):
    steps = [record for n in range(7) for record in claude_step(f"c{n}", "Bash", f"result {n}", command="make")]
    turn = read(tmp_path, [Claude.user("Go."), *steps, *after])[0]
    assert [step.output for step in turn.steps if step.output] == [f"result {n}" for n in range(7 - kept, 7)]


def test_a_file_of_credentials_is_never_a_kept_result(tmp_path):
    steps = [
        *claude_step("a", "Read", "PIN=1", file_path="/w/.env.local"),
        *claude_step("b", "Bash", command="cat .env"),
    ]
    (turn,) = read(tmp_path, [Claude.user("Go."), *steps])
    assert [step.output for step in turn.steps] == ["", ""]


def test_unpaired_and_unknown_calls_lose_nothing_else(tmp_path):
    (turn,) = read(
        tmp_path,
        [
            Claude.user("Go."),
            Claude.result("nobody's", "stray"),
            Claude.call("a", "Bash", command="make"),
            *claude_step("b", "Frobnicate", depth=3),
            *reversed(claude_step("c", "Write", file_path="cart.py")),
            Claude.reply("Done."),
        ],
    )
    assert said(turn) == [("user", "Go."), ("agent", "Done.")]
    assert done(turn) == [
        ("run", "make", "unfinished"),
        ("call", 'Frobnicate {"depth": 3}', "ok"),
        ("edit", "cart.py", "ok"),
    ]


def test_a_to_do_list_is_whole_and_stands_at_its_last_change(tmp_path):
    def listed(call, *states):
        return claude_step(
            call, "TodoWrite", todos=[{"content": f"Step {n}", "status": s} for n, s in enumerate(states)]
        )

    first, second = read(
        tmp_path,
        [
            Claude.user("Go."),
            *listed("a", "pending", "pending"),
            Claude.reply("Begun.", "tool_use"),
            *listed("b", "completed", "in_progress"),
            Claude.user("Drop it."),
            *listed("c"),
        ],
    )
    assert [segment.label for segment in first.segments] == ["user", "agent", "todo"]
    assert todo(first) == ["[x] Step 0", "[>] Step 1"]
    assert (second.segments[-1].label, second.segments[-1].text) == ("todo", "")


def test_tasks_outlive_their_turn(tmp_path):
    made = [r for n in "123" for r in claude_step(n, "TaskCreate", f"Task #{n} created", subject=f"Step {n}")]
    changes = [
        *claude_step("u", "TaskUpdate", taskId="1", status="completed"),
        *claude_step("v", "TaskUpdate", taskId="2", status="deleted"),
    ]
    _, second = read(tmp_path, [Claude.user("Plan."), *made, Claude.reply("Ready."), Claude.user("Go."), *changes])
    assert todo(second) == ["[x] Step 1", "[ ] Step 3"]


def test_a_refused_plan_stays_a_message(tmp_path):
    refused = claude_step("a", "ExitPlanMode", "The user doesn't want to proceed.", True, plan="# Cart")
    (turn,) = read(tmp_path, [Claude.user("Plan it."), *refused])
    assert said(turn) == [("user", "Plan it."), ("agent", "# Cart")]


def test_a_skill_that_the_agent_calls_gives_instructions(tmp_path):
    called = claude_step("a", "Skill", "Launching skill: audit", skill="audit")
    (turn,) = read(tmp_path, [Claude.user("Audit."), *called, Claude.user("Check every total.", isMeta=True)])
    assert (done(turn), said(turn)[1]) == ([("call", "Skill audit", "ok")], ("instructions", "Check every total."))


def test_subagents_report_in_the_foreground_and_the_background(tmp_path):
    def asked(call, task, output, **details):
        return claude_step(call, "Agent", output, details=details, description=task, subagent_type="Explore")

    edit = Claude.call("e", "Edit", file_path="tax.py") | {"isSidechain": True}
    save(tmp_path / "session/subagents/agent-slow.jsonl", [edit])
    (turn,) = read(
        tmp_path,
        [
            Claude.user("Look."),
            *asked("a", "Find callers", "Only billing.\nagentId: a1 (to resume)\n<usage>9</usage>", status="completed"),
            *asked("b", "Find tests", "Launched.", status="async_launched", agentId="quick"),
            *asked("c", "Fix the tax", "Launched.", status="async_launched", agentId="slow"),
            Claude.queue("enqueue", news := notified("quick", "completed", "<result>There are none.</result>")),
            Claude.queue("remove"),
            Claude.record("attachment", attachment={"type": "queued_command", "prompt": news}),
        ],
    )
    assert said(turn)[1:] == [
        ("report", "Agent Explore: Find callers\nOnly billing."),
        ("report", "Agent Explore: Find tests\nThere are none."),
    ]
    assert [status for _, _, status in done(turn)[:3]] == ["ok", "ok", "unfinished"]
    assert turn.files == ("tax.py",)


def test_a_background_command_gets_its_status_when_that_is_told(tmp_path):
    def started(task):
        return claude_step(task, "Bash", f"Command running in background with ID: {task}.", command=f"make {task}")

    polled = "<status>completed</status>\n<exit_code>0</exit_code>\n<output>\nfine\n</output>"
    failed = notified("two", "failed", '<summary>Command "two" failed with exit code 2</summary>')
    first, second = read(
        tmp_path,
        [
            Claude.user("Go."),
            *started("one"),
            *started("two"),
            *claude_step("p", "TaskOutput", polled, task_id="one"),
            Claude.reply("Waiting."),
            Claude.user("And?"),
            Claude.user(f"{failed}\nRead the output file to retrieve the result."),
        ],
    )
    assert first.steps == [Step("run", "make one", "ok", 0), Step("run", "make two", "unfinished")]
    assert (said(second), second.steps) == ([("user", "And?")], [Step("run", "make two", "failed", 2)])


def test_titles_and_scripts_in_claude_code(tmp_path):
    prompt = Claude.user("Go.", entrypoint="sdk-cli")
    anothers = {"type": "summary", "summary": "Another session", "leafUuid": "elsewhere"}
    own = {"type": "summary", "summary": "A cart", "leafUuid": prompt["uuid"]}
    named = [{"type": "custom-title", "customTitle": "Mine"}, {"type": "ai-title", "aiTitle": "Guessed"}]
    turns = read(tmp_path, [own, anothers, prompt, Claude.user("More.", entrypoint="cli"), *named])
    assert [(turn.session_title, turn.is_scripted) for turn in turns] == [("A cart", True), ("Mine", False)]


def test_titles_and_scripts_in_codex(tmp_path):
    save(tmp_path / "session_index.jsonl", [{"id": "t1", "thread_name": name} for name in ("Old", "A cart")])
    (turn,) = read(tmp_path / "sessions/2026/03/02", [Codex.meta(source="exec"), *Codex.task("k", Codex.user("Go."))])
    assert (turn.session_title, turn.is_scripted) == ("A cart", True)


def test_codex_commands_reads_and_polls(tmp_path):
    turn = codex_turn(
        tmp_path,
        Codex.call("a", "exec_command", cmd="sed -n '1,9p' cart.py", workdir=f"{CWD}/api"),
        Codex.output("a", "Process exited with code 0\nOutput:\nimport tax"),
        Codex.call("b", "exec_command", cmd="make check", workdir=CWD),
        Codex.output("b", "Process running with session ID 7\nOutput:\nfirst"),
        Codex.call("c", "write_stdin", session_id=7, chars=""),
        Codex.output("c", "Process exited with code 2\nOutput:\nsecond"),
        Codex.call("d", "shell", command=["bash", "-lc", "git push"]),
        Codex.output("d", "exec command rejected by user"),
        Codex.call("e", "update_plan", plan=[{"step": "Round", "status": "in_progress"}]),
    )
    assert turn.steps == [
        Step("read", f"{CWD}/api/cart.py", output="import tax"),
        Step("run", "make check", "failed", 2, "first\nsecond"),
        Step("run", "git push", "refused"),
    ]
    assert todo(turn) == ["[>] Round"]


@pytest.mark.parametrize("with_events", [True, False])
def test_codex_scripts_give_each_step_once(tmp_path, with_events):
    source = f"""const patch = {json.dumps(PATCH)};
        await tools.update_plan({{plan: [{{step: 'Round (last)', status: "pending"}}]}});
        text(await tools.apply_patch(patch));
        text(await tools.exec_command({{cmd: "make \\"all\\"", workdir: "{CWD}"}}));"""
    events = [
        Codex.item("FileChange", id="x1", changes={"cart.py": {"unified_diff": "@@\n-old\n+new"}}),
        Codex.item(
            "CommandExecution", id="x2", command=["sh", "-c", 'make "all"'], exit_code=2, aggregated_output="no"
        ),
    ]
    result = Codex.output("a", "Script completed\nWall time 1 s\nOutput:\n", "{}", '{"exit_code":2,"output":"no"}')
    turn = codex_turn(tmp_path, Codex.script("a", source), *(events if with_events else []), result)
    assert turn.steps == [
        Step("edit", "cart.py", output="@@\n-old\n+new"),
        Step("run", 'make "all"', "failed", 2, "no"),
    ]
    assert todo(turn) == ["[ ] Round (last)"]


def test_codex_subagents_and_skills(tmp_path):
    message = [text("Message Type: FINAL_ANSWER\nSender: /root/callers\nPayload:\nOnly billing.")]
    turn = codex_turn(
        tmp_path,
        Codex.response("message", role="user", content=[text("<skill>\n<name>audit</name>\nCheck totals.\n</skill>")]),
        Codex.call("a", "spawn_agent", task_name="callers"),
        Codex.output("a", '{"task_name":"/root/callers"}'),
        Codex.call("b", "spawn_agent", message="Find tests"),
        Codex.output("b", '{"agent_id":"t2"}'),
        Codex.call("c", "spawn_agent", message="Fix the tax"),
        Codex.output("c", '{"agent_id":"t3"}'),
        Codex.response("agent_message", author="/root/callers", content=message),
        Codex.call("d", "wait_agent"),
        Codex.output("d", '{"status":{"t2":{"completed":"None."}}}'),
    )
    assert said(turn)[1:] == [
        ("instructions", "Check totals."),
        ("report", "Agent: callers\nOnly billing."),
        ("report", "Agent: Find tests\nNone."),
    ]
    assert [status for _, _, status in done(turn)] == ["ok", "ok", "unfinished"]


def test_codexs_terminal_accepts_the_plan_of_the_turn_before(tmp_path):
    planned = Codex.task("a", Codex.user("Plan."), Codex.item("Plan", text="# Cart"))
    first, second = read(tmp_path, [Codex.meta(), *planned, *Codex.task("b", Codex.user("Implement the plan."))])
    assert (first.said_by("plan"), second.said_by("plan")) == ("", "# Cart")


def test_geminis_work(tmp_path):
    failure = "<untrusted_context>\nOutput: no rule\nExit Code: 2\nProcess Group PGID: 9\n</untrusted_context>"
    (turn,) = read(
        tmp_path,
        [
            Gemini.header(),
            Gemini.user("Audit every total.", displayContent=[{"text": "/audit"}]),
            Gemini.call("write_file", file_path="/tmp/plans/cart.md", content="# Cart"),
            Gemini.call("exit_plan_mode", "Plan approved.", plan_filename="cart.md"),
            Gemini.call("write_todos", todos=[{"description": "Round"}, {"description": "No", "status": "cancelled"}]),
            Gemini.call("run_shell_command", failure, command="make"),
            Gemini.call("invoke_agent", 'Result:\n{"response": "None."}', agent_name="helper", prompt="Find tests"),
            Gemini.call("read_file", status="scheduled", file_path="cart.py"),
        ],
    )
    assert said(turn)[1:] == [
        ("instructions", "Audit every total."),
        ("plan", "# Cart"),
        ("report", "Agent helper: Find tests\nNone."),
    ]
    assert todo(turn) == ["[ ] Round"]
    assert (turn.steps[1], turn.steps[3]) == (
        Step("run", "make", "failed", 2, "no rule"),
        Step("read", "cart.py", "unfinished"),
    )


def test_cursors_work_and_its_own_prompts(tmp_path):
    items = [{"id": "a", "content": "Add it"}, {"id": "b", "content": "Round"}]
    accepted = "Cart\n\nImplement the plan as specified, it is attached for your reference. Do NOT edit the plan file."
    _, turn, later = read(
        tmp_path,
        [
            Cursor.user("Plan."),
            Cursor.reply("", Cursor.call("CreatePlan", plan="# Cart", todos=items)),
            Cursor.user(accepted),
            Cursor.reply("", Cursor.call("TodoWrite", merge=True, todos=[{"id": "a", "status": "completed"}])),
            Cursor.reply("Started.", Cursor.call("Shell", command="make")),
            Cursor.user("Briefly inform the user about the task result and perform any follow-up actions."),
            Cursor.reply("It passed.", Cursor.call("Read", path="cart.py")),
            Cursor.user("More."),
        ],
    )
    assert said(turn) == [("plan", "# Cart"), ("agent", "Started."), ("agent", "It passed.")]
    assert later.key == "session:3"
    assert todo(turn) == ["[x] Add it", "[ ] Round"]
    assert turn.steps == [Step("run", "make"), Step("read", "cart.py", "unfinished")]


def test_the_plain_formats_work(tmp_path):
    (turn,) = read(
        tmp_path,
        [
            {"role": "user", "text": "Go.", "title": "A cart", "scripted": True, "continues": "s0"},
            {"role": "plan", "text": "# Cart"},
            {"role": "report", "asked": "Find tests", "text": "None."},
            {"role": "todo", "items": [{"text": "Round", "status": "in_progress"}]},
            {"role": "edit", "text": "cart.py", "status": "refused"},
            {"role": "run", "text": "make", "exit_code": 2.0, "output": "no rule", "ending": "limit"},
        ],
    )
    assert (turn.session_title, turn.is_scripted, turn.continues, turn.ending) == ("A cart", True, "s0", "limit")
    assert (said(turn)[1:], todo(turn)) == ([("plan", "# Cart"), ("report", "Find tests\nNone.")], ["[>] Round"])
    assert turn.steps == [Step("edit", "cart.py", "refused"), Step("run", "make", "failed", 2, "no rule")]
