"""Whose words a Claude Code `user` record holds. Most are the client's own."""

import re
from dataclasses import dataclass
from typing import Literal

from vaultmind.clients.fields import Record, as_list, as_record, as_records, as_text, joined_text
from vaultmind.clients.injected import element, without_elements

_CLIENT_ELEMENTS = (
    "system-reminder",
    "ide_selection",
    "ide_opened_file",
    "ide_diagnostics",
    "local-command-caveat",
    "local-command-stdout",
    "local-command-stderr",
    "bash-input",
    "bash-stdout",
    "bash-stderr",
    "user-prompt-submit-hook",
    "session-start-hook",
)
_CLIENT_TEXT = re.compile(
    r"Operation stopped by hook:|Caveat: The messages below were generated|\w+ hook feedback:"
    r"|\w+ operation blocked by hook:|Unknown (?:slash command|skill): \S+\Z|\[Image: (?:source|original)[^\n]*\]\Z"
    r"|<(?:local-command-\w+|bash-std\w+)>"
)
_NOTIFICATION = re.compile(
    r'<(?:task-notification|bash-notification|agent-notification|teammate-message|tick)[ >]|\{"task_id":'
)
_SUMMARY = "This session is being continued from a previous conversation"
_PLAN = "Implement the following plan:"
_AFTER_PLAN = "If you need specific details from before exiting plan mode"
_PLAN_FEEDBACK = "User feedback on this plan:"
_REJECTION = "The user doesn't want to "
_REJECTION_WORDS = re.compile(r"the user said:|provided the following reason for the rejection:")
_AFTER_REJECTION = "\n\nNote: The user's next message"
_QUESTION = re.compile(r'[:,] "([^"\n]+)"="')


@dataclass(frozen=True, slots=True)
class Message:
    kind: Literal["prompt", "command", "notification", "interrupt", "summary", "client"]
    words: str = ""  # the person's
    plan: str = ""  # the agent's, handed back to it


def classify(text: str, record: Record) -> Message:
    """What `text` is, given the record or attachment that carries it."""
    if record.get("isCompactSummary") or text.startswith(_SUMMARY):
        return Message("summary")
    text = without_elements(text, _CLIENT_ELEMENTS).strip()
    if _NOTIFICATION.match(text) or _is_machine_written(record):
        return Message("notification")
    if not text or record.get("isMeta") or _CLIENT_TEXT.match(text):
        return Message("client")
    if text.startswith("[Request interrupted by user"):
        return Message("interrupt", text.partition("]")[2].strip())
    if text.startswith(("<command-name>", "<command-message>")):
        return Message("command", f"{element(text, 'command-name')} {element(text, 'command-args')}".strip())
    if text.startswith(_PLAN):
        plan, _, trailer = text.removeprefix(_PLAN).partition(_AFTER_PLAN)
        return Message("prompt", trailer.partition(_PLAN_FEEDBACK)[2], plan)
    return Message("prompt", element(text, "user-memory-input") or text)


def _is_machine_written(record: Record) -> bool:
    origins = (record.get("turnOrigin"), record.get("commandMode"), as_record(record.get("origin")).get("kind"))
    return record.get("promptSource") == "system" or any(
        origin in ("task_notification", "task-notification") for origin in origins
    )


def rejection_words(result: Record) -> str:
    """What the person typed on refusing a tool call."""
    text = joined_text(result.get("content"))
    if not text.startswith((_REJECTION, "Permission for this tool use was denied")):
        return ""
    _, *words = _REJECTION_WORDS.split(text, maxsplit=1)
    return without_elements("".join(words), _CLIENT_ELEMENTS).partition(_AFTER_REJECTION)[0]


def answers(result: Record, details: Record) -> list[tuple[str, str]]:
    """The questions of an AskUserQuestion call, each with the person's answer."""
    given = as_record(details.get("answers"))
    if not given:
        _, *parts = _QUESTION.split(joined_text(result.get("content")))
        return [(question, rest.rpartition('"')[0]) for question, rest in zip(parts[::2], parts[1::2], strict=True)]
    pairs = []
    for question, answer in given.items():
        chosen = ", ".join(filter(None, map(as_text, as_list(answer))))
        notes = as_text(as_record(as_record(details.get("annotations")).get(question)).get("notes"))
        pairs.append((question, chosen if notes in chosen else f"{chosen}\n{notes}"))
    return pairs


def has_attachment(content: object) -> bool:
    return any(block.get("type") in ("image", "document") for block in as_records(content))
