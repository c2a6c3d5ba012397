"""Classifying Claude Code's `user` records and queue entries. Most were written by the client, not the person."""

import re
from typing import Literal, NamedTuple

from vaultmind.clients.parsing.fields import Record, as_list, as_record, as_records, as_text, joined_text
from vaultmind.clients.parsing.file_source import FileSource
from vaultmind.clients.parsing.injected import Block, element, unwrap, without_elements
from vaultmind.clients.parsing.position import Context
from vaultmind.text.patterns import lazy_regex

_OWN_TAGS = ("system-reminder", "tick")
_LOCAL_OUTPUT = lazy_regex(r"local-command-\w+|bash-(?:input|std\w+)|ide_\w+|[\w-]+-hook")
_CLIENT_TEXT = lazy_regex(
    r"Operation stopped by hook:|Caveat: The messages below were generated|\w+ hook feedback:"
    r"|\w+ operation blocked by hook:|Unknown (?:slash command|skill): \S+\Z|\[Image: (?:source|original)[^\n]*\]\Z"
    r"|<(?:local-command-\w+|bash-std\w+)>|Tool loaded\.\Z"
)
_NOTIFICATION = lazy_regex(r'<tick>|\{"task_id":')
_COMMAND = lazy_regex(r"\s*<command-(?:name|message)>")
_DENIAL = lazy_regex(r"Permission (?:for this \w+|to use )[^\n]{0,500}?denied")
_SUMMARY = "This session is being continued from a previous conversation"
_PLAN = "Implement the following plan:"
_AFTER_PLAN = "If you need specific details from before exiting plan mode"
_PLAN_FEEDBACK = "User feedback on this plan:"
_REJECTION = "The user doesn't want to "
_REJECTION_WORDS = lazy_regex(r"the user said:|provided the following reason for the rejection:")
_AFTER_REJECTION = "\n\nNote: The user's next message"
# When the person leaves a form of questions, the client writes this in the place of their words.
_LEFT_FORM = lazy_regex(r"The user [^\n]*\n.*?^\s*Questions asked[^\n]*:$", re.DOTALL | re.MULTILINE)
_FORM_ANSWER = lazy_regex(r'^\s*- "([^\n]+)"\n\s+Answer: ([^\n]+)', re.MULTILINE)
_QUESTION = lazy_regex(r'[:,] "([^"\n]+)"="')
_LONGEST_QUEUE = 64
_SLASH_COMMAND = lazy_regex(r"/[\w:-]+(?:\s|\Z)")


class Message(NamedTuple):
    kind: Literal["prompt", "command", "notification", "interrupt", "summary", "meta", "client"]
    words: str = ""  # the person's
    plan: str = ""  # the agent's, handed back to it
    continues: str = ""
    blocks: tuple[Block, ...] = ()  # of a notification


def classify(text: str, record: Record) -> Message:
    """Return what kind of message `text` is, given the record or attachment that carries it."""
    if record.get("isCompactSummary") or text.startswith(_SUMMARY):
        return Message("summary")
    words, dropped, continues, had_brief = unwrap(text, _OWN_TAGS, was_typed=record.get("promptSource") == "typed")
    if _is_machine_written(record) or _NOTIFICATION.match(text.lstrip()):
        return Message("notification", blocks=tuple(dropped))
    if record.get("isMeta"):
        return Message("notification", blocks=tuple(dropped)) if dropped and dropped[0].sender else Message("meta")
    if _COMMAND.match(without_elements(text, (*_OWN_TAGS, "local-command-caveat"))):
        typed = f"{element(text, 'command-name')} {element(text, 'command-args')}"
        return Message("command", typed.strip())
    if not (words or had_brief):
        notifications = tuple(block for block in dropped if not _LOCAL_OUTPUT.fullmatch(block.name))
        return Message("notification", blocks=notifications) if notifications else Message("client")
    if _CLIENT_TEXT.match(words):
        return Message("client")
    if words.startswith("[Request interrupted by user"):
        return Message("interrupt", words.partition("]")[2].strip())
    if words.startswith(_PLAN):
        plan, _, trailer = words.removeprefix(_PLAN).partition(_AFTER_PLAN)
        return Message("prompt", trailer.partition(_PLAN_FEEDBACK)[2], plan)
    return Message("prompt", words, continues=continues)


def _is_machine_written(record: Record) -> bool:
    """Return whether a program sent the message, and not the person.

    The origin `sdk` counts as the person: it marks a prompt from the command line or an app.
    """
    origin = record.get("origin")
    origins = (as_text(record.get("turnOrigin")), as_text(origin) or as_text(as_record(origin).get("kind")))
    return (
        any(each not in ("", "human", "sdk") for each in origins)
        or record.get("promptSource") == "system"
        or record.get("commandMode") == "task-notification"
    )


def is_refusal(result: str) -> bool:
    return result.startswith(_REJECTION) or bool(_DENIAL.match(result))


def rejection_words(result: Record) -> str:
    """Return what the person typed on refusing a tool call."""
    reason = _rejection_reason(result)
    return "" if _LEFT_FORM.match(reason.lstrip()) else reason


def answers_before_leaving(result: Record) -> list[tuple[str, str]]:
    """Return the questions that the person answered in a form that they then left."""
    reason = _rejection_reason(result)
    return _FORM_ANSWER.findall(reason) if _LEFT_FORM.match(reason.lstrip()) else []


def _rejection_reason(result: Record) -> str:
    text = joined_text(result.get("content"))
    if not is_refusal(text):
        return ""
    _, *words = _REJECTION_WORDS.split(text, maxsplit=1)
    return without_elements("".join(words), _OWN_TAGS).partition(_AFTER_REJECTION)[0]


def answers(result: Record, details: Record) -> list[tuple[str, str]]:
    """Return the questions of an AskUserQuestion call, each with the person's answer."""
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


def apply_queue_operation(record: Record, context: Context, source: FileSource) -> str:
    """Update the queue of text typed while the agent works, and return the text that joins the running turn, if any.

    An entry becomes a prompt, joins the running turn, or is taken back. Older versions record text that joins a turn
    only here, and only on the way in. The queue outlives turns, so it holds the entries' places rather than their text.
    """
    operation = record.get("operation")
    if operation == "enqueue":
        context.queue = (*context.queue[-_LONGEST_QUEUE:], source.place._replace(damaged_before=0))
    elif operation == "dequeue":
        context.queue, context.queue_in_use = context.queue[1:], True
    elif operation == "popAll":
        context.queue = ()
    elif operation == "remove":
        text = _remove_from_queue(joined_text(record.get("content")), context, source)
        return "" if _SLASH_COMMAND.match(text) else text
    return ""


def _remove_from_queue(named: str, context: Context, source: FileSource) -> str:
    for place in context.queue:
        queued = joined_text(source.record_at(place).get("content"))
        if named in ("", queued):
            context.queue = tuple(other for other in context.queue if other != place)
            return queued
    return named
