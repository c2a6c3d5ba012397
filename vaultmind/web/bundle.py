"""The built page. The wheel carries it; in a checkout, `make page` writes it."""

from pathlib import Path

from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

BUNDLE = Path(__file__).parent / "static"
ASSETS = "/assets"
MISSING_PAGE = (
    "The web page was not built when VaultMind was installed; install Node.js 20.19 or newer with npm and then "
    "reinstall VaultMind without pip's cache (in a checkout, run `make page`), or use `git vault review`."
)


def is_page_built(bundle: Path = BUNDLE) -> bool:
    return (bundle / "index.html").is_file()


def page_routes(bundle: Path) -> list[BaseRoute]:
    def page(_: Request) -> Response:
        return FileResponse(bundle / "index.html") if is_page_built(bundle) else PlainTextResponse(MISSING_PAGE, 503)

    assets = [Mount(ASSETS, StaticFiles(directory=bundle / "assets"))] if is_page_built(bundle) else []
    return [Route("/", page), *assets]
