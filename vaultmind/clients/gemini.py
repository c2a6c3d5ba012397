"""Gemini CLI: `~/.gemini/tmp/<project>/chats/session-*.jsonl`, and before 0.39 one JSON document.

The file is a log of changes to the model's history. Removals other than a rewind are ignored, since what was said
stays said, and so are the copies of recent messages that a compression writes under new ids.
"""

import hashlib
import os
import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from vaultmind.clients.client import Client, Sessions, Verdict, configured_folder, entries, read_small_file
from vaultmind.clients.parsing.calls import Call, agent_call, as_exit_code, command_call, edit_call, other_call
from vaultmind.clients.parsing.draft import Draft, Mark
from vaultmind.clients.parsing.fields import (
    Record,
    as_name,
    as_record,
    as_records,
    as_text,
    as_time,
    joined_text,
    text_blocks,
)
from vaultmind.clients.parsing.file_source import FileSource, decode_object
from vaultmind.clients.parsing.injected import element, unwrap, without_elements
from vaultmind.clients.parsing.parser import FileParser, failure_ending
from vaultmind.clients.parsing.position import Context, Place
from vaultmind.clients.settings.entries import McpServer
from vaultmind.clients.settings.hooks import JsonHooks
from vaultmind.errors import FormatError
from vaultmind.text.patterns import lazy_regex

_LARGEST_DOCUMENT = 64 * 2**20
_DOCUMENT = lazy_regex(r'\{\s*"\w+"\s*:(?:[^{}]*,)?\s*"messages"\s*:\s*\[|\{\s*"messages"\s*:\s*\[')
_CLIENT_ELEMENTS = ("session_context", "hook_context", "system_reminder", "system-reminder")
_CLIENT_TEXT = lazy_regex(
    r"(?:System: )?Please continue\.\Z|This is the Gemini CLI\. We are setting up|Here is the user's editor context"
    r"|Here is a summary of changes in the user's editor context|I ran the following shell command:|<hook_context>"
)
_CLIENT_COMMAND = lazy_regex(
    r"/(?:about|auth|chat|clear|compress|copy|exit|help|mcp|memory|model|quit|resume|settings|stats|theme|tools)"
    r"(?: [\w.-]+){0,2}\Z"
)
_REFERENCED_FILES = "--- Content from referenced files ---"
_SUMMARY = lazy_regex(r"<(?:state_snapshot|scratchpad)>|<summary>.*</summary>\Z", re.DOTALL)
_SUMMARY_RECEIPT = "Got it. Thanks for the additional context!"
_PLACEHOLDER = "[The previous response was interrupted"
_COPYING_TIME = timedelta(seconds=1)

_EDIT_TOOLS = ("write_file", "replace", "edit")
_AGENT_TOOLS = ("invoke_agent", "delegate_to_agent", "codebase_investigator")
_NO_STEP = ("write_todos", "ask_user", "exit_plan_mode")
_ENDED = ("success", "error", "cancelled", None)
_SHELL_TRAILER = lazy_regex(r"(?m)^(?:Exit Code|Signal|Background PIDs|Process Group PGID): .*\n?|^Error: \(none\)\n?")
_IN_BACKGROUND = ("Command is running in background", "Command moved to background")
_PLAN_FEEDBACK = lazy_regex(r"Plan rejected\. User feedback: (.*?)(?:\n\nThe plan is stored at|\Z)", re.DOTALL)


class _Prompt(NamedTuple):
    """A user message, held back until the next message shows whether it is a prompt or a compression's summary."""

    mark: Mark
    key: str
    time: datetime | None
    words: str
    continues: str
    instructions: str


