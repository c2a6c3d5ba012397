"""Claude Code: `~/.claude/projects/<slug>/<session>.jsonl`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from vaultmind.clients.claude_edits import edits_in, subagent_edits
from vaultmind.clients.claude_queue import apply_queue_operation
from vaultmind.clients.claude_rewind import follow
from vaultmind.clients.claude_text import Message, answers, classify, has_attachment, rejection_words
from vaultmind.clients.client import NOT_A_SESSION, Client, configured_folder, entries, project_folders
from vaultmind.clients.draft import Draft, Mark
from vaultmind.clients.fields import Record, as_name, as_record, as_records, as_text, as_time, joined_text, text_blocks
from vaultmind.clients.injected import element
from vaultmind.clients.parser import Parser, failure_ending
from vaultmind.clients.position import Context
from vaultmind.clients.source import Source, first_records
from vaultmind.model.times import format_time

_SESSIONLESS_TYPES = ("summary", "file-history-snapshot", "queue-operation")


class _Command(NamedTuple):
    """A slash command, which makes a turn only if the agent answers it."""

    mark: Mark
    record: Record
    words: str


class ClaudeParser(Parser):
    format = client = "claude"

    def __init__(self, source: Source, context: Context) -> None:
        super().__init__(source, context)
        self._command: _Command | None = None
        self._seen: set[str] = set()  # the open turn's record ids
        self._calls: dict[str, str] = {}  # the open turn's tool names, by call id
        self._interjections: list[str] = []  # typed mid-turn, and not yet answered
        self._interjected: set[str] = set()  # all that was typed during the open turn
        self._only_notified = False  # a complete turn is open again, for a reply to a notification

    @staticmethod
    def recognises(record: Record) -> bool:
        kind = record.get("type")
        if kind in ("user", "assistant") and "message" in record:
            return True
        return kind in _SESSIONLESS_TYPES or (isinstance(kind, str) and "sessionId" in record)

    @staticmethod
    def is_noise(line: bytes) -> bool:
        return not (b'"user"' in line or b'"assistant"' in line or b'"system"' in line or b'"queue' in line)

    def feed(self, record: Record) -> None:
        kind = record.get("type")
        if kind == "progress":
            self._note_edits(as_record(as_record(record.get("data")).get("message")))
        elif record.get("isSidechain"):
            self._note_edits(record)
        elif kind == "queue-operation":
            self._interject(apply_queue_operation(record, self.context, self.source), record)
        elif kind == "attachment":
            attachment = as_record(record.get("attachment"))
            if attachment.get("type") == "queued_command":
                self._interject(joined_text(attachment.get("prompt")), attachment)
        elif kind in ("user", "assistant", "system") and self._is_new(record):
            self._note_session(record)
            handle = {"user": self._user, "assistant": self._assistant, "system": self._system}[kind]
            handle(record, as_time(record.get("timestamp")))

    def flush(self) -> None:
        if self.draft:
            for words in self._interjections:
                self.draft.add_typed(words)
        self._interjections = []

    def _is_new(self, record: Record) -> bool:
        identifier = as_name(record.get("uuid"))
        if identifier and identifier in self._seen:
            return False
        self._seen.add(identifier)
        return True

    def _note_session(self, record: Record) -> None:
        context = self.context
        context.session = as_name(record.get("sessionId")) or context.session
        context.cwd = as_name(record.get("cwd")) or context.cwd
        context.branch = as_name(record.get("gitBranch")) or context.branch
        # A fork rewrites `sessionId` in the records that it copies, but not `session_id`.
        origin = as_name(as_record(record.get("forkedFrom")).get("sessionId") or record.get("session_id"))
        if origin and origin != context.session:
            context.forked_from = origin

    def _open(self, record: Record, mark: Mark | None = None) -> Draft:
        self.flush()
        if self.draft and self._only_notified:
            self.draft.ending = "complete"
        self._interjected, self._only_notified = set(), False
        key = as_name(record.get("uuid"))
        self._command, self._seen, self._calls = None, {key}, {}
        mark = mark or self.mark()
        rewinds = follow(self.context, as_name(record.get("parentUuid")), key) if record.get("type") == "user" else ""
        draft = self.begin(key, as_time(record.get("timestamp")), mark)
        draft.opening = replace(draft.opening, rewinds=rewinds)
        return draft

    def _user(self, record: Record, time: datetime | None) -> None:
        content = as_record(record.get("message")).get("content", record.get("message"))
        results = [block for block in as_records(content) if block.get("type") == "tool_result"]
        for result in results:
            self._tool_result(result, as_record(record.get("toolUseResult")), time)
        message = classify(joined_text(content), record)
        if results and message.kind == "prompt":  # typed on approving the call
            self._interject(message.words, record)
        elif message.kind == "prompt" or (has_attachment(content) and not results and not record.get("isMeta")):
            self._prompt(record, message)
        elif message.kind == "command":
            self._command, self._seen = _Command(self.mark(), record, message.words), {as_name(record.get("uuid"))}
        elif message.kind == "summary" and not self.context.compacted_at:
            self.note_compaction(time)
        elif message.kind == "interrupt":
            self._interrupt(message, time)
        elif message.kind == "notification":
            self._notification(joined_text(content))
        elif "<local-command-std" in joined_text(content):
            self._command_ran_locally()

    def _notification(self, text: str) -> None:
        self._command = None
        self._note_subagent(element(text, "task-id"))
        if self.draft and self.draft.ending == "complete":
            self.draft.ending, self._only_notified = "open", True

    def _command_ran_locally(self) -> None:
        """One with arguments, such as `/plan`, may still go on to the agent, unless that is busy."""
        if self._command and (" " not in self._command.words or (self.draft and self.draft.ending == "open")):
            self._command = None

    def _prompt(self, record: Record, message: Message) -> None:
        if not self.context.queue_in_use:  # typed at an idle prompt, so nothing was still waiting
            self.context.queue = ()
        self._interjections = [words for words in self._interjections if words not in message.words]
        draft = self._open(record)
        draft.add_reply(message.plan)
        draft.add_typed(message.words)

    def _interrupt(self, message: Message, time: datetime | None) -> None:
        self._answer_command()
        self._only_notified = False
        self.advance(time, "interrupted")
        if message.words:
            self._interjections.append(message.words)

    def _answer_command(self) -> None:
        if command := self._command:
            self._open(command.record, command.mark).add_typed(command.words)

    def _tool_result(self, result: Record, details: Record, time: datetime | None) -> None:
        if not (draft := self.draft):
            return
        call = as_name(result.get("tool_use_id"))
        tool = self._calls.pop(call, "")
        if result.get("is_error"):
            draft.edits.pop(call, None)
            draft.add_typed(rejection_words(result))
        elif tool == "AskUserQuestion":
            for question, answer in answers(result, details):
                draft.add_answer(question, answer)
        elif tool == "ExitPlanMode":
            if details.get("planWasEdited") or not draft.has_reply(call):
                draft.put_reply(call, as_text(details.get("plan")))
        elif details.get("status") == "completed":
            self._note_subagent(as_name(details.get("agentId")))
        if draft.ending in ("open", "complete"):
            self.advance(time, "open")

    def _assistant(self, record: Record, time: datetime | None) -> None:
        message = as_record(record.get("message"))
        content = message.get("content")
        if record.get("isApiErrorMessage") or message.get("model") == "<synthetic>":
            self._synthetic(record, joined_text(content), time)
            return
        self._answer_command()
        self.context.queue_in_use = self._only_notified = False
        if not (draft := self.draft or self._open_unprompted(record, time)):
            return
        self.flush()
        texts = text_blocks(content)
        draft.add_reply("\n\n".join(texts))
        calls = [block for block in as_records(content) if block.get("type") == "tool_use"]
        for call in calls:
            self._calls[as_name(call.get("id"))] = as_text(call.get("name"))
            if call.get("name") == "ExitPlanMode":
                draft.put_reply(as_name(call.get("id")), as_text(as_record(call.get("input")).get("plan")))
        self._note_edits(record)
        # Older versions give no stop reason even for the final message.
        final = texts and not calls and message.get("stop_reason") not in ("tool_use", "pause_turn")
        self.advance(time, "complete" if final else "open")

    def _open_unprompted(self, record: Record, time: datetime | None) -> Draft | None:
        """A file may begin at a compaction. Replies from before it are copies; later ones are work that went on."""
        if not self.context.compacted_at:
            self.saw_conversation = True
            return None
        return self._open(record) if time and format_time(time) > self.context.compacted_at else None

    def _synthetic(self, record: Record, text: str, time: datetime | None) -> None:
        if record.get("isApiErrorMessage") or text.startswith("API Error"):
            self._answer_command()
            self._only_notified = False
            self.advance(time, failure_ending(f"{as_text(record.get('error'))} {text}"))

    def _system(self, record: Record, time: datetime | None) -> None:
        subtype = record.get("subtype")
        if subtype == "compact_boundary":
            self.note_compaction(time)
        elif subtype == "local_command":
            self._command_ran_locally()
        elif subtype == "turn_duration" and self.draft and self.draft.ending == "open" and not self._calls:
            self.draft.ending = "complete"

    def _note_edits(self, record: Record) -> None:
        if self.draft:
            for call, path in edits_in(record):
                self.draft.add_edit(call, path)

    def _note_subagent(self, agent: str) -> None:
        if self.draft:
            for call, path in subagent_edits(self.source.path, agent):
                self.draft.add_edit(call, path)

    def _interject(self, text: str, carrier: Record) -> None:
        """Both the queue and an attachment may tell of the same words."""
        message = classify(text, carrier)
        if message.kind == "prompt" and message.words not in self._interjected:
            self._interjected.add(message.words)
            self._interjections.append(message.words)


def _history(worktrees: Sequence[Path] | None) -> Iterator[tuple[str, None]]:
    for folder in project_folders(configured_folder("CLAUDE_CONFIG_DIR", ".claude") / "projects", worktrees):
        for entry in entries(folder):
            if entry.name.endswith(".jsonl") and not entry.name.startswith("agent-"):
                yield entry.path, None


def _started_in(path: Path) -> str | None:
    for record in first_records(path, 2000):
        if cwd := as_name(record.get("cwd")):
            return NOT_A_SESSION if record.get("isSidechain") else cwd
    return None


CLAUDE = Client(
    name="claude",
    title="Claude Code",
    program="claude",
    parsers=(ClaudeParser,),
    history=_history,
    started_in=_started_in,
)
