"""Claude Code's tool calls, their results, and the notifications that bring results later."""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from vaultmind.clients.claude.messages import answers, answers_before_leaving, is_refusal, rejection_words
from vaultmind.clients.parsing.calls import Call, agent_call, as_exit_code, edit_call, other_call
from vaultmind.clients.parsing.draft import Draft
from vaultmind.clients.parsing.fields import Record, as_name, as_record, as_records, as_text, joined_text
from vaultmind.clients.parsing.file_source import FileSource
from vaultmind.clients.parsing.injected import Block, element, without_elements
from vaultmind.clients.parsing.position import Place
from vaultmind.nodes.work import StepStatus
from vaultmind.text.patterns import lazy_regex

_EDIT_TOOLS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
_SHELL_TOOLS = ("Bash", "PowerShell")
_AGENT_TOOLS = ("Agent", "Task")
_POLLING_TOOLS = ("TaskOutput", "BashOutput", "AgentOutputTool")
_TASK_TOOLS = ("TaskCreate", "TaskUpdate", "TaskList")
# What these do is kept in another form, or is of no interest.
_NO_STEP = (*_POLLING_TOOLS, *_TASK_TOOLS, "TaskGet", "TodoWrite", "AskUserQuestion", "ExitPlanMode", "ToolSearch")

_EXIT_CODE = lazy_regex(r"(?:Error: )?Exit code (-?\d+)\n?")
_NEVER_RAN = lazy_regex(r"Sibling tool call errored|Cancelled: parallel tool call|\[Request interrupted by user")
_IN_BACKGROUND = lazy_regex(
    r"Command [^\n]{0,80}background(?:ed)?[^\n]{0,30}? \(?(?:with )?ID: (\w+)"
    r"|Async agent launched.{0,300}?agentId: (\w+)",
    re.DOTALL,
)
_AGENT_TRAILER = lazy_regex(r"\n*agentId: \w+ \([^\n]*\s*\Z")
_LINE_NUMBER = lazy_regex(r"(?m)^ *\d+[→\t]")
_ENDED: dict[str, StepStatus] = {"completed": "ok", "failed": "failed"}