class GeminiParser(FileParser):
    format = client = "gemini"

    def __init__(self, source: FileSource, context: Context) -> None:
        super().__init__(source, context)
        self._prompt: _Prompt | None = None
        self._copying_since: datetime | None = None
        self._work = _ToolCalls(self.need_earlier_turns)
        self._keys_by_words: dict[str, str] = {}
        self._originals: dict[str, str] = {}  # the turn's key, by the id of a compression's copy of its prompt

    @staticmethod
    def recognises(record: Record) -> bool:
        return ("sessionId" in record and "projectHash" in record) or record.get("type") == "gemini"

    def feed(self, record: Record) -> None:
        kind, time = record.get("type"), as_time(record.get("timestamp"))
        if "projectHash" in record or "startTime" in record:
            self._header(record)
        elif "$rewindTo" in record:
            self._rewind(as_name(record["$rewindTo"]))
        elif "$patch" in record or "messages" in as_record(record.get("$set")):
            self._history_replaced(as_records(as_record(record.get("$set")).get("messages")))
        elif kind is None:
            self.note_title(as_record(record.get("$set")).get("summary"))
        elif self._is_copy(record, time):
            self._originals[as_name(record.get("id"))] = self._keys_by_words.get(_typed(record).strip(), "")
        elif kind == "user":
            self._user(record, time)
        elif kind == "gemini":
            self._model(record, time)
        elif kind in ("error", "info"):
            self._notice(kind, joined_text(record.get("content")), time)
        else:
            self.saw_conversation |= "model" in record or "toolCalls" in record  # a reply, under a new name

    def flush(self) -> None:
        if prompt := self._prompt:
            self._prompt = None
            draft = self.begin(prompt.key, prompt.time, prompt.mark)
            draft.describe(continues=prompt.continues)
            draft.add_typed(prompt.words)
            draft.add_instructions(prompt.instructions)
            self._keys_by_words[prompt.words] = draft.opening.key

    def _rewind(self, message: str) -> None:
        """Take back the turns from this message on.

        A rewind to the start of an unfinished turn is ignored: the client does that by itself after a failed request.
        """
        self.flush()
        if not (self.draft and self.draft.opening.key == message and self.draft.ending != "complete"):
            self.take_back(self._originals.get(message, message))

    def _header(self, header: Record) -> None:
        self.context.session = self.context.session or as_name(header.get("sessionId"))
        self.context.cwd = self.context.cwd or _started_in(self.source.path) or ""
        self.note_title(header.get("summary"))
        self.is_subagent = header.get("kind") == "subagent"

    def _history_replaced(self, messages: list[Record]) -> None:
        """Note a compression if the new history starts with a summary. Some versions give no other sign of one."""
        self._copying_since = None
        for message in messages[:3]:
            if message.get("type") == "user" and _SUMMARY.match(joined_text(message.get("content")).strip()):
                self.note_compaction(as_time(message.get("timestamp")))

    def _is_copy(self, message: Record, time: datetime | None) -> bool:
        """Return whether this message is a copy that a compression made of an earlier one.

        Copies come in one burst after the compression, and their content is never a plain string.
        """
        if self._copying_since is None:
            return False
        if isinstance(message.get("content"), str) or not time or time - self._copying_since > _COPYING_TIME:
            self._copying_since = None
        return self._copying_since is not None

    def _compression(self, time: datetime | None) -> None:
        self.note_compaction(time)
        self._copying_since = time

    def _user(self, message: Record, time: datetime | None) -> None:
        key = as_name(message.get("id"))
        text = without_elements(_typed(message), _CLIENT_ELEMENTS).strip()
        is_summary = _SUMMARY.match(text)
        words, _, continues, had_brief = unwrap(text)
        if not (words or had_brief or is_summary) or _CLIENT_TEXT.match(words) or _CLIENT_COMMAND.match(words):
            return
        self.flush()
        if is_summary:
            self._compression(time)
        elif not key or key != self.context.previous_key:
            # A custom command is shown as it was typed, and sent expanded.
            is_expanded = words.startswith("/") and message.get("displayContent")
            sent = (
                unwrap(joined_text(message.get("content")).partition(_REFERENCED_FILES)[0]).text
                if is_expanded
                else words
            )
            self._prompt = _Prompt(self.mark(), key, time, words, continues, "" if sent == words else sent)

    def _model(self, message: Record, time: datetime | None) -> None:
        text = "".join(text_blocks(message.get("content")))
        if text == _SUMMARY_RECEIPT:
            self._prompt = None
            self._compression(time)
            return
        self.flush()
        self.saw_conversation = True
        draft = self.draft
        if not draft or text.startswith(_PLACEHOLDER) or (time and time < draft.opening.started - _COPYING_TIME):
            return
        draft.put_reply(as_name(message.get("id")), text)
        calls = as_records(message.get("toolCalls"))
        for number, call in enumerate(calls):
            identifier = f"{draft.opening.key} {as_name(call.get('id')) or (as_name(message.get('id')), number)}"
            self._work.call(draft, identifier, call, self.context.cwd)
        if calls and all(call.get("status") == "cancelled" for call in calls):
            self.advance(time, "interrupted")
        else:
            self.advance(time, "complete" if text.strip() and not calls else "open")

    def _notice(self, kind: str, text: str, time: datetime | None) -> None:
        self.flush()
        if self.draft and self.draft.ending == "open":
            if kind == "error":
                self.advance(time, failure_ending(text))
            elif text.startswith("Request cancelled"):
                self.advance(time, "interrupted")


