"""The files that Claude Code and its subagents wrote, each with the id of the call."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from vaultmind.clients.fields import Record, as_name, as_record, as_records
from vaultmind.clients.source import Place, Source

_EDIT_TOOLS = ("Write", "Edit", "MultiEdit", "NotebookEdit")


def edits_in(record: Record) -> Iterator[tuple[str, object]]:
    for block in as_records(as_record(record.get("message")).get("content")):
        if block.get("type") == "tool_use" and block.get("name") in _EDIT_TOOLS:
            arguments = as_record(block.get("input"))
            yield as_name(block.get("id")), arguments.get("file_path") or arguments.get("notebook_path")


def subagent_edits(transcript: Path, agent: str) -> Iterator[tuple[str, object]]:
    """From the subagent's own file, where that lies beside the transcript."""
    path = transcript.parent / transcript.stem / "subagents" / f"agent-{agent}.jsonl"
    with suppress(OSError):
        if re.fullmatch(r"[\w-]+", agent) and path.is_file():
            with path.open("rb") as file:
                for record in Source(path, file).records(Place(), lambda line: b'_path"' not in line):
                    yield from edits_in(record)
