"""The checks of `git vault doctor`. A new one is a function, and a line in CHECKS."""

import json
import os
import subprocess
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from vaultmind.capture import transcripts
from vaultmind.capture.linked_vault import open_vault
from vaultmind.capture.model_scribe.status import scribe_status
from vaultmind.clients import CLIENTS, Client
from vaultmind.clients.client import Verdict
from vaultmind.clients.settings.hooks import commands_in
from vaultmind.errors import VaultError
from vaultmind.git.repository import Repository
from vaultmind.hook import events, state
from vaultmind.hook.clients import PROFILES
from vaultmind.hook.run import TRIAL_VARIABLE
from vaultmind.install import client_hooks, ignore_files, launcher, mcp_server, settings_files
from vaultmind.text.plain import Scrubbed, plural
from vaultmind.vault import git_hooks, plugins
from vaultmind.vault.branch import has_vault
from vaultmind.vault.open_vault import OpenVault
from vaultmind.vault.settings import Settings
from vaultmind.vault.signers import sign_tag, verify_signature
from vaultmind.watcher import rounds

_STALE_EVENT_SECONDS = 600
_TIMEOUT_SECONDS = 30
_GREETING = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "initialize",
    "params": {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "doctor", "version": "1"}},
}


@dataclass(frozen=True)
class Finding:
    check: str
    level: Literal["ok", "warning", "fault"]
    message: str  # with its fix, unless all is well


@dataclass(frozen=True)
class Target:
    """What a check looks at."""

    repository: Repository
    vault: OpenVault | None  # None if there is none, or it cannot be opened


def examine(repository: Repository) -> list[Finding]:
    """Run every check. It makes no vault where there is none."""
    with ExitStack() as stack:
        vault, first = _open_vault(repository, stack)
        findings = [first]
        checks = CHECKS.copy()
        checks += [(name, partial(_plugin, name)) for name in plugins.names()]
        for name, check in checks:
            try:
                findings += [Finding(name, *verdict) for verdict in check(Target(repository, vault))]
            except VaultError as error:
                if not any(finding.message == str(error) for finding in findings):
                    findings.append(Finding(name, "fault", str(error)))
    return findings


def _open_vault(repository: Repository, stack: ExitStack) -> tuple[OpenVault | None, Finding]:
    if not has_vault(repository):
        return None, Finding(
            "vault", "warning", "This repository has no vault yet; `git vault init` or a hand-off makes one."
        )
    try:
        vault = stack.enter_context(closing(open_vault(repository)))
        vault.refresh()
    except VaultError as error:
        return None, Finding("vault", "fault", str(error))
    if not vault.is_writable():
        return vault, Finding("vault", "fault", "The vault has a newer format and is read-only; upgrade VaultMind.")
    return vault, Finding("vault", "ok", f"The vault is in {vault.folder}, on the branch {vault.branch_name}.")


def _identity(target: Target) -> Iterator[Verdict]:
    yield "ok", f"Commits are made as {target.repository.identity().name}."


def _settings(target: Target) -> Iterator[Verdict]:
    yield "ok", f"The setting vault.mode is {Settings(target.repository.config).mode.get()}."


def _signing(target: Target) -> Iterator[Verdict]:
    """Check that signing works, by signing and verifying a trial tag. Git can exit 0 without having signed."""
    if target.vault:
        tag = sign_tag(target.repository, "doctor", target.vault.tip, Scrubbed("A trial of the signing key.\n"))
        yield "ok", f"Hand-offs are signed with {verify_signature(target.repository, tag)}."


def _git_hooks(target: Target) -> Iterator[Verdict]:
    if target.vault:
        problems = git_hooks.problems(target.repository)
        yield from (("fault", problem) for problem in problems)
        if not git_hooks.is_in_code(target.repository):
            yield "warning", "The project has no git hooks or notes of VaultMind's; `git vault init` adds them."
        elif not problems:
            yield "ok", "The git hooks are in place."


