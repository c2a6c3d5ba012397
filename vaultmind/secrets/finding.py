"""Where a secret is, and the mark that takes its place."""

from dataclasses import dataclass

REDACTION_MARK = "[REDACTED:"


@dataclass(frozen=True, slots=True)
class SecretSpan:
    """`content[start:end]` is a whole secret."""

    start: int
    end: int
    rule: str
