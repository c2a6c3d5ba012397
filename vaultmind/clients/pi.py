"""Pi. Its transcripts are `~/.pi/agent/sessions/--<folder>--/<time>_<session>.jsonl`.

The entries form a tree. Each names its parent, which is the entry before it unless the person went back with `/tree`.
"""

import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from pathlib import Path

from vaultmind.clients.client import Client, Sessions, configured_folder, entries, read_small_file
from vaultmind.clients.parsing.calls import Call, as_exit_code, command_call, edit_call, other_call
from vaultmind.clients.parsing.draft import Draft, Mark
from vaultmind.clients.parsing.fields import Record, as_name, as_record, as_records, as_text, as_time, joined_text
from vaultmind.clients.parsing.file_source import FileSource, decode_object, first_records
from vaultmind.clients.parsing.injected import unwrap
from vaultmind.clients.parsing.parser import FileParser, failure_ending
from vaultmind.clients.parsing.position import Context, Place
from vaultmind.clients.settings.entries import McpServer
from vaultmind.clients.settings.hooks import OwnFile
from vaultmind.clients.templates import Commands, Template, markdown_templates
from vaultmind.text.patterns import lazy_regex
from vaultmind.text.times import format_time

_SKILL = lazy_regex(r'<skill name="([^"\n]+)" location="[^"\n]*">\n(.*?)\n</skill>(?:\n\n(.*))?', re.DOTALL)
_COMMAND_STATUS = lazy_regex(r"(?m)^(?:Command exited with code (-?\d+)|(?:Command|Operation) aborted)\Z")
_MINUTES_TO_RESET = lazy_regex(r"Try again in ~(\d{1,6}) min")
_STEERING_DELAY = timedelta(seconds=10)


class PiParser(FileParser):
    format = client = "pi"

    def __init__(self, source: FileSource, context: Context) -> None:
        super().__init__(source, context)
        self._turn_of = {"": ""}  # by an entry's id, the key of its turn; "" before the first
        self._turn_before: dict[str, str] = {}
        self._commands = Commands(_templates_for, {})

    @staticmethod
    def recognises(record: Record) -> bool:
        if record.get("type") == "session":
            return {"id", "cwd", "timestamp"} <= record.keys() and "role" not in record
        return record.get("type") == "message" and "parentId" in record and "role" in as_record(record.get("message"))

    def mark(self) -> Mark:
        """Return where reading would resume for a turn that opens here.

        For the first turn that is the start of the file, since a branch may begin at an entry before it.
        """
        return super().mark() if self.context.ordinal else Mark(Place(), Context(file_time=self.context.file_time))

    def feed(self, record: Record) -> None:
        kind, time = record.get("type"), as_time(record.get("timestamp"))
        if kind == "session":
            self._header(record)
            return
        if "parentId" in record and as_name(record["parentId"]) != self.context.last_entry:
            self._branch_from(as_name(record["parentId"]), time)
        if kind == "message":
            self._message(as_record(record.get("message")), as_name(record.get("id")), time)
        elif kind == "compaction":
            self.note_compaction(time)
        elif kind == "session_info":
            self.note_title(record.get("name"))
        elif kind == "context_edit":
            self._context_edit(record, time)
        else:
            self.note_unknown(record)
        if identifier := as_name(record.get("id")):
            self.context.last_entry, self._turn_of[identifier] = identifier, self.context.previous_key

    def _header(self, header: Record) -> None:
        self.context.session, self.context.cwd = as_name(header.get("id")), as_name(header.get("cwd"))
        original = posixpath.basename(as_name(header.get("parentSession")))
        self.context.forked_from = original.removesuffix(".jsonl").partition("_")[2]

    def _branch_from(self, parent: str, time: datetime | None) -> None:
        """Continue the session from an earlier entry, taking back the turns that are not on the path to it.

        The entry may be on a branch that was left, whose turns then count again.
        """
        self.need_earlier_turns()
        if parent in self._turn_of:  # or else its line was damaged
            path, key = [], self._turn_of[parent]
            while key:
                path.append(key)
                key = self._turn_before[key]
            on_path = set(path)
            if abandoned := next((key for key in self.keys if key not in on_path), ""):
                self.take_back(abandoned, time)
            self.keys, self.context.previous_key = path[::-1], self._turn_of[parent]
        self.context.last_entry = parent

    def _context_edit(self, edit: Record, time: datetime | None) -> None:
        """Reopen a failed turn if this edit hides its failed reply, which Pi does just before it tries again."""
        if self.draft and self.draft.ending in ("limit", "error") and edit.get("targetId") == self.context.last_entry:
            self.advance(time, "open")

    def _message(self, message: Record, identifier: str, time: datetime | None) -> None:
        role = message.get("role")
        self.saw_conversation |= role == "assistant"
        if role == "user":
            self._user(message, identifier, time)
        elif self.draft and role == "assistant":
            self._assistant(self.draft, message, time)
        elif self.draft and role == "toolResult":
            if call := self.draft.calls.get(as_name(message.get("toolCallId"))):
                _finish(self.draft, call, joined_text(message.get("content")), is_error=bool(message.get("isError")))
            self.advance(time, "open")

    def _user(self, message: Record, identifier: str, time: datetime | None) -> None:
        typed, instructions = self._typed_and_instructions(message, time)
        words, _, continues, _ = unwrap(typed)
        draft = self.draft
        if not draft or continues or not self._is_steering(draft, time):
            # An id has only eight digits, so the time goes with it. A fork copies both.
            draft = self.begin(f"{identifier}-{format_time(time)}" if identifier and time else "", time)
            draft.describe(continues=continues)
            self._turn_before.setdefault(draft.opening.key, draft.opening.previous_key)
        draft.add_typed(words)
        draft.add_instructions(instructions)

    def _typed_and_instructions(self, message: Record, time: datetime | None) -> tuple[str, str]:
        """Return what the person typed, and the text that a skill, a template or an extension sent in its place."""
        text = joined_text(message.get("content"))
        if skill := _SKILL.fullmatch(text):
            return f"/skill:{skill[1]} {skill[3] or ''}", skill[2]
        if note := as_record(message.get("vaultmind")):  # our extension adds it
            return as_text(note.get("typed")), text
        command = self._commands.typed_for(text, self.context.cwd, time)
        return (command, text) if command else (text, "")

    def _is_steering(self, draft: Draft, time: datetime | None) -> bool:
        """Return whether a prompt was sent while the agent worked. Pi writes it right after the next tool result."""
        is_running = draft.ending == "open" and draft.opening.key == self.context.previous_key
        return bool(is_running and time and draft.ended and time - draft.ended < _STEERING_DELAY)

    def _assistant(self, draft: Draft, message: Record, time: datetime | None) -> None:
        draft.add_reply(joined_text(message.get("content")))
        calls = [block for block in as_records(message.get("content")) if block.get("type") == "toolCall"]
        for call in calls:
            draft.start(as_name(call.get("id")), _call_of(call, self.context.cwd))
        reason, error = message.get("stopReason"), as_text(message.get("errorMessage"))
        if reason == "error":
            minutes = _MINUTES_TO_RESET.search(error)
            resets_at = time + timedelta(minutes=int(minutes[1])) if time and minutes else None
            self.advance(time, failure_ending(error), resets_at)
        elif reason == "aborted":
            self.advance(time, "interrupted")
        else:
            self.advance(time, "open" if calls else "complete")


