"""A new user's first hand-off, with whichever VaultMind this Python has installed. `run` gives it an empty HOME."""

import importlib
import json
import platform
import secrets
import subprocess
import sys
import uuid
from datetime import UTC, datetime
from pathlib import Path

PROJECT = Path.home() / "shop"
REQUEST = "Make refunds idempotent"
TOKEN = "ghp_" + secrets.token_hex(18)


def git(*arguments):
    done = subprocess.run(["git", *arguments], cwd=PROJECT, input="", capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, f"git {arguments}: exit {done.returncode}\n{done.stdout}{done.stderr}"
    return done.stdout


def write_transcript():
    path = Path.home() / f"{uuid.uuid4()}.jsonl"
    common = {"sessionId": path.stem, "cwd": str(PROJECT), "timestamp": datetime.now(UTC).isoformat()}
    reply = [{"type": "text", "text": "The migration is written. Next comes the backfill."}]
    messages = [
        {"role": "user", "content": f"{REQUEST}, and use {TOKEN} for staging."},
        {"role": "assistant", "content": reply, "stop_reason": "end_turn"},
    ]
    records = [common | {"type": each["role"], "uuid": str(uuid.uuid4()), "message": each} for each in messages]
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def main():
    # The hand-off does not load these, so it would not show that one of them is broken on this Python.
    for name in ("anthropic", "detect_secrets.plugins.aws", "mcp.server", "pyrage", "uvicorn"):
        importlib.import_module(name)
    assert Path(importlib.import_module("vaultmind").__file__).is_relative_to(sys.prefix)

    PROJECT.mkdir()
    git("config", "--global", "user.name", "Dev")
    git("config", "--global", "user.email", "dev@example.com")
    git("init", "--quiet")
    git("commit", "--quiet", "--allow-empty", "--message", "Start")

    git("vault", "import", write_transcript())
    made = json.loads(git("vault", "handoff", "--yes", "--json"))
    assert REQUEST in made["brief"]
    assert TOKEN not in made["brief"]
    git("vault", "verify", made["tag"])
    print(f"Python {platform.python_version()}: imported, handed off and verified {made['tag']}")


if __name__ == "__main__":
    main()
