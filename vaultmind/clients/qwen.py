"""Qwen Code: `~/.qwen/projects/<slug>/chats/<session>.jsonl`.

Its records are linked like Claude Code's, and hold messages in Gemini's parts.
"""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from vaultmind.clients.client import NOT_A_SESSION, Client, Sessions, configured_folder, entries, read_small_file
from vaultmind.clients.parsing.calls import Call, agent_call, as_exit_code, command_call, edit_call, other_call
from vaultmind.clients.parsing.draft import Draft, Mark
from vaultmind.clients.parsing.fields import Record, as_name, as_record, as_records, as_text, as_time, text_blocks
from vaultmind.clients.parsing.file_source import FileSource, first_records, opened
from vaultmind.clients.parsing.injected import element, unwrap, without_elements
from vaultmind.clients.parsing.limits import stated_reset
from vaultmind.clients.parsing.parser import FileParser, failure_ending
from vaultmind.clients.parsing.position import Context, Place
from vaultmind.clients.settings.entries import McpServer
from vaultmind.clients.settings.hooks import JsonHooks
from vaultmind.clients.templates import Commands, Template, command_files, markdown_templates
from vaultmind.errors import FormatError
from vaultmind.nodes.work import StepStatus
from vaultmind.text.patterns import lazy_regex

_OWN_TAGS = ("qwen:user-prompt-submit-context", "system-reminder")
_REFERENCED_FILES = "--- Content from referenced files ---"
_MAIN_PROMPT_ID = "########"  # a subagent's requests, and those for titles and suggestions, have other ids
_EDIT_TOOLS = ("write_file", "edit", "replace", "notebook_edit")
_AGENT_TOOLS = ("agent", "task")
_NO_STEP = ("todo_write", "ask_user_question", "exit_plan_mode")
_IN_BACKGROUND = lazy_regex(r"Background shell started\.\nid: (\S+)")
_SHELL_REPORT = lazy_regex(r"(?ms)^Output: (?:\(empty\))?(.*)\nError: [^\n]*\nExit Code: (\S+)")
_BUILT_IN = {
    r"Base directory for this skill: [^\n]*/([^\n/]+)\nImportant: (?:.*<skill-args>(.*)</skill-args>)?": r"/\1 \2",
    r"You are Qwen Code, an interactive CLI agent\. Analyze the current directory": "/init",
}


class _Command(NamedTuple):
    """A slash command, whose expansion is the next prompt."""

    mark: Mark
    words: str


