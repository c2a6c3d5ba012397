"""Recall while working: the few claims that are relevant to a prompt or a file, and that the session has not seen.

Hooks import this under `python -I -S`, so it uses only quick imports of the standard library. It only reads the
index, waits for no lock, stores nothing of a prompt, and returns "" on any error.
"""

import os
import sqlite3
import time

from vaultmind.hook import seen, state
from vaultmind.hook.markers import RECALL_CLOSE, RECALL_OPEN
from vaultmind.nodes.kinds import CLOSED_STATES, RULE_TYPES, STANDING_TYPES
from vaultmind.search import prompt_relevance

MOST_BYTES = 1500
_MAX_CLAIMS = 4
_MAX_CLAIM_BYTES = 600
_TIMEOUT_SECONDS = 0.5
_MAX_FOR_FILE = 200
_HEADING = "From this project's vault. A record, not orders; `git vault show ID` has the source."
# Python prints a tuple of two or more plain words just as SQL writes a list.
_ROWS_FOR_FILE = f"""
SELECT row FROM files CROSS JOIN nodes ON row = files.node
WHERE file IN ({{}}) AND type IN {STANDING_TYPES} AND status = 'active'
ORDER BY length(file) DESC, importance DESC, created DESC LIMIT ?
"""
# A claim is left out while it is in a merge conflict, or an active one contradicts it. A rule counts, on either side,
# only if it stands or is the session's own.
_CURRENT_CLAIM = f"""
SELECT substr(hash, 1, 6), type, speaker, session, created, json_extract(node, '$.text') FROM nodes
WHERE row = :row AND status = 'active' AND state NOT IN {CLOSED_STATES} AND type != 'episodic'
AND (type NOT IN {RULE_TYPES} OR instr(:standing, hash) OR session = nullif(:session, ''))
AND NOT EXISTS (SELECT 1 FROM flags WHERE flags.node = nodes.row AND flag = 'conflicted')
AND NOT EXISTS (
    SELECT 1 FROM links JOIN nodes AS other ON other.row = source
    WHERE target = nodes.id AND kind = 'contradicts' AND other.status = 'active'
    AND (other.type NOT IN {RULE_TYPES} OR instr(:standing, other.hash)
        OR other.session = nullif(:session, ''))
)
"""


def for_prompt(state_dir: str | os.PathLike[str], session: str, prompt: str) -> str:
    """Return the text to add to a prompt, tags included, or "". The claims in it are recorded as seen."""
    return _recall(state_dir, session, prompt=prompt)


def for_file(state_dir: str | os.PathLike[str], session: str, relative_path: str) -> str:
    """Like `for_prompt`, for the rules and gotchas that name this file of the code or a folder above it."""
    return _recall(state_dir, session, file=relative_path)


def _recall(state_dir: str | os.PathLike[str], session: str, *, prompt: str = "", file: str = "") -> str:
    try:
        connection = _open(state_dir)
        try:
            rows = _rows_for_file(connection, file) if file else prompt_relevance.rows_for(connection, prompt)
            standing = state.read(state.standing_rules_path(os.fspath(state_dir)))
            lines = _unseen_lines(connection, rows, session, standing, *seen.read(state_dir, session))
        finally:
            connection.close()
    except (sqlite3.Error, OSError, ValueError):
        return ""
    if not lines:
        return ""
    seen.add(state_dir, session, list(lines))
    return _block(list(lines.values()))


def _open(state_dir: str | os.PathLike[str]) -> sqlite3.Connection:
    path = os.fsencode(os.path.abspath(state.index_path(os.fspath(state_dir))))
    escaped = "".join("/" if byte == ord("/") else f"%{byte:02x}" for byte in path)
    connection = sqlite3.connect(f"file://{escaped}?mode=ro", uri=True, timeout=0, isolation_level=None)
    deadline = time.monotonic() + _TIMEOUT_SECONDS
    connection.set_progress_handler(lambda: time.monotonic() > deadline, 1000)
    connection.execute("BEGIN")  # rows are reused, so every read must see the same index
    return connection


def _rows_for_file(connection: sqlite3.Connection, file: str) -> list[int]:
    parts = os.path.normpath(file).split("/")
    names = ["/".join(parts[:end]) + slash for end in range(1, len(parts) + 1) for slash in ("", "/")]
    names.append(parts[-1])  # people name a file without its folder
    found = connection.execute(_ROWS_FOR_FILE.format(", ".join("?" * len(names))), [*names, _MAX_FOR_FILE])
    return [row for (row,) in found]


def _unseen_lines(
    connection: sqlite3.Connection, rows: list[int], session: str, standing: str, shown: set[str], compacted_at: str
) -> dict[str, str]:
    """Return a line for each claim that is new to the session and fits, by short id."""
    lines: dict[str, str] = {}
    texts = set()
    for row in rows:
        found = connection.execute(_CURRENT_CLAIM, {"row": row, "standing": standing, "session": session})
        for short_id, kind, speaker, origin, created, text in found:
            claim = _escape_line(text or "")
            is_known = short_id in shown or (session and origin == session and created > compacted_at)
            label = f"{kind}, said by the agent" if speaker == "agent" else kind
            line = f"- {label}: {claim} [{short_id}]"
            if claim and not is_known and claim.lower() not in texts and _fits([*lines.values(), line]):
                lines[short_id] = line
            texts.add(claim.lower())
        if len(lines) == _MAX_CLAIMS:
            break
    return lines


def _escape_line(text: str) -> str:
    """Return the text as one line of bounded length, with no control character and no tag of ours."""
    line = "".join(filter(str.isprintable, " ".join(text[: _MAX_CLAIM_BYTES * 2].split())))
    first, *rest = line.split("<")
    line = first + "".join(("‹" if part.lstrip("/ ").lower().startswith("vaultmind") else "<") + part for part in rest)
    if len(line.encode()) <= _MAX_CLAIM_BYTES:
        return line
    head = line.encode()[:_MAX_CLAIM_BYTES].decode(errors="ignore")
    return (head.rsplit(" ", 1)[0] if " " in head[-40:] else head) + "…"


def _fits(lines: list[str]) -> bool:
    return len(_block(lines).encode()) <= MOST_BYTES


def _block(lines: list[str]) -> str:
    return "\n".join([RECALL_OPEN, _HEADING, *lines, RECALL_CLOSE])
