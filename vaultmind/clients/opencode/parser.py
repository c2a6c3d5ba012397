"""OpenCode's messages as turns. They have version 2's shapes, after a `session` record and before any `revert`."""

import posixpath
import re
from datetime import datetime, timedelta

from vaultmind.clients.opencode.commands import BUILT_IN, templates_for
from vaultmind.clients.opencode.work import add_snapshot_edits, add_tool_call, subagent_report
from vaultmind.clients.parsing.draft import Draft
from vaultmind.clients.parsing.fields import Record, as_list, as_name, as_record, as_records, as_text, as_time
from vaultmind.clients.parsing.file_source import decode_object
from vaultmind.clients.parsing.injected import element, unwrap
from vaultmind.clients.parsing.parser import Parser, failure_ending
from vaultmind.clients.parsing.position import Context
from vaultmind.clients.parsing.source import Source
from vaultmind.clients.templates import Commands
from vaultmind.nodes.turn import Ending
from vaultmind.text.patterns import lazy_regex

_DEFAULT_TITLE = lazy_regex(r"(?:New|Child) session - \d{4}-")
_QUOTED_BY_RUN = lazy_regex(r'"((?:\\"|[^"])*+)"')  # `opencode run` quotes an argument that has a space
_LIMIT_ERRORS = ("provider.rate-limit", "provider.quota")
_OUTCOMES: dict[str, Ending] = {"succeeded": "complete", "interrupted": "interrupted"}
_LONG_WAIT = timedelta(minutes=1)  # OpenCode's own delays are shorter, so this one is the server's
_STEERING_DELAY = timedelta(seconds=10)


class OpenCodeParser(Parser):
    format = client = "opencode"

    def __init__(self, source: Source, context: Context) -> None:
        super().__init__(source, context)
        self._commands = Commands(templates_for, BUILT_IN)

    def feed(self, record: Record) -> None:
        times = as_record(record.get("time"))
        time = as_time(times.get("completed") or times.get("updated") or times.get("created"))
        match record.get("type"):
            case "session":
                self._header(record)
            case "user":
                self._user(record, time)
            case "assistant":
                self._assistant(record, time)
            case "idle" if self._is_running:
                self._end(record, time, _OUTCOMES.get(as_text(record.get("outcome")), "error"))
            case "compaction":
                self._compaction(record, time)
            case "synthetic" if self.draft:
                self.draft.add_report(*subagent_report(as_text(record.get("text"))))
            case "skill" if self.draft:
                self.draft.add_instructions(_skill_text(record))
            case "location-switched":
                self.context.cwd = as_name(as_record(record.get("location")).get("directory")) or self.context.cwd
                self.context.subfolder = as_name(record.get("subpath"))
            case "revert":
                self.take_back(as_name(record.get("id")), time)

    @property
    def _is_running(self) -> bool:
        return self.draft is not None and self.draft.ending == "open"

    def _header(self, header: Record) -> None:
        context = self.context
        context.session, context.cwd = as_name(header["id"]), as_name(header["directory"])
        context.forked_from, context.is_scripted = as_name(header["fork_session_id"]), header["scripted"]
        context.subfolder = as_name(header["path"])
        self.is_subagent = bool(header["parent_id"])
        if not _DEFAULT_TITLE.match(header["title"]):
            self.note_title(header["title"])

    def _user(self, message: Record, time: datetime | None) -> None:
        text = as_text(message.get("text"))
        noted = as_text(as_record(message.get("vaultmind")).get("typed"))  # by our plugin, in version 1
        command = noted or self._commands.typed_for(text, self.context.cwd, time)
        quoted = _QUOTED_BY_RUN.fullmatch(text) if " " in text and "agents" not in message else None
        typed = command or (quoted[1].replace('\\"', '"') if quoted else text)
        words, _, continues, _ = unwrap(typed, was_typed=True)
        draft = self.draft
        if not draft or continues or not self._is_steering(draft, time):
            draft = self.begin(as_name(message.get("original") or message.get("id")), time)
            draft.describe(continues=continues, is_scripted=bool(quoted))
        draft.add_typed(words)
        draft.add_instructions(text if command else "")
        for skill in as_records(message.get("skills")):
            draft.add_instructions(_skill_text(skill))

    def _is_steering(self, draft: Draft, time: datetime | None) -> bool:
        """Return whether a prompt was sent while the agent worked. It then joins the turn."""
        return bool(self._is_running and time and draft.ended and time - draft.ended < _STEERING_DELAY)

    def _assistant(self, message: Record, time: datetime | None) -> None:
        self.saw_conversation = True
        if not (draft := self.draft):
            return
        calls = []
        for part in as_records(message.get("content")):
            if part.get("type") == "text":
                draft.add_reply(as_text(part.get("text")))
            elif part.get("type") == "tool":
                calls.append(add_tool_call(draft, part, self.context.cwd))
        steps = [step for made in calls for step in made]
        changed = map(as_name, as_list(as_record(message.get("snapshot")).get("files")))
        add_snapshot_edits(draft, steps, [posixpath.join(self._top, file) for file in changed if file])
        is_final = message.get("finish") not in (None, "tool-calls", "unknown") and not calls
        self._end(message, time, "complete" if is_final else "open")

    @property
    def _top(self) -> str:
        """The top of the worktree, to which version 2's snapshots are relative."""
        return self.context.cwd.removesuffix(f"/{self.context.subfolder}")

    def _compaction(self, record: Record, time: datetime | None) -> None:
        if record.get("status") == "completed":
            self.note_compaction(time)
        if self._is_running:
            self._end(record, time, "open")

    def _end(self, record: Record, time: datetime | None, otherwise: Ending) -> None:
        """Set how the turn ends from the record's error or retry. If it has neither, use `otherwise`."""
        error, retry = as_record(record.get("error")), as_record(record.get("retry"))
        is_aborted = error.get("type") == "aborted"
        if error and not is_aborted:
            self.advance(time, _ending_of(error), _reset_time(error, time))
        elif resets_at := _end_of_wait(retry, as_time(as_record(record.get("time")).get("updated"))):
            self.advance(time, "limit", resets_at)
        else:
            self.advance(time, "interrupted" if is_aborted else otherwise)


def _skill_text(record: Record) -> str:
    text = as_text(record.get("text"))
    return element(re.sub(r"<skill_content [^>]*>", "<skill_content>", text), "skill_content") or text


def _ending_of(error: Record) -> Ending:
    if error.get("type") in _LIMIT_ERRORS or error.get("status") == 429:
        return "limit"
    return failure_ending(as_text(error.get("message")))


def _reset_time(error: Record, failed_at: datetime | None) -> datetime | None:
    """Return when a limit lifts: by the body of a ChatGPT plan's refusal, or else by `Retry-After`."""
    body = decode_object(as_text(as_record(error.get("response")).get("body")))
    if stated := as_time(as_record(body.get("error")).get("resets_at")):
        return stated
    wait = error.get("retryAfterMs")
    return as_time(failed_at.timestamp() + wait / 1000) if failed_at and type(wait) is int and 0 < wait < 1e11 else None


def _end_of_wait(retry: Record, since: datetime | None) -> datetime | None:
    """Return when the limit lifts, if OpenCode is waiting for that. A short wait leaves the turn open."""
    next_try, error = as_time(retry.get("at")), as_record(retry.get("error"))
    if not (next_try and since) or (error and _ending_of(error) != "limit"):
        return None
    resets_at = _reset_time(error, since) or next_try  # version 2 tries again after 15 minutes at most
    return resets_at if resets_at - since >= _LONG_WAIT else None
