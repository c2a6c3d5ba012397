"""The clients that VaultMind knows. A new one is a module and a line here."""

from vaultmind.clients.claude import CLAUDE
from vaultmind.clients.client import Client
from vaultmind.clients.codex import CODEX
from vaultmind.clients.cursor import CURSOR
from vaultmind.clients.gemini import GEMINI
from vaultmind.clients.parser import Parser
from vaultmind.clients.plain import PlainParser

CLIENTS: dict[str, Client] = {
    "claude": CLAUDE,
    "codex": CODEX,
    "gemini": GEMINI,
    "cursor": CURSOR,
}

PARSERS: dict[str, type[Parser]] = {parser.format: parser for client in CLIENTS.values() for parser in client.parsers}
PARSERS[PlainParser.format] = PlainParser  # last, being the least particular
