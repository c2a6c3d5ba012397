"""Which model is called, where, at what price and within what limits."""

import math
import os
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from vaultmind.errors import VaultError
from vaultmind.llm.task import Tier
from vaultmind.nodes.spend import Cap
from vaultmind.text.patterns import lazy_regex


class Price(NamedTuple):
    """US dollars for a million tokens."""

    input: float
    output: float

    def of(self, input_tokens: int, output_tokens: int) -> float:
        return (input_tokens * self.input + output_tokens * self.output) / 1_000_000


LISTED_IN = "October 2026"
LIST_PRICES = {
    "claude-haiku-5-5": Price(0.10, 0.50),  # for prompts of up to 100,000 tokens
    "claude-sonnet-5-5": Price(2, 10),
    "claude-opus-5-5": Price(4, 20),
    "claude-fable-5-1": Price(10, 50),
    "claude-opus-5": Price(5, 25),
    "claude-sonnet-4-6": Price(3, 15),
    "claude-haiku-4-5": Price(1, 5),
}

_SNAPSHOT = lazy_regex(r"-(?:\d{8}|latest)$")


def price_of(claude_model: str) -> Price:
    """Return the list price. An unlisted model gets the highest listed rates, so that a cap in dollars still holds."""
    prices = LIST_PRICES.values()
    highest = Price(max(price.input for price in prices), max(price.output for price in prices))
    return LIST_PRICES.get(_SNAPSHOT.sub("", claude_model), highest)


SETTING = "vault.scribe"
DAILY_DOLLARS_SETTING = "vault.dailyDollars"
DAILY_CALLS_SETTING = "vault.dailyCalls"
BUILTIN = "builtin"
WORKERS = "workers"  # Redis workers call the model, with their own key and cap
_DAILY_DOLLARS = 1.0
_DAILY_CALLS = 200
_TIMEOUT = 180.0
# The same for every task, however short its answer: a model that thinks first spends this limit on thinking too.
_MAX_OUTPUT_TOKENS = 8192


class Config(Protocol):
    def text(self, key: str, default: str = "") -> str: ...

    def choice(self, key: str, *choices: str) -> str: ...

    def number(self, key: str, default: float) -> float: ...


class Backend(NamedTuple):
    module: str  # in `backends/`, with a function `complete`
    route: str  # where the text goes, as the user is told
    uses_up: str  # what pays for the calls, as the user is told
    small: str = ""  # the default models
    large: str = ""


BACKENDS = {
    "anthropic": Backend(
        "anthropic_api", "the Claude API", "your API credit", small="claude-haiku-5-5", large="claude-sonnet-5-5"
    ),
    "claude": Backend(
        "claude_cli", "your `claude` login", "the quota that Claude Code works on", small="haiku", large="sonnet"
    ),
    "codex": Backend("codex_cli", "your `codex` login", "the quota that Codex works on"),
    "openai": Backend("openai_api", "an OpenAI-compatible server", "that server's credit or compute"),
}


class ModelChoice(NamedTuple):
    name: str  # empty leaves it to the backend
    price: Price | None


@dataclass(frozen=True, slots=True, kw_only=True)
class ModelSettings:
    backend: str
    models: Mapping[Tier, ModelChoice]
    url: str
    key_command: str
    timeout: float
    max_output_tokens: int
    daily_dollars: float
    daily_calls: int | None

    def cap(self, tier: Tier) -> Cap:
        """Return the daily cap. Calls that have no price cannot be capped in dollars, so they are counted instead."""
        if self.models[tier].price:
            return Cap(dollars=self.daily_dollars, calls=self.daily_calls)
        return Cap(dollars=None, calls=_DAILY_CALLS if self.daily_calls is None else self.daily_calls)


def is_on(config: Config) -> bool:
    """Tell whether a model Scribe is chosen. It never raises, since a mistyped setting must not stop capture."""
    return config.text(SETTING, BUILTIN).lower() != BUILTIN


def uses_workers(config: Config) -> bool:
    return config.text(SETTING).lower() == WORKERS


def key_command_setting(backend: str) -> str:
    return f"vault.{backend}.keyCommand"


def read_settings(config: Config, backend: str = "") -> ModelSettings | None:
    """Return the settings of `backend`, or else of the chosen one. Return None if this clone calls no model itself."""
    backend = backend or config.choice(SETTING, BUILTIN, *BACKENDS, WORKERS)
    if backend in (BUILTIN, WORKERS):
        return None
    section, defaults = f"vault.{backend}", BACKENDS[backend]
    small = _model_choice(config, backend, "small", defaults.small)
    large = _model_choice(config, backend, "large", defaults.large)
    return ModelSettings(
        backend=backend,
        models={"small": small, "large": large if large.name else small},
        url=config.text(f"{section}.url"),
        key_command=config.text(key_command_setting(backend)),
        timeout=config.number("vault.modelTimeout", _TIMEOUT) or _TIMEOUT,
        max_output_tokens=int(config.number("vault.maxOutputTokens", _MAX_OUTPUT_TOKENS)) or _MAX_OUTPUT_TOKENS,
        daily_dollars=config.number(DAILY_DOLLARS_SETTING, _DAILY_DOLLARS),
        daily_calls=int(config.number(DAILY_CALLS_SETTING, 0)) if config.text(DAILY_CALLS_SETTING) else None,
    )


def _model_choice(config: Config, backend: str, tier: Tier, default: str) -> ModelChoice:
    name = config.text(f"vault.{backend}.{tier}Model", default)
    key = f"vault.{backend}.{tier}Price"
    if not (written := config.text(key)):
        # Gateways serve Claude over OpenAI's route, under names such as `anthropic/claude-...`.
        model = name.rpartition("/")[2]
        is_paid_claude = backend == "anthropic" or (backend == "openai" and model.startswith("claude-"))
        return ModelChoice(name, price_of(model) if is_paid_claude else None)
    try:
        amounts = [float(part.strip().removeprefix("$")) for part in written.split("/")]
    except ValueError:
        amounts = []
    if len(amounts) != 2 or not all(0 <= amount < math.inf for amount in amounts):
        raise VaultError(
            f"The setting {key} must be dollars per million tokens, input/output; "
            f"change it, as in `git config {key} 0.10/0.50`."
        )
    return ModelChoice(name, Price(*amounts))


def missing_setup(settings: ModelSettings) -> str:
    """Return what the user must still set up, as far as can be told without a call. Empty if nothing is missing."""
    backend = settings.backend
    if backend == "anthropic" and not (settings.key_command or os.environ.get("ANTHROPIC_API_KEY")):
        return "Export ANTHROPIC_API_KEY, or set vault.anthropic.keyCommand to a command that prints the key."
    if backend == "openai" and not (
        (settings.url or os.environ.get("OPENAI_BASE_URL")) and settings.models["small"].name
    ):
        return "Name the server and the model with `git config vault.openai.url URL` and `vault.openai.smallModel`."
    if backend in ("claude", "codex") and not shutil.which(backend):
        return f"Install `{backend}`, put it on the PATH and log in."
    return ""
