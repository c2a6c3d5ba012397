"""Running a search and printing its hits, for the `search` command and its quick path."""

from typing import Any

from vaultmind.api.plain import plain
from vaultmind.cli.chosen import open_vault
from vaultmind.cli.output import say, say_json, styled, warn
from vaultmind.model.text import one_line
from vaultmind.model.times import EPOCH


def search_and_say(words: list[str], *, json: bool, **options: Any) -> None:
    lookup = open_vault().lookup
    if problem := lookup.semantic_problem():
        warn(f"Searching by words alone: {problem[0].lower()}{problem[1:]}")
    hits = lookup.search(" ".join(words), **options)
    if json:
        say_json([plain(hit.node) | {"text": hit.text} for hit in hits])
        return
    for place, (node, text, _) in enumerate(hits):
        details = (
            "" if node.created == EPOCH else f"{node.created:%Y-%m-%d}",
            "" if node.status == "active" else node.status,
            node.state,
            "conflicted" if "conflicted" in node.flags else "",
            node.title if node.type == "note" else "",
        )
        if place:
            say()
        say(styled(node.short_id, "yellow"), styled(node.type, "cyan"), styled(", ".join(filter(None, details)), "dim"))
        say("   ", one_line(text))
    if not hits:
        warn("Nothing matches.")
