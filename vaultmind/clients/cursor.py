"""Cursor: `~/.cursor/projects/<slug>/agent-transcripts/<id>/<id>.jsonl`, and earlier `<id>.jsonl` or `<id>.txt`.

Records carry no id, no folder and no tool result, and only newer prompts carry a time.
"""

import os
import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

from vaultmind.clients.calls import patch_calls
from vaultmind.clients.client import Client, configured_folder, entries, path_slug, project_folders, read_small_file
from vaultmind.clients.draft import Draft, Mark
from vaultmind.clients.fields import Record, as_name, as_record, as_records, as_text, as_time, joined_text
from vaultmind.clients.injected import element, without_elements
from vaultmind.clients.parser import Parser, failure_ending
from vaultmind.clients.position import Context
from vaultmind.clients.source import Place, Source, decode_object, decode_text

_CLIENT_ELEMENTS = (
    "timestamp",
    "user_info",
    "rules",
    "git_status",
    "attached_files",
    "image_files",
    "open_and_recently_viewed_files",
    "cursor_commands",
    "external_links",
    "additional_data",
    "system_reminder",
    "system_notification",
)
_SUMMARY = ("[Previous conversation summary]", "Your conversation was summarized")
_EDIT_TOOLS = ("Write", "StrReplace", "Edit", "MultiEdit", "Delete", "EditNotebook", "edit_file", "search_replace")
_PATH_ARGUMENTS = ("path", "file_path", "target_file", "target_notebook")
_TIMESTAMP = re.compile(r"(\w{3})\w* (\d\d?), (\d{4}),? (\d\d?):(\d\d)\s([AP])M \(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\)")
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_ROLE_LINES = {"user:": "user", "assistant:": "assistant", "A:": "assistant"}
_ASIDE = re.compile(r"\[(Thinking|Tool call|Tool result)\] ?(\S*)")


class CursorParser(Parser):
    format = client = "cursor"

    def __init__(self, source: Source, context: Context) -> None:
        super().__init__(source, context)
        self.is_subagent = source.path.parent.name == "subagents"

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
            else:
                self.advance(None, "interrupted" if record.get("status") in ("aborted", "cancelled") else "complete")

    def _prompt(self, text: str, mark: Mark) -> None:
        words = element(text, "user_query") or without_elements(text, (*_CLIENT_ELEMENTS, "user_query")).strip()
        if words.startswith(_SUMMARY):
            self.note_compaction(None)
        elif words:
            stated = _stated_time(element(text.partition("<user_query>")[0], "timestamp"))
            # Stated times are whole minutes, so several turns may share one.
            time = max(stated, self.next_start()) if stated and self.context.ordinal else stated
            self.begin("", time, mark).add_typed(words)

    def _reply(self, text: str, calls: list[Record]) -> None:
        self.saw_conversation = True
        if draft := self.draft:
            text = without_elements(text, ("think", "thinking")).strip().removesuffix("[REDACTED]")
            draft.add_reply(text)
            for call in calls:
                _note_call(draft, call)
            self.advance(None, "complete" if text and not calls else "open")


class CursorTextParser(CursorParser):
    """Blocks under `user:` and `assistant:` lines. An aside, such as a tool call, runs to the next blank line."""

    format = "cursor-text"

    def __init__(self, source: Source, context: Context) -> None:
        super().__init__(source, context)
        self._prompt_mark: Mark | None = None  # set while in a user block
        self._lines: list[str] = []
        self._aside = ""
        self._tool = ""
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
            self._reply("", [])
        elif self._aside:
            self._aside_line(line)
        else:
            self._lines.append(line)

    def _aside_line(self, line: str) -> None:
        if self._aside == "Tool call" and (argument := re.match(r"  (\w+): (.+)", line)):
            self._reply("", [{"name": self._tool, "input": {argument[1]: argument[2]}}])
        elif not line.strip() and self._aside != "Tool call":  # a call's arguments may hold blank lines
            self._aside = ""

    def flush(self) -> None:
        text, self._lines = "\n".join(self._lines), []
        if self._prompt_mark:
            self._prompt(text + "</user_query>" * self._in_query, self._prompt_mark)
        elif text.strip():
            self._reply(text, [])


def _note_call(draft: Draft, call: Record) -> None:
    name, arguments = call.get("name"), as_record(call.get("input"))
    if name in _EDIT_TOOLS:
        for argument in _PATH_ARGUMENTS:
            draft.add_edit("", arguments.get(argument))
    elif name == "ApplyPatch":
        for each in patch_calls(as_text(arguments.get("patch") or call.get("input"))):
            draft.add_edit("", each.subject)
    elif name == "CreatePlan":
        draft.add_reply(as_text(arguments.get("plan")))


def _stated_time(text: str) -> datetime | None:
    """Read `Friday, Mar 6, 2026, 9:05 PM (UTC+5:30)`, whatever our own locale."""
    if not (found := _TIMESTAMP.search(text.partition(", ")[2])):
        return as_time(text)
    month, day, year, hour, minute, half, sign, zone_hours, zone_minutes = found.groups()
    zone = timedelta(hours=int(zone_hours or 0), minutes=int(zone_minutes or 0))
    try:
        local = datetime(int(year), _MONTHS.index(month) + 1, int(day), int(hour) % 12, int(minute), tzinfo=UTC)
        return as_time((local + timedelta(hours=12 * (half == "P")) + (zone if sign == "-" else -zone)).isoformat())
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
    candidates = list(_folders_spelled(path_slug(project.name), "/"))
    return candidates[0] if len(candidates) == 1 else None


def _folders_spelled(slug: str, within: str) -> Iterator[str]:
    """A slug does not tell `a-b` from `a/b`, so the disk is asked which of them exist."""
    for entry in entries(within):
        name = path_slug(entry.name)
        if name and f"{slug}-".startswith(f"{name}-") and os.path.isdir(entry.path):
            yield from [entry.path] if name == slug else _folders_spelled(slug[len(name) + 1 :], entry.path)


CURSOR = Client(
    name="cursor",
    title="Cursor",
    program="cursor-agent",
    parsers=(CursorParser, CursorTextParser),
    history=_history,
    started_in=_started_in,
)
