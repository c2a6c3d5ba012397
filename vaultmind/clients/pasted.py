"""Tells the person's own words from what they pasted among them."""

import re

from vaultmind.model.turn import Segment

_FENCE = re.compile(r"(?ms)^(```.*?^```[ \t]*$)")


def split_prompt(text: str) -> list[Segment]:
    pieces = enumerate(_FENCE.split(text))
    return [Segment("pasted" if at % 2 else "user", piece.strip()) for at, piece in pieces if piece.strip()]
