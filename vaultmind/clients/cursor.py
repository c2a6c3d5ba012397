"""Cursor: `~/.cursor/projects/<slug>/agent-transcripts/<id>/<id>.jsonl`, and earlier `<id>.jsonl` or `<id>.txt`.

Records carry no id, no folder and no tool result, and only newer prompts carry a time.
"""

import os
import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

from vaultmind.clients.client import Client, configured_folder, entries, path_slug, project_folders, read_small_file
from vaultmind.clients.parsing.calls import Call, agent_call, command_call, edit_call, other_call, patch_calls
from vaultmind.clients.parsing.draft import Draft, Mark
from vaultmind.clients.parsing.fields import Record, as_name, as_record, as_records, as_text, as_time, joined_text
from vaultmind.clients.parsing.file_source import FileSource, decode_object, decode_text
from vaultmind.clients.parsing.injected import element, unwrap, without_elements
from vaultmind.clients.parsing.parser import FileParser, failure_ending
from vaultmind.clients.parsing.position import Context, Place
from vaultmind.clients.settings.entries import McpServer
from vaultmind.clients.settings.hooks import JsonHooks
from vaultmind.text.patterns import lazy_regex

_OWN_TAGS = ("timestamp", "rules", "user_query")
# Cursor writes these into `<user_query>` as if the person had typed them.
_AFTER_A_TASK = ("Briefly inform the user about the task result", "Perform any necessary follow-up actions in response")
_ACCEPTS_THE_PLAN = "Implement the plan as specified, it is attached for your reference."
_SUMMARY = ("[Previous conversation summary]", "Your conversation was summarized")
_EDIT_TOOLS = ("Write", "StrReplace", "Edit", "MultiEdit", "Delete", "EditNotebook", "edit_file", "search_replace")
_READ_TOOLS = ("Read", "ReadFile", "read_file")
_SHELL_TOOLS = ("Shell", "run_terminal_cmd")
_PATH_ARGUMENTS = ("path", "file_path", "target_file", "target_notebook")
_TIMESTAMP = lazy_regex(r"(\w{3})\w* (\d\d?), (\d{4}),? (\d\d?):(\d\d)\s([AP])M \(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\)")
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_ROLE_LINES = {"user:": "user", "assistant:": "assistant", "A:": "assistant"}
_ASIDE = lazy_regex(r"\[(Thinking|Tool call|Tool result)\] ?(\S*)")


