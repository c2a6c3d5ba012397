"""Encoding a worker's answer: a result or an error. The clone treats it as untrusted input."""

import json
import math
from dataclasses import replace

from vaultmind import llm
from vaultmind.capture.model_scribe.call import ScribeResult
from vaultmind.capture.redaction import scrub_value
from vaultmind.errors import FormatError
from vaultmind.llm import BadReplyError, ModelError
from vaultmind.secrets import Scanner
from vaultmind.text.patterns import lazy_regex
from vaultmind.text.plain import Scrubbed, shorten

Outcome = ScribeResult | ModelError

_MAX_BYTES = 1_000_000
_MAX_FAILURE_LENGTH = 400
_SCRIBE = lazy_regex(r"\S.{0,199}")


class UnworkableError(ModelError):
    """No worker can process the turn, so trying again will not help."""

    default_hint = "run the same VaultMind on both ends, and look at the workers' output"
    is_transient = False


_FAILURES: dict[str, type[ModelError]] = {
    kind.__name__: kind
    for kind in (
        *(llm.RateLimitError, llm.OutageError, llm.BadKeyError, llm.SetupError, llm.CapReachedError),
        *(llm.TimedOutError, llm.RefusalError, llm.CutOffError, llm.BadReplyError, llm.TooLongError),
        UnworkableError,
    )
}


def encode(outcome: Outcome, scanner: Scanner) -> Scrubbed:
    if isinstance(outcome, ScribeResult):
        return Scrubbed(replace(outcome, answer=scrub_value(scanner, outcome.answer)).to_json())
    failure = {"failure": type(outcome).__name__, "says": str(outcome), "retry_after": outcome.retry_after}
    return Scrubbed(json.dumps(scrub_value(scanner, failure)))


def decode(body: bytes, scanner: Scanner) -> Outcome:
    """Parse an answer; an unreadable one becomes a `BadReplyError`.

    Claims are checked and scrubbed later, on commit.
    """
    try:
        if len(body) <= _MAX_BYTES:
            fields = json.loads(body)
            if "failure" in fields:
                return _failure(fields["failure"], fields["says"], fields["retry_after"], scanner)
            result = ScribeResult.from_json(body)
            # A node with no Scribe would pass for one that a person wrote.
            if _SCRIBE.fullmatch(scribe := str(scanner.scrub(result.scribe)).strip()):
                return replace(result, scribe=scribe)
    except (FormatError, ValueError, LookupError, TypeError, ArithmeticError, RecursionError):
        pass
    return BadReplyError("A worker's answer cannot be read", "run the same VaultMind on both ends")


def _failure(kind: str, says: str, retry_after: float | None, scanner: Scanner) -> ModelError:
    what, _, hint = shorten(scanner.scrub(str(says)), _MAX_FAILURE_LENGTH).removesuffix(".").partition("; ")
    wait = float(retry_after) if retry_after is not None and 0 <= retry_after < math.inf else None
    return _FAILURES[kind](f"On a worker: {what}", hint, retry_after=wait)
