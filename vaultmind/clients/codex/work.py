"""Codex's tool calls. Each is recorded as the model's call and its result, and in most versions as an event too.

The call comes first and is all that a cut-off turn may have. The event is the more exact, so it overrides the call.
"""

import re
import shlex
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import unquote

from vaultmind.clients.codex.scripts import calls_in
from vaultmind.clients.parsing.calls import Call, agent_call, as_exit_code, command_call, other_call, patch_calls
from vaultmind.clients.parsing.draft import Draft
from vaultmind.clients.parsing.fields import (
    Record,
    as_list,
    as_name,
    as_record,
    as_records,
    as_text,
    joined_text,
    text_blocks,
)
from vaultmind.clients.parsing.file_source import decode_object
from vaultmind.nodes.work import StepStatus
from vaultmind.text.patterns import lazy_regex

_SHELL_TOOLS = ("exec_command", "shell", "shell_command", "container.exec", "local_shell")
_NO_STEP = ("wait_agent", "close_agent", "list_agents", "get_goal")
_HEADER_LINE = lazy_regex(
    r"(?m)^(?:Process exited with code|Exit code:) (-?\d+)$|^Process running with session ID (\d+)$"
)
_SCRIPT_HEADER = lazy_regex(r"Script (completed|failed|terminated|running with cell ID (\w+))\n(?:.*\n)?Output:\n?")
_REFUSAL = lazy_regex(r"[^\n]{0,300}?(?:rejected by user|Rejected\(|rejected due to)|patch rejected")
_TOOL_ERROR = lazy_regex(r"\w+(?: \w+)? failed\b|failed to |execution error|unsupported call")
_ENDED: dict[str, StepStatus] = {"failed": "failed", "declined": "refused"}


class _Result(NamedTuple):
    status: StepStatus
    output: str = ""
    exit_code: int | None = None
    process: str = ""  # of a command that is still running


@dataclass
class _Pending:
    """One call of the model's, which may be a script of several."""

    parts: list[list[Call]] = field(default_factory=list)  # the steps of each tool that it calls
    is_script: bool = False
    placeholder: Call | None = None  # for a script whose calls cannot be read