class ClaudeWork:
    """The tool calls of one session. It calls `need_earlier_turns` before it uses anything from an earlier turn."""

    def __init__(self, transcript: Path, need_earlier_turns: Callable[[], None]) -> None:
        self.waiting: dict[str, Record] = {}  # the open turn's calls that have no result yet, by id
        self._early: dict[str, tuple[Record, Record]] = {}  # results that were written before their calls
        self._transcript = transcript
        self._need_earlier_turns = need_earlier_turns
        self._tasks: dict[str, Record] = {}  # the to-do list of TaskCreate and TaskUpdate
        self._background: dict[str, tuple[str, Call]] = {}  # by task id: the call's id, and the call

    def begin_turn(self) -> None:
        self.waiting, self._early = {}, {}

    def call(self, draft: Draft, block: Record, cwd: str) -> None:
        identifier, name, arguments = (
            as_name(block.get("id")),
            as_text(block.get("name")),
            as_record(block.get("input")),
        )
        self.waiting[identifier] = block
        if name == "ExitPlanMode":
            draft.put_reply(identifier, as_text(arguments.get("plan")))
        elif name == "TodoWrite" and isinstance(arguments.get("todos"), list):
            draft.set_todo(as_records(arguments["todos"]))
        elif name not in _NO_STEP:
            draft.start(identifier, _call_of(name, arguments, cwd))
        if identifier in self._early:
            self._apply(draft, *self._early.pop(identifier))

    def result(self, draft: Draft, result: Record, details: Record) -> None:
        if (identifier := as_name(result.get("tool_use_id"))) in self.waiting:
            self._apply(draft, result, details)
        else:
            self._early[identifier] = (result, details)
        if result.get("is_error"):
            draft.add_typed(rejection_words(result))
            for question, answer in answers_before_leaving(result):
                draft.add_answer(question, answer)

    def _apply(self, draft: Draft, result: Record, details: Record) -> None:
        identifier = as_name(result.get("tool_use_id"))
        block = self.waiting.pop(identifier)
        name, arguments, call = block.get("name"), as_record(block.get("input")), draft.calls.get(identifier)
        text = without_elements(joined_text(result.get("content")), ("system-reminder",))
        if result.get("is_error"):
            if call:
                _fail(draft, call, text)
        elif name == "AskUserQuestion":
            for question, answer in answers(result, details):
                draft.add_answer(question, answer)
        elif name == "ExitPlanMode":
            if details.get("planWasEdited") or not draft.has_reply(identifier):
                draft.put_reply(identifier, as_text(details.get("plan")) or text.partition("## Approved Plan:\n")[2])
            if not details.get("awaitingLeaderApproval"):
                draft.approve_plan(identifier)
        elif name in _TASK_TOOLS:
            self._change_tasks(draft, name, arguments, text, details)
        elif name in _POLLING_TOOLS:
            task = arguments.get("task_id") or arguments.get("bash_id") or arguments.get("agentId")
            self._task_update(draft, as_name(task), text)
        elif call:
            self._succeed(draft, identifier, name, text, details)

    def notification(self, draft: Draft, block: Block) -> None:
        if block.sender:
            if not block.inside.startswith('{"type":'):  # a teammate's status, such as being idle
                draft.add_report(f"Message from {block.sender}", block.inside)
        elif task := element(block.inside, "task-id") or element(block.inside, "agent-id"):
            self._task_update(draft, task, block.inside)

    def subagent_record(self, draft: Draft, record: Record) -> None:
        """Take the edits from a record of a subagent's own conversation. Nothing else of it is kept."""
        for block in as_records(as_record(record.get("message")).get("content")):
            if block.get("type") == "tool_use" and block.get("name") in _EDIT_TOOLS:
                edit = _call_of(block["name"], as_record(block.get("input")), "")
                draft.start(as_name(block.get("id")), Call("edit", edit.subject, status="ok"))
            elif block.get("is_error") and (failed := draft.calls.get(as_name(block.get("tool_use_id")))):
                draft.drop(failed)

    def note_running_subagents(self, draft: Draft) -> None:
        """Add the edits so far of the subagents that had not reported when the transcript stopped."""
        running = {key for key, call in draft.calls.items() if call.status != "ok" and _is_agent(call)}
        if not running:
            return
        agents = {task for task, (key, _) in self._background.items() if key in running}
        with suppress(OSError):
            for path in self._subagents_folder.glob("agent-*.meta.json"):
                if any(f'"{key}"'.encode() in path.read_bytes() for key in running):
                    agents.add(path.name.removeprefix("agent-").removesuffix(".meta.json"))
        for agent in sorted(agents):
            self._read_subagent(draft, agent)

    @property
    def _subagents_folder(self) -> Path:
        return self._transcript.parent / self._transcript.stem / "subagents"

    def _read_subagent(self, draft: Draft, agent: str) -> None:
        path = self._subagents_folder / f"agent-{agent}.jsonl"
        with suppress(OSError):
            if re.fullmatch(r"[\w-]+", agent) and path.is_file():
                with path.open("rb") as file:
                    for record in FileSource(path, file).records(Place(), _holds_no_edit):
                        self.subagent_record(draft, record)

    def _succeed(self, draft: Draft, identifier: str, name: object, text: str, details: Record) -> None:
        call = draft.calls[identifier]
        launched = _IN_BACKGROUND.match(text)
        task = as_name(details.get("backgroundTaskId")) or (launched and (launched[1] or launched[2]))
        if details.get("status") == "async_launched":
            task = as_name(details.get("agentId") or details.get("taskId")) or task
        if task:
            self._background[task] = (identifier, call)
        elif name in _AGENT_TOOLS:
            self._read_subagent(draft, as_name(details.get("agentId")))
            draft.finish(call)
            if details.get("status") in (None, "completed"):
                draft.add_report(call.subject, _AGENT_TRAILER.sub("", without_elements(text, ("usage",))))
        elif name == "Skill":
            draft.finish(call)
            if details.get("status") == "forked":
                draft.add_report(call.subject, as_text(details.get("result")))
        elif details.get("interrupted"):
            draft.finish(call, "unfinished", text)
        elif call.kind == "run":
            # The client counts a status of 1 from the likes of grep as a success, and does not give the number.
            draft.finish(call, "ok", text, None if details.get("returnCodeInterpretation") else 0)
        else:
            draft.finish(call, "ok", _LINE_NUMBER.sub("", text) if call.kind == "read" else text)

    def _task_update(self, draft: Draft, task: str, text: str) -> None:
        """Apply what a notification or a poll says of a command or subagent that runs in the background."""
        status, summary = _ENDED.get(_field(text, "status"), "unfinished"), _field(text, "summary")
        output = element(text, "output") or f"{element(text, 'stdout')}\n{element(text, 'stderr')}".strip()
        conclusion = element(text, "result")
        if task not in self._background and status != "unfinished":
            self._need_earlier_turns()
        if _field(text, "status") != "running":
            self._read_subagent(draft, task)
        if task not in self._background:
            draft.add_report(summary or "Background task", conclusion)
            return
        identifier, started = self._background[task]
        if identifier not in draft.calls and status == "unfinished":
            return
        # One from an earlier turn gets a step in this turn too, since this is where its result is known.
        call = draft.start(identifier, Call(started.kind, started.subject, started.folder))
        if call.kind == "run":
            stated = re.search(r"exit code (-?\d+)", summary)
            exit_code = as_exit_code(stated[1] if stated else _field(text, "exit_code"))
            draft.finish(call, status, output or call.output, call.exit_code if exit_code is None else exit_code)
        elif status != "unfinished":
            draft.finish(call, status, summary if status == "failed" else "")
            # Some versions put the subagent's tool calls before its conclusion.
            draft.add_report(call.subject, conclusion or re.split(r"(?m)^\[Tool: .*\n?|^--- RESULT ---\n", output)[-1])

    def _change_tasks(self, draft: Draft, name: object, arguments: Record, text: str, details: Record) -> None:
        self._need_earlier_turns()
        if name == "TaskList":
            if isinstance(details.get("tasks"), list):
                self.restate_tasks(draft, as_records(details["tasks"]))
            return
        if name == "TaskCreate":
            if all(task.get("status") in ("completed", "deleted") for task in self._tasks.values()):
                self._tasks = {}  # the client clears a finished list
            number = re.search(r"#(\w+)", text)
            made = as_name(as_record(details.get("task")).get("id")) or (number[1] if number else len(self._tasks) + 1)
            self._tasks[str(made)] = {"subject": arguments.get("subject")}
        elif details.get("success") is not False and (task := self._tasks.get(as_name(arguments.get("taskId")))):
            task |= {key: arguments[key] for key in ("subject", "status") if arguments.get(key)}
        else:
            return
        draft.set_todo(self._tasks.values())

    def restate_tasks(self, draft: Draft, tasks: list[Record]) -> None:
        """Replace our to-do list with the client's copy, which subagents and other sessions can change too."""
        self._need_earlier_turns()
        ordered = sorted(tasks, key=lambda task: as_name(task.get("id")).zfill(10))
        stated = {as_name(task.get("id")): {key: task.get(key) for key in ("subject", "status")} for task in ordered}
        if _states(stated) != _states(self._tasks):
            self._tasks = stated
            draft.set_todo(stated.values())


