from typing import Annotated

import typer

from vaultmind.api.plain import plain
from vaultmind.cli.chosen import open_default_vault
from vaultmind.cli.options import Json, Yes, subcommands
from vaultmind.cli.output import confirm, say, say_json, styled, warn
from vaultmind.model.errors import VaultError
from vaultmind.model.text import one_line, plural

app = subcommands("Keep personal and named vaults, for `--vault NAME`. With no subcommand, list them.")
Name = Annotated[str, typer.Argument(metavar="NAME")]


@app.callback(invoke_without_command=True)
def main(context: typer.Context, json: Json = False) -> None:
    if context.invoked_subcommand is None:
        list_(json=json)


@app.command("list")
def list_(json: Json = False) -> None:
    """List the vaults."""
    entries = open_default_vault().vaults.list()
    if json:
        say_json(entries)
        return
    width = max(len(entry.name) for entry in entries)
    for entry in entries:
        content = f"{plural(entry.nodes, 'node')} in {entry.folder}" if entry.folder else "empty"
        say(styled(entry.name.ljust(width), "yellow"), content)


@app.command()
def create(name: Name, json: Json = False) -> None:
    """Make a named vault."""
    entry = open_default_vault().vaults.create(name)
    if json:
        say_json(entry)
    else:
        say(f"Made {entry.folder}; use it with `--vault {entry.name}`.")


@app.command()
def remove(name: Name, yes: Yes = False) -> None:
    """Delete a personal or named vault, with its history."""
    if not confirm(f"Delete the vault {name} for good?", yes=yes, default=False):
        raise VaultError("Nothing was deleted.")
    open_default_vault().vaults.remove(name)


@app.command()
def search(
    query: Annotated[list[str], typer.Argument(metavar="QUERY")],
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="The most hits.")] = 10,
    type: Annotated[list[str] | None, typer.Option("--type", help="Only this type. May be repeated.")] = None,
    json: Json = False,
) -> None:
    """Search every vault."""
    hits = open_default_vault().vaults.search(" ".join(query), limit=limit, types=type or ())
    if json:
        say_json([plain(hit.node) | {"text": hit.text, "vault": hit.vault} for hit in hits])
        return
    for vault, node, text in hits:
        say(styled(node.short_id, "yellow"), styled(node.type, "cyan"), styled(f"in {vault}", "dim"))
        say("   ", one_line(text))
    if not hits:
        warn("Nothing matches.")
