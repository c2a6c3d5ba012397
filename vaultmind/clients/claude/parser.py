"""The parser of Claude Code's transcripts."""

from datetime import datetime
from typing import NamedTuple

from vaultmind.clients.claude.messages import Message, apply_queue_operation, classify, has_attachment
from vaultmind.clients.claude.work import ClaudeWork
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
from vaultmind.clients.parsing.file_source import FileSource
from vaultmind.clients.parsing.parser import FileParser, failure_ending
from vaultmind.clients.parsing.position import Context, Place
from vaultmind.clients.qwen import QwenParser
from vaultmind.nodes.identity import digest
from vaultmind.text.patterns import lazy_regex
from vaultmind.text.times import format_time

_SESSIONLESS_TYPES = ("summary", "file-history-snapshot", "queue-operation")
_CONVERSATION = ("user", "assistant", "system")
_SERVER_IS_BUSY = "not your usage limit"  # in the text of a 429 that has the same error type as a limit
_USEFUL_LINE = lazy_regex(rb'"(?:user"|assistant"|system"|queue|summary"|ai-title"|custom-title"|task_reminder")')


class _Command(NamedTuple):
    """A slash command, which makes a turn only if the agent answers it."""

    mark: Mark
    record: Record
    words: str
    instructions: str = ""


