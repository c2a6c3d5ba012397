"""A sealed vault's master key and its list of members. All encryption is done by the age library."""

import hashlib
import json
from dataclasses import asdict, dataclass, field, replace
from typing import NamedTuple, Self

import pyrage
from pyrage import x25519

from vaultmind.errors import UsageError, VaultError
from vaultmind.git.files import locked, read_if_present, text_if_present, user_data_dir, write_atomically
from vaultmind.git.repository import Repository
from vaultmind.text.patterns import lazy_regex
from vaultmind.text.plain import one_line, printable
from vaultmind.vault.paths import state_paths

_MEMBER_KEY = lazy_regex(r"(age1[a-z0-9]{58}):(SHA256:[A-Za-z0-9+/]{43}|[0-9A-F]{40,64})")


class WrongKeyError(VaultError):
    """The data is encrypted for other keys than the one tried."""


class TamperedError(VaultError):
    """Sealed data is damaged or was altered. The message is words that follow "because"."""


class Membership(NamedTuple):
    changes: int  # how often they were added or removed: odd for a member, and the higher count wins a merge
    name: str


@dataclass(frozen=True, kw_only=True)
class Keyring:
    """The master key that encrypts a vault, and who may have it. The field names are part of the stored format.

    A member's key is their age public key, a colon, and their signing key's fingerprint. `standings` has an entry for
    every present and former member.
    """

    master: str
    generation: int = 1
    standings: dict[str, Membership] = field(default_factory=dict)
    shuts_out: dict[str, int] = field(default_factory=dict)  # the removals that came before this master key

    @classmethod
    def start(cls, key: str, name: str) -> Self:
        """Return a keyring with a new master key and one member."""
        return cls(master=str(x25519.Identity.generate()), standings={key: Membership(1, name)})

    @property
    def members(self) -> dict[str, str]:
        """The key and name of each present member."""
        return {key: name for key, (changes, name) in sorted(self.standings.items()) if changes % 2}

    @property
    def digest(self) -> str:
        return hashlib.sha256(self._serialised()).hexdigest()

    def has_signer(self, fingerprint: str) -> bool:
        return any(signing_key(key) == fingerprint for key in self.members)

    def had_signer(self, fingerprint: str) -> bool:
        return any(signing_key(key) == fingerprint for key in self.standings)

    def adding(self, key: str, name: str) -> Self:
        try:
            _recipient(key)
        except ValueError as error:
            raise UsageError(
                "That is not a member's key; have them send what `git vault members key` prints."
            ) from error
        changes = self.standings.get(key, Membership(0, "")).changes | 1
        return replace(self, standings=self.standings | {key: Membership(changes, one_line(printable(name)))})

    def removing(self, key: str) -> Self:
        changes, name = self.standings[key]
        return replace(self, standings=self.standings | {key: Membership(changes + 1, name)}).rotated()

    def rotated(self) -> Self:
        """Return the keyring with a new master key."""
        master = str(x25519.Identity.generate())
        return replace(self, master=master, generation=self.generation + 1, shuts_out=self._removals())

    def merged(self, other: Self) -> Self:
        """Return the newer master key with the latest state of each member. The order of the two does not matter."""
        newest = max(self, other, key=lambda keyring: (keyring.generation, keyring.master))
        return replace(newest, standings=self._latest_standings(other.standings))

    def with_removals_of(self, other: Self) -> Self:
        return replace(
            self,
            standings=self._latest_standings({key: other.standings[key] for key in other._removals()}),
        )

    def rotated_if_exposed(self) -> Self:
        """Rotate the master key if a removed member has seen it, as happens when two clones each remove someone."""
        return self if self._removals().items() <= self.shuts_out.items() else self.rotated()

    def wrapped(self) -> bytes:
        """Return the keyring encrypted for each member."""
        return bytes(pyrage.encrypt(self._serialised(), [_recipient(key) for key in self.members]))

    @classmethod
    def unwrap(cls, wrapped: bytes) -> Self:
        """Decrypt a keyring with the user's age key."""
        try:
            fields = json.loads(_decrypt(wrapped, own_identity()))
            standings = {key: Membership(int(n), str(name)) for key, (n, name) in fields["standings"].items()}
            for key in standings:
                _recipient(key)
            return cls(
                master=str(x25519.Identity.from_str(fields["master"])),
                generation=int(fields["generation"]),
                standings=standings,
                shuts_out={str(key): int(changes) for key, changes in fields["shuts_out"].items()},
            )
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError, pyrage.IdentityError) as error:
            raise TamperedError("its keyring cannot be read") from error

    def seal(self, content: bytes) -> bytes:
        """Encrypt with the master key."""
        return bytes(pyrage.encrypt(content, [x25519.Identity.from_str(self.master).to_public()]))

    def open(self, sealed: bytes) -> bytes:
        """Decrypt with the master key."""
        try:
            return _decrypt(sealed, x25519.Identity.from_str(self.master))
        except WrongKeyError as error:
            raise TamperedError("a file in it is sealed under another key") from error

    def _latest_standings(self, standings: dict[str, Membership]) -> dict[str, Membership]:
        return self.standings | {key: max(new, self.standings.get(key, new)) for key, new in standings.items()}

    def _removals(self) -> dict[str, int]:
        return {key: changes for key, (changes, _) in self.standings.items() if changes % 2 == 0}

    def _serialised(self) -> bytes:
        return json.dumps(asdict(self), sort_keys=True).encode()


def signing_key(key: str) -> str:
    """Return the signing key's fingerprint in a member's key."""
    return key.partition(":")[2]


def member_key_for(fingerprint: str) -> str:
    return f"{own_identity().to_public()}:{fingerprint}"


def own_identity() -> x25519.Identity:
    """Return the user's age key, which is created on first use."""
    file = user_data_dir() / "age_key"
    with locked(file.with_suffix(".lock")):
        if not file.exists():
            write_atomically(file, f"{x25519.Identity.generate()}\n", mode=0o600)
    try:
        return x25519.Identity.from_str(text_if_present(file).split()[-1])
    except (pyrage.IdentityError, IndexError) as error:
        raise VaultError(
            f"{file} is not an age key; restore it, or delete it and have a member add you anew."
        ) from error


def load_keyring(repository: Repository) -> Keyring | None:
    """Return the saved keyring. None before the first sealed sync, or if the user's key no longer opens it."""
    wrapped = read_if_present(state_paths(repository).keyring)
    try:
        return Keyring.unwrap(wrapped) if wrapped else None
    except WrongKeyError:
        return None
    except TamperedError as error:
        raise VaultError(f"{state_paths(repository).keyring} is damaged; delete it, and sync again.") from error


def save_keyring(repository: Repository, keyring: Keyring) -> None:
    write_atomically(state_paths(repository).keyring, keyring.wrapped(), mode=0o600)


def _recipient(key: str) -> x25519.Recipient:
    parts = _MEMBER_KEY.fullmatch(key)
    try:
        return x25519.Recipient.from_str(parts[1] if parts else "")
    except pyrage.RecipientError as error:
        raise ValueError("not a member's key") from error


def _decrypt(sealed: bytes, identity: x25519.Identity) -> bytes:
    try:
        return bytes(pyrage.decrypt(sealed, [identity]))
    except (pyrage.DecryptError, OSError) as error:
        if "No matching keys" in str(error):
            raise WrongKeyError("it is not sealed for your key") from error
        raise TamperedError("a sealed file in it was altered or cut short") from error
