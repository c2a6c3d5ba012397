"""Ids and paths of nodes. They are made from content, so reading a transcript again, in any clone, gives the same."""

import hashlib
from datetime import datetime

from vaultmind.nodes.kinds import NODE_TYPES
from vaultmind.text.patterns import lazy_regex
from vaultmind.text.plain import slug
from vaultmind.text.times import format_time

_HASH_LENGTH = 12
_SHORT_LENGTH = 6
_CLIENT_NAME = lazy_regex(r"[a-z]{1,16}\d{0,3}(?:-(?:[a-z]{1,16}\d{0,3}|\d{1,3})){0,4}")
_HASH_SUFFIX = lazy_regex(rf"-([0-9a-f]{{{_HASH_LENGTH}}})$")


def digest(*parts: str) -> str:
    """Return a short hash of the strings."""
    return hashlib.sha256("\0".join(parts).encode("utf-8", "replace")).hexdigest()[:_HASH_LENGTH]


def turn_hash(client: str, key: str) -> str:
    return digest("turn", client, key)


def claim_hash(of_turn: str, quote: str) -> str:
    """Return the hash of the node that has this quote from the turn whose hash is `of_turn`."""
    return digest("node", of_turn, quote)


def written_hash(author: str, created: datetime, text: str) -> str:
    """Return the hash of a node that was written directly, from its first text."""
    return digest("written", author, format_time(created), text)


def turn_id(client: str, key: str, started: datetime) -> str:
    return f"{started:%Y%m%dT%H%M%SZ}-{slug(client) or 'client'}-{turn_hash(client, key)}"


def client_name(announced: str) -> str:
    """Return a client's name as a slug, or "" if it is not a plain name. The scanner would miss a token in a slug."""
    name = slug(announced)
    return name if _CLIENT_NAME.fullmatch(name) else ""


def node_id(node_type: str, title: str, node_hash: str) -> str:
    return f"{slug(title) or node_type}-{node_hash}"


def node_path(node_type: str, identifier: str, created: datetime) -> str:
    # A folder per month keeps trees small, so a commit costs the same in a vault of any size.
    return f"{NODE_TYPES[node_type].folder}/{created:%Y-%m}/{identifier}.md"


def hash_of(identifier: str) -> str:
    """Return the hash at the end of an id. For a file that a person named, return a hash of that name."""
    suffix = _HASH_SUFFIX.search(identifier)
    return suffix[1] if suffix else digest("name", identifier)


def short_id(identifier: str) -> str:
    return hash_of(identifier)[:_SHORT_LENGTH]