def _watcher(target: Target) -> Iterator[Verdict]:
    state_dir = str(target.repository.state_dir)
    for task, message in state.load_failures(state_dir).items():
        yield (
            "fault",
            f"The watcher's last try at `{task}` failed: {message} Once mended, `git vault init` clears this.",
        )
    if stale := [event for event in events.waiting(state_dir) if event.age() > _STALE_EVENT_SECONDS]:
        yield "fault", f"No watcher took {plural(len(stale), 'event')}; run `git vault watch` to see why."


def _transcripts(target: Target) -> Iterator[Verdict]:
    if target.vault:
        rounds.catch_up(target.vault)
        problems = transcripts.problems_of(target.vault)
        yield from (("fault", problem) for problem in problems)
        if not problems:
            yield "ok", "Every transcript and hand edit is taken in."


def _scribe(target: Target) -> Iterator[Verdict]:
    status = scribe_status(target.repository)
    yield from (("fault", problem) for problem in status.problems)
    yield from (("warning", f"The model Scribe is waiting. {why}") for why in (status.lacks, status.setback) if why)
    if not (status.problems or status.lacks or status.setback):
        yield "ok", f"A model reads each turn, through {status.name}." if status.prompt else "No model reads turns."


def _plugin(name: str, target: Target) -> Iterator[Verdict]:
    yield from plugins.get(name, target.repository.config).check(target.repository, target.vault)


def _hook_settings(target: Target) -> Iterator[Verdict]:
    hooked = _hooked_clients(target.repository)
    if not hooked and not git_hooks.is_in_code(target.repository):  # before `init`, or after `uninstall`
        yield (
            "warning",
            "No client has hooks, so turns are read only when you run a command; `git vault init` adds them.",
        )
        return
    expected = [client for client in CLIENTS.values() if client in hooked or client.is_installed()]
    for client in expected:
        files = client.hooks.files(target.repository.worktree.path)
        verdicts = [verdict for file in files for verdict in _hook_file(client, file)]
        yield from verdicts
        if not verdicts:
            # Leaving one client out may be a choice.
            message = f"{client.title} has no hooks; run `git vault init --client {client.name}`."
            yield "warning" if hooked else "fault", message
    if not expected:
        yield "warning", "No coding client was found; install one and run `git vault init`."


def _hook_file(client: Client, path: Path) -> Iterator[Verdict]:
    try:
        file = settings_files.read(path)
        if setting := client.hooks.disabling_setting(file):
            yield "fault", f"{path} turns {client.title}'s hooks off; remove `{setting}` from it."
        if not client.hooks.has_ours(file):
            return
        is_current = client.hooks.with_ours(file, launcher.template(client)) == file.text
    except VaultError as error:
        yield "fault", str(error)
        return
    if is_current:
        yield "ok", f"{client.title}'s hooks are in {path}."
    else:
        yield "fault", f"{client.title}'s hooks in {path} are out of date or incomplete; run `git vault init`."


def _hook_program(target: Target) -> Iterator[Verdict]:
    """Check that the hook can start. One whose Python or package has gone fails silently, by design."""
    if not _hooked_clients(target.repository):
        return
    python, scripts, library = launcher.links()
    load = "import sys; sys.path += sys.argv[1:]; import vaultmind.hook.context, vaultmind.search.recall"
    if not (scripts / "hook.py").is_file() or not _succeeds(str(python), "-I", "-S", "-c", load, str(library)):
        folder = launcher.folder()
        yield "fault", f"The hooks lead to an installation that has gone, from {folder}; run `git vault init`."
    elif any(link.resolve() != target.resolve() for link, target in launcher.links().items()):
        yield "warning", f"The hooks run another installation, in {library.resolve()}; run `git vault init`."
    elif not _succeeds(str(python.readlink()), "-P", "-c", "import vaultmind.watcher.loop"):
        yield "fault", f"The watcher cannot start in {python.readlink()}; reinstall, then run `git vault init`."
    elif deaf := [client.title for client in _hooked_clients(target.repository) if not _hook_answers(client)]:
        yield "fault", f"The hook does not get what {', '.join(deaf)} sends it; reinstall, then run `git vault init`."
    else:
        yield "ok", "The hook and the watcher can start."