class CursorParser(FileParser):
    format = client = "cursor"

    def __init__(self, source: FileSource, context: Context) -> None:
        super().__init__(source, context)
        self.is_subagent = source.path.parent.name == "subagents"
        self._plan = ""  # the last that the agent proposed
        self._todo: dict[str, Record] = {}  # by id
        self._unanswered: list[Call] = []

    @staticmethod
    def recognises(record: Record) -> bool:
        if "type" in record:
            return record.get("type") == "turn_ended"
        return record.get("role") in ("user", "assistant") and "content" in as_record(record.get("message"))

    def feed(self, record: Record) -> None:
        content = as_record(record.get("message")).get("content")
        if record.get("role") == "user":
            self._prompt(joined_text(content), self.mark())
        elif record.get("role") == "assistant":
            calls = [block for block in as_records(content) if block.get("type") == "tool_use"]
            self._reply(joined_text(content), calls)
        elif record.get("type") == "turn_ended":
            if record.get("status") == "error":
                self.advance(None, failure_ending(as_text(record.get("error"))))
            elif record.get("status") in ("aborted", "cancelled"):
                self.advance(None, "interrupted")
            else:
                self._finish_calls()
                self.advance(None, "complete")

    def _prompt(self, text: str, mark: Mark) -> None:
        before = text.partition("<user_query>")[0]
        query = element(text, "user_query")
        words, _, continues, had_brief = unwrap(query) if query else unwrap(text, _OWN_TAGS)
        is_accepted = _ACCEPTS_THE_PLAN in words
        if words.startswith(_SUMMARY):
            self.note_compaction(None)
        elif words.startswith(_AFTER_A_TASK) or (query and not (words or had_brief)):
            # It extends the turn before. It once counted as a turn, and stored turns are known by their number.
            if self.draft:
                self.context.ordinal += 1
        elif words or had_brief:
            if is_accepted:
                self.need_earlier_turns()
            stated = _stated_time(element(before, "timestamp"))
            # Stated times are whole minutes, so several turns may share one.
            time = max(stated, self.next_start()) if stated and self.context.ordinal else stated
            draft, self._unanswered = self.begin("", time, mark), []
            draft.describe(continues=continues)
            if is_accepted:  # any words before are the plan's title
                draft.add_plan(self._plan or words.partition(_ACCEPTS_THE_PLAN)[0])
                if self._todo:
                    draft.set_todo(self._todo.values())
            else:
                draft.add_typed(words)
            draft.add_instructions(element(before, "cursor_commands"))

    def _reply(self, text: str, calls: list[Record]) -> None:
        self.saw_conversation = True
        if draft := self.draft:
            self._finish_calls()
            text = without_elements(text, ("think", "thinking")).strip().removesuffix("[REDACTED]")
            draft.add_reply(text)
            for call in calls:
                self._call(draft, as_text(call.get("name")), call.get("input"))
            self.advance(None, "complete" if text and not calls else "open")

    def _finish_calls(self) -> None:
        """Mark the pending calls as ended, with no output: Cursor records no results."""
        for call in self._unanswered:
            if self.draft:
                self.draft.finish(call)
        self._unanswered = []

    def _call(self, draft: Draft, name: str, given: object) -> None:
        arguments = as_record(given)
        if name == "CreatePlan":
            self._plan = as_text(arguments.get("plan"))
            self._todo = _by_id(arguments.get("todos"))
            draft.add_reply(self._plan)
        elif name in ("TodoWrite", "todo_write") and "todos" in arguments:
            if arguments.get("merge"):  # it lists only the items that change, and of those only what changes
                self.need_earlier_turns()
            else:
                self._todo = {}
            for key, item in _by_id(arguments["todos"]).items():
                self._todo[key] = self._todo.get(key, {}) | {field: value for field, value in item.items() if value}
            draft.set_todo(self._todo.values())
        else:
            self._unanswered += (draft.start("", call) for call in _calls_of(name, given))


class CursorTextParser(CursorParser):
    """Reads blocks under `user:` and `assistant:` lines. An aside, such as a tool call, runs to a blank line."""

    format = "cursor-text"

    def __init__(self, source: FileSource, context: Context) -> None:
        super().__init__(source, context)
        self._prompt_mark: Mark | None = None  # set while in a user block
        self._lines: list[str] = []
        self._aside = ""
        self._tool = ""
        self._arguments: Record | None = None  # set while in a tool call
        self._in_query = False

    @staticmethod
    def recognises_head(head: str) -> bool:
        return bool(re.match(r"user:[ \t]*\r?\n", head))

    @staticmethod
    def recognises(record: Record) -> bool:
        return False

    def records(self, start: Place) -> Iterator[Record]:
        for line in self.source.lines(start):
            yield {"line": decode_text(line).lstrip("\ufeff").rstrip("\r\n")}

    def feed(self, record: Record) -> None:
        line = record["line"]
        if (role := _ROLE_LINES.get(line.rstrip())) and not self._in_query:
            self.flush()
            self._prompt_mark = self.mark() if role == "user" else None
            self._aside = ""
        elif self._prompt_mark:
            self._lines.append(line)
            self._in_query = (self._in_query or line.startswith("<user_query>")) and "</user_query>" not in line
        elif aside := _ASIDE.match(line):
            self.flush()
            self._aside, self._tool = aside.groups()
            self._arguments = {} if self._aside == "Tool call" else None
            self._reply("", [])
        elif self._aside:
            self._aside_line(line)
        else:
            self._lines.append(line)

    def _aside_line(self, line: str) -> None:
        if self._arguments is not None and (argument := re.match(r"  (\w+): (.+)", line)):
            self._arguments.setdefault(argument[1], argument[2])
        elif not line.strip() and self._aside != "Tool call":  # a call's arguments may hold blank lines
            self._aside = ""

    def flush(self) -> None:
        if self._arguments is not None:
            self._reply("", [{"name": self._tool, "input": self._arguments}])
            self._arguments = None
        text, self._lines = "\n".join(self._lines), []
        if self._prompt_mark:
            self._prompt(f"{text}</user_query>" if self._in_query else text, self._prompt_mark)
        elif text.strip():
            self._reply(text, [])