class QwenParser(FileParser):
    format = client = "qwen"

    def __init__(self, source: FileSource, context: Context) -> None:
        super().__init__(source, context)
        self._command: _Command | None = None
        self._commands = Commands(_templates_for, _BUILT_IN)
        self._keys_by_parent: dict[str, str] = {}  # a rewind goes back to the record before a prompt
        self._arguments: dict[str, Record] = {}  # of the open turn's calls, by id
        self._background: dict[str, Call] = {}  # its commands that are still running, by the shell's id
        self._agents: list[str] = []  # the ids of its calls of subagents

    @staticmethod
    def recognises(record: Record) -> bool:
        message = as_record(record.get("message"))
        return "sessionId" in record and ("systemPayload" in record or ("parts" in message and "role" in message))

    def feed(self, record: Record) -> None:
        kind, time = record.get("type"), as_time(record.get("timestamp"))
        if record.get("isSidechain"):
            self.is_subagent = not self.context.ordinal
        elif kind == "user":
            self._user(record, time)
        elif kind == "system":
            self._system(record, as_record(record.get("systemPayload")), time)
        elif kind == "assistant":
            self.saw_conversation = True
            if self.draft:
                self._reply(self.draft, _parts(record), time)
        elif kind == "tool_result":
            if self.draft:
                self._results(self.draft, record, time)
        else:
            self.note_unknown(record)

    def close(self, draft: Draft) -> None:
        """Add the edits of the turn's subagents. Each has a file of its own, named after the call that started it."""
        if self._agents:
            folder = self.source.path.parent.parent / "subagents" / self.source.path.stem
            endings = tuple(f"-{identifier}.jsonl" for identifier in self._agents)
            for file in sorted(entry.path for entry in entries(folder) if entry.name.endswith(endings)):
                with suppress(FormatError):
                    for path in _files_edited_in(Path(file)):
                        draft.start("", Call("edit", path, status="ok"))

    def _user(self, record: Record, time: datetime | None) -> None:
        text = "\n\n".join(text_blocks(_parts(record))).partition(_REFERENCED_FILES)[0]
        subtype, command = record.get("subtype"), self._command
        is_typed = record.get("provenance", "system" if subtype else "real_user") == "real_user"
        words, _, continues, had_brief = unwrap(text if is_typed else "", _OWN_TAGS)
        self._command = None
        sent = without_elements(text, _OWN_TAGS).strip()
        typed = self._typed_command(record, sent, time) if is_typed else ""
        if typed and not command:
            command = _Command(self.mark(), typed)
        if self.draft and subtype == "mid_turn_user_message":
            self.draft.add_typed(typed or words)
            self.draft.add_instructions(sent if typed else "")
        elif command and (is_typed or subtype == "goal_runtime"):
            draft = self._open(record, time, command.mark)
            draft.add_typed(command.words)
            draft.add_instructions(sent if is_typed else "")
        elif words or had_brief or (is_typed and any("text" not in part for part in _parts(record))):
            draft = self._open(record, time, self.mark())
            draft.describe(continues=continues)
            draft.add_typed(words)
        elif self.draft:
            self._notification(self.draft, text)
            self.advance(time, "open")
        elif not is_typed:  # a schedule or a goal has started the session
            self._open(record, time, self.mark())

    def _typed_command(self, record: Record, sent: str, time: datetime | None) -> str:
        """Return the command that expanded to `sent`, if any. Under `qwen -p`, no record of it comes first."""
        shown = as_text(as_record(record.get("systemPayload")).get("displayText")).strip()  # if a hook added context
        if shown.startswith("/") and not sent.startswith(shown):
            return shown
        return self._commands.typed_for(sent, as_name(record.get("cwd")) or self.context.cwd, time)

    def _open(self, record: Record, time: datetime | None, mark: Mark) -> Draft:
        context = self.context
        context.session = context.session or as_name(record.get("sessionId"))
        context.cwd, context.branch = as_name(record.get("cwd")) or context.cwd, as_name(record.get("gitBranch"))
        context.forked_from = as_name(as_record(record.get("forkedFrom")).get("sessionId")) or context.forked_from
        draft = self.begin(as_name(record.get("uuid")), time, mark)
        self._keys_by_parent[as_name(record.get("parentUuid"))] = draft.opening.key
        self._arguments, self._background, self._agents = {}, {}, []
        return draft

    def _system(self, record: Record, payload: Record, time: datetime | None) -> None:
        subtype = record.get("subtype")
        if subtype == "chat_compression":
            self.note_compaction(time)
        elif subtype == "custom_title":
            self.note_title(payload.get("customTitle"))
        elif subtype == "parent_session":  # an agent started this session, and wrote its prompt
            self.context.is_scripted = True
        elif subtype == "rewind":
            self._command = None
            self.take_back(self._keys_by_parent.get(as_name(record.get("parentUuid")), ""), time)
        elif subtype == "slash_command" and payload.get("phase") == "invocation":
            words = as_text(payload.get("rawCommand"))
            is_sent = payload.get("sentToModel") or re.match(r"/goal \S+\s+\S", words)
            self._command = _Command(self.mark(), words) if is_sent else None
        elif subtype == "ui_telemetry":
            self._request_failed(as_record(payload.get("uiEvent")), time)

    def _request_failed(self, event: Record, time: datetime | None) -> None:
        """Note a failed request, which is the only sign of a limit. A reply after a retry opens the turn again."""
        is_ours = _MAIN_PROMPT_ID in as_text(event.get("prompt_id")) and not event.get("subagent_name")
        if event.get("event.name") != "qwen-code.api_error" or not is_ours:
            return
        if self.draft and self.draft.ending not in ("complete", "interrupted"):
            message = as_text(event.get("error_message"))
            is_aborted = "abort" in as_text(event.get("error_type")).lower()
            ending = "interrupted" if is_aborted else failure_ending(f"{as_name(event.get('status_code'))} {message}")
            self.advance(time, ending, stated_reset(message, time))

    def _reply(self, draft: Draft, parts: list[Record], time: datetime | None) -> None:
        text = "".join(text_blocks(parts))
        draft.add_reply(text)
        requests = [as_record(part["functionCall"]) for part in parts if "functionCall" in part]
        for request in requests:
            identifier, name = as_name(request.get("id")), as_text(request.get("name"))
            arguments = self._arguments[identifier] = as_record(request.get("args"))
            if name == "exit_plan_mode":
                draft.put_reply(identifier, as_text(arguments.get("plan")))
            elif name not in _NO_STEP:
                draft.calls.pop(identifier, None)  # some models give every call the same id
                draft.start(identifier, _call_of(name, arguments, self.context.cwd))
            if name in _AGENT_TOOLS:
                self._agents.append(identifier)
        self.advance(time, "complete" if text.strip() and not requests else "open")

    def _results(self, draft: Draft, record: Record, time: datetime | None) -> None:
        outcome = as_record(record.get("toolCallResult"))
        for part in _parts(record):
            if response := as_record(part.get("functionResponse")):
                self._result(draft, response, outcome)
        if draft.ending == "open":
            self.advance(time, "interrupted" if outcome.get("status") == "cancelled" else "open")

    def _result(self, draft: Draft, response: Record, outcome: Record) -> None:
        identifier, name, given = as_name(response.get("id")), response.get("name"), as_record(response.get("response"))
        text, shown = as_text(given.get("error") or given.get("output")), as_record(outcome.get("resultDisplay"))
        status = outcome.get("status") or ("error" if "error" in given else "success")
        call = None if name in _NO_STEP else draft.calls.get(identifier)
        if not call:
            if status == "success":
                self._record_special_result(draft, identifier, name, text, shown)
        elif status == "cancelled" or outcome.get("errorType") == "execution_denied":
            draft.finish(call, "refused" if status != "cancelled" or "did not allow" in text else "unfinished")
        elif call.kind == "run" and (started := _IN_BACKGROUND.match(text)):
            self._background[started[1]] = call
        elif call.kind == "run" and shown.get("exitCode") is not None:
            draft.finish(call, "ok", as_text(shown.get("output")), as_exit_code(shown["exitCode"]))
        elif call.kind == "run" and (report := _SHELL_REPORT.search(text)):
            draft.finish(call, "ok" if status == "success" else "failed", report[1], as_exit_code(report[2]))
        elif status != "success":
            draft.finish(call, "failed", text)
        elif name in _AGENT_TOOLS:
            draft.finish(call)
            if shown.get("status") == "completed":
                draft.add_report(call.subject, text)
        elif name == "skill":
            draft.finish(call)
            draft.add_instructions(text)
        else:
            draft.finish(call, "ok", text)

    def _record_special_result(self, draft: Draft, identifier: str, name: object, text: str, shown: Record) -> None:
        """Record a tool result that is not kept as a step: a to-do list, answers or an approved plan."""
        if name == "todo_write" and "todos" in (arguments := self._arguments.get(identifier, {})):
            draft.set_todo(as_records(arguments["todos"]))
        elif name == "ask_user_question":
            for answer in as_records(shown.get("answers")):
                draft.add_answer(as_text(answer.get("question")), as_text(answer.get("answer")))
        elif name == "exit_plan_mode" and text.startswith("User approved"):
            draft.approve_plan(identifier)

    def _notification(self, draft: Draft, text: str) -> None:
        if call := self._background.pop(element(text, "task-id"), None):
            status: StepStatus = "ok" if element(text, "status") == "completed" else "failed"
            from html import unescape  # slow to import, and seldom needed

            output = unescape(text.partition("<output-tail ")[2].partition(">")[2].partition("</output-tail>")[0])
            draft.finish(call, status, output, as_exit_code(element(text, "exit-code")))
        else:
            draft.add_report(element(text, "summary") or "Background task", element(text, "result"))


