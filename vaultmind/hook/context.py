"""Choosing what to add to a session: the brief once for each context window, and recall in between."""

import fcntl
import os
import time
from zlib import crc32

from vaultmind.hook import briefs, events, seen, state
from vaultmind.hook.clients import EDIT, PROMPT, START
from vaultmind.hook.locate_repo import Location, is_on, settings_of
from vaultmind.hook.markers import BRIEF_OPEN
from vaultmind.hook.protocol import HookCall
from vaultmind.hook.spawn_watcher import tell_watcher

TYPE_CHECKING = False  # `typing` is slow to import
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Protocol

    class Recall(Protocol):
        """What the hook uses of `vaultmind.search.recall`."""

        def for_prompt(self, state_dir: str, session: str, prompt: str, /) -> str: ...

        def for_file(self, state_dir: str, session: str, file: str, /) -> str: ...


# Whether a session has had its brief. Any other value is the checksum of a brief given before the first prompt.
_OWED, _GIVEN = "owed", "given"
_DUPLICATE_SECONDS = 5


def context_for(call: HookCall, location: Location, load_recall: "Callable[[], Recall]") -> str:
    """Return the text to add at a session's start, a prompt or an edit; "" for none."""
    session = _Session(call, location, load_recall)
    if call.kind == START:
        return session.at_start()
    if call.kind == PROMPT:
        return session.at_prompt()
    return session.before_edit()


class _Session:
    def __init__(self, call: HookCall, location: Location, load_recall: "Callable[[], Recall]") -> None:
        self._call, self._location, self._load_recall = call, location, load_recall
        self._takes_context_at = call.profile.takes_context_at
        settings = settings_of(location)
        self._injects = is_on(settings, "inject")
        self._recalls = is_on(settings, "recall") and PROMPT in self._takes_context_at
        self._name = call.session + call.text("agent_id")  # a subagent has seen nothing of its parent's context
        self._saved = _SessionFile(location.state_dir, self._name)

    def at_start(self) -> str:
        call, location, source = self._call, self._location, self._call.source
        if self._saved.is_duplicate(source):
            return ""
        if source == "compact":
            self._forget_seen()
        is_hand_off = source in ("startup", "resume") and state.take_launch_marker(location.state_dir, call.client)
        if is_hand_off or START not in self._takes_context_at or not self._injects:
            self._saved.set("brief", self._saved.get("brief") or _OWED)
            tell_watcher(location, events.START, call.transcript)
            return ""
        if source == "compact":
            self._saved.set("brief", _GIVEN)
            return self._mark_seen(briefs.after_compaction(location, call.session, call.transcript))
        is_behind = briefs.catch_up(location, call.transcript)
        if source == "resume":  # it knows where it stopped, and needs no hand-off brief
            text = briefs.start_brief(location)
            self._saved.set("brief", _GIVEN)
        else:
            text = briefs.for_new_session(location)
            self._saved.set("brief", _checksum(text))
        return self._mark_seen(briefs.fit_to_limit(text, is_behind=is_behind))

    def at_prompt(self) -> str:
        call, prompt = self._call, self._call.text("prompt")
        if call.transcript:
            state.add_unread(self._location.state_dir, call.transcript, self._location.worktree)
        if PROMPT not in self._takes_context_at:
            return ""
        if notice := self._hand_off_notice():
            self._saved.is_duplicate(_checksum(prompt))  # so that another copy of the hook adds nothing
            self._saved.set("brief", _GIVEN)
            return self._mark_seen(notice)
        is_compacted = self._was_compacted()
        if self._saved.is_duplicate(_checksum(prompt)) and not is_compacted:
            return ""
        brief_status = self._saved.get("brief") or (_GIVEN if START in self._takes_context_at else _OWED)
        self._saved.set("brief", _GIVEN)
        if is_compacted:
            self._forget_seen()
        if BRIEF_OPEN in prompt:
            self._mark_seen(prompt)
            return ""
        if brief_status == _OWED and self._may_be_hand_off():
            return ""
        if self._injects and (text := self._brief_at_prompt(brief_status, is_compacted=is_compacted)):
            return self._mark_seen(text)
        # Qwen Code repeats the call after each tool's result, with no prompt.
        if not (self._recalls and prompt) or prompt.startswith(call.profile.generated_prompts):
            return ""
        return self._load_recall().for_prompt(self._location.state_dir, self._name, prompt)

    def before_edit(self) -> str:
        file, top = os.path.realpath(self._call.edited_file() or "/"), f"{self._location.top}/"
        if not self._recalls or EDIT not in self._takes_context_at or not file.startswith(top):
            return ""
        if self._saved.is_duplicate(_checksum(file)):
            return ""
        return self._load_recall().for_file(self._location.state_dir, self._name, file.removeprefix(top))

    def _hand_off_notice(self) -> str:
        if not os.path.exists(state.handed_off_file(self._location.state_dir, self._name)):
            return ""
        from vaultmind.hook.handed_off import take_notice

        return take_notice(self._call, self._location, with_record=self._injects)

    def _brief_at_prompt(self, brief_status: str, *, is_compacted: bool) -> str:
        if is_compacted:
            return briefs.after_compaction(self._location, self._call.session, self._call.transcript)
        if brief_status == _OWED:
            is_behind = briefs.catch_up(self._location, self._call.transcript)
            return briefs.fit_to_limit(briefs.for_new_session(self._location), is_behind=is_behind)
        if brief_status == _GIVEN:
            return ""
        # While the person typed, the watcher may have read turns that the first brief lacked.
        current = briefs.for_new_session(self._location)
        return briefs.fit_to_limit(current) if _checksum(current) != brief_status else ""

    def _may_be_hand_off(self) -> bool:
        """Return whether a hand-off has just started this client, for one that does not show us the first prompt."""
        call = self._call
        return not call.profile.sends_prompt and state.take_launch_marker(self._location.state_dir, call.client)

    def _was_compacted(self) -> bool:
        """Return whether the transcript shows a compaction since the last prompt, for a client that announces none."""
        marks = self._call.profile.compaction_marks
        if not marks:
            return False
        size, checked = state.size_of(self._call.transcript), self._saved.number("checked")
        is_first_prompt = not self._saved.get("checked")
        self._saved.set("checked", size)
        if is_first_prompt or checked >= size:
            return False
        with open(self._call.transcript, "rb") as transcript:
            transcript.seek(checked)
            return any(mark in line for line in transcript for mark in marks)

    def _mark_seen(self, text: str) -> str:
        """Record the nodes that `text` cites as seen, so that recall skips them. Return `text`."""
        if text and self._recalls:
            seen.add_cited(self._location.state_dir, self._name, text)
        return text

    def _forget_seen(self) -> None:
        if self._recalls:
            seen.restart(self._location.state_dir, self._name)


