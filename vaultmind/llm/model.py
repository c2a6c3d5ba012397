"""Calls a model: reserves the cost within the daily cap, makes the call, records its use and validates the answer."""

import json
import re
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Protocol

from vaultmind.llm.backends import Call, Reply
from vaultmind.llm.failures import BadReplyError, CapReachedError, ModelError
from vaultmind.llm.settings import BACKENDS, DAILY_CALLS_SETTING, DAILY_DOLLARS_SETTING, ModelSettings, Price
from vaultmind.llm.task import Schema, Task
from vaultmind.nodes.spend import Cap, Spend
from vaultmind.text.patterns import lazy_regex
from vaultmind.text.plain import Scrubbed

_BYTES_PER_TOKEN = 3  # on the low side for prose and code, so that estimates run high
_FENCED = lazy_regex(r"```(?:json)?\n(.*)```", re.DOTALL)


class Ledger(Protocol):
    def reserve(self, purpose: str, model: str, most: Spend, cap: Cap) -> int | None:
        """Record `most` if today's cap allows it, atomically across processes. Return the entry's id, or None."""

    def settle(self, entry: int, used: Spend) -> None:
        """Replace the amount that was reserved with the amount that the call used."""


@dataclass(frozen=True, slots=True)
class Answer:
    data: dict[str, Any]  # valid by the task's schema; its text is the model's, so scrub it before it is stored
    model: str
    spend: Spend


@dataclass(frozen=True)
class Model:
    """The chosen backend together with its spending ledger. Safe to use from several threads."""

    settings: ModelSettings
    ledger: Ledger

    def ask(self, task: Task, text: Scrubbed) -> Answer:
        """Make one call and return its answer, or raise a `ModelError`. The caller decides whether to retry."""
        if not isinstance(text, Scrubbed) or not isinstance(task.prompt.text, Scrubbed):
            raise TypeError("Only scrubbed text may go to a model.")
        settings = self.settings
        model, price = settings.models[task.tier]
        name = model or settings.backend
        backend = import_module(f"vaultmind.llm.backends.{BACKENDS[settings.backend].module}")
        reserved = estimate(settings, task, len(text.encode()), settings.max_output_tokens)
        cap = settings.cap(task.tier)
        entry = self.ledger.reserve(task.prompt.label, name, reserved, cap)
        if entry is None:
            raise _cap_error(cap)
        # If the real use is never known, as after a time-out or a crash, the reserved amount stays in the ledger.
        try:
            reply: Reply = backend.complete(Call(settings, model, task, text))
        except ModelError as error:
            if not error.is_billed:
                self.ledger.settle(entry, Spend())
            raise
        used = _spend(price, reply.input_tokens, reply.output_tokens) if reply.input_tokens else reserved
        self.ledger.settle(entry, used)
        if reply.failure:
            raise reply.failure
        return Answer(_parse_answer(reply.text, task.schema), name, used)


def estimate(settings: ModelSettings | None, task: Task, input_bytes: int, output_tokens: int) -> Spend:
    """Estimate what one call would use. Without `settings`, as for a worker's model, there is no price."""
    size = len(task.prompt.text.encode()) + len(json.dumps(task.schema)) + input_bytes
    price = settings.models[task.tier].price if settings else None
    return _spend(price, size // _BYTES_PER_TOKEN, output_tokens)


def _spend(price: Price | None, input_tokens: int, output_tokens: int) -> Spend:
    dollars = price.of(input_tokens, output_tokens) if price else None
    return Spend(calls=1, input_tokens=input_tokens, output_tokens=output_tokens, dollars=dollars)


def _cap_error(cap: Cap) -> CapReachedError:
    limits = {DAILY_DOLLARS_SETTING: cap.dollars, DAILY_CALLS_SETTING: cap.calls}
    settings = " or ".join(name for name, limit in limits.items() if limit is not None)
    return CapReachedError(
        f"The daily cap of {cap} has no room for another call", f"wait for midnight UTC, or raise {settings}"
    )


def _parse_answer(text: str, schema: Schema) -> dict[str, Any]:
    """Parse and validate a reply, since some servers ignore the schema and the CLIs exit 0 on prose.

    No error message repeats what the model wrote.
    """
    from jsonschema import Draft202012Validator

    fenced = _FENCED.fullmatch(text.strip())
    try:
        data: dict[str, Any] = json.loads(fenced[1] if fenced else text)
    except (ValueError, RecursionError):
        raise BadReplyError("The model's reply is not JSON") from None
    if violation := next(Draft202012Validator(dict(schema)).iter_errors(data), None):
        raise BadReplyError(f"The model's reply breaks the schema's `{violation.validator}` at {violation.json_path}")
    return data
