"""Turning the messages of OpenCode 1 into the shapes of OpenCode 2, so that one parser reads both."""

from collections.abc import Iterator
from typing import NamedTuple

from vaultmind.clients.parsing.fields import Record, as_list, as_name, as_record, as_records, as_text

_USER_SHELL = "The following tool was executed by the user"
_ABORTED_COMMAND = "User aborted the command"
_FEEDBACK = "with the following feedback: "
_REFUSALS = ("The user rejected permission", "The user has specified a rule", "The user dismissed")
_ABORTS = ("Tool execution aborted", "Tool execution was interrupted", "Cancelled")


class Retry(NamedTuple):
    """A wait for the next try. Both times are milliseconds since 1970."""

    noted: int
    at: int


def converted(messages: list[Record], retry: Retry | None) -> list[Record]:
    """Convert a session's messages, each of which has its parts as `content`."""
    shell_commands = {message["id"] for message in messages if _USER_SHELL in _texts(message, synthetic=True)}
    records: list[Record] = []
    for message in messages:
        if message["type"] == "user":
            records += _from_user(message)
        elif as_name(message.get("parentID")) not in shell_commands:  # the person typed `!command`
            records.append(_from_assistant(message, retry))
    return records


def _parts(message: Record, kind: str) -> list[Record]:
    return [part for part in as_records(message["content"]) if part.get("type") == kind]


def _texts(message: Record, *, synthetic: bool) -> list[str]:
    parts = (part for part in _parts(message, "text") if not part.get("ignored"))
    return [as_text(part.get("text")) for part in parts if bool(part.get("synthetic")) == synthetic]


def _from_user(message: Record) -> Iterator[Record]:
    common = {"id": message["id"], "time": message["time"]}
    typed, added = _texts(message, synthetic=False), _texts(message, synthetic=True)
    if _parts(message, "compaction"):
        return  # the summary that follows says how it went
    if typed or _parts(message, "file"):
        notes = (as_record(part.get("metadata")).get("vaultmind") for part in _parts(message, "text"))
        yield common | {"type": "user", "text": "\n\n".join(typed), "vaultmind": next(filter(None, notes), None)}
    elif subtasks := _parts(message, "subtask"):  # a command that runs in a subagent
        yield common | {"type": "user", "text": f"/{as_name(subtasks[0].get('command'))}"}
        yield common | {"type": "skill", "text": subtasks[0].get("prompt")}
    else:
        yield from (common | {"type": "synthetic", "text": text} for text in added)


def _from_assistant(message: Record, retry: Retry | None) -> Record:
    record = {"id": message["id"], "time": message["time"], "error": _error(as_record(message.get("error")))}
    if message.get("summary") is True:
        return record | {"type": "compaction", "status": "failed" if record["error"] else "completed"}
    parts = as_records(message["content"])
    content = [_tool(part) if part.get("type") == "tool" else part for part in parts if not part.get("synthetic")]
    files = [file for patch in _parts(message, "patch") for file in as_list(patch.get("files"))]
    record |= {"type": "assistant", "content": content, "snapshot": {"files": files}, "finish": message.get("finish")}
    if retry and _was_waiting(message, retry):
        record["retry"] = {"at": retry.at}
        record["time"] = message["time"] | {"updated": retry.noted}
    return record


def _was_waiting(message: Record, retry: Retry) -> bool:
    """Return whether the wait began during this message, and the model has sent nothing since."""
    created, completed = message["time"].get("created"), message["time"].get("completed")
    if not isinstance(created, int) or created > retry.noted:
        return False
    if isinstance(completed, int) and completed < retry.noted:
        return False
    return all(part.get("updated", 0) <= retry.noted for part in as_records(message["content"]))


def _error(error: Record) -> Record:
    if not error:
        return {}
    data = as_record(error.get("data"))
    headers = as_record(data.get("responseHeaders"))
    seconds = as_name(headers.get("retry-after"))
    return {
        "type": "aborted" if error.get("name") == "MessageAbortedError" else "other",
        "message": data.get("message"),
        "status": data.get("statusCode"),
        "response": {"body": data.get("responseBody")},
        "retryAfterMs": int(seconds) * 1000 if seconds.isdecimal() else None,
    }


def _tool(part: Record) -> Record:
    state = as_record(part.get("state"))
    output, failure = as_text(state.get("output")), as_text(state.get("error"))
    output, _, remarks = output.partition("<shell_metadata>") if part.get("tool") == "bash" else (output, "", "")
    error: Record = {"message": failure}
    if _ABORTED_COMMAND in remarks or failure.startswith(_ABORTS):
        error = {"type": "aborted"}
    elif failure.startswith(_REFUSALS):
        error = {"type": "permission.rejected", "message": failure.partition(_FEEDBACK)[2]}
    elif remarks and as_record(state.get("metadata")).get("exit") is None:  # it ran out of time
        error = {"type": "timeout", "message": remarks.partition("</shell_metadata>")[0]}
    status = "error" if "type" in error else state.get("status")
    return {
        "type": "tool",
        "name": part.get("tool"),
        "state": state | {"status": status, "content": output, "error": error},
    }