class CodexWork:
    """The tool calls of one turn."""

    def __init__(self, draft: Draft) -> None:
        self.has_set_a_goal = False
        self._draft = draft
        self._pending: dict[str, _Pending] = {}  # by call id
        self._cells: dict[str, _Pending] = {}  # scripts that are still running
        self._processes: dict[str, Call] = {}
        self._awaiting_event: list[Call] = []
        self._ended_by_event: set[Call] = set()
        self._agents: dict[str, Call] = {}  # subagents, by id or path

    def call(self, identifier: str, item: Record, cwd: str) -> None:
        name = as_text(item.get("name")) or as_text(item.get("type")).removesuffix("_call")
        arguments = decode_object(item.get("arguments") or item.get("action")) or {"input": item.get("input")}
        if name == "exec" and (script := as_text(item.get("input"))):
            parts = [(tool, self._start(tool, given, cwd)) for tool, given in calls_in(script)]
            pending = _Pending([calls for tool, calls in parts if tool != "update_plan"], is_script=True)
            if not any(pending.parts) and "update_plan" not in script:
                pending.placeholder = self._draft.start("", other_call(name, script))
                pending.parts = [[pending.placeholder]]
        elif name == "wait" and "cell_id" in arguments:
            pending = self._cells.pop(as_name(arguments["cell_id"]), _Pending())
        else:
            pending = _Pending([self._start(name, arguments, cwd)])
        self._pending[identifier] = pending

    def result(self, identifier: str, output: object) -> None:
        if not (pending := self._pending.pop(identifier, None)):
            return
        texts = text_blocks(output) or [as_text(as_record(output).get("content"))]
        if pending.is_script and (header := _SCRIPT_HEADER.match(texts[0])):
            texts = [*filter(None, [texts[0][header.end() :]]), *texts[1:]]
            if header[2]:
                self._cells[header[2]] = pending
                return
            if header[1] != "completed":
                status: StepStatus = "failed" if header[1] == "failed" else "unfinished"
                self._set_results(pending, _Result(status, "\n".join(texts)))
                return
        if len(texts) == len(pending.parts):
            for calls, text in zip(pending.parts, texts, strict=True):
                self._set_result(calls, _result_of(text, is_printed=pending.is_script))
        else:
            self._set_results(pending, _result_of("\n".join(texts), is_printed=False))

    def command_ended(self, identifier: str, event: Record, cwd: str) -> None:
        if event.get("source") in ("user_shell", "unified_exec_interaction"):
            return
        folder = unquote(as_name(event.get("cwd")).removeprefix("file://"))
        script = _script_of(event.get("command"))
        call = self._processes.get(as_name(event.get("process_id"))) or self._step_for(
            identifier, command_call(script, folder, cwd), script
        )
        exit_code, status = as_exit_code(event.get("exit_code")), _ENDED.get(as_text(event.get("status")), "ok")
        if exit_code == -1 or status == "refused":  # it was killed, or never started
            status, exit_code = "refused" if status == "refused" else "unfinished", None
        self._ended_by_event.add(call)
        self._draft.finish(call, status, as_text(event.get("aggregated_output")) or call.output, exit_code)

    def patch_ended(self, identifier: str, event: Record) -> None:
        status = _ENDED.get(as_text(event.get("status")), "failed" if event.get("success") is False else "ok")
        changes = as_record(event.get("changes"))
        if not changes:
            self._set_results(self._pending.pop(identifier, _Pending()), _Result(status, as_text(event.get("stderr"))))
        for path, change in changes.items():
            how = as_record(change)
            for name in filter(None, map(as_name, (path, how.get("move_path")))):
                call = self._step_for(identifier, Call("edit", name), name)
                call.subject, call.diff = name, as_text(how.get("unified_diff")) or call.diff
                if how.get("type") == "add":
                    call.replaced = ("", as_text(how.get("content")))
                self._ended_by_event.add(call)
                self._draft.finish(call, status, as_text(event.get("stderr")))
        for calls in self._pending.get(identifier, _Pending()).parts:
            for call in calls:
                if call.kind == "edit" and call not in self._ended_by_event:
                    self._draft.drop(call)

    def tool_ended(self, identifier: str, item: Record) -> None:
        """Record the result of a call to an MCP server."""
        tool = as_name(item.get("tool"))
        made = other_call(f"mcp__{as_name(item.get('server'))}__{tool}", item.get("arguments"))
        call = self._step_for(identifier, made, tool)
        error = as_text(as_record(item.get("error")).get("message"))
        self._ended_by_event.add(call)
        status = _ENDED.get(as_text(item.get("status")), "ok")
        self._draft.finish(call, status, error or joined_text(as_record(item.get("result")).get("content")))

    def searched(self, item: Record) -> None:
        self._draft.finish(self._draft.start("", other_call("web_search", item.get("action"))))

    def agent_message(self, item: Record) -> None:
        header, _, conclusion = joined_text(item.get("content")).partition("Payload:\n")
        if "FINAL_ANSWER" in header:
            self.agent_ended(as_name(item.get("author")), {"completed": conclusion})

    def agent_ended(self, agent: str, status: object) -> None:
        """Record a subagent's end. Its status is `{"completed": conclusion}` or `{"errored": why}`."""
        conclusion, error = (as_text(as_record(status).get(key)) for key in ("completed", "errored"))
        call = self._agents.get(agent)
        if call and (error or "completed" in as_record(status)):
            self._draft.finish(call, "failed" if error else "ok", error)
        self._draft.add_report(call.subject if call else f"Agent {agent}", conclusion)

    def _start(self, name: str, arguments: Record, cwd: str) -> list[Call]:
        self.has_set_a_goal |= name == "create_goal"
        if name == "update_plan":
            if isinstance(arguments.get("plan"), list):
                self._draft.set_todo(as_records(arguments["plan"]))
            return []
        if name == "write_stdin" and (process := self._processes.get(as_name(arguments.get("session_id")))):
            return [process]
        calls = [self._draft.start("", call) for call in _calls_of(name, arguments, cwd) if call.subject]
        self._awaiting_event += calls
        return calls

    def _step_for(self, identifier: str, made: Call, text: str) -> Call:
        """Return the unfinished step that an event is about. If there is none, add `made` to the turn and return it."""
        own = [call for calls in self._pending.get(identifier, _Pending()).parts for call in calls]
        for call in (*own, *self._awaiting_event):
            is_open = call.status == "unfinished" and call not in self._ended_by_event
            if (
                is_open
                and call.kind == made.kind
                and (_is_named(call, text) or (own == [call] and call.kind != "edit"))
            ):
                return call
        for pending in (*self._pending.values(), *self._cells.values()):
            if pending.placeholder:
                self._draft.drop(pending.placeholder)
        return self._draft.start(identifier and f"{identifier} {text}", made)

    def _set_results(self, pending: _Pending, result: _Result) -> None:
        """Record a script's result on its calls. The last gets all the output, which cannot be divided among them."""
        for calls in pending.parts[:-1]:
            self._set_result(calls, _Result("ok" if result.status == "ok" else "unfinished"))
        for calls in pending.parts[-1:] or [[]]:
            self._set_result(calls, result)

    def _set_result(self, calls: list[Call], result: _Result) -> None:
        answer = decode_object(result.output) if not calls or calls[0].subject.startswith("Agent") else {}
        for agent, status in as_record(answer.get("status")).items():
            self.agent_ended(agent, status)
        for call in calls:
            if agent := as_name(answer.get("agent_id") or answer.get("task_name")):
                self._agents[agent] = call
            elif call.subject.startswith("Agent") and call.kind == "call":
                self._draft.finish(call, "failed", result.output)
            elif call not in self._ended_by_event:
                is_polled = call in self._processes.values()
                if is_polled and result.exit_code is None:  # whatever became of the poll, the command has not ended
                    result = result._replace(status=call.status)
                output = f"{call.output}\n{result.output}" if is_polled else result.output
                self._draft.finish(call, result.status, output, result.exit_code)
            if result.process:
                self._processes[result.process] = call
        self._awaiting_event = [call for call in self._awaiting_event if call.status == "unfinished"]