def _parts(record: Record) -> list[Record]:
    return as_records(as_record(record.get("message")).get("parts"))


def _call_of(name: str, arguments: Record, cwd: str) -> Call:
    if name == "run_shell_command":
        return command_call(as_text(arguments.get("command")), as_name(arguments.get("directory")), cwd)
    if name in _EDIT_TOOLS:
        return edit_call(arguments.get("file_path") or arguments.get("notebook_path"), arguments)
    if name == "read_file":
        return Call("read", as_name(arguments.get("file_path") or arguments.get("absolute_path")))
    if name in _AGENT_TOOLS:
        return agent_call(arguments.get("subagent_type"), arguments.get("description"))
    return other_call(name, arguments)


def _files_edited_in(transcript: Path) -> list[str]:
    files: dict[str, str] = {}  # by the call's id
    with opened(transcript) as source:
        for part in (part for record in source.records(Place()) for part in _parts(record)):
            request, response = as_record(part.get("functionCall")), as_record(part.get("functionResponse"))
            if request.get("name") in _EDIT_TOOLS:
                files[as_name(request.get("id"))] = _call_of(
                    request["name"], as_record(request.get("args")), ""
                ).subject
            elif "error" in as_record(response.get("response")):
                files.pop(as_name(response.get("id")), None)
    return list(files.values())


