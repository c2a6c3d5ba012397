from typing import Annotated

import typer

from vaultmind.cli.options import Json, open_vault
from vaultmind.cli.output import say_json, say_node, warn


def main(
    type: Annotated[list[str] | None, typer.Option("--type", "-t", help="Only this type. May be repeated.")] = None,
    all: Annotated[bool, typer.Option("--all", "-a", help="Every status, not only active.")] = False,
    session: Annotated[str, typer.Option(metavar="ID", help="Only this session's.", show_default=False)] = "",
    json: Json = False,
) -> None:
    """List nodes, oldest first. Turn records are listed only with --type turn."""
    nodes = open_vault().nodes.list(types=type or (), statuses=() if all else ("active",), session=session)
    if json:
        say_json(nodes)
        return
    for node in nodes:
        say_node(node)
    if not nodes:
        warn("No nodes. `git vault import` reads this repository's sessions, and --all shows every status.")
