"""One run of a client hook: spool the end of a turn or a session, or reply with context."""

import os
import sys

from vaultmind.hook import clients, events, state
from vaultmind.hook.locate_repo import Location, locate
from vaultmind.hook.protocol import HookCall
from vaultmind.hook.spawn_watcher import tell_watcher

TYPE_CHECKING = False  # `typing` is slow to import
if TYPE_CHECKING:
    from collections.abc import Callable

    from vaultmind.hook.context import Recall

# While this is set, the hook only prints the session's id, by which `doctor` knows that the payload arrives.
TRIAL_VARIABLE = "VAULTMIND_HOOK_TRIAL"
STATUS_LINE = "status-line"  # given in place of an event's name


def run(load_recall: "Callable[[], Recall]", client: str, event: str = "") -> None:
    """Handle the call on standard input. Recall is passed in because it belongs to a higher layer, `search`."""
    sent = sys.stdin.buffer.read()
    if os.environ.get("VAULTMIND_INTERNAL"):  # one of our own model calls
        return
    call = HookCall(client, sent, event)
    if os.environ.get(TRIAL_VARIABLE):
        os.write(1, call.session.encode())
        return
    location = _location_of(call) if call.kind or event == STATUS_LINE else None
    if location is None:
        return
    if event == STATUS_LINE:
        reply = _status_line(call)
    elif call.kind in (clients.TURN, clients.END):
        reply = _at_end(call, location)
    else:
        reply = _with_context(call, location, load_recall)
    sys.stdout.buffer.write(reply)
    sys.stdout.buffer.flush()


def _status_line(call: HookCall) -> bytes:
    from vaultmind.hook.limits import status_line

    warning = status_line(call)
    return f"{warning}\n".encode() if warning else b""


def _at_end(call: HookCall, location: Location) -> bytes:
    if retry_at := call.text("retry_at"):
        state.write(state.retry_file(call.session), retry_at)
    tell_watcher(location, events.TURN if call.kind == clients.TURN else events.END, call.transcript)
    if not (call.profile.limit_reply and (retry_at or call.error)):
        return b""
    from vaultmind.hook.limits import at_failure

    return call.limit_reply(at_failure(call))


def _with_context(call: HookCall, location: Location, load_recall: "Callable[[], Recall]") -> bytes:
    from vaultmind.hook.context import context_for

    profile, notice = call.profile, ""
    if call.kind != clients.EDIT and (run_id := os.environ.get(state.RUN_VARIABLE)):
        state.add_session_to_run(location.state_dir, run_id, call.client, call.session)
    if call.text("prompt").startswith(profile.resuming_prompts):
        from vaultmind.hook.handed_off import reason_to_block

        if reason := reason_to_block(call, location):
            return call.reply(decision="block", reason=reason)
    if call.kind == clients.PROMPT and profile.limit_resets_at and profile.limit_resets_at(call.transcript):
        from vaultmind.hook.limits import while_limited

        notice = while_limited(call)
    context = context_for(call, location, load_recall)
    typed = call.text("submitted_prompt")
    if not context and typed.startswith("/") and not call.text("prompt").startswith(typed):
        # Qwen Code saves the command that a prompt was expanded from only if a hook adds context.
        context = "The user ran a slash command."
    return call.reply(context, systemMessage=notice)


def _location_of(call: HookCall) -> Location | None:
    """Return the call's checkout. A session stays with the repository that it started in, wherever the agent goes."""
    current = locate(call.folder)
    started_in = os.environ.get(call.profile.project_variable) if call.profile.project_variable else None
    if not started_in or started_in == call.folder:
        return current
    original = locate(started_in)
    return current if current and original and current.common_dir == original.common_dir else original