class _SessionFile:
    """What the hook remembers of a session between its runs. It holds nothing that was said.

    The file stays locked until the process ends, since a user's and a project's hook may run at once.
    """

    def __init__(self, state_dir: str, session: str) -> None:
        folder = f"{state_dir}/{state.SESSIONS_FOLDER}"
        os.makedirs(folder, exist_ok=True)
        self._file = os.open(f"{folder}/{state.safe_file_name(session) or '-'}", os.O_RDWR | os.O_CREAT, 0o666)
        fcntl.flock(self._file, fcntl.LOCK_EX)
        lines = os.read(self._file, 4096).decode(errors="replace").splitlines()
        self._values = {key: value for key, _, value in (line.partition("=") for line in lines)}

    def get(self, key: str) -> str:
        return self._values.get(key, "")

    def number(self, key: str) -> int:
        return int(self.get(key)) if self.get(key).isdecimal() else 0

    def set(self, key: str, value: object) -> None:
        self._values[key] = str(value)
        content = "".join(f"{key}={value}\n" for key, value in self._values.items()).encode()
        os.pwrite(self._file, content, 0)
        os.ftruncate(self._file, len(content))

    def is_duplicate(self, call: str) -> bool:
        """Return whether another copy of the hook has just had the same call. If not, record this one."""
        now = int(time.time())
        if self.get("call") == call and abs(now - self.number("called")) < _DUPLICATE_SECONDS:
            return True
        self.set("call", call)
        self.set("called", now)
        return False


def _checksum(text: str) -> str:
    return str(crc32(text.encode(errors="replace")))
