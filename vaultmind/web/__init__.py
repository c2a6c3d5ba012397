"""The web app: a JSON API, live events and the page that uses them, for this machine alone."""

from vaultmind.web.bundle import MISSING_PAGE, is_page_built
from vaultmind.web.server import WebServer

__all__ = ["MISSING_PAGE", "WebServer", "is_page_built"]
