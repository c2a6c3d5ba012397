"""OpenCode 1 and 2. Their sessions are rows in `~/.local/share/opencode/opencode.db`."""

from pathlib import Path

from vaultmind.clients.client import Client, Sessions, read_small_file
from vaultmind.clients.opencode.commands import settings_folder
from vaultmind.clients.opencode.store import OpenCodeStore, history
from vaultmind.clients.settings.entries import MCP_NAME, McpServer
from vaultmind.clients.settings.hooks import OwnFile


def _settings_file() -> Path:
    """Return the settings file to edit.

    OpenCode reads two names. The file that already has our server is preferred, and then one that exists.
    """
    files = [settings_folder() / "opencode.json", settings_folder() / "opencode.jsonc"]
    return max(files, key=lambda file: (f'"{MCP_NAME}"' in read_small_file(file), file.exists()))


OPENCODE = Client(
    name="opencode",
    title="OpenCode",
    home=settings_folder,
    history=history,
    store=OpenCodeStore(),
    rewinds_silently=True,  # the next prompt deletes the rows that were undone
    hooks=OwnFile(
        template="opencode.js",
        user_file=lambda: settings_folder() / "plugins/vaultmind.js",
        project_file=".opencode/plugins/vaultmind.js",
    ),
    mcp=McpServer(
        user_file=_settings_file,
        project_file=".opencode/opencode.json",
        table="mcp",
        fields_for=lambda command: {"type": "local", "command": list(command)},
    ),
    instruction_file="AGENTS.md",
    program="opencode",
    prompt_arguments=lambda prompt: ["--prompt", prompt],
    attaches_mentions=False,
    sessions=Sessions(
        resume="--session",
        resumes_with="--standalone",  # version 1, which lacks it, drops the prompt
        choosing=("-s", "--continue", "-c"),
        private="--standalone",
    ),
)