def _hook_answers(client: Client) -> bool:
    """Return whether the hook answers a trial payload when it is run as its client runs it.

    This runs our own command; `_hook_file` checks that the installed one is the same.
    """
    session = os.urandom(8).hex()
    payload = json.dumps({PROFILES[client.name].session_keys[0]: session})
    for command in commands_in(launcher.template(client)):
        if client.hooks.uses_here_document:
            script, piped = f"{command} <<'PAYLOAD'\n{payload}\nPAYLOAD", ""
        else:
            script, piped = command, payload
        if _output_of("sh", "-c", script, piped=piped, variables={TRIAL_VARIABLE: "1"}) != session:
            return False
    return True


def _clients_own_checks(target: Target) -> Iterator[Verdict]:
    for client in _hooked_clients(target.repository):
        if client.check_hooks and (verdict := client.check_hooks(target.repository.worktree.path)):
            yield verdict
        if target.vault and (line := ignore_files.missing_line(target.repository, client)):
            fix = f"add the line `{line}` to {client.ignore_file}"
            yield "warning", f"{client.title} will not read the vault's files; {fix}."


def _mcp_server(target: Target) -> Iterator[Verdict]:
    """Check that the clients know the server, and that it answers. Capture works without it, so none is a warning."""
    is_registered = False
    for client in _hooked_clients(target.repository):
        fix = f"run `git vault init --client {client.name}`"
        try:
            files = map(mcp_server.read, client.mcp.files(target.repository.worktree.path))
            found = next((file for file in files if client.mcp.current(file) is not None), None)
            is_current = found is None or client.mcp.with_ours(found, launcher.mcp_command()) == found.text
        except VaultError as error:
            yield "warning", str(error)
            continue
        if found is None:
            yield "warning", f"{client.title} has no MCP server; {fix}."
        elif not is_current:
            yield "fault", f"{client.title}'s MCP server in {found.path} has another command than it should; {fix}."
        else:
            is_registered |= client.mcp.has_ours(found)
            yield "ok", f"{client.title}'s MCP server is in {found.path}."
    if is_registered and not _mcp_server_answers(target.repository.worktree.path):
        yield "fault", "The MCP server does not start; run `git vault init`, then `git vault mcp` to see why."


def _mcp_server_answers(folder: Path) -> bool:
    """Start the server and greet it. This runs our own command, never one that a settings file names."""
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(launcher.mcp_command(), cwd=folder, bufsize=0, **streams) as server:  # type: ignore[call-overload]
        timer = threading.Timer(_TIMEOUT_SECONDS, server.kill)
        timer.start()
        try:
            server.stdin.write(json.dumps(_GREETING).encode() + b"\n")
            return b'"serverInfo"' in server.stdout.readline()
        except BrokenPipeError:
            return False
        finally:
            timer.cancel()
            server.kill()


def _hooked_clients(repository: Repository) -> list[Client]:
    return [client for client in CLIENTS.values() if client_hooks.hooked_files(repository, client)]


def _succeeds(*command: str) -> bool:
    return _output_of(*command) is not None


def _output_of(*command: str, piped: str = "", variables: dict[str, str] | None = None) -> str | None:
    """Return what a command prints, or None if it fails."""
    environment = os.environ | (variables or {})
    try:
        done = subprocess.run(
            command, input=piped.encode(), env=environment, capture_output=True, timeout=_TIMEOUT_SECONDS, check=True
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout.decode(errors="replace")


# In the order that they are shown. A check that raises a VaultError has found a fault.
CHECKS: list[tuple[str, Callable[[Target], Iterable[Verdict]]]] = [
    ("identity", _identity),
    ("settings", _settings),
    ("signing", _signing),
    ("client-hooks", _hook_settings),
    ("client-hooks", _hook_program),
    ("client-hooks", _clients_own_checks),
    ("mcp", _mcp_server),
    ("git-hooks", _git_hooks),
    ("watcher", _watcher),
    ("capture", _transcripts),
    ("scribe", _scribe),
]
