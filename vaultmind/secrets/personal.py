"""Take e-mail addresses and home-directory names out of a text."""

import re

from vaultmind.secrets.finding import REDACTION_MARK

_EMAIL_MARK = f"{REDACTION_MARK}email]"
_EMAIL = re.compile(
    r"(?<![\w.%+-])(?P<user>[\w.%+-]{1,64}+)@(?:[A-Za-z0-9-]{1,63}+\.){1,8}(?P<top>[A-Za-z]{2,24}+)(?![\w-]|:[\w~/])"
)
_HOME = re.compile(r"(?<![\w.~-])(?:/(?:home|Users)/|[A-Za-z]:[\\/]+Users[\\/]+)\w(?:[\w.-]*\w)?")


def without_personal_details(text: str) -> str:
    if "@" in text:
        text = _EMAIL.sub(lambda match: match[0] if match["user"] == "git" else _EMAIL_MARK, text)
    if "home" in text or "Users" in text:
        text = _HOME.sub("~", text)
    return text