def _calls_of(name: str, arguments: Record, cwd: str) -> list[Call]:
    if name == "apply_patch":
        return patch_calls(as_text(arguments.get("input")))
    if name in _SHELL_TOOLS:
        command = arguments.get("cmd") or arguments.get("command")
        for part in map(as_text, as_list(command)):  # older versions patch through the shell
            if part.lstrip().startswith("*** Begin Patch") or ("apply_patch" in part and "\n*** Begin Patch" in part):
                return patch_calls(part)
        return [command_call(_script_of(command), as_name(arguments.get("workdir")), cwd)]
    if name == "spawn_agent":
        return [agent_call(arguments.get("agent_type"), arguments.get("task_name") or arguments.get("message"))]
    if name in ("read_file", "view_image"):
        return [Call("read", as_name(arguments.get("file_path") or arguments.get("path")))]
    return [] if name in (*_NO_STEP, "wait") else [other_call(name, arguments)]


def _script_of(command: object) -> str:
    if isinstance(command, str):
        return command
    words = [as_text(word) for word in as_list(command)]
    return words[-1] if len(words) >= 3 and words[-2] in ("-c", "-lc", "-Command") else shlex.join(words)


def _is_named(call: Call, text: str) -> bool:
    if call.kind == "edit":
        return f"/{text}".endswith(f"/{call.subject.removeprefix('./')}")
    if call.kind == "run":
        return call.subject == text or call.subject.endswith(f" && {text}")
    return call.subject.partition(" ")[0].endswith(re.sub(r"\W", "_", text))


def _result_of(text: str, *, is_printed: bool) -> _Result:
    """Parse a tool's result. With `is_printed`, a script printed it, so it is JSON or only the output."""
    stated = decode_object(text) if text.startswith("{") else {}
    if isinstance(stated.get("output"), str):
        exit_code = as_exit_code(stated.get("exit_code", as_record(stated.get("metadata")).get("exit_code")))
        return _ran(stated["output"], exit_code, as_name(stated.get("session_id")))
    if text.startswith("aborted"):
        return _Result("unfinished")
    if is_printed:
        return _Result("ok", text)
    header, has_output, output = text.partition("\nOutput:\n")
    if has_output and (status := _HEADER_LINE.search(header)):
        return _ran(output, as_exit_code(status[1]), status[2] or "")
    if _REFUSAL.match(text):
        return _Result("refused")
    return _Result("failed", text.replace("\\n", "\n")) if _TOOL_ERROR.match(text) else _Result("ok", text)


def _ran(output: str, exit_code: int | None, process: str) -> _Result:
    if process and exit_code is None:
        return _Result("unfinished", output, process=process)
    return _Result("failed" if exit_code else "ok", output, exit_code)
