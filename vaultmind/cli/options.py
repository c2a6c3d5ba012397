"""What several commands share: options, and the vault that they act on."""

import os
from typing import Annotated

import typer

from vaultmind.cli.chosen import open_vault as open_vault

Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Agree without asking.")]
NodeId = Annotated[str, typer.Argument(metavar="ID", help="A node's id, short id or path.", show_default=False)]
Session = Annotated[str, typer.Option(metavar="ID", help="Take this session instead; `git vault sessions` lists them.")]
Budget = Annotated[int, typer.Option(metavar="BYTES", help="The brief's greatest size.")]


def subcommands(summary: str) -> typer.Typer:
    """The `app` of a command that has subcommands."""
    return typer.Typer(help=summary, add_completion=False, rich_markup_mode=None)


def code_file(name: str) -> str:
    """A path starts from the current folder if it exists there, and else from the top of the worktree."""
    return os.path.abspath(name) if os.path.exists(name) else name
