"""The parser of Codex's transcripts, which it calls rollouts.

Events say what the person and the agent said. Response items are the model's view, which repeats them among much
client text, so they are read only for the agent's exact words, for what no event tells, and in the earliest format,
which has no events.
"""

import re
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from vaultmind.clients.client import read_small_file
from vaultmind.clients.codex.rollouts import codex_home, is_revert, read_revert
from vaultmind.clients.codex.work import CodexWork
from vaultmind.clients.parsing.draft import Draft, Mark
from vaultmind.clients.parsing.fields import (
    Record,
    as_list,
    as_name,
    as_record,
    as_records,
    as_text,
    as_time,
    joined_text,
)
from vaultmind.clients.parsing.file_source import FileSource, decode_object, opened
from vaultmind.clients.parsing.injected import element, unwrap, without_elements
from vaultmind.clients.parsing.parser import FileParser, failure_ending
from vaultmind.clients.parsing.position import Context, Place
from vaultmind.clients.templates import Commands, Template, markdown_templates
from vaultmind.nodes.identity import digest
from vaultmind.text.patterns import lazy_regex
from vaultmind.text.times import format_time

_REPLY_ELEMENTS = ("oai-mem-citation", "proposed_plan")
_WITHOUT_EVENTS = "without-events"
_RECORD_TYPES = ("session_meta", "event_msg", "response_item", "turn_context", "compacted")
_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
_NOISE = lazy_regex(
    rb'\{"timestamp":"[^"]*",(?:"ordinal":\d+,)?"type":"\w+","payload":\{"type":'
    rb'"(?:reasoning|token_count|agent_reasoning|web_search_\w+|additional_tools)"'
)
_OWN_TAGS = ("skill", "image", "heartbeat")
_CANNED_PROMPT = lazy_regex(
    r"Review the (?:current code changes \(staged|code changes against the base branch '"
    r"|code changes introduced by commit )|Generate a file named AGENTS\.md that serves as a contributor guide"
)
_EDITOR_CONTEXT = (
    "# Context from my IDE setup",
    "# Files mentioned by the user",
    "# In app browser",
    "# Selected text",
)
_REQUEST = lazy_regex(r"(?m)^#+ My request(?: for Codex)?:")
_PLAN = "PLEASE IMPLEMENT THIS PLAN:"
_PLAN_IN_A_NEW_SESSION = "A previous agent produced the plan below to accomplish the user's task."
_ACCEPTS_THE_PLAN = "Implement the plan."  # what the terminal sends for "Yes, implement this plan"
_TRY_AGAIN = lazy_regex(r"[Tt]ry again at (?:(\w{3} \d\d?)\w\w, (\d{4}) )?(\d\d?:\d\d [AP]M)")


class _Prompt(NamedTuple):
    words: str = ""  # the person's; none if they sent only an image, or a command such as `/review`
    plan: str = ""  # the agent's, handed back to it
    continues: str = ""
    instructions: str = ""  # what a custom prompt expanded to


class _Task(NamedTuple):
    """A task that has begun. It makes a turn only if it has a prompt: `/compact` has none."""

    mark: Mark
    key: str
    time: datetime | None


