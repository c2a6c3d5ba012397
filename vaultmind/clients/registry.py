"""The clients that VaultMind knows. A new one is a module and a line here."""

from vaultmind.clients.claude import CLAUDE
from vaultmind.clients.client import Client
from vaultmind.clients.codex import CODEX
from vaultmind.clients.parser import Parser

CLIENTS: dict[str, Client] = {client.name: client for client in (CLAUDE, CODEX)}

PARSERS: dict[str, type[Parser]] = {parser.format: parser for client in CLIENTS.values() for parser in client.parsers}
