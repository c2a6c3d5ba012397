"""Antigravity's CLI: `~/.gemini/antigravity-cli/brain/<session>/.system_generated/logs/transcript_full.jsonl`.

This follows descriptions of the client, and has never been run against it. Its steps name no session and no folder,
and a tool's result does not name its call.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from vaultmind.clients.client import NOT_A_SESSION, Client, Sessions, entries, read_small_file
from vaultmind.clients.parsing.calls import Call, as_exit_code, other_call
from vaultmind.clients.parsing.draft import Draft
from vaultmind.clients.parsing.fields import Record, as_name, as_record, as_records, as_text, as_time
from vaultmind.clients.parsing.file_source import FileSource, decode_object, first_records
from vaultmind.clients.parsing.injected import element, unwrap, without_elements
from vaultmind.clients.parsing.limits import stated_reset
from vaultmind.clients.parsing.parser import FileParser, failure_ending
from vaultmind.clients.parsing.position import Context
from vaultmind.clients.settings.entries import Hooks, McpServer, SettingsFile
from vaultmind.clients.settings.hooks import is_our_command
from vaultmind.errors import FormatError
from vaultmind.nodes.identity import digest
from vaultmind.text.patterns import lazy_regex

_LOGS = ".system_generated/logs"
_OWN_TAGS = ("ADDITIONAL_METADATA", "USER_SETTINGS_CHANGE")
_FIRST_CHECKPOINT = "{{ CHECKPOINT 0 }}"  # it follows the first reply however short, and is no compaction
_EDIT_TOOLS = ("write_to_file", "replace_file_content", "multi_replace_file_content")
_RESULT_HEADER = lazy_regex(r"(?:(?:Created|Completed) At: .*\n?)*\s*")
_EXIT = lazy_regex(r"The command (?:completed successfully|(?:exited with code|failed with exit code:) (-?\d+))\.?")
_STREAM_LABEL = lazy_regex(r"(?m)^\t*(?:Output|Stdout|Stderr):\n\t*")
_HOOKS_NAME = "vaultmind"


class AntigravityParser(FileParser):
    format = client = "antigravity"

    def __init__(self, source: FileSource, context: Context) -> None:
        super().__init__(source, context)
        self._unanswered: list[Call] = []  # results come in the order of the calls

    @staticmethod
    def recognises(record: Record) -> bool:
        return "step_index" in record and "source" in record

    def feed(self, record: Record) -> None:
        kind, time, text = record.get("type"), as_time(record.get("created_at")), as_text(record.get("content"))
        if kind == "USER_INPUT":
            if record.get("source") == "USER_EXPLICIT":
                self._prompt(text, time)
        elif kind == "CHECKPOINT":
            if not text.startswith(_FIRST_CHECKPOINT):
                self.note_compaction(time)
        elif not self.draft:
            self.is_subagent = _is_from_a_parent(record)
            self.saw_conversation |= record.get("source") == "MODEL"
        elif kind == "PLANNER_RESPONSE":
            self._reply(self.draft, text, as_records(record.get("tool_calls")), time)
        elif kind == "ERROR_MESSAGE":
            self._error(self.draft, as_text(record.get("error")) or text, time)
        elif record.get("source") == "MODEL" and self._unanswered:
            _finish(self.draft, self._unanswered.pop(0), record.get("status"), text)
            self.advance(time, "interrupted" if record.get("status") == "CANCELED" else "open")

    def _prompt(self, text: str, time: datetime | None) -> None:
        words, _, continues, had_brief = unwrap(without_elements(element(text, "USER_REQUEST") or text, _OWN_TAGS))
        if words or had_brief:
            # A copy that has left its folder has nothing else to be named by.
            self.context.session = self.context.session or _session_of(self.source.path) or digest(str(time), text)
            draft, self._unanswered = self.begin("", time), []
            draft.describe(continues=continues)
            draft.add_typed(words)

    def _reply(self, draft: Draft, text: str, requests: list[Record], time: datetime | None) -> None:
        draft.add_reply(text)
        self._unanswered = [draft.start("", _call_of(request)) for request in requests]
        self.advance(time, "complete" if text.strip() and not requests else "open")

    def _error(self, draft: Draft, message: str, time: datetime | None) -> None:
        if "RESOURCE_EXHAUSTED" in message or (not self._unanswered and failure_ending(message) == "limit"):
            self.advance(time, "limit", stated_reset(message, time))
        elif self._unanswered:
            _finish(draft, self._unanswered.pop(0), "ERROR", message)
        elif draft.ending == "open":
            self.advance(time, "error")


def _arguments_of(request: Record) -> Record:
    """Return a call's arguments, decoding any that are themselves JSON text."""
    arguments = as_record(request.get("args"))
    return {
        name: decode_object(f'{{"": {value}}}').get("", value) if as_text(value)[:1] in ('"', "[") else value
        for name, value in arguments.items()
    }


