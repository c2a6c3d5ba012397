"""The server behind `git vault ui`. It listens on 127.0.0.1 only."""

import errno
import secrets
import socket
import zlib
from contextlib import suppress
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from vaultmind import Vault, VaultError
from vaultmind.web.bundle import BUNDLE, page_routes
from vaultmind.web.calls import endpoint
from vaultmind.web.events import ChangeSource, change_source, event_stream
from vaultmind.web.guard import Guard
from vaultmind.web.routes import ROUTES

_ADDRESS = "127.0.0.1"
_USUAL_PORTS = range(20_000, 30_000)  # below those that systems hand out by themselves


class WebServer:
    """The web app's server. It listens once it is created, so `url` may be opened before `run` is called."""

    def __init__(
        self, vault: Vault, *, port: int = 0, changes: ChangeSource | None = None, bundle: Path = BUNDLE
    ) -> None:
        self._socket = _listen(port) if port else _listen_on_usual_port(vault)
        self.port: int = self._socket.getsockname()[1]
        self.token = secrets.token_urlsafe(24)
        self.url = f"http://{_ADDRESS}:{self.port}/?token={self.token}"
        app = Guard(_application(vault, changes or change_source(vault), bundle), token=self.token, port=self.port)
        config = uvicorn.Config(
            app,
            log_level="critical",
            access_log=False,  # a request's address may hold the token
            ws="none",
            lifespan="off",
            proxy_headers=False,
            timeout_graceful_shutdown=1,
        )
        self._server = uvicorn.Server(config)

    def run(self) -> None:
        """Serve until `stop` is called or the process is interrupted."""
        with self._socket:
            self._server.run([self._socket])

    def stop(self) -> None:
        self._server.should_exit = True


def _application(vault: Vault, changes: ChangeSource, bundle: Path) -> Starlette:
    async def events(_: Request) -> Response:
        return event_stream(changes)

    def no_route(_: Request, error: Exception) -> Response:
        message = "There is no such route, or it takes another method; see the JSON API in docs/review.md."
        return JSONResponse({"error": message}, getattr(error, "status_code", 404))

    routes = [Route("/api/events", events), *page_routes(bundle)]
    for name, call in ROUTES.items():
        method, path = name.split()
        routes.append(Route(f"/api{path}", endpoint(vault, call), methods=[method]))
    return Starlette(routes=routes, exception_handlers={404: no_route, 405: no_route})


def _listen_on_usual_port(vault: Vault) -> socket.socket:
    """Listen on this vault's usual port, or on any free one if that is taken.

    Only tabs on one port can share unsaved text, so the port should be the same at each launch.
    """
    with suppress(VaultError):
        return _listen(_USUAL_PORTS[zlib.crc32(bytes(vault.vaults.path())) % len(_USUAL_PORTS)])
    return _listen(0)


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((_ADDRESS, port))
    except OSError as error:
        why = "is in use" if error.errno == errno.EADDRINUSE else "cannot be opened"
        raise VaultError(f"Port {port} {why}; choose another with --port, or 0 for any free one.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
