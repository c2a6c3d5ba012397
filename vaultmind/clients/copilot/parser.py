"""The parser of Copilot CLI's events. The client's package has their schema, `session-events.schema.json`."""

import re
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from vaultmind.clients.copilot.todos import TodoTable
from vaultmind.clients.parsing.calls import Call, agent_call, as_exit_code, other_call, patch_calls
from vaultmind.clients.parsing.draft import Draft, Mark
from vaultmind.clients.parsing.fields import Record, as_name, as_record, as_records, as_text, as_time
from vaultmind.clients.parsing.file_source import FileSource
from vaultmind.clients.parsing.injected import unwrap
from vaultmind.clients.parsing.limits import stated_reset
from vaultmind.clients.parsing.parser import FileParser, failure_ending
from vaultmind.clients.parsing.position import Context
from vaultmind.errors import FormatError
from vaultmind.text.patterns import lazy_regex

_FORMAT_VERSION = 1
_NOISE = lazy_regex(rb'\{"type":"(?:hook\.|model\.|system\.message|session\.(?:usage|shutdown)|tool\.execution_start)')
_NO_STEP = ("report_intent", "task_complete", "ask_user", "exit_plan_mode", "sql", "read_bash")
_SHELL_TRAILER = lazy_regex(r"\n?<(?:shellId: \S+ completed|exited) with exit code (-?\d+)>\s*\Z")
_STILL_RUNNING = lazy_regex(r"<command [^<>]*?shellId: ([\w-]+)[^<>]*>\s*\Z")
_ANSWER = lazy_regex(r"User (?:responded|selected):(.*)", re.DOTALL)
_REFUSAL_REASON = lazy_regex(r"The user rejected this tool call\. User feedback: (.*)", re.DOTALL)


class _Request(NamedTuple):
    """A tool call that awaits its result."""

    name: str
    arguments: Record
    calls: list[Call]  # several for a patch