def _states(tasks: dict[str, Record]) -> dict[str, object]:
    return {key: task.get("status") or "pending" for key, task in tasks.items() if task.get("status") != "deleted"}


def _call_of(name: str, arguments: Record, cwd: str) -> Call:
    if name in _SHELL_TOOLS:
        return Call("run", as_text(arguments.get("command")), cwd)
    if name in _EDIT_TOOLS:
        return edit_call(arguments.get("file_path") or arguments.get("notebook_path"), arguments)
    if name == "Read":
        return Call("read", as_name(arguments.get("file_path")))
    if name in _AGENT_TOOLS:
        return agent_call(arguments.get("subagent_type"), arguments.get("description") or arguments.get("prompt"))
    return other_call(name, arguments)


def _fail(draft: Draft, call: Call, text: str) -> None:
    text = element(text, "tool_use_error") if text.startswith("<tool_use_error>") else text
    stated = _EXIT_CODE.match(text)
    output = text[stated.end() :] if stated else text
    if is_refusal(text):
        draft.finish(call, "refused")
    elif _NEVER_RAN.match(output):
        draft.finish(call, "unfinished")
    else:
        draft.finish(call, "failed", output, as_exit_code(stated[1]) if stated else None)


def _field(text: str, name: str) -> str:
    """Return the text of the first `<name>` element. A later one is part of the task's output."""
    return text.partition(f"<{name}>")[2].partition(f"</{name}>")[0].strip()


def _is_agent(call: Call) -> bool:
    return call.kind == "call" and call.subject.startswith("Agent")


def _holds_no_edit(line: bytes) -> bool:
    return b'_path"' not in line and b'"is_error":true' not in line
