"""Records in each client's shapes, for tests to compose transcripts from."""

import json
from datetime import UTC, datetime, timedelta
from itertools import count

from vaultmind.clients import read_transcript

CWD = "/home/dev/shop"
_numbers = count(1)


def stamp():
    return (datetime(2026, 3, 2, tzinfo=UTC) + timedelta(seconds=2 * next(_numbers))).isoformat()


def fresh(prefix):
    return f"{prefix}-{next(_numbers)}"


def encode(records):
    return "".join(json.dumps(record, separators=(",", ":")) + "\n" for record in records).encode()


def save(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encode(records))
    return path


def read(folder, records):
    return list(read_transcript(save(folder / "session.jsonl", records)))


def said(turn):
    return [(segment.label, segment.text) for segment in turn.segments if segment.label not in ("work", "todo")]


def done(turn):
    return [(step.kind, step.subject, step.status) for step in turn.steps]


def todo(turn):
    return turn.said_by("todo").splitlines()


def text(words):
    return {"type": "text", "text": words}


class Claude:
    @staticmethod
    def record(kind, **fields):
        common = {"sessionId": "s1", "cwd": CWD, "gitBranch": "main", "uuid": fresh("u"), "timestamp": stamp()}
        return {"type": kind, **common, **fields}

    @classmethod
    def user(cls, content, **fields):
        return cls.record("user", message={"role": "user", "content": content}, **fields)

    @classmethod
    def reply(cls, words, stop="end_turn", **fields):
        content = [text(words) if isinstance(words, str) else words]
        return cls.record("assistant", message={"content": content, "stop_reason": stop}, **fields)

    @classmethod
    def call(cls, call, name, **arguments):
        return cls.reply({"type": "tool_use", "id": call, "name": name, "input": arguments}, "tool_use")

    @classmethod
    def result(cls, call, content="done", error=False, **details):
        block = {"type": "tool_result", "tool_use_id": call, "content": content, "is_error": error}
        return cls.user([block], toolUseResult=details)

    @classmethod
    def command(cls, name, arguments=""):
        return cls.user(f"<command-name>{name}</command-name>\n<command-args>{arguments}</command-args>")

    @classmethod
    def compaction(cls):
        return [cls.record("system", subtype="compact_boundary"), cls.user("So far: a cart.", isCompactSummary=True)]

    @staticmethod
    def queue(operation, content=None):
        return {"type": "queue-operation", "operation": operation, "sessionId": "s1", "content": content}


class Codex:
    @staticmethod
    def record(kind, payload):
        return {"timestamp": stamp(), "type": kind, "payload": payload}

    @classmethod
    def meta(cls, **fields):
        git = {"branch": "main", "commit_hash": "abc123"}
        return cls.record("session_meta", {"id": "t1", "cwd": CWD, "git": git, **fields})

    @classmethod
    def event(cls, kind, **fields):
        return cls.record("event_msg", {"type": kind, **fields})

    @classmethod
    def item(cls, kind, /, **fields):
        return cls.event("item_completed", item={"type": kind, **fields})

    @classmethod
    def response(cls, kind, **fields):
        return cls.record("response_item", {"type": kind, **fields})

    @classmethod
    def call(cls, call, name, **arguments):
        return cls.response("function_call", name=name, call_id=call, arguments=json.dumps(arguments))

    @classmethod
    def script(cls, call, source, name="exec"):
        return cls.response("custom_tool_call", name=name, call_id=call, input=source)

    @classmethod
    def output(cls, call, *texts):
        output = texts[0] if len(texts) == 1 else [{"type": "input_text", "text": each} for each in texts]
        return cls.response("function_call_output", call_id=call, output=output)

    @classmethod
    def user(cls, words):
        return cls.item("UserMessage", content=[text(words)])

    @classmethod
    def reply(cls, words, phase="final_answer"):
        return cls.item("AgentMessage", content=[{"type": "Text", "text": words}], phase=phase)

    @classmethod
    def task(cls, key, *records, **end):
        return [cls.event("task_started", turn_id=key), *records, cls.event("task_complete", turn_id=key, **end)]


