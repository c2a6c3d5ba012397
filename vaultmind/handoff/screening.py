"""Which code is unsafe to put in a hand-off: new secrets, and files that are named like keys."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from vaultmind.secrets import Scanner, fingerprint, scan_for_secrets
from vaultmind.secrets.decoding import as_text

_CONTEXT_LINES = 40  # a value is often a secret only because of a name or heading above it
_KEY_NAME = re.compile(
    r"""
    .*\.(?:key|pem|p8|p12|pfx|pk8|pkcs12|ppk|der|jks|keystore|keytab|kdbx|gpg|pgp|asc|age|ovpn|env|secrets?|token)
    | .*\.(?:tfvars(?:\.json)?|tfstate(?:\.backup)?|kubeconfig)
    | \.env(?:rc|[._-].*)? | \.dev\.vars
    | id_(?:rsa|dsa|ecdsa|ed25519)[^.]* | .*_(?:rsa|ed25519)
    | [._](?:netrc|npmrc|pypirc|pgpass|my\.cnf|htpasswd|git-credentials|s3cfg|vault[_-]pass.*) | \..*_history
    | kubeconfig
    | \.?(?:(?:.*[._-])?(?:credentials?|secrets?|passwords?|(?:api|private|signing|master)[_-]?keys?)
          | token | client_secret.* | service[_-]?account.*)
      (?:\.(?:json|ya?ml|toml|ini|txt|csv|properties))?
    """,
    re.VERBOSE,
)
_KEY_FOLDERS = frozenset({".ssh", ".gnupg", ".aws", ".kube", ".secrets"})
_HARMLESS_SUFFIXES = (".example", ".sample", ".template", ".dist", ".pub")


def is_key_like(path: str) -> bool:
    """By its name alone, since the content of a key file is often just random bytes."""
    file = PurePosixPath(path.lower())
    if file.name.endswith(_HARMLESS_SUFFIXES):
        return False
    name = re.sub(r"(?:\.(?:bak|old|orig|backup)|~)$", "", file.name)
    return bool(_KEY_NAME.fullmatch(name)) or not _KEY_FOLDERS.isdisjoint(file.parts[:-1])


def is_binary(content: bytes) -> bool:
    """Text in an old encoding has no control characters, and so does not count."""
    start = content[:8000]
    return b"\0" in start or len(re.findall(rb"[\x01-\x08\x0e-\x1a\x1c-\x1f]", start)) * 50 > len(start)


def added_text(old: bytes, new: bytes) -> str:
    """The lines of `new` that `old` lacks. Nothing for a binary file."""
    if is_binary(new):
        return ""
    known = set(old.splitlines())
    return as_text(b"".join(line + b"\n" for line in new.splitlines() if line not in known))


def adds_secret(scanner: Scanner, old: bytes, new: bytes) -> bool:
    """Whether a secret lies on a line of `new` that `old` lacks."""
    known = set(as_text(old).replace("\r\n", "\n").split("\n"))
    for text in _around_new_lines(as_text(new).replace("\r\n", "\n").split("\n"), known):
        for span in scan_for_secrets(text):
            end = text.find("\n", span.end - 1)
            lines = text[text.rfind("\n", 0, span.start) + 1 : end if end >= 0 else None].split("\n")
            if not known.issuperset(lines) and fingerprint(text[span.start : span.end]) not in scanner.allowed:
                return True
    return False


def _around_new_lines(lines: list[str], known: set[str]) -> Iterator[str]:
    """Each run of new lines with its neighbours, after the file's first line, which may head a table."""
    runs: list[list[int]] = []
    for number in (number for number, line in enumerate(lines) if line not in known):
        if runs and number - _CONTEXT_LINES <= runs[-1][1]:
            runs[-1][1] = number + _CONTEXT_LINES
        else:
            runs.append([max(1, number - _CONTEXT_LINES), number + _CONTEXT_LINES])
    return ("\n".join([lines[0], *lines[start:end]]) for start, end in runs)
