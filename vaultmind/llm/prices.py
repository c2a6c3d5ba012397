"""What tokens cost."""

import re
from typing import NamedTuple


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

_SNAPSHOT = re.compile(r"-(?:\d{8}|latest)$")


def price_of(claude_model: str) -> Price:
    """A model that is not listed counts at the highest listed rates, so that a cap in dollars still holds."""
    prices = LIST_PRICES.values()
    highest = Price(max(price.input for price in prices), max(price.output for price in prices))
    return LIST_PRICES.get(_SNAPSHOT.sub("", claude_model), highest)