class CodexParser(FileParser):
    format = client = "codex"

    def __init__(self, source: FileSource, context: Context, *, reads_earlier_files: bool = True) -> None:
        super().__init__(source, context)
        self._reads_earlier_files = reads_earlier_files
        self._task: _Task | None = None
        self._in_task = False
        self._plan_id = "plan"  # a task has one plan, which both an event and the model's message may hold
        self._shown: tuple[str, str] | None = None  # the id and first word of the reply in this record
        self._shown_before: tuple[str, str] | None = None  # and of that in the one before
        self._questions: dict[str, list[Record]] = {}  # by call id
        self._last_message = ("", "")  # its event's type and its text: some versions write it as two events
        self._work: CodexWork | None = None  # of the open turn
        self._tasks: set[str] = set()  # the ids of the open turn's tasks
        self._new_goal: tuple[Mark, str] | None = None  # it is the prompt of the next task
        self._plan = ""  # the last that the agent proposed
        # Vaults hold rules from such prompts, which a command that was made from one later must not take away.
        self._commands = Commands(lambda _: _custom_prompts(source.path), {}, only_unchanged=True)

    @staticmethod
    def recognises(record: Record) -> bool:
        return (record.get("type") in _RECORD_TYPES and "payload" in record) or _is_earliest_header(record)

    def is_noise(self, line: bytes) -> bool:
        return bool(_NOISE.match(line)) and line.count(b'"payload"') == 1

    def feed(self, record: Record) -> None:
        self._shown_before, self._shown = self._shown, None
        kind, payload, time = record.get("type"), as_record(record.get("payload")), as_time(record.get("timestamp"))
        if kind == "event_msg":
            self._event(payload, time)
        elif kind == "response_item":
            self._response_item(payload, time)
        elif kind == "session_meta":
            self._session(payload, time)
        elif kind == "turn_context":
            self.context.cwd = as_name(payload.get("cwd")) or self.context.cwd
        elif kind == "compacted":
            self.note_compaction(time)
        elif _is_earliest_header(record):
            self._session(record, time)
            self.context.dialect = _WITHOUT_EVENTS
            self.context.file_time = format_time(time) if time else self.context.file_time
        elif self.context.dialect == _WITHOUT_EVENTS:
            self._response_item(record, time)
        else:
            self.note_unknown(record)

    def finish(self) -> None:
        super().finish()
        self.note_title(_thread_name(self.source.path, self.context.session))

    def _session(self, meta: Record, time: datetime | None) -> None:
        context, session = self.context, as_name(meta.get("id"))
        if not context.session:
            if self._reads_earlier_files and session and is_revert(self.source.path, meta):
                self._reverted(meta, time)
            context.session, context.forked_from = session, as_name(meta.get("forked_from_id"))
            self.is_subagent = is_subagent(meta)
            context.is_scripted = meta.get("source") == "exec"
        if session == context.session:  # and not the header of copied history
            git = as_record(meta.get("git"))
            context.cwd = as_name(meta.get("cwd")) or context.cwd
            context.branch, context.code_commit = as_name(git.get("branch")), as_name(git.get("commit_hash"))

    def _reverted(self, meta: Record, time: datetime | None) -> None:
        revert = read_revert(self.source.path, meta, _own_turns)
        self.keys = [*revert.kept, *filter(None, [revert.first_taken_back])]
        self.take_back(revert.first_taken_back, time)
        self.context.ordinal, self.context.previous_key = revert.turns_before, "".join(revert.kept[-1:])

    def _goal(self, goal: Record, time: datetime | None) -> None:
        """Take a new goal as a prompt, unless the agent set it. Its event is repeated whenever its status changes."""
        objective = as_text(goal.get("objective"))
        if not objective.strip() or digest(objective) == self.context.goal:
            return
        if not self._in_task:
            self._new_goal = (self.mark(), objective)
        elif self._task or not (self._work and self._work.has_set_a_goal):
            self._add_prompt(_Prompt(objective), time)
        self.context.goal = digest(objective)

    def _event(self, event: Record, time: datetime | None) -> None:
        kind = event.get("type")
        if kind in ("task_started", "turn_started"):
            self._task, self._in_task = _Task(self.mark(), as_name(event.get("turn_id")), time), True
            self._plan_id = f"plan {self.source.place}"
            self._tasks.add(self._task.key)
            if self._new_goal:
                (mark, objective), self._new_goal = self._new_goal, None
                self._task = self._task._replace(mark=mark)
                self._add_prompt(_Prompt(objective), time)
        elif kind == "user_message":
            self._prompt(kind, as_text(event.get("message")), time)
        elif kind == "agent_message":
            self._reply(kind, as_text(event.get("message")), event.get("phase"), time)
        elif kind == "item_completed":
            self._item(as_record(event.get("item")), event, time)
        elif kind in ("patch_apply_end", "exec_command_end"):
            self._step_ended(kind, as_name(event.get("call_id")), event, event)
        elif kind == "thread_goal_updated":
            self._goal(as_record(event.get("goal")), time)
        elif kind == "thread_rolled_back" and type(count := event.get("num_turns")) is int and count > 0:
            self.need_earlier_turns()
            self.take_back(next(iter(self.keys[-count:]), ""), time)
        elif kind == "thread_name_updated":
            self.note_title(event.get("thread_name"))
        elif kind in ("task_complete", "turn_complete", "turn_aborted", "error"):
            self._end(event, time)

    def _item(self, item: Record, event: Record, time: datetime | None) -> None:
        kind = item.get("type")
        if kind == "UserMessage":
            self._prompt(kind, joined_text(item.get("content")), time)
        elif kind == "AgentMessage":
            self._reply(kind, joined_text(item.get("content")), item.get("phase"), time)
        elif kind == "Plan":
            self._reply(kind, as_text(item.get("text")), None, time)
        else:
            self._step_ended(kind, as_name(item.get("id")), item, event)

    def _step_ended(self, kind: object, call: str, step: Record, event: Record) -> None:
        task = as_name(event.get("turn_id"))
        if not self._work or (task and self._tasks and task not in self._tasks):  # it outlived its turn
            return
        if kind in ("CommandExecution", "exec_command_end"):
            self._work.command_ended(call, step, self.context.cwd)
        elif kind in ("FileChange", "patch_apply_end"):
            self._work.patch_ended(call, step)
        elif kind == "McpToolCall":
            self._work.tool_ended(call, step)

    def _is_duplicate(self, kind: str, text: str) -> bool:
        """Return whether this is the last message again, as another type of event with the same speaker."""
        last_kind, last_text = self._last_message
        is_duplicate = last_kind not in ("", kind) and last_text == text and last_kind[0].lower() == kind[0].lower()
        self._last_message = ("", "") if is_duplicate else (kind, text)
        return is_duplicate

    def _prompt(self, kind: str, text: str, time: datetime | None) -> None:
        if not self._task and self._is_duplicate(kind, text):
            return
        self._last_message = (kind, text)
        if prompt := _parse_prompt(text):
            if command := self._commands.typed_for(prompt.words, "", time):
                prompt = prompt._replace(words=command, instructions=prompt.words)
            self._add_prompt(prompt, time)

    def _add_prompt(self, prompt: _Prompt, time: datetime | None) -> None:
        if prompt.words == _ACCEPTS_THE_PLAN:
            self.need_earlier_turns()
            prompt = prompt._replace(plan=self._plan)
        draft = self.draft if self.draft and self._in_task and not self._task else self._open(time)
        draft.describe(continues=prompt.continues)
        draft.add_plan(prompt.plan)
        draft.add_typed(prompt.words)
        draft.add_instructions(prompt.instructions)
        self.advance(time, "open")

    def _open(self, time: datetime | None) -> Draft:
        task, self._task, self._questions = self._task, None, {}
        draft = self.begin(task.key, task.time or time, task.mark) if task else self.begin("", time)
        self._work, self._tasks = CodexWork(draft), {task.key} if task else set()
        return draft

    def _reply(self, kind: str, text: str, phase: object, time: datetime | None) -> None:
        if self._is_duplicate(kind, text):
            return
        # A task that the client started extends the turn before it, if this file has one.
        if draft := self.draft or (self._open(time) if self._task else None):
            self._task = None
            if kind == "Plan":
                draft.put_reply(self._plan_id, text)
                self._plan = text
            else:
                self._shown = (str(self.source.place), "".join(text.split(maxsplit=1)[:1]))
                draft.put_reply(self._shown[0], without_elements(text, _REPLY_ELEMENTS))
            # Without tasks and phases, any message may be the last.
            final = phase == "final_answer" or not (self._in_task or phase)
            self.advance(time, "complete" if final else "open")
        self.saw_conversation = True

    def _end(self, event: Record, time: datetime | None) -> None:
        kind, draft = event["type"], self.draft
        unprompted = self._task is not None
        if kind != "error":
            self._task, self._in_task = None, False
        if not draft or (unprompted and draft.ending != "open"):
            return
        if kind == "turn_aborted":
            self.advance(time, "interrupted")
        elif error := event if kind == "error" else event.get("error"):
            details = [error] if isinstance(error, str) else as_record(error).values()
            description = " ".join(map(as_text, details))
            self.advance(time, failure_ending(description), _reset_time(description, time))
        elif draft.ending in ("open", "complete"):
            # The end of a task follows its final answer, and must not change a turn that was read in between.
            self.advance(time if draft.ending == "open" else None, "complete")

    def _response_item(self, item: Record, time: datetime | None) -> None:
        kind, call = as_text(item.get("type")), as_name(item.get("call_id"))
        if kind == "message":
            self._model_message(item, time)
            return
        if kind in _CALLS and self._task and not self.draft:
            self._open(time)
        if not (self.draft and self._work):
            return
        if kind in _CALLS:
            if item.get("name") == "request_user_input":
                self._questions[call] = as_records(decode_object(item.get("arguments")).get("questions"))
            else:
                self._work.call(call, item, self.context.cwd)
            self._task = None  # one that the client started extends the turn before it
            self.advance(time, "open")
        elif call in self._questions:
            given = as_record(decode_object(item.get("output")).get("answers"))
            for question in self._questions.pop(call):
                chosen = as_list(as_record(given.get(as_text(question.get("id")))).get("answers"))
                answer = "\n".join(as_text(each).removeprefix("user_note: ") for each in chosen)
                self.draft.add_answer(as_text(question.get("question")), answer)
        elif kind.endswith("_output"):
            self._work.result(call, item.get("output"))
        elif kind == "web_search_call":
            self._work.searched(item)
        elif kind == "agent_message":
            self._work.agent_message(item)

    def _client_message(self, text: str) -> None:
        """Read a message that Codex itself gave the model. Only a skill's text or a subagent's conclusion is kept."""
        if self.draft and self._work and text.startswith("<skill>"):
            self.draft.add_instructions(without_elements(element(text, "skill"), ("name", "path")))
        elif self._work and text.startswith("<subagent_notification>"):
            notification = decode_object(element(text, "subagent_notification"))
            self._work.agent_ended(
                as_name(notification.get("agent_path") or notification.get("agent_id")), notification.get("status")
            )

    def _original_reply(self, text: str) -> None:
        """Replace the displayed form of a reply, which came first as an event, with the model's own message."""
        if self.draft and self._shown_before and text.lstrip().startswith(self._shown_before[1]):
            self.draft.put_reply(self._shown_before[0], without_elements(text, _REPLY_ELEMENTS))
        if plan := element(text, "proposed_plan"):
            self._reply("Plan", plan, None, None)

    def _model_message(self, message: Record, time: datetime | None) -> None:
        role = message.get("role")
        if self.context.dialect != _WITHOUT_EVENTS:
            self.saw_conversation |= role == "assistant" and not self.context.forked_from
            if role == "assistant":
                self._original_reply(joined_text(message.get("content")))
            elif role == "user":
                self._client_message(joined_text(message.get("content")))
        elif role == "user":
            text = joined_text(message.get("content"))
            self.context.cwd = environment_cwd(text) or self.context.cwd
            self._prompt("user", text, time)
        elif role == "assistant":
            self._reply("assistant", joined_text(message.get("content")), None, time)


