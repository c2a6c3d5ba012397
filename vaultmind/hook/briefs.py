"""Serving the briefs that the watcher has made ready, after a short wait for it to read new turns."""

import os
import time

from vaultmind.hook import events, state
from vaultmind.hook.clients import PROFILES
from vaultmind.hook.locate_repo import Location
from vaultmind.hook.markers import BRIEF_CLOSE, BRIEF_OPEN
from vaultmind.hook.spawn_watcher import tell_watcher

_MAX_WAIT_SECONDS = 0.95
_MAX_WAIT_ON_WAKING_SECONDS = 5  # it happens once for each hand-off, and that brief is not made ahead
_MAX_BYTES = 9_900  # clients drop or cut what is over 10,000
_BEHIND = "This brief is behind: the latest turns are not in it yet. `git vault brief` prints a current one."


def for_new_session(location: Location) -> str:
    """Return the hand-off brief of a session that was cut off a short while ago, or else the start brief."""
    times, _, hand_off = _read_brief(location, state.cut_off_brief_file(location.worktree)).partition("\n")
    since, _, until = times.partition(" ")
    if since.isdecimal() and until.isdecimal() and int(since) <= time.time() < int(until):
        return hand_off
    return start_brief(location)


def start_brief(location: Location) -> str:
    return _read_brief(location, state.start_brief_file(location.worktree))


def after_compaction(location: Location, session: str, transcript: str) -> str:
    """Return the session's own hand-off brief. The watcher always makes it anew, since it shows the code's state."""
    has_unread_turns = _has_unread_turns(location, "")
    event = tell_watcher(location, events.RESUME, transcript)
    is_handled = _wait_for_watcher(location, event)
    brief = _read_brief(location, state.session_brief_file(session)) or start_brief(location)
    return fit_to_limit(brief, is_behind=has_unread_turns and not is_handled)


def since_hand_off(location: Location, session: str, transcript: str) -> str:
    """Return the brief of what others have done since the session was handed off; "" if the watcher gives none."""
    file = f"{location.state_dir}/{state.BRIEFS_FOLDER}/{state.since_brief_file(session)}"
    state.remove(file)
    _wait_for_watcher(location, tell_watcher(location, events.RESUME, transcript), _MAX_WAIT_ON_WAKING_SECONDS)
    brief = state.read(file)
    state.remove(file)  # nothing would take out the words that are later rejected or dropped
    return brief


def catch_up(location: Location, transcript: str) -> bool:
    """Wake the watcher at a session's start, and wait briefly if the briefs are out of date.

    Return whether they are still out of date. A limit or an interrupt often fires no hook, so that turn is still unread
    when the next session starts.
    """
    is_behind = _has_unread_turns(location, transcript) or _lacks_preferences(location)
    event = tell_watcher(location, events.START, transcript)
    return is_behind and not _wait_for_watcher(location, event)


def fit_to_limit(brief: str, *, is_behind: bool = False) -> str:
    """Cut a brief to the size that clients accept. With `is_behind`, add a warning that it is out of date.

    The warning goes inside the brief's tags, so that capture leaves it out.
    """
    if not is_behind and len(os.fsencode(brief)) <= _MAX_BYTES:
        return brief
    end = f"\n{_BEHIND}\n{BRIEF_CLOSE}" if is_behind else f"\n{BRIEF_CLOSE}"
    body = os.fsencode(brief.rstrip().removesuffix(BRIEF_CLOSE).rstrip() or BRIEF_OPEN)
    if len(body) > (budget := _MAX_BYTES - len(end)):
        body = body[:budget].rpartition(b"\n")[0]
    return body.decode(errors="replace") + end


def _read_brief(location: Location, name: str) -> str:
    return state.read(f"{location.state_dir}/{state.BRIEFS_FOLDER}/{name}")


def _wait_for_watcher(location: Location, event_file: str, seconds: float = _MAX_WAIT_SECONDS) -> bool:
    """Wait for the watcher to handle an event, and return whether it did so in time and without failing."""
    deadline = time.monotonic() + seconds
    while os.path.exists(event_file) and time.monotonic() < deadline:
        time.sleep(0.01)
    return not os.path.exists(event_file) and not state.has_failed(location.state_dir, state.CAPTURE_TASK)


def _has_unread_turns(location: Location, ignored: str) -> bool:
    """Return whether any transcript but `ignored` has turns that the briefs lack."""
    if not os.path.exists(f"{location.state_dir}/{state.BRIEFS_FOLDER}/{state.start_brief_file(location.worktree)}"):
        return True
    if any(event.kind in (events.TURN, events.END) for event in events.waiting(location.state_dir)):
        return True
    offsets = state.load_offsets(location.state_dir)
    if any(path != ignored and state.is_unread(path, offset) for path, (offset, _) in offsets.items()):
        return True
    folders = [profile.transcripts_folder(location.top) for profile in PROFILES.values() if profile.transcripts_folder]
    last_round = _modified_ns(f"{location.state_dir}/{state.OFFSETS_FILE}")
    return any(_has_new_transcript(folder, last_round, {ignored, *offsets}) for folder in folders)


def _has_new_transcript(folder: str, since_ns: int, known: set[str]) -> bool:
    """Return whether a session that fired no hook at all has been written to `folder`."""
    if _modified_ns(folder) < since_ns:
        return False
    files = (f"{folder}/{name}" for name in state.names_in(folder) if name.endswith(".jsonl"))
    return any(file not in known and _modified_ns(file) >= since_ns for file in files)


def _lacks_preferences(location: Location) -> bool:
    """Return whether the personal preferences have changed since the briefs were made.

    The first line of each vault's `views` file ends in a digest of the personal preferences that its briefs show.
    """
    personal = state.read(f"{state.user_data_dir()}/vaults/personal/.git/vaultmind/views").partition("\n")[0]
    project = state.read(f"{location.state_dir}/views").partition("\n")[0]
    return personal.partition(" ")[2] != project.partition(" ")[2]


def _modified_ns(path: str) -> int:
    try:
        return os.stat(path).st_mtime_ns
    except OSError:
        return 0