class GeminiDocumentParser(GeminiParser):
    """Reads the older format, one JSON document. It is rewritten at every message, and so read again each time."""

    format = "gemini-document"

    @staticmethod
    def recognises_head(head: str) -> bool:
        return bool(_DOCUMENT.match(head)) and "\n{" not in head and ('"sessionId"' in head or '"gemini"' in head)

    @staticmethod
    def recognises(record: Record) -> bool:
        return False

    def records(self, start: Place) -> Iterator[Record]:
        path = self.source.path
        if os.fstat(self.source.descriptor).st_size > _LARGEST_DOCUMENT:
            raise FormatError(f"{path} is one JSON document of over 64 MB: resume it in a current Gemini CLI first.")
        document = decode_object(self.source.whole_text())
        if not document:
            raise FormatError(f"{path} is not a whole JSON document: repair it, or retry once Gemini CLI has exited.")
        for item, record in enumerate([document, *as_records(document.get("messages"))]):
            self.source.place = Place(0, item)
            if item >= start.item:
                yield record


def _typed(message: Record) -> str:
    text = joined_text(message.get("displayContent")) or joined_text(message.get("content"))
    return text.partition(_REFERENCED_FILES)[0]


class _ToolCalls:
    """The tool calls of one session. Each is written when it is scheduled, and again with its result.

    It calls `need_earlier_turns` before it uses anything from an earlier turn.
    """

    def __init__(self, need_earlier_turns: Callable[[], None]) -> None:
        self._need_earlier_turns = need_earlier_turns
        self._ended: set[str] = set()  # call ids
        self._plans: dict[str, str] = {}  # the text of each plan file, by name

    def call(self, draft: Draft, identifier: str, record: Record, cwd: str) -> None:
        name, arguments, status = as_text(record.get("name")), as_record(record.get("args")), record.get("status")
        call = None if name in _NO_STEP else draft.start(identifier, _call_of(name, arguments, cwd))
        if status not in _ENDED or identifier in self._ended:
            return
        self._ended.add(identifier)
        output, error = _response_of(record)
        if status == "cancelled" and call:
            draft.finish(call, "refused" if re.search("denied|did not allow", error) else "unfinished")
        elif status == "error" and call:
            draft.finish(call, "failed", error or output)
        elif call:
            self._succeed(draft, call, name, arguments, output)
        elif name == "exit_plan_mode":
            self._plan_answered(draft, arguments, output)
        elif status != "success":
            return
        elif name == "write_todos":
            draft.set_todo(as_records(arguments.get("todos")))
        else:
            given = as_record(decode_object(output).get("answers"))
            for number, question in enumerate(as_records(arguments.get("questions"))):
                draft.add_answer(as_text(question.get("question")), as_text(given.get(str(number))))

    def _succeed(self, draft: Draft, call: Call, name: str, arguments: Record, output: str) -> None:
        if call.kind == "run":
            _command_ended(draft, call, output)
        elif name in _AGENT_TOOLS:
            result = output.partition("Result:\n")[2] or output
            draft.finish(call)
            draft.add_report(call.subject, as_text(decode_object(result).get("response")) or result)
        elif name == "activate_skill":
            draft.finish(call)
            draft.add_instructions(element(output, "instructions"))
        else:
            draft.finish(call, "ok", output)
        if call.kind == "edit" and "plans/" in call.subject and call.subject.endswith(".md"):
            file, (old, new) = posixpath.basename(call.subject), call.replaced
            self._plans[file] = new if "content" in arguments else self._plans.get(file, "").replace(old, new, 1)

    def _plan_answered(self, draft: Draft, arguments: Record, output: str) -> None:
        """Add a plan and the answer to it. The call only names the plan, which the agent has written to a file."""
        self._need_earlier_turns()
        plan = self._plans.get(
            posixpath.basename(as_name(arguments.get("plan_filename") or arguments.get("plan_path"))), ""
        )
        if output.startswith("Plan approved"):
            draft.add_plan(plan)
        else:
            draft.add_reply(plan)
            if feedback := _PLAN_FEEDBACK.match(output):
                draft.add_typed(feedback[1])