def _call_of(request: Record) -> Call:
    name, arguments = as_text(request.get("name")), _arguments_of(request)
    if name == "run_command":
        return Call("run", as_text(arguments.get("CommandLine")), as_name(arguments.get("Cwd")))
    if name == "view_file":
        return Call("read", as_name(arguments.get("AbsolutePath")))
    if name in _EDIT_TOOLS:
        changes = as_records(arguments.get("ReplacementChunks")) or [arguments]
        old = "\n".join(as_text(change.get("TargetContent")) for change in changes)
        new = "\n".join(as_text(change.get("ReplacementContent") or change.get("CodeContent")) for change in changes)
        return Call("edit", as_name(arguments.get("TargetFile")), replaced=(old, new))
    return other_call(name, {key: value for key, value in arguments.items() if not key.startswith("tool")})


def _finish(draft: Draft, call: Call, status: object, text: str) -> None:
    output = _RESULT_HEADER.sub("", text, count=1)
    if call.kind == "run" and (stated := _EXIT.match(output)):
        draft.finish(call, "ok", _STREAM_LABEL.sub("", output[stated.end() :]), as_exit_code(stated[1] or 0))
    elif status == "ERROR":
        draft.finish(call, "failed", output)
    else:
        draft.finish(call, "ok" if status == "DONE" and call.kind != "run" else "unfinished", output)


def _is_from_a_parent(step: Record) -> bool:
    return step.get("type") == "SYSTEM_MESSAGE" and " sender=" in as_text(step.get("content"))


def _session_of(path: Path) -> str:
    return as_name(path.parents[2].name) if path.parent.match(_LOGS) else ""


def _home() -> Path:
    return Path.home() / ".gemini/antigravity-cli"


def _history(_worktrees: Sequence[Path] | None) -> Iterator[tuple[str, str | None]]:
    latest = decode_object(read_small_file(_home() / "cache/last_conversations.json"))
    folders = {as_name(session): as_name(folder) for folder, session in reversed(latest.items())}
    for session in entries(_home() / "brain"):
        # `transcript.jsonl` cuts long fields short.
        files = (Path(session.path, _LOGS, name) for name in ("transcript_full.jsonl", "transcript.jsonl"))
        if file := next(filter(Path.is_file, files), None):
            yield str(file), folders.get(session.name)


def _started_in(path: Path) -> str | None:
    """Return the folder of the session's first command, None if it ran none, or NOT_A_SESSION for a subagent's.

    This is the fallback for older sessions: Antigravity records the folder only of the latest session in each.
    """
    for number, step in enumerate(first_records(path, 200)):
        if not number and _is_from_a_parent(step):
            return NOT_A_SESSION
        for request in as_records(step.get("tool_calls")):
            if folder := as_name(_arguments_of(request).get("Cwd")):
                return folder
    return None


@dataclass(frozen=True, kw_only=True)
class _NamedHooks(Hooks):
    """Antigravity's hook file gives each tool one top-level key, with that tool's events under it."""

    def has_ours(self, file: SettingsFile) -> bool:
        return is_our_command(str(file.json().get([_HOOKS_NAME])))

    def with_ours(self, file: SettingsFile, template: str) -> str:
        document = file.json()
        if document.get([_HOOKS_NAME]) is not None and not self.has_ours(file):
            raise FormatError(f"{file.path} was left alone, since its `{_HOOKS_NAME}` is not ours; rename that.")
        for event, handlers in decode_object(template)[_HOOKS_NAME].items():
            document.set([_HOOKS_NAME, event], handlers)
        return document.text

    def without_ours(self, file: SettingsFile) -> str:
        if not self.has_ours(file):
            return file.text
        document = file.json()
        document.remove([_HOOKS_NAME])
        return document.text

    def disabling_setting(self, file: SettingsFile) -> str:
        return f"{_HOOKS_NAME}.enabled" if file.json().get([_HOOKS_NAME, "enabled"]) is False else ""


ANTIGRAVITY = Client(
    name="antigravity",
    title="Antigravity",
    home=_home,
    history=_history,
    started_in=_started_in,
    parsers=(AntigravityParser,),
    hooks=_NamedHooks(
        template="antigravity.json",
        user_file=lambda: Path.home() / ".gemini/config/hooks.json",
        project_file=".agents/hooks.json",
        advice="VaultMind follows Antigravity's description, and has never been run against it.",
    ),
    mcp=McpServer(
        user_file=lambda: Path.home() / ".gemini/config/mcp_config.json", project_file=".agents/mcp_config.json"
    ),
    program="agy",
    prompt_arguments=lambda prompt: ["-i", prompt],
    sessions=Sessions(resume="--conversation", choosing=("--continue", "-c")),
)
