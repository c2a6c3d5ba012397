"""Take the user's home folder and people's e-mail addresses out of a text.

Routes, other accounts' folders and SSH targets look much the same, and the next agent needs them exact.
"""

import re
from functools import lru_cache

from vaultmind.secrets.view import REDACTION_MARK, compiled

_EMAIL_MARK = f"{REDACTION_MARK}email]"
_REMOTE_PATH = r":(?![\w.+-]{1,64}+@)[\w~/]"
_SSH_SAYS = r": Permission denied|'s password:"
_DOMAIN = (
    r"@(?!v?\d+\.\d)(?:[A-Za-z0-9][A-Za-z0-9-]{0,62}+\.){1,8}([A-Za-z]{2,24}+)"
    rf"(?![A-Za-z0-9(-]|\.[A-Za-z0-9]|{_REMOTE_PATH}|{_SSH_SAYS})"
)
_MAILBOX_BACKWARDS = r"[A-Za-z0-9\u00c0-\u024f_.%+-]{0,63}[A-Za-z0-9\u00c0-\u024f_]"
_FILE_ENDINGS = """
    css gif html jpeg jpg js json md mount patch png py service socket svg target tgz timer ts txt webp yaml yml
"""
_PRIVATE_ENDINGS = "arpa example internal invalid lan local localdomain localhost test"
_NOT_MAIL_ENDINGS = frozenset((_FILE_ENDINGS + _PRIVATE_ENDINGS).split())
_NOT_MAIL_DOMAIN = (
    r"[@.](?:example\.(?:com|net|org)|openssh\.com|gserviceaccount\.com|amazonaws\.com)$"
    r"|@(?:bastion|jump|prod|production|ssh|stage|staging|vm|vps)(?:\d++|-[\w-]++)?\.[\w-]++\.\w"
)
_SHARED_NAMES = """
    abuse admin administrator alerts app appuser azureuser billing bot centos ci circleci contact core debian demo
    deploy deployer do-not-reply donotreply ec2-user git gradle hello help info jenkins jovyan linuxbrew no-reply node
    nonroot noreply notifications ops pi postgres postmaster privacy public root runner sales security shared support
    team test ubuntu vagrant vscode webmaster www-data
"""
_NOT_PERSONAL = frozenset(_SHARED_NAMES.split())  # roles, and the accounts that images and containers come with
_OPTION = r"""\s++-\S++(?:\s++(?:"[^"]*+"|'[^']*+'|[^\s-]\S*+)(?=\s))?"""
_BEFORE_A_HOST = (
    r"(?i)://(?:[^\s/]*:)?$"
    rf"|\b(?:(?:auto)?ssh(?:-copy-id|fs)?|mosh|sftp)(?:\s++\\|{_OPTION})*+(?:\s++(?:as|into|in|to))*+\s++[\"'`]?$"
    r"|(?:proxyjump|(?:ssh|deploy|remote)[_ -]?(?:host|target))[\"']?[\s=:]++[\"'`]?$"
)
_COMMAND_REACH = 240

_HOMES = r"(?:/mnt/[a-z]|/[a-zA-Z]:?|/var)?/(?:home|Users)/|[A-Za-z]:[\\/]{1,4}[Uu]sers[\\/]{1,4}"
_LONGEST_HOMES = 20  # characters: no match of `_HOMES` is longer
_PATH_START = r"(?:(?<![A-Za-z0-9_.~@}\])-])|(?<=\\[nrt])|(?<=\s-[CILv]))"
_PATH_END = r"(?![A-Za-z0-9_\u00c0-\u052f]|[.-][A-Za-z0-9_\u00c0-\u052f])"


def home_in(folder: str) -> str:
    """Return the home folder that a path of any system lies in, or "" if it is in none."""
    match = compiled(rf"(?:{_HOMES})[^/\\]+").match(folder)
    return match[0] if match else ""


def without_personal_details(text: str, homes: tuple[str, ...]) -> str:
    """Replace people's e-mail addresses with a mark, and each of `homes` with `~`."""
    if "@" in text:
        text = _without_addresses(text)
    for name, parents in _named_homes(homes):
        if name in text:
            text = _without_home(text, name, parents)
    return text


@lru_cache(maxsize=64)
def _named_homes(homes: tuple[str, ...]) -> list[tuple[str, str]]:
    """Return the name and the parent folder of each home that names a person."""
    named = []
    for home in homes:
        *parents, name = re.split(r"[/\\]", home.rstrip("/\\"))
        if len(parents) > 1 and name.lower() not in _NOT_PERSONAL:
            named.append((name, "/".join(parents)))
    return named


def _without_home(text: str, name: str, parent: str) -> str:
    """Replace the home folder as any system spells it. The name is found first, since a literal is quick to find."""
    spelt = re.escape(name)
    before_name = compiled(rf"{_PATH_START}(?:{_HOMES}|{re.escape(parent)}/)\Z")
    pieces = []
    position = 0
    for found in compiled(rf"{spelt}(?<=[/\\]{spelt}){_PATH_END}").finditer(text):
        earliest = max(position, found.start() - len(parent) - _LONGEST_HOMES)
        if folder := before_name.search(text, earliest, found.start()):
            pieces += [text[position : folder.start()], "~"]
            position = found.end()
    return "".join(pieces) + text[position:]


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
    """Return where the address starts, or None for a role, a reserved domain, an SSH target or `icon@2x.png`."""
    if domain[1].lower() in _NOT_MAIL_ENDINGS or compiled(_NOT_MAIL_DOMAIN).search(domain[0].lower()):
        return None
    before = text[max(domain.start() - _COMMAND_REACH, earliest) : domain.start()]
    mailbox = compiled(_MAILBOX_BACKWARDS).match(before[::-1])
    if not mailbox:
        return None
    lead, name = before[: -mailbox.end()], before[-mailbox.end() :]
    if lead.endswith("\\") and name[0] in "nrt" and len(name) > 1:
        name = name[1:]
    if name.lower() in _NOT_PERSONAL or compiled(_BEFORE_A_HOST).search(lead):
        return None
    return domain.start() - len(name)