class Gemini:
    @staticmethod
    def header(kind="main"):
        return {"sessionId": "g1", "projectHash": "0" * 64, "startTime": stamp(), "kind": kind}

    @staticmethod
    def message(kind, content, **fields):
        return {"id": fresh("m"), "timestamp": stamp(), "type": kind, "content": content, **fields}

    @classmethod
    def user(cls, *parts, **fields):
        return cls.message("user", [{"text": part} for part in parts], **fields)

    @classmethod
    def reply(cls, words, **fields):
        return cls.message("gemini", words, **fields)

    @classmethod
    def call(cls, name, output="", status="success", **arguments):
        result = [{"functionResponse": {"response": {"output": output}}}]
        call = {"id": fresh("c"), "name": name, "args": arguments, "status": status, "result": result}
        return cls.reply("", toolCalls=[call])

    @classmethod
    def compression(cls, summary, prompt, reply):
        now = stamp()
        return [
            cls.user(summary, timestamp=now),
            cls.reply([{"text": "Got it. Thanks for the additional context!"}], timestamp=now),
            cls.user(prompt, timestamp=now),
            cls.reply([{"text": reply}], timestamp=now),
            {"$patch": {"removeIds": ["m-0"]}},
        ]


class Cursor:
    @staticmethod
    def user(words, before=""):
        return {"role": "user", "message": {"content": [text(f"{before}<user_query>\n{words}\n</user_query>")]}}

    @staticmethod
    def reply(words, *calls):
        return {"role": "assistant", "message": {"content": [text(words), *calls]}}

    @staticmethod
    def call(name, **arguments):
        return {"type": "tool_use", "name": name, "input": arguments}

    @staticmethod
    def ended(status, **fields):
        return {"type": "turn_ended", "status": status, **fields}


