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

# By format. The plain format comes last, being the least particular.
PARSERS: dict[str, type[Parser]] = {
    parser.format: parser for parser in (*(each for client in CLIENTS.values() for each in client.parsers), PlainParser)
}