def _call_of(name: str, arguments: Record, cwd: str) -> Call:
    if name == "run_shell_command":
        return command_call(as_text(arguments.get("command")), as_name(arguments.get("dir_path")), cwd)
    if name in _EDIT_TOOLS:
        return edit_call(arguments.get("file_path"), arguments)
    if name == "read_file":
        return Call("read", as_name(arguments.get("file_path") or arguments.get("absolute_path")))
    if name in _AGENT_TOOLS:
        return agent_call(arguments.get("agent_name"), arguments.get("prompt") or arguments.get("objective"))
    return other_call(name, arguments)


def _response_of(record: Record) -> tuple[str, str]:
    """Return a call's output and its error."""
    responses = (as_record(part.get("functionResponse")).get("response") for part in as_records(record.get("result")))
    response = as_record(next(filter(None, responses), None))
    output = as_text(response.get("output"))
    if output.startswith("<untrusted_context>"):
        output = element(output, "untrusted_context")
    return output, as_text(response.get("error"))


def _command_ended(draft: Draft, call: Call, result: str) -> None:
    """Record a command's output and exit code.

    Gemini's status is `success` either way. Only a failure's output has a line with the exit code.
    """
    if result.startswith(_IN_BACKGROUND):
        draft.finish(call, "unfinished", result.partition("Initial output:\n")[2])
        return
    before, _, output = result.partition("Output: ")
    stated = re.findall(r"(?m)^Exit Code: (-?\d+)$", result[-1000:])
    output = _SHELL_TRAILER.sub("", output or before).strip().removeprefix("(empty)")
    draft.finish(call, "ok", output, as_exit_code(stated[-1]) if stated else 0)


def _home() -> Path:
    return configured_folder("GEMINI_CLI_HOME", "") / ".gemini"


def _history(worktrees: Sequence[Path] | None) -> Iterator[tuple[str, str | None]]:
    home = _home()
    named = _registered_folders(home) | _hashed_folders(worktrees or ())
    for project in entries(home / "tmp"):
        chats = entries(f"{project.path}/chats")
        names = {chat.name for chat in chats}
        for chat in chats:
            # Resuming an old document converts it and leaves it behind.
            if chat.name.endswith((".jsonl", ".json")) and f"{chat.name}l" not in names:
                yield chat.path, named.get(project.name)


def _registered_folders(home: Path) -> dict[str, str]:
    projects = as_record(decode_object(read_small_file(home / "projects.json")).get("projects"))
    return {name: as_name(folder) for folder, name in projects.items() if isinstance(name, str)}


def _hashed_folders(worktrees: Sequence[Path]) -> dict[str, str]:
    """Return likely starting folders by the hash of their path, which is how older versions name a project."""
    guesses = [str(worktree) for worktree in worktrees]
    guesses += [entry.path for worktree in worktrees for entry in entries(worktree)]
    return {hashlib.sha256(os.fsencode(guess)).hexdigest(): guess for guess in guesses}


def _started_in(path: Path) -> str | None:
    return as_name(read_small_file(path.parent.parent / ".project_root").strip()) or None


def _check_account(_checkout: Path) -> Verdict | None:
    """Warn of a Google login with no Cloud project, which is how a personal account signs in."""
    has_login = re.search(r'"selectedType"\s*:\s*"oauth-personal"', read_small_file(_home() / "settings.json"))
    if not has_login or "GOOGLE_CLOUD_PROJECT" in "".join(os.environ) + read_small_file(_home() / ".env"):
        return None
    return "warning", "Gemini CLI no longer serves personal Google accounts; with one, use an API key or Antigravity."


GEMINI = Client(
    name="gemini",
    title="Gemini CLI",
    home=_home,
    history=_history,
    started_in=_started_in,
    parsers=(GeminiParser, GeminiDocumentParser),
    rewinds_silently=True,  # older versions do it by rewriting their file
    hooks=JsonHooks(
        template="gemini.json",
        user_file=lambda: _home() / "settings.json",
        project_file=".gemini/settings.json",
        off_switch=(("hooksConfig", "enabled"), False),
    ),
    mcp=McpServer(user_file=lambda: _home() / "settings.json", project_file=".gemini/settings.json"),
    check_hooks=_check_account,
    instruction_file="GEMINI.md",
    ignore_file=".geminiignore",
    program="gemini",
    prompt_arguments=lambda prompt: ["--prompt-interactive", prompt],
    sessions=Sessions(new="--session-id", resume="--resume", choosing=("-r", "--session-file")),
)