def _call_of(block: Record, cwd: str) -> Call:
    name, arguments = as_text(block.get("name")), as_record(block.get("arguments"))
    if name == "bash":
        return command_call(as_text(arguments.get("command")), "", cwd)
    if name in ("write", "edit"):
        return edit_call(arguments.get("path"), arguments)
    if name == "read":
        return Call("read", as_name(arguments.get("path")))
    return other_call(name, arguments)


def _finish(draft: Draft, call: Call, output: str, *, is_error: bool) -> None:
    """Record a result. A command's exit status is its last line, and only if it failed."""
    if not is_error:
        draft.finish(call, "ok", output.removeprefix("(no output)"), 0)
        return
    stated = _COMMAND_STATUS.search(output)
    exit_code = as_exit_code(stated[1]) if stated else None
    shown = output[: stated.start()].removeprefix("(no output)") if stated else output
    draft.finish(call, "unfinished" if stated and exit_code is None else "failed", shown, exit_code)


def _home() -> Path:
    return configured_folder("PI_CODING_AGENT_DIR", ".pi/agent")


def _templates_for(cwd: Path) -> list[Template]:
    return [*markdown_templates(cwd / ".pi/prompts"), *markdown_templates(_home() / "prompts")]


def _history(worktrees: Sequence[Path] | None) -> Iterator[tuple[str, None]]:
    folders = [entry.path for entry in entries(_home() / "sessions")]
    for folder in dict.fromkeys([*folders, *_chosen_folders(worktrees or ())]):
        yield from ((entry.path, None) for entry in entries(folder) if entry.name.endswith(".jsonl"))


def _chosen_folders(worktrees: Sequence[Path]) -> Iterator[str]:
    """Yield the folders that the user has told Pi to keep sessions in. A relative one starts from the project."""
    chosen = [os.environ.get("PI_CODING_AGENT_SESSION_DIR", ""), _session_folder_in(_home() / "settings.json")]
    for worktree in (None, *worktrees):
        own = _session_folder_in(worktree / ".pi/settings.json") if worktree else ""
        for folder in map(os.path.expanduser, filter(None, [*chosen, own])):
            if worktree or os.path.isabs(folder):
                yield os.path.normpath(os.path.join(worktree or "", folder))


def _session_folder_in(settings: Path) -> str:
    return as_name(decode_object(read_small_file(settings)).get("sessionDir"))


def _started_in(path: Path) -> str | None:
    return next((as_name(header.get("cwd")) for header in first_records(path, 1)), "") or None


PI = Client(
    name="pi",
    title="Pi",
    home=_home,
    history=_history,
    started_in=_started_in,
    parsers=(PiParser,),
    hooks=OwnFile(
        template="pi.js",
        user_file=lambda: _home() / "extensions/vaultmind.js",
        project_file=".pi/extensions/vaultmind.js",
    ),
    mcp=McpServer(
        user_file=lambda: _home() / "mcp.json",
        project_file=".pi/mcp.json",
        # By default Pi offers a server's tools only to scripts.
        fields_for=lambda command: {"command": command[0], "args": list(command[1:]), "exposure": "direct"},
    ),
    instruction_file="AGENTS.md",
    program="pi",
    attaches_mentions=False,
    sessions=Sessions(
        new="--session-id",
        resume="--session",
        choosing=("--resume", "-r", "--continue", "-c", "--fork"),
        retries_for=timedelta(seconds=10),  # its longest pause between tries is 8 seconds by default
    ),
)
