from typing import Annotated

import typer

from vaultmind.cli.options import Json, NodeId, open_vault
from vaultmind.cli.output import say_json, say_node


def main(
    id: NodeId,
    undo: Annotated[bool, typer.Option("--undo", help="Make it active again, also after a supersession.")] = False,
    json: Json = False,
) -> None:
    """Keep a node out of briefs and searches. Its file and its history stay."""
    nodes = open_vault().nodes
    (say_json if json else say_node)(nodes.update(id, status="active") if undo else nodes.archive(id))
