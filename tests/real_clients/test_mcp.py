"""The server as `init` registered it, in the vendors' own clients."""

import json

import pytest

from tests.real_clients.harness import is_main

pytestmark = pytest.mark.real_clients

MEMORY = {"content": "The staging queue drops jobs above 256 KB.", "type": "gotcha", "importance": 4}
QUERY = {"query": "staging queue limit"}
# The wait that `init` gives Codex is too short for a machine under heavy load.
PATIENT = {"codex": ["-c", "mcp_optional_startup_grace_ms=60000", "-c", "mcp_servers.vaultmind.startup_timeout_sec=60"]}


def calling(client, tool, arguments):
    """The model's lines: one call, and then a reply."""
    call = {
        "claude": {"tool": f"mcp__vaultmind__{tool}", "args": arguments},
        "codex": {"tool": "exec", "input": f"text(await tools.mcp__vaultmind__{tool}({json.dumps(arguments)}))"},
        "gemini": {"tool": f"mcp_vaultmind_{tool}", "args": arguments},
    }
    return [call[client], {"text": "Done."}]


def tool_results(requests):
    """What came back from tools alone: the hooks' brief holds the memory too."""
    body = [request for request in requests if is_main(request)][-1].body
    outputs = [item for item in body.get("input", ()) if item.get("type", "").endswith("_output")]
    parts = [part for content in body.get("contents", ()) for part in content["parts"] if "functionResponse" in part]
    return json.dumps(outputs + parts)


def test_claude_code_writes_a_memory_that_codex_and_gemini_find(clients, project, monkeypatch):
    # On a busy machine Claude Code would begin without the server. A model can wait for it, but a script cannot.
    monkeypatch.setenv("MCP_CONNECTION_NONBLOCKING", "false")
    monkeypatch.setenv("MCP_CONNECT_TIMEOUT_MS", "60000")
    clients.model.script["write it down"] = calling("claude", "write_memory", MEMORY)
    requests = clients.headless("claude", "Please write it down.", "--allowedTools", "mcp__vaultmind")
    assert any("call session_start" in json.dumps(request.body) for request in requests)
    [node] = project.json("list", "--type", "gotcha")
    assert (node["text"], node["client"], node["speaker"]) == (MEMORY["content"], "claude", "agent")

    for client in ("codex", "gemini"):
        clients.model.script["look it up"] = calling(client, "search_memories", QUERY)
        found = tool_results(clients.headless(client, "Please look it up.", *PATIENT.get(client, ())))
        assert MEMORY["content"] in found
        assert node["id"] in found


def test_codex_writes_as_itself(clients, project):
    clients.model.script["leave word"] = calling("codex", "send_message", {"content": "Mind the queue.", "to": "Dev"})
    clients.headless("codex", "Please leave word.", *PATIENT["codex"])
    assert [(message["sender"], message["text"]) for message in project.json("message")] == [
        ("Dev/codex", "Mind the queue.")
    ]