def _home() -> Path:
    return configured_folder("QWEN_HOME", ".qwen")


def _templates_for(cwd: Path) -> Iterator[Template]:
    import tomllib  # late, since every command imports the clients

    for folder in (cwd / ".qwen/commands", _home() / "commands"):
        yield from markdown_templates(folder, ":")
        for name, file in command_files(folder, ".toml", ":"):
            with suppress(tomllib.TOMLDecodeError):
                yield Template(name, as_text(tomllib.loads(read_small_file(file)).get("prompt")), file)


def _history(_worktrees: Sequence[Path] | None) -> Iterator[tuple[str, None]]:
    top = configured_folder("QWEN_RUNTIME_DIR", "") if os.environ.get("QWEN_RUNTIME_DIR") else _home()
    for project in entries(top / "projects"):
        # Logs such as `<session>.ledger.jsonl` lie beside the sessions.
        chats = [*entries(f"{project.path}/chats"), *entries(f"{project.path}/chats/archive")]
        yield from ((chat.path, None) for chat in chats if chat.name.partition(".")[2] == "jsonl")


def _started_in(path: Path) -> str | None:
    for record in first_records(path, 10):
        if cwd := as_name(record.get("cwd")):
            return NOT_A_SESSION if record.get("isSidechain") else cwd
    return None


QWEN = Client(
    name="qwen",
    title="Qwen Code",
    home=_home,
    history=_history,
    started_in=_started_in,
    parsers=(QwenParser,),
    hooks=JsonHooks(
        template="qwen.json",
        user_file=lambda: _home() / "settings.json",
        project_file=".qwen/settings.json",
        off_switch=(("disableAllHooks",), True),
    ),
    mcp=McpServer(user_file=lambda: _home() / "settings.json", project_file=".qwen/settings.json"),
    program="qwen",
    prompt_arguments=lambda prompt: ["--prompt-interactive", prompt],
    sessions=Sessions(
        new="--session-id",
        resume="--resume",
        choosing=("-r", "--continue", "-c"),
        retries_for=timedelta(minutes=3),  # it records each failed try, but neither a wait nor the start of a reply
    ),
)
