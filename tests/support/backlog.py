"""Many turns for the model Scribe, each with one rule of its own."""

import re
from hashlib import sha256

from tests.support.scribing import answer, claim


def table(number):
    """Three made-up words, so that no rule repeats or reverses another."""
    letters = sha256(str(number).encode()).hexdigest().translate(str.maketrans("0123456789", "klmnoprstu"))
    return f"{letters[:7]} {letters[7:14]} {letters[14:21]}"


def turns(numbers):
    return [(f"Look into {table(number)} today.", "Understood.") for number in numbers]


def rule(number):
    return f"Keep {table(number)}."


def reading(call):
    words = re.search(r"<user-\w+>\nLook into ([a-z ]+) today", call.text)[1]
    return answer(claim(words, f"Keep {words}.", type="fact"))
