"""A rewind leaves no record of its own: the next prompt hangs from the same record as one before it."""

from vaultmind.clients.position import Context

_REACH = 8  # turns. A branch from further back is as likely to be a second terminal, whose work still counts.


def follow(context: Context, parent: str, key: str) -> str:
    """Note a prompt. If it rewinds, returns the key of the first turn taken back, and steps back to before that."""
    trail = [entry.split(" ") for entry in context.trail if entry.count(" ") == 2]
    if not (parent and key) or any(key == known for _, known, _ in trail):
        return ""
    rewinds = ""
    for place, (their_parent, their_key, key_before) in enumerate(trail):
        if their_parent == parent:
            rewinds, context.previous_key, trail = their_key, key_before, trail[:place]
            break
    context.trail = tuple(map(" ".join, [*trail, [parent, key, context.previous_key]][-_REACH:]))
    return rewinds
