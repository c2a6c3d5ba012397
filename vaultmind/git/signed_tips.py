"""The signed, empty commit at the tip of every pushed vault branch. Its signature covers the history below it."""

import re
from dataclasses import dataclass

from vaultmind.errors import VaultError
from vaultmind.git.command import Git, GitError
from vaultmind.git.objects import read_object
from vaultmind.git.repository import Identity, Repository
from vaultmind.git.signing import Signer, identify, is_gpg, own_gpg_key, signing_settings
from vaultmind.text.patterns import lazy_regex

_SIGNATURE = lazy_regex(rb"^gpgsig(?:-sha256)? (.*\n(?: .*\n)*)", re.MULTILINE)
_COMMITTER = lazy_regex(r"^committer (.*?) ?<(.*)> \d", re.MULTILINE)
_MESSAGE = lazy_regex(
    r"Sign the vault\n\nVault-Clone: (\S+)\nVault-Sequence: (\d{1,18})\n(?:Vault-Keyring: (\w+)\n)?\n\[skip ci\]\n"
)


@dataclass(frozen=True)
class SignedTip:
    """The fields of such a commit. They are unverified; `vault/signers.py` checks the signature."""

    id: str
    clone: str
    sequence: int  # grows with each push, so that an older tip cannot be passed off as the latest
    keyring: str  # the digest of a sealed vault's keyring
    committer: Identity
    payload: bytes
    signature: bytes


def read_tip(git: Git, commit: str) -> SignedTip | None:
    """Parse a signed tip. Return None for any other commit."""
    content = read_object(git, commit) or b""
    headers, _, message = content.partition(b"\n\n")
    signature = _SIGNATURE.search(headers + b"\n")
    committer = _COMMITTER.search(headers.decode(errors="replace"))
    claims = _MESSAGE.fullmatch(message.decode(errors="replace"))
    if not (content.startswith(b"tree ") and signature and committer and claims):
        return None
    payload = content[: signature.start()] + content[signature.end() :]
    armoured = signature[1].replace(b"\n ", b"\n")
    return SignedTip(
        commit, claims[1], int(claims[2]), claims[3] or "", Identity(*committer.groups()), payload, armoured
    )


def sign_tip(
    repository: Repository, git: Git, parent: str, clone: str, sequence: int, keyring: str = ""
) -> tuple[SignedTip, Signer]:
    """Write a signed tip on top of `parent`. Return it, and the key that signed it."""
    trailers = f"Vault-Clone: {clone}\nVault-Sequence: {sequence}\n"
    if keyring:
        trailers += f"Vault-Keyring: {keyring}\n"
    message = f"Sign the vault\n\n{trailers}\n[skip ci]\n"
    signing = _signing_as_user(repository, git)
    done = signing.attempt("commit-tree", "-S", "-p", parent, f"{parent}^{{tree}}", stdin=message.encode())
    tip = read_tip(git, done.stdout.decode().strip()) if done.returncode == 0 else None
    public_key = own_gpg_key(repository, signing, tip.id) if tip and is_gpg(tip.signature) else ""
    signer = tip and identify(repository, tip.committer, tip.payload, tip.signature, public_key)
    if not tip or not signer:
        raise _not_signed(done.stderr)
    return tip, signer


def sign_commit(repository: Repository, git: Git, tree: str, parents: list[str], message: bytes) -> str:
    """Write a commit that the user has signed. No ref names it yet."""
    options = [option for parent in parents for option in ("-p", parent)]
    done = _signing_as_user(repository, git).attempt("commit-tree", "-S", *options, tree, stdin=message)
    commit = done.stdout.decode().strip()
    if done.returncode or not _SIGNATURE.search(read_object(git, commit) or b""):
        raise _not_signed(done.stderr)
    return commit


def _signing_as_user(repository: Repository, git: Git) -> Git:
    name, email = repository.identity()
    return git.configured(signing_settings(repository)).with_variables(
        GIT_AUTHOR_NAME=name, GIT_AUTHOR_EMAIL=email, GIT_COMMITTER_NAME=name, GIT_COMMITTER_EMAIL=email
    )


def _not_signed(stderr: bytes) -> VaultError:
    cause = (GitError("commit-tree", stderr).stderr.splitlines() or ["no SSH or GPG signature was made"])[0]
    return VaultError(
        f"The vault could not be signed ({cause.rstrip('.:')}); "
        "install the signing program or mend `user.signingKey`, so that `git commit -S` works."
    )
