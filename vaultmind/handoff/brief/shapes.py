"""What is asked of the brief, and what comes back."""

from dataclasses import dataclass

from vaultmind.model.node import Node

DEFAULT_BUDGET = 9500  # clients drop or cut a longer injection
MINIMUM_BUDGET = 600


@dataclass(frozen=True, slots=True, kw_only=True)
class BriefRequest:
    sessions: tuple[str, ...] = ()  # the followed session last, after those that it was forked from
    author: str = ""  # whose brief it is; other authors are named
    budget: int = DEFAULT_BUDGET  # UTF-8 bytes
    vault_location: str = "vault"
    personal: tuple[Node, ...] = ()  # preferences from the personal vault


@dataclass(frozen=True, slots=True, kw_only=True)
class BriefItem:
    """One line of the brief."""

    id: str  # of the node or turn record behind it
    section: str
    text: str
    size: int  # the bytes that it takes in the brief


@dataclass(frozen=True, slots=True, kw_only=True)
class Brief:
    text: str
    items: tuple[BriefItem, ...]
    left_out: int  # statements and nodes that there was no room for