def _reset_time(error: str, written: datetime | None) -> datetime | None:
    """Return the end of the minute that a limit's message names. It is in local time, and has no date if today."""
    if not (written and (found := _TRY_AGAIN.search(error))):
        return None
    day = f"{found[1]} {found[2]}" if found[1] else f"{written.astimezone():%b %d %Y}"
    try:
        return datetime.strptime(f"{day} {found[3]}", "%b %d %Y %I:%M %p").replace(second=59).astimezone(UTC)
    except (ValueError, OverflowError):
        return None


def _is_earliest_header(record: Record) -> bool:
    return "instructions" in record and "id" in record and "timestamp" in record and "type" not in record


def is_subagent(meta: Record) -> bool:
    return meta.get("thread_source") == "subagent" or "subagent" in as_record(meta.get("source"))


def _own_turns(path: Path) -> list[tuple[int, str]]:
    with opened(path) as source:
        parser = CodexParser(source, Context(), reads_earlier_files=False)
        for record in parser.records(Place()):
            parser.feed(record)
        return [(each.mark.place.offset, each.opening.key) for each in (*parser.closed, parser.draft) if each]


def _thread_name(transcript: Path, thread: str) -> str:
    """Return a thread's name from the file in which newer versions list them all. The last entry counts."""
    home = codex_home(transcript)
    lines = read_small_file(home / "session_index.jsonl").split("\n") if home and thread else []
    entries = (decode_object(line) for line in reversed(lines) if thread in line)
    return next((as_text(entry.get("thread_name")) for entry in entries if entry.get("id") == thread), "")


def _custom_prompts(transcript: Path) -> list[Template]:
    """Return the prompts that versions before 0.117 expand, leaving no record of the command."""
    home = codex_home(transcript)
    return list(markdown_templates(home / "prompts", prefix="prompts:")) if home else []


def _parse_prompt(text: str) -> _Prompt | None:
    """Return the person's part of a user message, or None if the client sent it by itself."""
    words, _, continues, had_brief = unwrap(text, _OWN_TAGS)
    if (text.strip() and not words and not had_brief) or words.startswith("# AGENTS.md instructions"):
        return None
    if words.startswith(_EDITOR_CONTEXT):
        words = _REQUEST.split(words, maxsplit=1)[-1].strip()
    if words.startswith(_PLAN):
        return _Prompt(plan=words.removeprefix(_PLAN))
    if words.startswith(_PLAN_IN_A_NEW_SESSION):
        return _Prompt(plan=words.partition("\n\n")[2])
    return _Prompt() if _CANNED_PROMPT.match(words) else _Prompt(words, continues=continues)


def environment_cwd(text: str) -> str:
    found = re.search(r"(?:<cwd>|Current working directory: )([^<\n]+)", element(text, "environment_context"))
    return as_name(found[1]) if found else ""