class ClaudeParser(FileParser):
    format = client = "claude"

    def __init__(self, source: FileSource, context: Context) -> None:
        super().__init__(source, context)
        self._command: _Command | None = None
        self._seen: set[str] = set()  # the open turn's record ids
        self._work = ClaudeWork(source.path, self.need_earlier_turns)
        self._prompts: dict[str, str] = {}  # the key of the latest prompt to have each record as its parent
        self._summaries: dict[str, str] = {}  # titles, by the record that each was written at
        self._awaits_skill = False  # the client is about to give the text of a skill that the agent called
        self._unknown_in_chain = 0  # records of unknown types that are linked as messages are
        self._unprompted: list[Message] = []  # notifications before the first turn
        self._interjections: list[str] = []  # typed mid-turn, and not yet answered
        self._interjected: set[str] = set()  # all that was typed during the open turn
        self._only_notified = False  # a complete turn is open again, for a reply to a notification

    @staticmethod
    def recognises(record: Record) -> bool:
        kind = record.get("type")
        if QwenParser.recognises(record):  # its records have our keys, with other content
            return False
        if kind in ("user", "assistant") and "message" in record:
            return True
        return kind in _SESSIONLESS_TYPES or (isinstance(kind, str) and "sessionId" in record)

    def is_noise(self, line: bytes) -> bool:
        return self.draft is not None and not _USEFUL_LINE.search(line)

    def feed(self, record: Record) -> None:
        kind = _kind_of(record)
        if kind == "progress" or record.get("isSidechain"):
            if self.draft:
                self._work.subagent_record(
                    self.draft, as_record(as_record(record.get("data")).get("message")) or record
                )
        elif kind == "queue-operation":
            self._interject(apply_queue_operation(record, self.context, self.source), record)
        elif kind == "attachment":
            self._attachment(as_record(record.get("attachment")))
        elif kind in ("summary", "ai-title", "custom-title"):
            self._title_record(record)
        elif kind not in _CONVERSATION:
            self.note_unknown(record)
            if "parentUuid" in record:
                self._unknown_in_chain += 1
            self.saw_conversation |= self._unknown_in_chain > 1
        elif self._is_new(record):
            self._note_session(record)
            handle = {"user": self._user, "assistant": self._assistant, "system": self._system}[kind]
            handle(record, as_time(record.get("timestamp")))
            if not self.context.is_named:
                self.note_title(self._summaries.pop(as_name(record.get("uuid")), ""))

    def close(self, draft: Draft) -> None:
        self._work.note_running_subagents(draft)

    def flush(self) -> None:
        if self.draft:
            for words in self._interjections:
                self.draft.add_typed(words)
        self._interjections = []

    def _attachment(self, attachment: Record) -> None:
        if attachment.get("type") == "queued_command":
            self._interject(joined_text(attachment.get("prompt")), attachment)
        elif attachment.get("type") == "task_reminder" and self.draft and (tasks := attachment.get("content")):
            self._work.restate_tasks(self.draft, as_records(tasks))

    def _title_record(self, record: Record) -> None:
        if title := as_text(record.get("customTitle")):
            self.context.is_named = True
            self.note_title(title)
        elif self.context.is_named:
            return
        elif record.get("type") == "ai-title" or as_name(record.get("leafUuid")) in self._seen:
            self.note_title(record.get("aiTitle") or record.get("summary"))
        elif leaf := as_name(record.get("leafUuid")):  # it may well be another session's
            self._summaries[leaf] = as_text(record.get("summary"))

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
        if entrypoint := as_text(record.get("entrypoint")):
            context.is_scripted = entrypoint.startswith("sdk")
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
        self._command, self._seen = None, {key}
        self._work.begin_turn()
        mark = mark or self.mark()
        if _kind_of(record) == "user":
            self._note_parent(as_name(record.get("parentUuid")), key)
        return self.begin(key, as_time(record.get("timestamp")), mark)

    def _note_parent(self, parent: str, key: str) -> None:
        """Record a prompt's parent, and take back the earlier prompt that had the same one, if any.

        That is the only sign of a rewind, which leaves no record of its own.
        """
        if not (parent and key):
            return
        short = digest(parent)[:6]
        if short in self.context.parents:
            self.need_earlier_turns()
        else:
            self.context.parents += f"{short} "
        if self._prompts.get(parent, key) != key:
            self.take_back(self._prompts[parent])
        self._prompts[parent] = key

    def _user(self, record: Record, time: datetime | None) -> None:
        content = as_record(record.get("message")).get("content", record.get("message"))
        results = [block for block in as_records(content) if block.get("type") == "tool_result"]
        for result in results:
            self._tool_result(result, as_record(record.get("toolUseResult")), time)
        text = joined_text(content)
        if results and not text:
            return
        message = classify(text, record)
        if results:  # any words were typed on approving the call
            self._interject(text, record)
        if message.kind == "interrupt":
            self._interrupt(message, time)
        elif results:
            return
        elif message.kind == "prompt" or (has_attachment(content) and message.kind == "client"):
            self._prompt(record, message)
        elif message.kind == "command":
            self._command, self._seen = _Command(self.mark(), record, message.words), {as_name(record.get("uuid"))}
        elif message.kind == "summary" and not self.context.compacted_at:
            self.note_compaction(time)
        elif message.kind == "notification":
            self._notification(message)
        elif "<local-command-std" in text:
            self._command_ran_locally()
        elif message.kind == "meta" and not text.startswith(("<local-command-", "<system-reminder>", "Caveat:")):
            self._instructions(text, record)

    def _instructions(self, text: str, record: Record) -> None:
        """Keep the expanded text of a command or a skill, which follows it in a hidden record."""
        if self._command and not self._command.instructions:
            self._command = self._command._replace(instructions=text)
        elif self.draft and (self._awaits_skill or record.get("sourceToolUseID")):
            self.draft.add_instructions(text)
        self._awaits_skill = False

    def _notification(self, message: Message) -> None:
        self._command = None
        self._apply_notification(message)
        if self.draft and self.draft.ending == "complete":
            self.draft.ending, self._only_notified = "open", True

    def _apply_notification(self, message: Message) -> None:
        if not self.draft:
            self._unprompted.append(message)
            return
        for block in message.blocks:
            self._work.notification(self.draft, block)

    def _command_ran_locally(self) -> None:
        """Forget the pending slash command, which the client has handled without the agent.

        It is kept if it has arguments and the agent is idle, since `/plan TEXT` is still passed on to the agent.
        """
        if self._command and (" " not in self._command.words or (self.draft and self.draft.ending == "open")):
            self._command = None

    def _prompt(self, record: Record, message: Message) -> None:
        if not self.context.queue_in_use:  # typed at an idle prompt, so nothing was still waiting
            self.context.queue = ()
        self._interjections = [words for words in self._interjections if words not in message.words]
        draft = self._open(record)
        draft.describe(continues=message.continues)
        draft.add_plan(message.plan)
        draft.add_typed(message.words)

    def _interrupt(self, message: Message, time: datetime | None) -> None:
        self._answer_command()
        self._only_notified = False
        self.advance(time, "interrupted")
        if message.words:
            self._interjections.append(message.words)

    def _answer_command(self) -> None:
        if command := self._command:
            draft = self._open(command.record, command.mark)
            draft.add_typed(command.words)
            draft.add_instructions(command.instructions)

    def _tool_result(self, result: Record, details: Record, time: datetime | None) -> None:
        if not (draft := self.draft):
            return
        self._awaits_skill |= self._work.waiting.get(as_name(result.get("tool_use_id")), {}).get("name") == "Skill"
        self._work.result(draft, result, details)
        if draft.ending in ("open", "complete"):
            self.advance(time, "open")

    def _assistant(self, record: Record, time: datetime | None) -> None:
        message = as_record(record.get("message"))
        content = message.get("content")
        if record.get("isApiErrorMessage") or message.get("model") == "<synthetic>":
            self._synthetic(record, joined_text(content), time)
            return
        self._answer_command()
        self.context.queue_in_use = self._only_notified = self._awaits_skill = False
        if not (draft := self.draft or self._open_unprompted(record, time)):
            return
        self.flush()
        texts = text_blocks(content)
        draft.add_reply("\n\n".join(texts))
        calls = [block for block in as_records(content) if block.get("type") == "tool_use"]
        for call in calls:
            self._work.call(draft, call, self.context.cwd)
        # Older versions give no stop reason even for the final message.
        final = texts and not calls and message.get("stop_reason") not in ("tool_use", "pause_turn")
        self.advance(time, "complete" if final else "open")

    def _open_unprompted(self, record: Record, time: datetime | None) -> Draft | None:
        """Open a turn for a reply that follows no prompt, or return None if the reply is to be skipped.

        A file may begin at a compaction. Replies from before it are copies; later ones are work that went on.
        """
        if self._unprompted:  # a program began the session
            draft = self._open(record, Mark(Place(), Context(file_time=self.context.file_time)))
            for message in self._unprompted:
                self._apply_notification(message)
            return draft
        if not self.context.compacted_at:
            self.saw_conversation = True
            return None
        return self._open(record) if time and format_time(time) > self.context.compacted_at else None

    def _synthetic(self, record: Record, text: str, time: datetime | None) -> None:
        if record.get("isApiErrorMessage") or text.startswith("API Error"):
            self._answer_command()
            self._only_notified = False
            ending = "error" if _SERVER_IS_BUSY in text else failure_ending(f"{as_text(record.get('error'))} {text}")
            self.advance(time, ending, as_time(as_record(record.get("quotaLimits")).get("resetsAt")))

    def _system(self, record: Record, time: datetime | None) -> None:
        subtype = record.get("subtype")
        if subtype == "compact_boundary":
            self.note_compaction(time)
        elif subtype == "local_command":
            self._command_ran_locally()
        elif subtype == "turn_duration" and self.draft and self.draft.ending == "open" and not self._work.waiting:
            self.draft.ending = "complete"

    def _interject(self, text: str, carrier: Record) -> None:
        """Hold words that were typed in mid-turn until the agent answers.

        The queue and an attachment may both record the same words, and only the attachment says who sent them.
        """
        if not text:
            return
        message = classify(text, carrier)
        if message.kind == "prompt" and message.words not in self._interjected:
            self._interjected.add(message.words)
            self._interjections.append(message.words)
        elif message.kind in ("notification", "meta"):
            self._apply_notification(message)
            words = classify(text, {}).words
            self._interjected.add(words)
            self._interjections = [other for other in self._interjections if other != words]


def _kind_of(record: Record) -> str:
    """Return a record's type, or its message's role if the type is unknown: a later version may rename it."""
    kind, role = as_text(record.get("type")), as_record(record.get("message")).get("role")
    return role if role in ("user", "assistant") and kind not in _CONVERSATION and "uuid" in record else kind
