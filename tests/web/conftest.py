import http.client
import json
import threading
from contextlib import closing, contextmanager
from typing import Any, NamedTuple

import pytest

from vaultmind import Vault
from vaultmind.web import WebServer


class Answer(NamedTuple):
    status: int
    headers: Any
    body: Any


class Client:
    def __init__(self, server):
        self.server = server

    @contextmanager
    def opened(self, method, path, body=None, **headers):
        headers = {"Authorization": f"Bearer {self.server.token}"} | headers
        content = body if body is None or isinstance(body, bytes) else json.dumps(body)
        with closing(http.client.HTTPConnection("127.0.0.1", self.server.port, timeout=60)) as connection:
            connection.request(method, path, content, {name: value for name, value in headers.items() if value})
            yield connection.getresponse()

    def ask(self, *request, **headers):
        with self.opened(*request, **headers) as response:
            content = response.read()
            is_json = response.headers["Content-Type"] == "application/json"
            return Answer(response.status, response.headers, json.loads(content) if is_json else content.decode())

    def get(self, path):
        answer = self.ask("GET", f"/api{path}")
        assert answer.status == 200, answer.body
        return answer.body


@pytest.fixture
def serve(project):
    """Starts a real server on a free port of the loopback address."""
    running = []

    def start(**options):
        vault = Vault(project.path)
        server = WebServer(vault, **options)
        thread = threading.Thread(target=server.run, daemon=True)
        thread.start()
        running.append((server, thread, vault))
        return Client(server)

    yield start
    for server, thread, vault in running:
        server.stop()
        thread.join()
        vault.close()


@pytest.fixture
def client(serve, home):
    """Of a server whose page is two small files, so that no test of the server needs npm."""
    bundle = home / "bundle"
    (bundle / "assets").mkdir(parents=True)
    (bundle / "index.html").write_text("<title>The page</title>")
    (bundle / "assets/page.js").write_text("export {}")
    return serve(bundle=bundle)
