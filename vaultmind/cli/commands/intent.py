from typing import Annotated

import typer

from vaultmind.cli.options import Json, open_vault
from vaultmind.cli.output import say_json, say_node


def main(text: Annotated[list[str], typer.Argument(metavar="TEXT")], json: Json = False) -> None:
    """Say what you are after now, in your own words. It joins IntentLog.md and the next brief's goal."""
    (say_json if json else say_node)(open_vault().nodes.add_intent(" ".join(text)))
