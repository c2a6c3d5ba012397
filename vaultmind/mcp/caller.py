"""Identifies the agent behind each tool call, and checks the scopes and vaults of its key."""

import threading
from dataclasses import dataclass

from mcp.server.mcpserver import Context

from vaultmind import Agent, Key, KeyRefusedError, NotFoundError, Vault
from vaultmind.clients import CLIENTS
from vaultmind.nodes.agent import SCOPES, scope_for
from vaultmind.nodes.identity import client_name
from vaultmind.nodes.kinds import NODE_TYPES
from vaultmind.text.patterns import lazy_regex
from vaultmind.text.plain import shorten

# Capture knows the clients by these names, while they announce themselves as "claude-code" and the like.
_KNOWN_CLIENT = lazy_regex(rf"\b({'|'.join(CLIENTS)})\b")


class ServerState:
    """What a server keeps between calls."""

    def __init__(self, default_vault: Vault, *, secret: str | None) -> None:
        self.default_vault = default_vault  # where a call goes that names no vault
        self.secret = secret  # on stdio, the key that the server was started with
        self.checkpoints: dict[tuple[str, ...], dict[str, str]] = {}  # by session and vault, the latest one's id
        self._opened = {default_vault.name: default_vault}
        self._lock = threading.Lock()

    def open(self, name: str) -> Vault:
        with self._lock:
            if name not in self._opened:
                self._opened[name] = Vault(name=name)
            return self._opened[name]


@dataclass(frozen=True)
class Caller:
    server: ServerState
    key: Key | None  # None only on stdio, where it allows all that the user could do
    agent: Agent
    session: tuple[str, ...]

    def may(self, scope: str) -> bool:
        return scope in (self.key.scopes if self.key else SCOPES)

    def require(self, *scopes: str) -> None:
        """Raise unless the caller has at least one of these scopes."""
        if not any(map(self.may, scopes)):
            raise KeyRefusedError(f"This key lacks the scope {' or '.join(scopes)}; ask the developer for one with it.")

    def readable_types(self) -> list[str]:
        return [name for name in NODE_TYPES if self.may(scope_for(name))]

    def vault_names(self) -> list[str]:
        home = self.server.default_vault
        return home.keys.vaults_of(self.key) if self.key else home.vaults.names()

    def vault(self, name: str, *scopes: str) -> Vault:
        """Return the named or default vault. Raise unless the caller may open it and has one of the scopes."""
        self.require(*scopes)
        allowed, home = self.vault_names(), self.server.default_vault.name
        name = name.strip().lower() or (allowed[0] if len(allowed) == 1 else home)
        if name not in allowed:
            hint = f"use {', '.join(allowed)}" if allowed else "ask the developer for a key that was made here"
            if self.key:
                raise KeyRefusedError(f"This key does not open the vault {shorten(name, 40)!r}; {hint}.")
            raise NotFoundError(f"No vault is called {shorten(name, 40)!r}; {hint}.")
        return self.server.open(name)


Call = Context[ServerState]


def caller_of(call: Call) -> Caller:
    server = call.request_context.lifespan_context
    headers = call.headers
    secret = server.secret if headers is None else bearer(headers.get("authorization", ""))
    key = None if secret is None else server.default_vault.keys.check(secret)
    # A project in review mode must not be bypassed through the personal vault, which reaches its briefs.
    under_review = server.default_vault.review.mode() == "review"
    agent = Agent(key.type if key else _client_name(call), key.label if key else "", under_review=under_review)
    return Caller(server, key, agent, (key.id if key else "", (headers or {}).get("mcp-session-id", "")))


def bearer(authorization: str) -> str:
    scheme, _, secret = authorization.partition(" ")
    return secret if scheme.lower() == "bearer" else ""


def _client_name(call: Call) -> str:
    greeting = call.session.client_params
    name = client_name(greeting.client_info.name) if greeting else ""
    known = _KNOWN_CLIENT.search(name)
    return known[1] if known else name or "agent"
