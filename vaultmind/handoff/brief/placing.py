"""Pins and drops. They are applied to a brief that is already laid out, so that its other passages stay as they are."""

from collections.abc import Iterable, Sequence

from vaultmind.handoff.brief import code
from vaultmind.handoff.brief.dropped import DroppedWords
from vaultmind.handoff.brief.history import LEFT_OUT, ShownTurn, is_only_marks
from vaultmind.handoff.brief.page import Page, Passage, escaped, size_of
from vaultmind.memory.rules import was_reworded
from vaultmind.nodes.fields import passage_key
from vaultmind.nodes.node import Node
from vaultmind.nodes.record import turn_of
from vaultmind.text.plain import shorten

_NO_ROOM = " Some pinned passages did not fit."
_LONGEST_TITLE = 120
_SENT = ("user", "pasted")


def apply_drops(page: Page, turns: Sequence[ShownTurn] = ()) -> None:
    """Take the dropped passages off the page, and the words dropped from `turns` out of passages that repeat them.

    A dropped message of the agent's takes nothing from the person's words, or from the commands that were run.
    """
    from_anything, from_the_person = DroppedWords(turns), DroppedWords(turns, _SENT)
    from_the_person_or_a_commit = DroppedWords(turns, (*_SENT, "work"))
    sessions = {turn.record.session for turn in turns}
    entries = [entry for turn in turns for entry in turn.entries] if from_anything else []
    typed = {(entry.record.id, entry.key) for entry in entries if entry.label == "user"}
    steps = {(entry.record.id, entry.key) for entry in entries if entry.step}
    steps |= {(record, passage_key("check", key)) for record, key in steps}
    for passage in page.passages:
        node = passage.source
        if passage.placement == "drop":
            page.remove(passage)
        elif from_anything and node and passage.shown and not _is_asked_for(passage, node):
            # The person's own requests and rules, and other sessions, share a phrase without having copied it.
            if node.speaker == "user" or (node.id, passage.key) in typed:
                _remove_copies(page, passage, from_the_person, may_copy=False)
            else:
                dropped = from_the_person_or_a_commit if (node.id, passage.key) in steps else from_anything
                _remove_copies(page, passage, dropped, may_copy=node.session in sessions)


def apply_pins(page: Page, pins: Iterable[Passage], closing: str) -> str:
    """Show each pin whole if the budget can hold it. Returns the closing lines, which say so if one did not fit."""
    pins = list(pins)
    fitting = page.those_that_fit(pins, spare=0)
    if len(fitting) == len(pins):
        page.show_whole(pins, spare=0)
        return closing
    spare = size_of(_NO_ROOM)
    page.show_whole(page.those_that_fit(pins, spare=spare), spare=spare)
    return closing + _NO_ROOM


def passage_titles(record: Node) -> dict[str, str]:
    """Return a title for each passage that may be pinned or dropped on a turn record, by the passage's key."""
    titles = {passage_key(name): title for name, title in code.TITLES.items()}
    titles[passage_key("title")] = "The client's title for the session"
    for entry in ShownTurn(record, turn_of(record), ()).entries:
        titles[entry.key] = shorten(entry.text, _LONGEST_TITLE)
        titles[passage_key("check", entry.key)] = shorten(f"The check {entry.text}", _LONGEST_TITLE)
    return titles


def _is_asked_for(passage: Passage, node: Node) -> bool:
    """Whether the person pinned the passage, or wrote it for the brief, as with an intent."""
    is_written = not (node.type == "turn" or node.quote or node.scribe or node.speaker == "agent")
    return is_written or passage.placement == "pin"


def _remove_copies(page: Page, passage: Passage, dropped: DroppedWords, *, may_copy: bool) -> None:
    node = passage.source
    words = escaped(node.quote) if node and node.quote and not was_reworded(node) else "".join(passage.parts)
    if passage.kind == "quote" and dropped.includes(words, phrases=may_copy):
        page.remove(passage)
        return

    def cleaned(part: str) -> str:
        if passage.kind == "todo" and dropped.includes(item := part.partition("] ")[2].rstrip()):
            return part.replace(f"] {item}", f"] {LEFT_OUT}")
        return dropped.removed_from(part, phrases=may_copy)

    page.reword(passage, cleaned)
    if is_only_marks("".join(passage.parts)):
        page.remove(passage)
