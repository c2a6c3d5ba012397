"""What is asked of a model."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from vaultmind.llm.prompt import Prompt

Tier = Literal["small", "large"]
Schema = Mapping[str, Any]


@dataclass(frozen=True, slots=True, kw_only=True)
class Task:
    prompt: Prompt
    schema: Schema  # of the answer; only types, `enum` and `object_schema`s, which every backend can enforce
    tier: Tier = "small"
    max_output_tokens: int = 8192  # the model's thinking counts too


def object_schema(**properties: Schema) -> Schema:
    """An object as strict structured output wants it: every property is required, and no other is allowed."""
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}
