"""Claude Code sessions with tool calls, saved where the client would save them."""

import json
import re
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path

LIMIT = object()  # in a turn: the usage limit was hit here


def bash(command, output="done", exit_code=0):
    return "Bash", {"command": command}, f"Exit code {exit_code}\n{output}" if exit_code else output, bool(exit_code)


def edit(path):
    return "Edit", {"file_path": str(path), "old_string": "old", "new_string": "new"}, "Updated.", False


def todo(**states):
    items = [{"content": name.replace("_", " "), "status": state} for name, state in states.items()]
    return "TodoWrite", {"todos": items}, "Updated.", False


def save_session(folder, *turns, minutes_ago=10, **fields):
    """Each turn is a prompt, then texts, calls and LIMIT. The last record is `minutes_ago` old. Returns the id."""
    session = str(uuid.uuid4())
    messages = [message for prompt, *items in turns for message in _messages(prompt, items)]
    end = datetime.now(UTC) - timedelta(minutes=minutes_ago)
    lines = []
    for age, (message, extra) in zip(range(len(messages), 0, -1), messages, strict=True):
        record = {"type": message["role"], "uuid": str(uuid.uuid4()), "sessionId": session, "cwd": str(folder)}
        record |= {"gitBranch": "main", "timestamp": (end - timedelta(seconds=age)).isoformat(), "message": message}
        lines.append(json.dumps(record | extra | fields) + "\n")
    path = transcript_of(folder, session)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(lines))
    return session


def transcript_of(folder, session):
    return Path.home() / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(folder)) / f"{session}.jsonl"


def _messages(prompt, items):
    yield {"role": "user", "content": prompt}, {}
    for number, item in enumerate(items, 1):
        if item is LIMIT:
            content = [{"type": "text", "text": "You've hit your limit"}]
            yield {"role": "assistant", "content": content}, {"error": "rate_limit", "isApiErrorMessage": True}
        elif isinstance(item, str):
            stop = "end_turn" if number == len(items) else "tool_use"
            yield {"role": "assistant", "content": [{"type": "text", "text": item}], "stop_reason": stop}, {}
        else:
            name, arguments, output, failed = item
            call = {"type": "tool_use", "id": uuid.uuid4().hex, "name": name, "input": arguments}
            result = {"type": "tool_result", "tool_use_id": call["id"], "content": output, "is_error": failed}
            yield {"role": "assistant", "content": [call], "stop_reason": "tool_use"}, {}
            yield {"role": "user", "content": [result]}, {}
