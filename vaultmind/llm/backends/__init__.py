"""One module for each way to reach a model, and what they all share.

Each module has a function `complete(call: Call) -> Reply`, which does not wait or retry. It raises a `ModelError` if no
reply came, and otherwise returns the reply with its token counts.
"""

import re
from dataclasses import dataclass
from typing import Any

from vaultmind.llm.failures import (
    BadKeyError,
    CutOffError,
    ModelError,
    OutageError,
    RateLimitError,
    RefusalError,
    SetupError,
    TimedOutError,
    TooLongError,
)
from vaultmind.llm.settings import ModelSettings
from vaultmind.llm.task import Task
from vaultmind.text.patterns import lazy_regex
from vaultmind.text.plain import Scrubbed

_TOO_LONG = lazy_regex(r"context (?:length|size|window)|too long", re.IGNORECASE)
# Only the message tells these from a bad request or a rate limit: Anthropic sends them as 400, and OpenAI as 429.
_NO_CREDIT = lazy_regex(r"credit balance is too low|reached your specified|exceeded your current quota", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Call:
    settings: ModelSettings
    model: str
    task: Task
    text: Scrubbed

    def timeout_error(self) -> ModelError:
        return TimedOutError(f"The model gave no answer within {self.settings.timeout:g} seconds")


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    input_tokens: int  # 0 if the service did not say
    output_tokens: int
    failure: ModelError | None = None  # set if the reply was paid for but cannot be used


def refusal_error() -> ModelError:
    return RefusalError("The model refused to answer")


def cut_off_error() -> ModelError:
    return CutOffError("The model reached its token limit before it finished")


def error_for_status(status: int, what: str, *, key_hint: str, retry_after: float | None = None) -> ModelError:
    """Return the error for an HTTP status. `what` describes the failure, and includes the service's own message."""
    if status in (401, 403):
        return BadKeyError(what, key_hint)
    if status == 402 or _NO_CREDIT.search(what):
        return BadKeyError(what, "add credit to the account, or raise its spending limit")
    if status == 429:
        return RateLimitError(what, retry_after=retry_after)
    if status >= 500 or status in (408, 409):
        return OutageError(what, retry_after=retry_after)
    if status == 413 or _TOO_LONG.search(what):
        return TooLongError(what)
    return SetupError(what)


def count_tokens(usage: Any, *names: str) -> int:
    """Add up the named counts in a service's usage report, which may be missing or malformed."""
    counts = [usage.get(name) for name in names] if isinstance(usage, dict) else []
    return sum(count for count in counts if isinstance(count, int) and 0 < count < 2**31)


def claude_tokens(usage: Any) -> tuple[int, int]:
    """Return the input and output tokens in a usage report of the Claude API, counting cached input too."""
    input_tokens = count_tokens(usage, "input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
    return input_tokens, count_tokens(usage, "output_tokens")
