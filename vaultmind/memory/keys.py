"""Agent keys. Only a key's hash is kept, in the user's data folder and in no repository."""

import hashlib
import json
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from pathlib import Path

from vaultmind.errors import NotFoundError, UsageError, VaultError
from vaultmind.git.files import locked, text_if_present, user_data_dir, write_atomically
from vaultmind.git.repository import NoRepositoryError, Repository
from vaultmind.nodes.agent import SCOPES
from vaultmind.secrets import scan_for_secrets
from vaultmind.text.patterns import lazy_regex
from vaultmind.text.times import display_time, format_time, now, parse_duration, parse_time
from vaultmind.vault import named

_PREFIX = "vmk_"  # the scanner's table of vendors knows it
_ID_LENGTH = 8
_WORD = lazy_regex(r"[a-z0-9][a-z0-9._-]{0,39}")
_LABEL = lazy_regex(r"\w[\w .-]{0,59}")


class KeyRefusedError(VaultError):
    """A key that is missing, unknown, expired or revoked, or that does not allow what was asked."""


@dataclass(frozen=True, kw_only=True)
class Key:
    id: str
    type: str  # the kind of agent, which its writes give as their client
    label: str
    scopes: tuple[str, ...]
    vaults: tuple[str, ...]
    project: str  # the repository that `project` stands for among the vaults
    created: datetime
    expires: datetime | None
    revoked: datetime | None = None

    @property
    def state(self) -> str:
        if self.revoked:
            return "revoked"
        return "expired" if self.expires and self.expires <= now() else "active"


def create(
    *, label: str, type: str, scopes: Sequence[str], vaults: Sequence[str], project: str, expires: str
) -> tuple[Key, str]:
    """Make a key. Returns its record and the secret, which is stored nowhere."""
    if scan_for_secrets(label) or scan_for_secrets(type):
        raise UsageError("A key's label and type are shown to others, and this one holds a secret; give a plain name.")
    label, type = label.strip(), type.strip().lower()
    if not _LABEL.fullmatch(label) or not _WORD.fullmatch(type):
        raise UsageError(
            "A key's label is up to 60 letters, digits, spaces and hyphens, and its type one word; change them."
        )
    if unknown := [scope for scope in scopes if scope not in SCOPES]:
        raise UsageError(f"{unknown[0]!r} is not a scope; use {', '.join(SCOPES)}.")
    secret = _PREFIX + secrets.token_hex(24)
    key = Key(
        id=_hash(secret)[:_ID_LENGTH],
        type=type,
        label=label,
        scopes=tuple(scope for scope in SCOPES if scope in scopes),
        vaults=tuple(dict.fromkeys(vaults)),
        project=project,
        created=now(),
        expires=_parse_expiry(expires),
    )
    with _editing_keys() as keys:
        keys[_hash(secret)] = key
    return key, secret


def listed() -> list[Key]:
    """Return every key, revoked and expired ones included."""
    return list(_load().values())


def revoke(name: str) -> Key:
    """Revoke a key by its id, or by a label that only one active key has."""
    with _editing_keys() as keys:
        named = [hashed for hashed, key in keys.items() if name in (key.id, key.label)]
        matches = [hashed for hashed in named if keys[hashed].state == "active"] or named[-1:]
        if len(matches) != 1:
            problem = "Several keys are" if matches else "No key is"
            raise NotFoundError(f"{problem} called so; give an id from `git vault key list`.")
        key = keys[matches[0]] = replace(keys[matches[0]], revoked=keys[matches[0]].revoked or now())
    return key


def shut_out_of(vault: str) -> None:
    """Remove a deleted vault from every key, and revoke the keys that opened no other.

    Otherwise a key would open a later vault of the same name.
    """
    if any(vault in key.vaults for key in listed()):
        with _editing_keys() as keys:
            for hashed, key in keys.items():
                if vault in key.vaults:
                    left = tuple(name for name in key.vaults if name != vault)
                    keys[hashed] = replace(key, vaults=left, revoked=key.revoked or (None if left else now()))


def check(secret: str) -> Key:
    """Return the key for a secret, or raise. The file is read each time, so that a revocation holds at once."""
    key = _load().get(_hash(secret.strip()))
    if key is None:
        raise KeyRefusedError("The key is missing or unknown; make one with `git vault key create LABEL`.")
    hint = "make another with `git vault key create`"
    if key.revoked:
        raise KeyRefusedError(f"The key was revoked on {display_time(key.revoked)}; {hint}.")
    if key.expires and key.state == "expired":
        raise KeyRefusedError(f"The key expired on {display_time(key.expires)}; {hint}.")
    return key


def _hash(secret: str) -> str:
    # A key is 192 random bits, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _parse_expiry(text: str) -> datetime | None:
    text = text.strip().lower()
    if text in ("", "never"):
        return None
    duration = parse_duration(text)
    moment = parse_time(text) if duration is None else now() + duration
    if moment is None or moment <= now():
        raise UsageError(f"{text!r} is not a time to come; give a date, or a span such as 30m, 12h, 90d or 2w.")
    return moment


def _keys_file() -> Path:
    return user_data_dir() / "keys.json"


def _load() -> dict[str, Key]:
    try:
        return {
            hashed: _key_from(**fields) for hashed, fields in json.loads(text_if_present(_keys_file()) or "{}").items()
        }
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise VaultError(f"{_keys_file()} is damaged; delete it, and make the keys again.") from error


def _key_from(**fields: str) -> Key:
    times = {name: fields[name] and datetime.fromisoformat(fields[name]) for name in ("created", "expires", "revoked")}
    lists = {name: tuple(fields[name]) for name in ("scopes", "vaults")}
    return Key(**fields | times | lists)  # type: ignore[arg-type]


@contextmanager
def _editing_keys() -> Iterator[dict[str, Key]]:
    """Yield the keys by hash, under a lock, and save them afterwards."""
    with locked(_keys_file().with_suffix(".lock")):
        keys = _load()
        yield keys
        stored = {hashed: asdict(key) for hashed, key in keys.items()}
        write_atomically(_keys_file(), json.dumps(stored, indent=2, default=format_time) + "\n", mode=0o600)


def vaults_of(key: Key, path: Path) -> list[str]:
    """Return the vaults that a key opens from this folder. `project` is one only in the key's own repository."""
    try:
        is_its_project = bool(key.project) and str(Repository.find(path).common_dir) == key.project
    except NoRepositoryError:
        is_its_project = False
    return [name for name in key.vaults if (is_its_project if name == named.PROJECT else named.exists(name))]
