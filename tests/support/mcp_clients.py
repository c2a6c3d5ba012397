"""The SDK's own MCP client, behind plain calls, on each transport."""

import json
import os
import subprocess
from contextlib import ExitStack, asynccontextmanager

import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.types import Implementation

from vaultmind import Vault
from vaultmind.mcp.server import VaultServer


class Connection:
    """`connection.tool(**arguments)` gives the result's JSON, and `connection.refusal("tool", ...)` an error's text."""

    def __init__(self, portal, client):
        self._portal, self.client = portal, client
        self.called = set()
        self.heard = ""  # everything that the server has answered

    def tools(self):
        return self._portal.call(self.client.list_tools).tools

    def refusal(self, tool, /, **arguments):
        result = self._call(tool, arguments)
        assert result.is_error, result.content[0].text
        return result.content[0].text

    def __getattr__(self, tool):
        def call(**arguments):
            result = self._call(tool, arguments)
            assert not result.is_error, result.content[0].text
            self.called.add(tool)
            assert json.loads(result.content[0].text) == result.structured_content
            return result.structured_content

        return call

    def _call(self, tool, arguments):
        result = self._portal.call(self.client.call_tool, tool, arguments)
        self.heard += result.content[0].text
        return result


class Transports(ExitStack):
    def __init__(self, project, vault):
        super().__init__()
        self._project, self._vault = project, vault
        self._portal = self.enter_context(start_blocking_portal())
        self._url = ""

    def key(self, label="builder", **options):
        return self._vault.keys.create(label, **{"type": "codex"} | options).secret

    def in_process(self, secret=None, name="claude-code"):
        return self._connect(_client(VaultServer(self.enter_context(Vault(self._project.path)), secret=secret), name))

    def stdio(self, secret=None, name="claude-code", command=("git", "vault", "mcp"), cwd=None, mode="legacy"):
        variables = dict(os.environ) | ({"VAULTMIND_KEY": secret} if secret else {})
        folder = cwd or self._project.path
        server = StdioServerParameters(command=command[0], args=list(command[1:]), env=variables, cwd=folder)
        return self._connect(_client(server, name, mode))

    def http(self, secret, mode="auto"):
        url = self.url()

        @asynccontextmanager
        async def connected():
            headers = {"Authorization": f"Bearer {secret}"}
            async with (
                httpx2.AsyncClient(headers=headers, timeout=120) as web,
                _client(streamable_http_client(url, http_client=web), "any-client", mode) as client,
            ):
                yield client

        return self._connect(connected())

    def url(self):
        """Of the one HTTP server, which starts when it is first needed."""
        if not self._url:
            command = ["git-vault", "mcp", "--http", "--port", "0"]
            server = self.enter_context(subprocess.Popen(command, cwd=self._project.path, stdout=subprocess.PIPE))
            self.callback(server.terminate)
            self._url = server.stdout.readline().decode().split()[-1]
        return self._url

    def _connect(self, client):
        return Connection(self._portal, self.enter_context(self._portal.wrap_async_context_manager(client)))


def _client(server, name, mode="auto"):
    return Client(server, client_info=Implementation(name=name, version="1"), mode=mode)