class CopilotParser(FileParser):
    format = client = "copilot"

    def __init__(self, source: FileSource, context: Context) -> None:
        super().__init__(source, context)
        self._requests: dict[str, _Request] = {}  # the open turn's, by id
        self._shells: dict[str, Call] = {}  # its commands that are still running, by the shell's id
        self._todo: list[Record] = []
        self._skills: list[tuple[Mark, str]] = []  # those that the next prompt invokes, each with its text

    @staticmethod
    def recognises(record: Record) -> bool:
        return record.get("type") in ("session.start", "user.message", "assistant.message") and "data" in record

    def is_noise(self, line: bytes) -> bool:
        return bool(_NOISE.match(line)) and line.count(b'{"type":"') == 1  # a crash can leave two events on a line

    def feed(self, record: Record) -> None:
        kind, data, time = record.get("type"), as_record(record.get("data")), as_time(record.get("timestamp"))
        if record.get("agentId") or data.get("parentToolCallId"):
            if self.draft:
                self._subagent_event(self.draft, kind, data)
        elif kind in ("session.start", "session.resume"):
            self._note_session(data, as_record(data.get("context")))
        elif kind == "session.context_changed":
            self._note_session({}, data)
        elif kind == "session.compaction_complete":
            if data.get("success") is not False:
                self.note_compaction(time)
        elif kind == "user.message":
            self._prompt(as_name(record.get("id")), data, time)
        elif kind == "skill.invoked" and data.get("trigger") == "user-invoked":
            self._skills.append((self.mark(), as_text(data.get("content"))))
        else:
            self.saw_conversation |= kind == "assistant.message" or "toolRequests" in data
            if self.draft:
                self._progress(self.draft, kind, data, time)
                self._work(self.draft, kind, data)

    def _note_session(self, header: Record, place: Record) -> None:
        if type(version := header.get("version")) is int and version > _FORMAT_VERSION:
            raise FormatError(f"{self.source.path} is in a newer format of Copilot CLI's; upgrade VaultMind.")
        context = self.context
        context.session = context.session or as_name(header.get("sessionId"))
        if cwd := as_name(place.get("cwd")):
            context.cwd, context.branch = cwd, as_name(place.get("branch"))
            context.code_commit = as_name(place.get("headCommit"))

    def _prompt(self, key: str, data: Record, time: datetime | None) -> None:
        source = as_text(data.get("source"))
        is_typed = (source in ("", "user") or source.startswith("command")) and not data.get("isAutopilotContinuation")
        words, _, continues, had_brief = unwrap(as_text(data.get("content")) if is_typed else "")
        is_request = words or had_brief or (is_typed and data.get("attachments"))
        skills, self._skills = self._skills, []
        if self.draft and (not is_request or (data.get("delivery") == "steering" and self.draft.ending == "open")):
            self.draft.add_typed(words)
        elif is_request or not is_typed:
            draft, self._requests, self._shells = self.begin(key, time, skills[0][0] if skills else None), {}, {}
            self.context.code_commit = ""  # it is recorded at the start, and a later turn may follow a commit
            draft.describe(continues=continues)
            draft.add_typed(words)
        if self.draft:
            for _, text in skills:
                self.draft.add_instructions(text)

    def _progress(self, draft: Draft, kind: object, data: Record, time: datetime | None) -> None:
        """Record an event that adds an agent's message or changes how the turn ends.

        Despite its name, `assistant.turn_start` begins one call of the model, and not a turn.
        """
        if kind == "assistant.turn_start":
            self.advance(time, "open")
        elif kind == "assistant.message":
            text, requests = as_text(data.get("content")), as_records(data.get("toolRequests"))
            if data.get("phase") != "thinking":
                draft.add_reply(text)
            for request in requests:
                self._request(draft, request)
            self.advance(time, "open" if requests else "complete")
        elif kind == "session.task_complete":
            draft.add_reply(as_text(data.get("summary")))
            self.advance(time, "open" if data.get("outcome") == "continue" else "complete")
        elif draft.ending != "open":
            return
        elif kind == "abort":
            self.advance(time, "interrupted")
        elif kind == "session.error":
            message = as_text(data.get("message"))
            ending = failure_ending(f"{as_text(data.get('errorType'))} {as_name(data.get('statusCode'))}")
            self.advance(time, ending, stated_reset(message, time))
        elif kind == "tool.execution_complete":
            self.advance(time, "open")

    def _work(self, draft: Draft, kind: object, data: Record) -> None:
        if kind == "tool.execution_complete":
            if request := self._requests.pop(as_name(data.get("toolCallId")), None):
                self._result(draft, request, data)
        elif kind == "skill.invoked":
            draft.add_instructions(as_text(data.get("content")))
        elif kind == "human_response.recorded" and data.get("actor") == "human_response":
            _plan_answered(draft, as_name(data.get("toolCallId")), as_record(data.get("response")))
        elif kind == "system.notification":
            about = as_record(data.get("kind"))
            if (call := self._shells.get(as_name(about.get("shellId")))) and "exitCode" in about:
                draft.finish(call, "ok", call.output, as_exit_code(about["exitCode"]))

    def _subagent_event(self, draft: Draft, kind: object, data: Record) -> None:
        """Take a subagent's edits, and its changes to the to-do list that it shares with the session."""
        if kind == "assistant.message":
            for request in as_records(data.get("toolRequests")):
                if request.get("name") == "sql":
                    self._request(draft, request)
        elif kind == "tool.execution_complete":
            self._work(draft, kind, data)
            for edit in as_records(data.get("fileEdits")):
                draft.start("", Call("edit", as_name(edit.get("path")), status="ok"))

    def _request(self, draft: Draft, request: Record) -> None:
        identifier, name = as_name(request.get("toolCallId")), as_text(request.get("name"))
        arguments = as_record(request.get("arguments"))
        calls = [] if name in _NO_STEP else _calls_of(name, request.get("arguments"), self.context.cwd)
        self._requests[identifier] = _Request(name, arguments, [draft.start("", call) for call in calls])
        if name == "exit_plan_mode":
            draft.put_reply(identifier, as_text(arguments.get("summary")))

    def _result(self, draft: Draft, request: _Request, data: Record) -> None:
        name, arguments, calls = request
        output = as_text(as_record(data.get("result")).get("content"))
        if data.get("success") is False:
            _fail(draft, calls, as_record(data.get("error")))
        elif name == "sql":
            self._sql(draft, as_text(arguments.get("query")))
        elif name == "ask_user":
            if answer := _ANSWER.match(output):
                draft.add_answer(as_text(arguments.get("question") or arguments.get("message")), answer[1])
        elif name == "bash":
            self._shell_output(draft, calls[0], output, data)
        elif name == "read_bash":
            # The command may be an earlier turn's. Its result then gets a step of its own.
            shell = as_name(arguments.get("shellId"))
            call = self._shells.get(shell) or draft.start("", Call("call", f"read_bash {shell}"))
            self._shell_output(draft, call, f"{call.output}\n{output}", data)
        elif name == "task":
            draft.finish(calls[0])
            if arguments.get("mode") != "background":
                draft.add_report(calls[0].subject, output)
        elif name == "read_agent":
            draft.finish(calls[0])
            draft.add_report(f"Agent {as_name(arguments.get('agent_id'))}", output)
        else:
            for call in calls:
                draft.finish(call, "ok", output)

    def _shell_output(self, draft: Draft, call: Call, output: str, data: Record) -> None:
        """Record a command's output and exit code. Copilot's `success` field is ignored, since it is always true."""
        if running := _STILL_RUNNING.search(output[-1000:]):
            self._shells[running[1]] = call
            draft.finish(call, "unfinished", output.removesuffix(running[0]))
            return
        trailer = _SHELL_TRAILER.search(output[-200:])
        code = as_record(data.get("shellExecution")).get("exitCode", trailer and trailer[1])
        draft.finish(call, "ok", output.removesuffix(trailer[0] if trailer else ""), as_exit_code(code))

    def _sql(self, draft: Draft, query: str) -> None:
        is_about_todos = "todo" in query.lower()
        if is_about_todos:
            self.need_earlier_turns()
        items = self._todo_table.after(query)
        if items is None or not is_about_todos:
            draft.finish(draft.start("", Call("call", f"sql {query}")))
        elif items != self._todo:
            self._todo = items
            draft.set_todo(items)

    @cached_property
    def _todo_table(self) -> TodoTable:
        return TodoTable()


