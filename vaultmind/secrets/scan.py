"""Find the secrets in a text."""

import re

from vaultmind.secrets.finding import Finding

RULES_VERSION = "0"

_RULES = re.compile(
    r"(?P<github_token>gh[pousr]_[A-Za-z0-9]{36,})|(?P<aws_access_key>AKIA[A-Z0-9]{16})"
    r"|(?P<anthropic_key>sk-ant-[\w-]{30,})"
)


def scan_for_secrets(content: str) -> list[Finding]:
    return [Finding(*match.span(), str(match.lastgroup).replace("_", "-")) for match in _RULES.finditer(content)]
