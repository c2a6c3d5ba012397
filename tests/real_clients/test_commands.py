"""Slash commands, in the clients whose transcripts do not keep a command apart from the text that it expands to."""

import json
from pathlib import Path

import pytest

from tests.real_clients.harness import until
from vaultmind.clients import CLIENTS, read_transcript

pytestmark = pytest.mark.real_clients

TEMPLATE = "Audit the ledger for {}.\n\nAlways write amounts in cents."
COMMANDS = {
    "opencode1": (".opencode/commands/audit.md", "$ARGUMENTS"),
    "opencode2": (".opencode/commands/audit.md", "$ARGUMENTS"),
    "pi": ("../.pi/agent/prompts/audit.md", "$1"),
    "qwen": (".qwen/commands/audit.md", "{{args}}"),
}


@pytest.mark.parametrize("version", COMMANDS)
def test_a_commands_text_is_not_the_persons_words(clients, version):
    client, (name, placeholder) = version.rstrip("12"), COMMANDS[version]
    file = clients.project.path / name
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(TEMPLATE.format(placeholder))

    if version == "opencode2":  # `opencode run` takes no command
        clients.use_opencode(2)
        terminal = clients.terminal("opencode")
        terminal.wait_for("standin")
        terminal.press("/aud")
        terminal.wait_for("/audit")  # in the menu, once the commands are loaded
        terminal.press("Enter")
        terminal.say("rounding", then="Noted")
    else:
        prompt = ["rounding", "--command", "audit"] if client == "opencode" else ["/audit rounding"]
        requests = clients.headless(client, *prompt)
        assert not any('"typed"' in json.dumps(request.body) for request in requests)
        file.unlink()  # so that only the mark of the plugin or hook can tell

    def turns():
        return [turn for path, _ in CLIENTS[client].history(None) for turn in read_transcript(Path(path))]

    [turn] = until(turns, lambda: "No turn was recorded.")
    assert (turn.said_by("user"), turn.said_by("instructions")) == ("/audit rounding", TEMPLATE.format("rounding"))
    assert "cents" not in clients.project.cli("rules", "--all").stdout
