"""The plain JSONL format that any tool can write: one message a line. docs/capture.md is its specification."""

from datetime import datetime
from typing import get_args

from vaultmind.clients.draft import Draft
from vaultmind.clients.fields import Record, as_list, as_name, as_text, as_time, joined_text
from vaultmind.clients.parser import Parser
from vaultmind.model.identity import client_name, digest
from vaultmind.model.turn import Ending

_ENDINGS: dict[str, Ending] = {ending: ending for ending in get_args(Ending)}
_AGENT_ROLES = ("agent", "assistant")


class PlainParser(Parser):
    format = client = "plain"

    @staticmethod
    def recognises(record: Record) -> bool:
        fields = _lowered(record)
        return _role(fields) in ("user", *_AGENT_ROLES) and ("text" in fields or "content" in fields)

    def feed(self, record: Record) -> None:
        fields = _lowered(record)
        role, time = _role(fields), as_time(fields.get("time", fields.get("timestamp")))
        text = joined_text(fields.get("text", fields.get("content")))
        self._note_session(fields)
        if role == "compaction":
            self.note_compaction(time)
        elif role == "user" and text.strip():
            self._open(as_name(fields.get("id")), time, text).add_typed(text)
        elif role == "pasted" and self.draft:
            self.draft.add("pasted", text)
        elif role in _AGENT_ROLES:
            self.saw_conversation = True
            if self.draft:
                self.draft.add_reply(text)
                for path in as_list(fields.get("files")):
                    self.draft.add_edit("", path)
                self.advance(time, _ENDINGS.get(as_text(fields.get("ending")).lower(), "complete"))

    def _note_session(self, fields: Record) -> None:
        context = self.context
        context.client = client_name(as_text(fields.get("client"))) or context.client
        context.session = as_name(fields.get("session")) or context.session
        context.cwd = as_name(fields.get("cwd")) or context.cwd
        context.branch = as_name(fields.get("branch")) or context.branch
        context.code_commit = as_name(fields.get("commit")) or context.code_commit
        self.client = context.client or PlainParser.client

    def _open(self, identifier: str, time: datetime | None, text: str) -> Draft:
        # Many tools call every file `chat.jsonl` and number its messages from 1, so neither tells turns apart.
        self.context.session = self.context.session or digest(self.source.path.stem, str(time), text)
        return self.begin(identifier and f"{self.context.session}#{identifier}", time)


def _lowered(record: Record) -> Record:
    return {name.lower(): value for name, value in record.items()}


def _role(fields: Record) -> str:
    return as_text(fields.get("role")).strip().lower()
