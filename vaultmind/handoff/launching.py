"""The command that starts the next agent: a known client, or a command of the user's."""

import os
import re
import shlex
import shutil
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from vaultmind.clients import CLIENTS, Client
from vaultmind.clients.client import checked_argument
from vaultmind.errors import UsageError, VaultError
from vaultmind.git.files import write_atomically
from vaultmind.handoff.briefs import brief_for, first_prompt, transcript_path
from vaultmind.handoff.package import HandoffDraft
from vaultmind.handoff.personal import preferences_for
from vaultmind.handoff.returning import after, session_to_resume
from vaultmind.hook import state
from vaultmind.text.patterns import lazy_regex
from vaultmind.vault.open_vault import OpenVault
from vaultmind.vault.paths import StatePaths

PROMPT, FILE = "{prompt}", "{file}"

_WHOLE_PROMPT = lazy_regex(rf"(?:--?[\w-]+=)?{re.escape(PROMPT)}")
_SHELL_OPERATORS = ("|", "||", "&", "&&", ";", "<", ">", ">>")
# Programs that may run their arguments as shell code.
_SHELLS = lazy_regex(
    r"(?:ba|da|z|k|mk|c|tc|fi|a|s|mo|xon|pw)?sh|nu|su|watch|tmux|screen|script|parallel|(?:cmd|wsl|powershell)(?:\.exe)?"
)


class Target(NamedTuple):
    client: Client | None  # None for a command of the user's
    arguments: tuple[str, ...]  # the client's, or the whole command


class Launch(NamedTuple):
    command: list[str]
    resumes: str = ""  # the client's own earlier session, if the command goes back to one


def parse_target(text: str, arguments: Sequence[str] = ()) -> Target:
    """Read a client's name with any arguments, or a command with a placeholder. Raise if it cannot be started."""
    try:
        name, *words = (*(shlex.split(text) or [""]), *arguments)
    except ValueError:
        raise UsageError(f"{text!r} has a quote that is not closed; close it.") from None
    if any(PROMPT in word or FILE in word for word in words):
        return Target(None, _checked_command((os.path.expanduser(name), *words)))
    if not (client := CLIENTS.get(name.lower())):
        raise UsageError(
            f"{name!r} is not a client; use one of {', '.join(CLIENTS)}, or a command with {PROMPT} or {FILE} in it."
        )
    if not shutil.which(client.program):
        raise VaultError(f"`{client.program}` is not on PATH; install {client.title}, or choose another client.")
    return Target(client, tuple(words))


def launch(
    vault: OpenVault, draft: HandoffDraft, target: Target, *, budget: int, note: str, may_resume: bool
) -> Launch:
    """Return the command that starts `target` on a hand-off."""
    client, resumed = target.client, None
    if may_resume and client and not client.sessions.is_chosen_by(target.arguments):
        resumed = session_to_resume(vault, draft.sessions, client)
    prompt = prompt_for(vault, draft, budget=budget, note=note, since=after(resumed.last_turn) if resumed else None)
    session = resumed.id if resumed else ""
    return Launch(command_for(target, prompt, vault.paths, resumes=session), session)


def prompt_for(vault: OpenVault, draft: HandoffDraft, *, budget: int, note: str, since: datetime | None = None) -> str:
    """Return a hand-off's first prompt. With `since`, it is for a session that knows the turns before then."""
    brief, personal = draft.brief, preferences_for(vault, with_hand_edits=True)
    if personal or since:
        brief = brief_for(
            vault,
            draft.sessions,
            vault.worktree,
            budget=budget,
            note=note,
            personal=personal,
            unread_sessions=draft.unread_sessions,
            since=since,
            names_transcript=False,
        )
    note, transcript = vault.scanner.scrub(note), transcript_path(vault, draft.sessions)
    return first_prompt(brief.text, brief.session, note, is_resumed=bool(since), transcript=transcript)


def command_for(target: Target, prompt: str, paths: StatePaths, *, resumes: str = "") -> list[str]:
    """Return the command that starts `target` on a first prompt, in the session `resumes` if one is given."""
    client, arguments = target
    if client is None:
        return _filled_in(arguments, prompt, paths.first_prompt)
    command = client.launch_command(prompt, [*arguments, *([client.sessions.resume, resumes] if resumes else [])])
    if paths.clone_stamp.exists():  # so that the hooks do not repeat the brief
        state.mark_launch(str(paths.folder), client.name)
    if resumes:  # or the hook of a client that does not show it the prompt would tell the session to stop
        state.remove(state.handed_off_file(str(paths.folder), resumes))
    return command


def _checked_command(words: tuple[str, ...]) -> tuple[str, ...]:
    """Return the user's command, or raise if it is not on PATH or would pass the brief unsafely.

    The brief quotes tool output and pasted text, so no shell may read it as code.
    """
    with_prompt = [word for word in words if PROMPT in word]
    if with_prompt and (shell := _shell_in(words)):
        raise UsageError(f"`{shell}` could run the brief as code; give it {FILE} in place of {PROMPT}.")
    if not all(_WHOLE_PROMPT.fullmatch(word) for word in with_prompt):
        raise UsageError(f"{PROMPT} must be an argument by itself, or follow `--option=`; or else use {FILE}.")
    if operator := next((word for word in words if word in _SHELL_OPERATORS), ""):
        raise UsageError(f"No shell runs the command, so `{operator}` has no effect; write `sh -c 'TOOL < {FILE}'`.")
    if not shutil.which(words[0]):
        raise VaultError(f"`{words[0]}` is not on PATH; install it, or give its full path.")
    return words


def _filled_in(words: tuple[str, ...], prompt: str, file: Path) -> list[str]:
    if any(FILE in word for word in words):
        write_atomically(file, f"{prompt}\n", mode=0o600)
    in_script = shlex.quote(str(file)) if _shell_in(words) else str(file)
    command = []
    for word in words:
        if PROMPT in word:
            command.append(word.removesuffix(PROMPT) + checked_argument(prompt, words[0]))
        else:
            command.append(str(file) if word == FILE else word.replace(FILE, in_script))
    return command


def _shell_in(words: Sequence[str]) -> str:
    return next((name for name in map(os.path.basename, words) if _SHELLS.fullmatch(name)), "")
