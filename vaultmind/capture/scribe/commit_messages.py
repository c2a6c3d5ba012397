"""Reads the messages of the commits that a shell command makes."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from vaultmind.text.patterns import lazy_regex

_COMMIT = lazy_regex(r"\bgit (?:-[Cc] \S+ )*commit\b")
_HERE_DOCUMENT = lazy_regex(r"[^\n]*?<<-?\s*['\"]?(\w+)['\"]?[^\n]*\n(.*?)(?:\n\s*\1\b|\Z)", re.DOTALL)
_MESSAGE_OPTION = lazy_regex(r"""(?: +--?[a-z-]+)*? +-[a-z]*m +(?:"((?:[^"\\]|\\.)*)"|'([^']*)')""", re.DOTALL)
_TRAILER = lazy_regex(r"(?:[\w-]+-(?:by|id)|closes|fixes|refs):? \S|\W*generated with ", re.IGNORECASE)


class CommitMessage(NamedTuple):
    subject: str
    paragraphs: list[str]  # of the body, without trailers


def commit_messages(command: str) -> Iterator[CommitMessage]:
    for commit in _COMMIT.finditer(command):
        subject, _, body = _message_at(command, commit.end()).strip().partition("\n")
        paragraphs = [each.strip() for each in re.split(r"\n\s*\n", body)]
        if subject:
            yield CommitMessage(subject.strip(), [each for each in paragraphs if each and not _TRAILER.match(each)])


def _message_at(command: str, at: int) -> str:
    if document := _HERE_DOCUMENT.match(command, at):
        return document[2]
    parts = []
    while option := _MESSAGE_OPTION.match(command, at):
        parts.append(option[1] or option[2] or "")
        at = option.end()
    return "\n\n".join(parts)