def _calls_of(name: str, given: object, cwd: str) -> list[Call]:
    arguments = as_record(given)
    path = as_name(arguments.get("path"))
    if name == "str_replace_editor":  # older versions have one tool for viewing and editing
        name = "view" if arguments.get("command") == "view" else "edit"
    if name == "bash":
        return [Call("run", as_text(arguments.get("command")), cwd)]
    if name == "view":
        return [Call("read", path)]
    if name in ("create", "edit"):
        new = as_text(arguments.get("new_str") or arguments.get("file_text"))
        return [Call("edit", path, replaced=(as_text(arguments.get("old_str")), new))]
    if name == "apply_patch":
        return patch_calls(as_text(arguments.get("input") or arguments.get("patch") or given))
    if name == "task":
        return [agent_call(arguments.get("agent_type"), arguments.get("description"))]
    return [other_call(name, given)]


def _fail(draft: Draft, calls: list[Call], error: Record) -> None:
    message = as_text(error.get("message"))
    for call in calls:
        draft.finish(call, "refused" if error.get("code") in ("denied", "rejected") else "failed", message)
    if error.get("code") == "rejected" and (reason := _REFUSAL_REASON.match(message)):
        draft.add_typed(reason[1])


def _plan_answered(draft: Draft, identifier: str, response: Record) -> None:
    if response.get("responseKind") == "exit_plan_mode":
        draft.put_reply(identifier, as_text(response.get("planContent")))
        if response.get("approved") is True:
            draft.approve_plan(identifier)
        draft.add_typed(as_text(response.get("feedback")))
