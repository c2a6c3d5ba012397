"""Asking Codex which of our hooks it will run. It skips an unapproved one without a word."""

import json
import os
import signal
import subprocess
import threading
from contextlib import suppress
from pathlib import Path
from typing import IO

from vaultmind.clients.fields import Record, as_name, as_record, as_records
from vaultmind.clients.settings.hooks import is_our_command
from vaultmind.clients.source import decode_object

_PATIENCE_SECONDS = 20


def approvals(folder: Path) -> list[bool] | None:
    """For each of our hooks that Codex loads in `folder`, whether it may run. None if Codex gives no answer."""
    try:
        answer = _hooks_list(folder)
    except OSError:
        return None
    if "data" not in answer:
        return None
    hooks = [hook for entry in as_records(answer["data"]) for hook in as_records(entry.get("hooks"))]
    return [
        as_name(hook.get("trustStatus")) in ("trusted", "managed") and hook.get("enabled") is not False
        for hook in hooks
        if is_our_command(hook.get("command"))
    ]


def _hooks_list(folder: Path) -> Record:
    with subprocess.Popen(
        ["codex", "app-server"],
        cwd=folder,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,  # `codex` is a launcher: its child must end with it
    ) as server:

        def stop() -> None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(server.pid, signal.SIGTERM)

        timer = threading.Timer(_PATIENCE_SECONDS, stop)
        timer.start()
        try:
            assert server.stdin is not None
            assert server.stdout is not None
            _send(server.stdin, id=1, method="initialize", params={"clientInfo": {"name": "vaultmind", "version": "1"}})
            _result(server.stdout, 1)
            _send(server.stdin, method="initialized")
            _send(server.stdin, id=2, method="hooks/list", params={"cwds": [str(folder)]})
            return _result(server.stdout, 2)
        finally:
            timer.cancel()
            stop()


def _send(stream: IO[bytes], **message: object) -> None:
    stream.write(json.dumps(message).encode() + b"\n")
    stream.flush()


def _result(stream: IO[bytes], identifier: int) -> Record:
    messages = (decode_object(line.decode(errors="replace")) for line in stream)
    return next((as_record(message.get("result")) for message in messages if message.get("id") == identifier), {})
