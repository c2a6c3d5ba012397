"""Claude Code's queue of text typed while the agent works.

An entry becomes a prompt, joins the running turn, or is taken back. Older versions record text that joins a turn only
here, and only on the way in. The queue outlives turns, so it holds the entries' places rather than their text.
"""

import re

from vaultmind.clients.fields import Record, joined_text
from vaultmind.clients.position import Context
from vaultmind.clients.source import Source

_LONGEST_QUEUE = 64
_SLASH_COMMAND = re.compile(r"/[\w:-]+(?:\s|\Z)")


def apply_queue_operation(record: Record, context: Context, source: Source) -> str:
    """Update the queue, and return the text that joins the running turn, if any."""
    operation = record.get("operation")
    if operation == "enqueue":
        context.queue = (*context.queue[-_LONGEST_QUEUE:], source.place._replace(damaged_before=0))
    elif operation == "dequeue":
        context.queue, context.queue_in_use = context.queue[1:], True
    elif operation == "popAll":
        context.queue = ()
    elif operation == "remove":
        text = _remove(joined_text(record.get("content")), context, source)
        return "" if _SLASH_COMMAND.match(text) else text
    return ""


def _remove(named: str, context: Context, source: Source) -> str:
    for place in context.queue:
        queued = joined_text(source.record_at(place).get("content"))
        if named in ("", queued):
            context.queue = tuple(other for other in context.queue if other != place)
            return queued
    return named
