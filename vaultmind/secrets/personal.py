"""Take e-mail addresses and home-directory names out of a text."""

import re

from vaultmind.secrets.finding import REDACTION_MARK
from vaultmind.secrets.view import compiled

_EMAIL_MARK = f"{REDACTION_MARK}email]"
_REMOTE_PATH = r":(?![\w.+-]{1,64}+@)[\w~/]"
_DOMAIN = (
    r"@(?!v?\d+\.\d)(?:[A-Za-z0-9][A-Za-z0-9-]{0,62}+\.){1,8}([A-Za-z]{2,24}+)"
    rf"(?![A-Za-z0-9(-]|\.[A-Za-z0-9]|{_REMOTE_PATH})"
)
_MAILBOX_BACKWARDS = r"[A-Za-z0-9\u00c0-\u024f_.%+-]{0,63}[A-Za-z0-9\u00c0-\u024f_]"
_NOT_DOMAINS = (
    "css gif html jpeg jpg js json md mount patch png py service socket svg target tgz timer ts txt webp yaml yml"
)
_FILE_ENDINGS = frozenset(_NOT_DOMAINS.split())

_LETTER = r"A-Za-z0-9_\u00c0-\u052f"
_NAME = rf"(?:\w[\w.-]*+(?=[/\\])|[{_LETTER}](?:[{_LETTER}.-]*[{_LETTER}])?)"
# These name no person, and a path in a container must stay exact.
_NOBODYS = (
    "Shared|Public|linuxbrew|(?:node|app|appuser|nonroot|runner|vscode|jovyan|gradle|circleci|jenkins)(?![.-]\\w)"
)
_NOT_A_ROUTE = "".join(f"(?<!{word} )" for word in ("GET", "POST", "PUT", "PATCH", "DELETE", "route", "endpoint"))
_HOME = (
    r"(?:(?<![A-Za-z0-9_.~}\])-])|(?<=\\[nrt])|(?<=\s-[ILv]))"
    rf"{_NOT_A_ROUTE}(?:(?:/mnt/[a-z]|/[a-zA-Z]:?|/var)?/(?:home|Users)/|[A-Za-z]:[\\/]{{1,4}}[Uu]sers[\\/]{{1,4}})"
    rf"(?!(?:{_NOBODYS})\b)(?:[A-Z]\w+ [A-Z]\w+(?=\\)|{_NAME})"
)


def without_personal_details(text: str) -> str:
    if "@" in text:
        text = _without_addresses(text)
    if "/home/" in text or "Users" in text or ":\\users" in text:
        text = compiled(_HOME).sub("~", text)
    return text


def _without_addresses(text: str) -> str:
    pieces = []
    position = 0
    for domain in compiled(_DOMAIN).finditer(text):
        start = _address_start(text, position, domain)
        if start is not None:
            pieces += [text[position:start], _EMAIL_MARK]
            position = domain.end()
    return "".join(pieces) + text[position:]


def _address_start(text: str, earliest: int, domain: re.Match[str]) -> int | None:
    """None for what only looks like an address: a remote, a URL's user, `icon@2x.png`, `ssh deploy@host.example`."""
    before = text[max(domain.start() - 100, earliest) : domain.start()]
    mailbox = compiled(_MAILBOX_BACKWARDS).match(before[::-1])
    if not mailbox or domain[1].lower() in _FILE_ENDINGS:
        return None
    lead, name = before[: -mailbox.end()], before[-mailbox.end() :]
    if name == "git" or domain[0] == "@openssh.com" or compiled(r"(?:://(?:[^\s/]*:)?|\bssh )$").search(lead):
        return None
    after_escape = lead.endswith("\\") and name[0] in "nrt" and len(name) > 1
    return domain.start() - len(name) + after_escape
