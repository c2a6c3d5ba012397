"""`[[Page]]` links in a body, and which file each one means, by Obsidian's rules."""

import posixpath
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from vaultmind.nodes.layout import ATTACHMENT_SUFFIXES
from vaultmind.nodes.node import Node
from vaultmind.text.patterns import lazy_regex

MENTIONS = "mentions"  # the kind of edge that such a link makes
_LINK = lazy_regex(r"(?<!\\)\[\[([^\[\]\n]{1,500})\]\]")
_END_OF_TARGET = lazy_regex(r"\\?\||#")  # in a table, the bar is escaped


def targets_in(node: Node) -> list[str]:
    """Return the pages that the body links to, without heading or display text. Links in code do not count."""
    if node.type == "turn" or not _LINK.search(node.text):
        return []
    links = (link for prose in _prose(node.text) for link in _LINK.findall(prose))
    targets = (_END_OF_TARGET.split(link)[0].strip() for link in links)
    return list(dict.fromkeys(t for t in targets if t and not t.lower().endswith(ATTACHMENT_SUFFIXES)))


def folded(name: str) -> str:
    """Normalise a name or path for comparing links."""
    return unicodedata.normalize("NFC", name).strip().lower().removesuffix(".md")


def last_part(name: str) -> str:
    return folded(name).rpartition("/")[2]


def note_aliases(node: Node) -> set[str]:
    """Return the names by which a link can refer to a note besides its file name: its title and its aliases."""
    if node.type != "note":
        return set()
    aliases = node.extra.get("aliases") or node.extra.get("alias") or []
    listed = aliases if isinstance(aliases, list | tuple) else str(aliases).split(",")
    return {folded(str(name)) for name in (node.title, *listed)} - {""}


def resolve(target: str, source_path: str, candidates: Iterable[Node]) -> Node | None:
    """Return the node that a link means.

    An exact path wins. Next comes a path with that ending, first in the source's folder and then the shortest, and last
    an alias.
    """
    wanted, folder = folded(target), posixpath.dirname(folded(source_path))
    is_anchored = wanted.startswith(("./", "../", "/"))
    if is_anchored:
        wanted = posixpath.normpath(posixpath.join(folder, wanted)).lstrip("/")
    nearest = sorted(candidates, key=lambda n: (not folded(n.path).startswith(f"{folder}/"), len(n.path), n.path))
    matches = [node for node in nearest if folded(node.path) == wanted]
    if not is_anchored:
        matches += [node for node in nearest if folded(node.path).endswith(f"/{wanted}")]
        matches += [node for node in nearest if wanted in note_aliases(node)]
    return next(iter(matches), None)


def _prose(text: str) -> Iterator[str]:
    for block in _parser().parse(text):
        if block.type == "inline":
            yield "".join(piece.content if piece.type == "text" else "`" for piece in block.children or ())


@cache
def _parser() -> Any:
    from markdown_it import MarkdownIt

    return MarkdownIt("zero").enable(["backticks", "blockquote", "code", "fence", "heading", "hr", "list"])