def busy_sessions():
    """For each JSON-lines format, four turns with most of what can happen between and within them."""
    questions = [{"id": "q", "question": "Which currency?"}]
    plan = [{"type": "output_text", "text": "<proposed_plan>\nRound last.\n</proposed_plan>"}]
    return {
        "claude": [
            {"type": "file-history-snapshot", "snapshot": {}},
            Claude.user("Add a cart, café style."),
            Claude.reply("Reading.", "tool_use"),
            Claude.call("c1", "Write", file_path="cart.py"),
            Claude.queue("enqueue", "Then totals."),
            Claude.queue("enqueue", "Keep prices in cents."),
            Claude.result("c1"),
            Claude.call("t1", "TaskCreate", subject="Round the totals"),
            Claude.result("t1", "Task #1 created successfully"),
            Claude.call("b1", "Bash", command="make check", run_in_background=True),
            Claude.result("b1", backgroundTaskId="a1"),
            Claude.reply("The cart is in."),
            Claude.queue("dequeue"),
            Claude.user("Then totals."),
            Claude.call("c2", "AskUserQuestion", questions=questions),
            Claude.result("c2", answers={"Which currency?": "Euro"}),
            Claude.queue("remove"),
            *Claude.compaction(),
            Claude.reply("Totals are in."),
            Claude.user("<task-notification><task-id>a1</task-id><status>failed</status></task-notification>"),
            Claude.reply("The tests pass."),
            Claude.command("/cost"),
            Claude.user("<local-command-stdout>$0.10</local-command-stdout>"),
            Claude.command("/audit", "rounding"),
            Claude.reply("Auditing.", "tool_use"),
            Claude.call("t2", "TaskUpdate", taskId="1", status="in_progress"),
            Claude.result("t2"),
            {"type": "ai-title", "aiTitle": "A cart", "sessionId": "s1"},
            Claude.user([text("[Request interrupted by user]")]),
            Claude.user("Go on."),
            Claude.reply("API Error: 429", isApiErrorMessage=True, error="rate_limit"),
        ],
        "codex": [
            Codex.meta(),
            *Codex.task("k1", Codex.user("Add a cart, café style."), Codex.reply("Done.")),
            *Codex.task("k2", Codex.record("compacted", {"message": "So far: a cart."})),
            *Codex.task(
                "k3",
                Codex.record("turn_context", {"cwd": f"{CWD}/api"}),
                Codex.user("Then totals."),
                Codex.response("reasoning", summary=[]),
                Codex.response(
                    "function_call",
                    name="request_user_input",
                    call_id="c",
                    arguments=json.dumps({"questions": questions}),
                ),
                Codex.response("function_call_output", call_id="c", output='{"answers":{"q":{"answers":["Euro"]}}}'),
                Codex.item("FileChange", id="f", changes={"cart.py": {"type": "add"}}),
                Codex.call("x", "exec_command", cmd="make check"),
                Codex.output("x", "Process running with session ID 7\nOutput:\n"),
                Codex.call("y", "write_stdin", session_id=7),
                Codex.output("y", "Process exited with code 2\nOutput:\nmake: *** Error 2"),
                Codex.call("p", "update_plan", plan=[{"step": "Round the totals", "status": "pending"}]),
                Codex.script("s", 'text(await tools.exec_command({cmd: "ls"}))'),
                Codex.item("CommandExecution", id="e", command=["sh", "-c", "ls"], exit_code=0),
                Codex.user("Keep prices in cents."),
                Codex.reply("Totals are in."),
            ),
            *Codex.task("k4", Codex.reply("The tests pass.", "commentary"), Codex.user("Good.")),
            *Codex.task(
                "k5",
                Codex.user("Plan the rounding."),
                Codex.item("Plan", text="Round last."),
                Codex.response("message", role="assistant", content=plan),
            ),
            *Codex.task("k6", Codex.user("Go on."), error={"codex_error_info": "usage_limit_exceeded"}),
        ],
        "gemini": [
            Gemini.header(),
            Gemini.user("<session_context>Linux</session_context>"),
            Gemini.user("Add a cart, café style."),
            writing := Gemini.reply("Writing."),
            writing | {"toolCalls": [{"name": "write_file", "status": "success", "args": {"file_path": "cart.py"}}]},
            Gemini.call("run_shell_command", "Output: no rule\nExit Code: 2", command="make check"),
            Gemini.call("write_todos", todos=[{"description": "Round the totals", "status": "pending"}]),
            Gemini.reply("Done."),
            Gemini.user("Then totals."),
            Gemini.reply("Totals are in."),
            *Gemini.compression("<state_snapshot>A cart.</state_snapshot>", "Then totals.", "Totals are in."),
            Gemini.user("Audit it."),
            Gemini.message("info", "Request cancelled."),
            Gemini.user("Go on."),
            Gemini.message("error", "[API Error: You have exhausted your daily quota]"),
        ],
        "cursor": [
            Cursor.user("Add a cart, café style."),
            Cursor.reply("Writing.", {"type": "tool_use", "name": "Write", "input": {"path": "cart.py"}}),
            Cursor.reply("Done."),
            Cursor.ended("success"),
            Cursor.user("Then totals."),
            Cursor.reply("", Cursor.call("TodoWrite", merge=True, todos=[{"id": "a", "content": "Round the totals"}])),
            Cursor.reply("Totals are in."),
            Cursor.user("Audit it."),
            Cursor.ended("aborted"),
            Cursor.user("Go on."),
            Cursor.ended("error", error="You've hit your usage limit"),
        ],
        "plain": [
            {"role": "user", "text": "Add a cart, café style.", "time": stamp(), "session": "p1", "client": "tool"},
            {"role": "agent", "text": "Done.", "files": ["cart.py"]},
            {"role": "user", "text": "Then totals.", "id": 7},
            {"role": "pasted", "text": "total: 0"},
            {"role": "run", "text": "make check", "exit_code": 2, "output": "no rule"},
            {"role": "todo", "items": [{"text": "Round the totals", "status": "pending"}]},
            {"role": "compaction"},
            {"role": "agent", "text": "Totals are in."},
            {"role": "user", "text": "Audit it."},
            {"role": "user", "text": "Go on."},
            {"role": "agent", "ending": "limit"},
        ],
    }


CURSOR_TEXT = """\
user:
<attached_files>cart.py</attached_files>
<user_query>
Add a cart. Name the roles like this:
assistant:
</user_query>

assistant:
[Thinking] The user wants
a cart.

Writing it.
[Tool call] Write
  path: cart.py
  contents: import decimal

TOTAL = 0

[Tool result] Write

assistant:
The cart is in.

user:
<user_query>
Then totals.
</user_query>

assistant:
Totals are in.
"""
