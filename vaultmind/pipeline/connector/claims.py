"""How two claims stand to each other."""

import re

from vaultmind.model.node import Node

_DROPPED = re.compile(r"\b(?:drop|instead of|no longer use) (?:the )?(\w+)", re.I)


def same_claim(a: str, b: str) -> bool:
    return re.findall(r"\w+", a.lower()) == re.findall(r"\w+", b.lower())


def drops(new: Node, old: Node) -> bool:
    return any(name.lower() in re.findall(r"\w+", old.text.lower()) for name in _DROPPED.findall(new.text))


def contradicts(a: Node, b: Node) -> bool:
    return drops(a, b) != drops(b, a)