def _calls_of(name: str, given: object) -> list[Call]:
    arguments = as_record(given)
    path = next(filter(None, (as_name(arguments.get(argument)) for argument in _PATH_ARGUMENTS)), "")
    if name in _EDIT_TOOLS:
        return [edit_call(path, arguments)]
    if name == "ApplyPatch":
        return patch_calls(as_text(arguments.get("patch") or given))
    if name in _READ_TOOLS:
        return [Call("read", path)]
    if name in _SHELL_TOOLS:
        return [command_call(as_text(arguments.get("command")), as_name(arguments.get("working_directory")), ".")]
    if name in ("Task", "Subagent"):
        return [agent_call(arguments.get("subagent_type"), arguments.get("description"))]
    return [other_call(name, given)]


def _by_id(items: object) -> dict[str, Record]:
    return {as_name(item.get("id")) or f"#{number}": item for number, item in enumerate(as_records(items))}


def _stated_time(text: str) -> datetime | None:
    """Read `Friday, Mar 6, 2026, 9:05 PM (UTC+5:30)`, whatever our own locale."""
    if not (found := _TIMESTAMP.search(text.partition(", ")[2])):
        return as_time(text)
    month, day, year, hour, minute, half, sign, zone_hours, zone_minutes = found.groups()
    zone = timedelta(hours=int(zone_hours or 0), minutes=int(zone_minutes or 0))
    try:
        local = datetime(int(year), _MONTHS.index(month) + 1, int(day), int(hour) % 12, int(minute), tzinfo=UTC)
        if half == "P":
            local += timedelta(hours=12)
        return as_time((local + zone if sign == "-" else local - zone).isoformat())
    except (ValueError, OverflowError):
        return None


def _history(worktrees: Sequence[Path] | None) -> Iterator[tuple[str, str | None]]:
    for project in project_folders(configured_folder("CURSOR_DATA_DIR", ".cursor") / "projects", worktrees):
        sessions: dict[str, str] = {}
        for entry in entries(f"{project}/agent-transcripts"):
            session, suffix = os.path.splitext(entry.name)
            if os.path.isfile(nested := f"{entry.path}/{entry.name}.jsonl"):
                sessions[entry.name] = nested
            elif suffix in (".jsonl", ".txt"):
                sessions[session] = min(entry.path, sessions.get(session, entry.path), key=_is_text)
        yield from ((path, None) for path in sessions.values())


def _is_text(path: str) -> bool:
    return path.endswith(".txt")


def _started_in(path: Path) -> str | None:
    project = next(folder.parent for folder in path.parents if folder.name == "agent-transcripts")
    if stated := as_name(decode_object(read_small_file(project / ".workspace-trusted")).get("workspacePath")):
        return stated
    candidates = list(_folders_with_slug(path_slug(project.name), "/"))
    return candidates[0] if len(candidates) == 1 else None


def _folders_with_slug(slug: str, within: str) -> Iterator[str]:
    """Yield the existing folders whose path has this slug. A slug does not tell `a-b` from `a/b`."""
    for entry in entries(within):
        name = path_slug(entry.name)
        if name and f"{slug}-".startswith(f"{name}-") and os.path.isdir(entry.path):
            yield from [entry.path] if name == slug else _folders_with_slug(slug[len(name) + 1 :], entry.path)


def _home() -> Path:
    return Path.home() / ".cursor"


def _mcp_entry(command: Sequence[str]) -> Record:
    """Return our MCP server's entry for Cursor's settings.

    It passes the open folder, since the editor may start a user-level server in the home folder.
    """
    return {"command": command[0], "args": [*command[1:], "--folder", "${workspaceFolder}"]}


CURSOR = Client(
    name="cursor",
    title="Cursor",
    home=_home,
    history=_history,
    started_in=_started_in,
    parsers=(CursorParser, CursorTextParser),
    hooks=JsonHooks(
        template="cursor.json",
        user_file=lambda: _home() / "hooks.json",
        project_file=".cursor/hooks.json",
        uses_here_document=True,
    ),
    mcp=McpServer(user_file=lambda: _home() / "mcp.json", project_file=".cursor/mcp.json", fields_for=_mcp_entry),
    program="cursor-agent",
)
