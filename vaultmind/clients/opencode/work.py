"""OpenCode's tool calls as steps, to-do lists, answers and reports."""

import posixpath
import re

from vaultmind.clients.parsing.calls import (
    Call,
    agent_call,
    as_exit_code,
    command_call,
    edit_call,
    other_call,
    patch_calls,
)
from vaultmind.clients.parsing.draft import Draft
from vaultmind.clients.parsing.fields import Record, as_list, as_name, as_record, as_records, as_text, joined_text
from vaultmind.clients.parsing.injected import element
from vaultmind.text.patterns import lazy_regex

_AGENT_TOOLS = ("task", "subagent")
_NO_STEP = ("todowrite", "todoread", "question")
_EXIT_NOTE = lazy_regex(r"\s*Exited with code -?\d+\s*\Z|\A\(no output\)\s*\Z")
_REPORT = lazy_regex(r'\s*<(task|subagent) ([^>]*\bstate="completed"[^>]*)>(.*)</\1>\s*', re.DOTALL)
_DESCRIPTION = lazy_regex(r'description="([^"]*)"')
_STOCK_REFUSAL = lazy_regex(r"Permission denied|The user (?:rejected|declined|dismissed)")
_MOST_SNAPSHOT_EDITS = 50  # a checkout or a formatter can change thousands


def add_tool_call(draft: Draft, part: Record, cwd: str) -> list[Call]:
    """Add a tool call with its result, and return its steps. A patch has one for each file."""
    name, state = as_text(part.get("name")), as_record(part.get("state"))
    arguments, metadata = as_record(state.get("input")), as_record(state.get("metadata"))
    calls = [draft.start("", call) for call in _calls_of(name, arguments, metadata, cwd)]
    output = joined_text(state.get("content"))
    if state.get("status") == "error":
        _fail(draft, calls, as_record(state.get("error")), output)
    elif state.get("status") != "completed":
        return calls
    elif name == "todowrite":
        draft.set_todo(as_records(arguments.get("todos")))
    elif name == "question":
        for question, answer in zip(
            as_records(arguments.get("questions")), as_list(metadata.get("answers")), strict=False
        ):
            draft.add_answer(as_text(question.get("question")), ", ".join(map(as_text, as_list(answer))))
    else:
        for call in calls:
            _succeed(draft, call, name, metadata, output)
    return calls


def add_snapshot_edits(draft: Draft, calls: list[Call], changed: list[str]) -> None:
    """Add the files that changed while a command or a subagent ran, as OpenCode's snapshots show."""
    if all(call.kind in ("edit", "read") for call in calls):
        return  # any other change was the person's own
    edited = {_absolute(draft, call.subject) for call in calls if call.kind == "edit"}
    for file in [file for file in changed if _absolute(draft, file) not in edited][:_MOST_SNAPSHOT_EDITS]:
        draft.finish(draft.start("", Call("edit", file)))


def subagent_report(text: str) -> tuple[str, str]:
    """Return what a subagent was asked and what it concluded, or two empty strings for any other text."""
    if not (found := _REPORT.fullmatch(text)):
        return "", ""
    described = _DESCRIPTION.search(found[2])
    asked = described[1] if described else element(found[3], "summary")
    return agent_call("", asked).subject, element(found[3], "task_result") or found[3]


def _absolute(draft: Draft, file: str) -> str:
    return posixpath.normpath(posixpath.join(draft.opening.cwd, file))


def _calls_of(name: str, arguments: Record, metadata: Record, cwd: str) -> list[Call]:
    path = arguments.get("filePath") or arguments.get("path")
    if name in _NO_STEP:
        return []
    if name in ("bash", "shell"):
        return [command_call(as_text(arguments.get("command")), as_name(arguments.get("workdir")), cwd)]
    if name in ("write", "edit", "multiedit"):
        return [edit_call(path, arguments)]
    if name in ("apply_patch", "patch"):
        return patch_calls(as_text(arguments.get("patchText")))
    if name == "read":
        return [Call("read", as_name(path))]
    if name in _AGENT_TOOLS:
        return [agent_call(arguments.get("subagent_type") or arguments.get("agent"), arguments.get("description"))]
    if scripted := as_records(metadata.get("toolCalls")):  # version 2 calls MCP tools from a script
        return [other_call(as_text(call.get("tool")), call.get("input")) for call in scripted]
    return [other_call(name, arguments)]


def _succeed(draft: Draft, call: Call, name: str, metadata: Record, output: str) -> None:
    if metadata.get("status") == "running" or metadata.get("background"):
        return
    if call.kind == "run":
        exit_code = as_exit_code(metadata.get("exit"))
        draft.finish(call, "failed" if metadata.get("timeout") else "ok", _EXIT_NOTE.sub("", output), exit_code)
    elif name in _AGENT_TOOLS:
        draft.finish(call)
        draft.add_report(call.subject, subagent_report(output)[1] or element(output, "task_result") or output)
    elif name == "skill":
        draft.finish(call)
        draft.add_instructions(output.partition(">")[2].partition("Base directory for this skill:")[0])
    else:
        draft.finish(call, "ok", output)


def _fail(draft: Draft, calls: list[Call], error: Record, output: str) -> None:
    message = as_text(error.get("message"))
    for call in calls:
        if error.get("type") == "aborted":
            draft.finish(call, "unfinished", _EXIT_NOTE.sub("", output))
        elif error.get("type") == "permission.rejected":
            draft.finish(call, "refused")
        else:
            draft.finish(call, "failed", f"{output}\n{message}".strip())
    if error.get("type") == "permission.rejected" and not _STOCK_REFUSAL.match(message):
        draft.add_typed(message)  # the person's reason
