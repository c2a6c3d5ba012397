from typing import Annotated

import typer

from vaultmind.api.plain import plain
from vaultmind.cli.options import Json, open_vault
from vaultmind.cli.output import say_json, say_node, warn


def main(
    query: Annotated[list[str], typer.Argument(metavar="QUERY")],
    limit: Annotated[int, typer.Option(min=1)] = 10,
    json: Json = False,
) -> None:
    """Find nodes and passages of turns."""
    hits = open_vault().lookup.search(" ".join(query), limit=limit)
    if json:
        say_json([plain(hit.node) | {"text": hit.text} for hit in hits])
        return
    for hit in hits:
        say_node(hit.node, hit.text)
    if not hits:
        warn("Nothing matches.")
