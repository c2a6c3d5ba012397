"""The next agent can read the vault, although it lies under `.git`."""

import json

import pytest

from tests.real_clients.harness import text_of

pytestmark = pytest.mark.real_clients

FACT = "The zeppelin export runs at midnight."
PROMPT = "Look it up."


def in_shell(client, command):
    return {
        "claude": {"tool": "Bash", "args": {"command": command}},
        "codex": {
            "tool": "exec",
            "input": f"text(await tools.exec_command({json.dumps({'cmd': command, 'login': False})}))",
        },
        "gemini": {"tool": "run_shell_command", "args": {"command": command}},
    }[client]


@pytest.fixture
def path(clients):
    """Of a node that reaches the agent only if it looks."""
    for setting in ("vault.inject", "vault.recall"):
        clients.project.git("config", setting, "false")
    return clients.project.json("add", "constraint", FACT)["path"]


def result_of(clients, client, call, *options):
    clients.model.script[PROMPT] = [call, {"text": "Seen."}]
    requests = [text_of(request) for request in clients.headless(client, PROMPT, *options)]
    return [text for text in requests if PROMPT in text][-1]


def test_claude_reads_a_file(clients, path):
    call = {"tool": "Read", "args": {"file_path": str(clients.project.vault_dir / path)}}
    assert FACT in result_of(clients, "claude", call)


@pytest.mark.parametrize("client", ["claude", "codex", "gemini"])
@pytest.mark.parametrize(
    "command", ["cat .git/vault/{path}", "git vault search midnight", "git vault brief | grep midnight"]
)
def test_each_reads_through_its_shell(clients, path, client, command):
    options = ["--sandbox", "workspace-write"] if client == "codex" else []
    assert FACT in result_of(clients, client, in_shell(client, command.format(path=path)), *options)


def test_codexs_sandbox_really_keeps_the_vault_from_being_written(clients, path):
    call = in_shell("codex", "git vault add fact 'Imports run weekly.'")
    assert "outside the sandbox" in result_of(clients, "codex", call, "--sandbox", "workspace-write")


def test_geminis_file_tool_needs_the_files_outside_the_git_folder(clients, path):
    project = clients.project
    call = {"tool": "read_file", "args": {"file_path": str(project.vault_dir / path)}}
    assert FACT not in result_of(clients, "gemini", call)

    project.git("config", "vault.dir", "memory")
    project.cli("init", "--yes")
    call = {"tool": "read_file", "args": {"file_path": str(project.path / "memory" / path)}}
    assert FACT in result_of(clients, "gemini", call)
