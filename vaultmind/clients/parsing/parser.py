"""What every format's parser shares: opening and closing turns so that reading can resume at any of them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from copy import copy
from datetime import datetime, timedelta
from typing import ClassVar

from vaultmind.clients.parsing.draft import Draft, Mark
from vaultmind.clients.parsing.fields import Record, as_name, as_record, as_text
from vaultmind.clients.parsing.file_source import FileSource
from vaultmind.clients.parsing.position import Context, Place
from vaultmind.clients.parsing.source import Source
from vaultmind.hook.markers import RECORD_OPENING
from vaultmind.nodes.turn import Ending, Turn
from vaultmind.text.patterns import lazy_regex
from vaultmind.text.plain import one_line
from vaultmind.text.times import EPOCH, format_time, parse_time

_LIMIT = lazy_regex(r"(?i)\b429\b|quota|(?:rate|usage|hour|weekly|session|spend)[ _-]?limit|your limit|credit balance")


def failure_ending(description: str) -> Ending:
    """Tell a usage limit from any other error, by the error's text."""
    return "limit" if _LIMIT.search(description) else "error"


class EarlierTurnsNeededError(Exception):
    """Raised to have the session read again from its start."""


class Parser(ABC):
    """Builds turns from one format's records.

    Reading resumes by feeding a new parser from a turn's mark, so whatever must outlive a turn belongs in `context`.
    What is too large for that, or was said, may be kept in the parser if it calls `need_earlier_turns` before each use.
    """

    format: ClassVar[str]
    client: str

    def __init__(self, source: Source, context: Context) -> None:
        self.source = source
        self.context = context
        self.draft: Draft | None = None
        self.closed: list[Draft] = []  # for the caller to take
        self.saw_conversation = False
        self.problem = ""  # the first value that a person must correct, and how; reading goes on past it
        self.is_subagent = False  # set it to stop reading: a subagent's transcript gives no turns
        self._is_resumed = context.ordinal > 0
        self._title = ""  # given before the first turn
        self.keys: list[str] = []  # of the turns that have not been taken back
        self._revert: tuple[Mark, datetime | None] | None = None  # one that no turn has followed yet

    def records(self, start: Place) -> Iterator[Record]:
        return self.source.records(start)

    @abstractmethod
    def feed(self, record: Record) -> None:
        """Take in the next record: call `begin` at a prompt, add to `draft`, and call `advance`."""

    def flush(self) -> None:  # noqa: B027 - most parsers hold nothing back
        """Add whatever was held back for a later record, since there is none."""

    def close(self, draft: Draft) -> None:  # noqa: B027 - most parsers have nothing to add
        """Make any last additions to a turn, since another begins or the records end."""

    def need_earlier_turns(self) -> None:
        """Have the session read again from its start, unless it is being read from there."""
        if self._is_resumed:
            raise EarlierTurnsNeededError

    def mark(self) -> Mark:
        return Mark(self.source.place, copy(self.context))

    def begin(self, key: str, time: datetime | None, mark: Mark | None = None) -> Draft:
        """Close the current turn and start a new one, at the current record or at an earlier `mark`.

        If the current turn had not ended, it counts as interrupted.
        """
        if self.draft:
            if self.draft.ending == "open":
                self.draft.ending = "interrupted"
            self.close(self.draft)
            self.draft.is_last = False
            self.closed.append(self.draft)
        mark = mark or self.mark()
        if self._title:  # so that reading this turn again finds it
            mark = Mark(Place(), Context(file_time=self.context.file_time))
        context = self.context
        context.first_cwd = context.first_cwd or context.cwd
        session = context.session or as_name(self.source.path.stem)
        opening = Turn(
            client=self.client,
            session=session,
            key=key or f"{session}:{context.ordinal}",
            started=time or self.next_start(),
            segments=(),
            ordinal=context.ordinal,
            previous_key=context.previous_key,
            cwd=context.cwd,
            branch=context.branch,
            code_commit=context.code_commit,
            forked_from=context.forked_from,
            rewinds=context.rewinds,
            session_title=self._title,
            is_scripted=context.is_scripted,
            first_cwd=context.first_cwd,
        )
        self.keys.append(opening.key)
        self._title, self._revert, context.rewinds = "", None, ""
        context.ordinal += 1
        context.previous_key, context.previous_start = opening.key, format_time(opening.started)
        self.draft = Draft(mark, opening, compacted_at=context.compacted_at)
        return self.draft

    def take_back(self, key: str, time: datetime | None = None) -> None:
        """Record that the person reverted this turn and all after it. The next turn will name it in `rewinds`."""
        self.need_earlier_turns()
        if key in self.keys:
            self._revert = self.mark(), time
            del self.keys[self.keys.index(key) :]
            self.context.rewinds, self.context.previous_key = key, self.keys[-1] if self.keys else ""

    def finish(self) -> None:
        """Finish after the last record. A revert that no prompt has followed gets an empty turn, so that it counts."""
        self.flush()
        if self._revert:
            mark, time = self._revert
            self.begin(f"{self.context.rewinds}:reverted", time, mark).ending = "complete"
        if self.draft:
            self.close(self.draft)

    def note_unknown(self, record: Record) -> None:
        """Note a record of an unknown type. If it looks like a message, a session with no turn is reported."""
        inner = (record, as_record(record.get("message")), as_record(record.get("payload")))
        self.saw_conversation |= any(each.get("role") in ("assistant", "model") for each in inner)

    def note_title(self, title: object) -> None:
        if (text := one_line(as_text(title))) and not text.startswith(RECORD_OPENING):
            if self.draft:
                self.draft.describe(session_title=text)
            elif not self._is_resumed:
                self._title = text

    def next_start(self) -> datetime:
        """Return a time for a turn that has none: just after the turn before."""
        if previous := parse_time(self.context.previous_start):
            return previous + timedelta(seconds=1)
        return parse_time(self.context.file_time) or EPOCH

    def advance(self, time: datetime | None, ending: Ending, resets_at: datetime | None = None) -> None:
        """Extend the open turn to `time`, and set how it ends if nothing follows. `resets_at` is when a limit lifts."""
        if draft := self.draft:
            draft.ending = ending
            draft.limit_resets_at = resets_at if ending == "limit" else None
            draft.compacted_at = self.context.compacted_at
            if time:
                draft.ended = max(time, draft.ended or draft.opening.started)

    def note_compaction(self, time: datetime | None) -> None:
        self.context.compacted_at = format_time(time or self.next_start())


class FileParser(Parser):
    """The parser of a transcript file. A file's parser is chosen by its content, never by its name."""

    source: FileSource

    @staticmethod
    def recognises_head(head: str) -> bool:
        """Return whether a file that starts with `head` is in this format, for one that is not JSON lines."""
        return False

    @staticmethod
    def recognises(record: Record) -> bool:
        """Return whether only this format has such a record."""
        return False

    def is_noise(self, line: bytes) -> bool:
        """Return whether a line is sure to be of no use, judged without parsing it."""
        return False

    def records(self, start: Place) -> Iterator[Record]:
        return self.source.records(start, self.is_noise)
