"""The plain JSONL format that any tool can write: one message a line. docs/capture.md is its specification."""

from collections.abc import Iterator
from datetime import datetime
from typing import get_args
from unicodedata import normalize

from vaultmind.clients.parsing.calls import Call, as_exit_code
from vaultmind.clients.parsing.draft import Draft
from vaultmind.clients.parsing.fields import Record, as_list, as_name, as_records, as_text, as_time, joined_text
from vaultmind.clients.parsing.injected import continued_session
from vaultmind.clients.parsing.parser import FileParser
from vaultmind.clients.parsing.position import Place
from vaultmind.nodes.identity import client_name, digest
from vaultmind.nodes.turn import Ending
from vaultmind.nodes.work import StepKind, StepStatus

_ENDINGS: dict[str, Ending] = {ending: ending for ending in get_args(Ending)}
_STEP_KINDS: dict[str, StepKind] = {kind: kind for kind in get_args(StepKind)}
_STATUSES: dict[str, StepStatus] = {status: status for status in get_args(StepStatus)}
_AGENT_ROLES = ("agent", "assistant")
_ROLES = ("user", *_AGENT_ROLES, *_STEP_KINDS, "todo", "pasted", "plan", "instructions", "report", "compaction")
_NEAR_MISS = 0.8


class PlainParser(FileParser):
    format = client = "plain"

    @staticmethod
    def recognises(record: Record) -> bool:
        fields = _with_lower_case_keys(record)
        return _keyword(fields, "role") in ("user", *_AGENT_ROLES) and ("text" in fields or "content" in fields)

    def records(self, start: Place) -> Iterator[Record]:
        """Yield the records, and raise if the file is not UTF-8.

        People and their scripts write these files, and another encoding would garble words unnoticed.
        """
        yield from self.source.records(start, must_be_utf8=True)
        if self.saw_conversation and not self.draft and not self.problem:
            self.problem = f"{self.source.path} has replies but no prompt; give each prompt the role `user`."

    def feed(self, record: Record) -> None:
        fields = _with_lower_case_keys(record)
        role, time = _keyword(fields, "role"), as_time(fields.get("time", fields.get("timestamp")))
        text = joined_text(fields.get("text", fields.get("content")))
        self._note_session(fields)
        if not self.problem and (mistake := _mistake_in(fields, role, time)):
            self.problem = f"In line {self.source.line_number():,} of {self.source.path}, {mistake}. The rest was read."
        if role == "compaction":
            self.note_compaction(time)
        elif role == "user" and text.strip():
            draft = self._open(as_name(fields.get("id")), time, text)
            draft.describe(continues=as_name(fields.get("continues")) or continued_session(text))
            draft.add_typed(text)
        elif role in _AGENT_ROLES:
            self.saw_conversation = True
            if self.draft:
                for path in as_list(fields.get("files")):
                    self.draft.finish(self.draft.start("", Call("edit", as_name(path))))
                self.draft.add_reply(text)
                self.advance(time, _ENDINGS.get(_keyword(fields, "ending"), "complete"))
        elif self.draft and role in (*_STEP_KINDS, "todo"):
            self._work(self.draft, role, text, fields)
            self.advance(time, _ENDINGS.get(_keyword(fields, "ending"), "open"))
        elif self.draft:
            _add_segment(self.draft, role, text, fields)
        self.note_title(fields.get("title"))

    def _work(self, draft: Draft, role: str, text: str, fields: Record) -> None:
        if role == "todo":
            draft.set_todo(as_records(fields.get("items")))
            return
        kind, output = _STEP_KINDS[role], as_text(fields.get("output"))
        call = Call(kind, text, self.context.cwd) if kind in ("run", "call") else Call(kind, as_name(text), diff=output)
        status = _STATUSES.get(_keyword(fields, "status"), "ok")
        draft.finish(draft.start("", call), status, output, as_exit_code(fields.get("exit_code")))

    def _note_session(self, fields: Record) -> None:
        context = self.context
        context.client = client_name(as_text(fields.get("client"))) or context.client
        context.session = as_name(fields.get("session")) or context.session
        context.cwd = as_name(fields.get("cwd")) or context.cwd
        context.branch = as_name(fields.get("branch")) or context.branch
        context.code_commit = as_name(fields.get("commit")) or context.code_commit
        context.is_scripted = fields.get("scripted", context.is_scripted) is True
        self.client = context.client or PlainParser.client

    def _open(self, identifier: str, time: datetime | None, text: str) -> Draft:
        # Many tools call every file `chat.jsonl` and number its messages from 1, so neither tells turns apart.
        self.context.session = self.context.session or digest(self.source.path.stem, str(time), text)
        return self.begin(identifier and f"{self.context.session}#{identifier}", time)


def _add_segment(draft: Draft, role: str, text: str, fields: Record) -> None:
    if role == "pasted":
        draft.add("pasted", text)
    elif role == "plan":
        draft.add_plan(text)
    elif role == "instructions":
        draft.add_instructions(text)
    elif role == "report":
        draft.add_report(as_text(fields.get("asked")).strip() or "Agent", text)


def _mistake_in(fields: Record, role: str, time: datetime | None) -> str:
    """Say which value of a line cannot be read, or return "". The value is not repeated, since it is not scrubbed."""
    if role not in _ROLES:
        from difflib import get_close_matches  # not at the top, since every command imports the clients

        # The format allows other roles, such as `system`, and skips them.
        meant = get_close_matches(normalize("NFKC", role), _ROLES, n=1, cutoff=_NEAR_MISS)
        return f"the role is misspelled; write `{meant[0]}`" if meant else ""
    text = fields.get("text", fields.get("content"))
    if role == "user" and (text is None or (isinstance(text, str) and not text.strip())):
        return "the prompt has no text; put it under `text`"
    if fields.get("time", fields.get("timestamp")) and not time:
        return "the time cannot be read; write it like 2026-12-25T09:30:00Z"
    if _keyword(fields, "ending") not in ("", *_ENDINGS):
        return f"the ending is not known; use one of {', '.join(_ENDINGS)}"
    if role in _STEP_KINDS and _keyword(fields, "status") not in ("", *_STATUSES):
        return f"the status is not known; use one of {', '.join(_STATUSES)}"
    return ""


def _with_lower_case_keys(record: Record) -> Record:
    return {name.lower(): value for name, value in record.items()}


def _keyword(fields: Record, name: str) -> str:
    return as_text(fields.get(name)).strip().lower()
