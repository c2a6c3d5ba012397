"""Signing tags with the user's key, or with one made on first use, and finding the key behind a signature."""

import base64
import os
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from vaultmind.errors import VaultError
from vaultmind.git.command import Git
from vaultmind.git.files import locked, text_if_present, user_data_dir, write_atomically
from vaultmind.git.repository import Identity, Repository
from vaultmind.git.tags import SSH_SIGNATURE, TagObject, parse_tag
from vaultmind.text.patterns import lazy_regex
from vaultmind.text.plain import Scrubbed, printable

_SHA1_LENGTH = 40
# An address goes into a list of patterns, where these characters could make it stand for other people's.
_PLAIN_ADDRESS = lazy_regex(r"[^\s\"*?!,\\]+")
_VALID = lazy_regex(r"^\[GNUPG:\] VALIDSIG .* ([0-9A-F]{40,64})$", re.MULTILINE)


def signing_settings(repository: Repository) -> dict[str, str]:
    """Return the git settings that sign as this user."""
    config = repository.config
    identity = repository.identity()
    settings = config.under("gpg.") | {"user.name": identity.name, "user.email": identity.email}
    if key := config.text("user.signingKey"):
        in_project = repository.worktree.path / key
        return settings | {"user.signingkey": str(in_project) if os.path.isfile(in_project) else key}
    if config.text("gpg.ssh.defaultKeyCommand") or config.flag("commit.gpgSign") or config.flag("tag.gpgSign"):
        return settings
    return settings | {"gpg.format": "ssh", "gpg.ssh.program": ssh_keygen(), "user.signingkey": str(_own_key())}


def write_signed_tag(repository: Repository, name: str, commit: str, message: Scrubbed) -> TagObject:
    """Write a signed tag object, with no ref. The result is checked, since git can exit 0 without signing."""
    git = repository.vault_git
    # `git tag` would make the ref before the signature is checked, so it runs in a throw-away repository.
    with tempfile.TemporaryDirectory() as scratch:
        scratch_git = Git(Path(scratch), signing_settings(repository) | {"core.hooksPath": os.devnull})
        scratch_git = scratch_git.with_variables(GIT_DIR=scratch)
        object_format = "sha1" if len(commit) == _SHA1_LENGTH else "sha256"
        scratch_git.run("init", "--quiet", "--bare", "--template=", f"--object-format={object_format}")
        write_atomically(Path(scratch, "objects/info/alternates"), f"{repository.vault_git_dir / 'objects'}\n")
        done = scratch_git.attempt(
            "tag", "--sign", "--cleanup=verbatim", "--file=-", name, commit, stdin=message.encode()
        )
        content = scratch_git.attempt("cat-file", "tag", f"refs/tags/{name}").stdout
    if done.returncode or not content or not parse_tag("", content).signature:
        lines = printable(done.stderr.decode(errors="replace")).strip().splitlines() or ["no signature was made"]
        raise VaultError(
            f"The tag could not be signed ({lines[0].rstrip('.:')}); "
            "install the signing program or mend `user.signingKey`, so that `git tag -s` works."
        )
    return parse_tag(git.text("hash-object", "-t", "tag", "-w", "--stdin", stdin=content), content)


def ssh_key_of(signature: bytes) -> str:
    """Return the public key inside an SSH signature, as a line of authorized_keys."""
    blob = base64.b64decode(b"".join(signature.splitlines()[1:-1]))
    key = _ssh_string(blob[len(b"SSHSIG") + 4 :])
    return f"{_ssh_string(key).decode()} {base64.b64encode(key).decode()}"


def ssh_keygen() -> str:
    if program := shutil.which("ssh-keygen"):
        return program
    raise VaultError("Signing needs ssh-keygen; install OpenSSH, or set `user.signingKey` to a GPG key.")


def _ssh_string(data: bytes) -> bytes:
    return data[4 : 4 + int.from_bytes(data[:4])]


def _own_key() -> Path:
    key = user_data_dir() / "signing_key"
    with locked(key.with_suffix(".lock")):
        if not text_if_present(key):
            # Made in another folder, since ssh-keygen creates the file before it fills it.
            with tempfile.TemporaryDirectory(dir=key.parent) as scratch:
                draft = Path(scratch, key.name)
                command = [ssh_keygen(), "-q", "-t", "ed25519", "-N", "", "-C", "vaultmind", "-f", str(draft)]
                if subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).returncode:
                    raise VaultError(f"ssh-keygen could not make {key}; check that the folder can be written to.")
                draft.with_suffix(".pub").replace(key.with_suffix(".pub"))
                draft.replace(key)
    return key


@dataclass(frozen=True)
class Signer:
    name: str
    email: str
    key: str  # the fingerprint
    public_key: str

    @property
    def is_gpg(self) -> bool:
        return not self.key.startswith("SHA256:")


def is_gpg(signature: bytes) -> bool:
    return signature.startswith(b"-----BEGIN PGP SIGNATURE")


def identify(
    repository: Repository, claimed: Identity, payload: bytes, signature: bytes, gpg_key: str = ""
) -> Signer | None:
    """Return the key that made the signature, whether or not it is trusted. Return None if the signature is bad."""
    name, email = map(printable, claimed)
    if email != claimed.email or not _PLAIN_ADDRESS.fullmatch(email):
        return None
    with tempfile.TemporaryDirectory() as scratch:
        detached = Path(scratch, "signature")
        detached.write_bytes(signature)
        if signature.startswith(SSH_SIGNATURE):
            done = _run([ssh_keygen(), "-Y", "check-novalidate", "-n", "git", "-s", str(detached)], payload)
            if done.returncode:
                return None
            return Signer(name, email, done.stdout.decode().split()[-1], ssh_key_of(signature))
        if not is_gpg(signature) or not gpg_key:
            return None
        gpg = [gpg_program(repository), "--homedir", scratch, "--batch", "--no-autostart"]
        _run([*gpg, "--import"], gpg_key.encode(errors="replace"))
        done = _run([*gpg, "--status-fd=1", "--verify", str(detached), "-"], payload)
    status = done.stdout.decode(errors="replace")
    valid = _VALID.search(status) if done.returncode == 0 and "\n[GNUPG:] GOODSIG " in status else None
    return Signer(name, email, valid[1], gpg_key) if valid else None


def own_gpg_key(repository: Repository, git: Git, signed_commit: str) -> str:
    valid = _VALID.search(git.attempt("verify-commit", "--raw", signed_commit).stderr.decode(errors="replace"))
    export = [gpg_program(repository), "--batch", "--armor", "--export-options", "export-minimal", "--export"]
    return _run([*export, valid[1]]).stdout.decode() if valid else ""


def gpg_program(repository: Repository) -> str:
    return repository.config.text("gpg.openpgp.program") or repository.config.text("gpg.program", "gpg")


def _run(command: list[str], stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(command, input=stdin, capture_output=True)
    except FileNotFoundError as error:
        raise VaultError(f"A signature needs {command[0]} to be checked; install it.") from error
