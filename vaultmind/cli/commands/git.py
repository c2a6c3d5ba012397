from typing import Annotated

import typer

from vaultmind.cli.chosen import open_default_vault
from vaultmind.cli.launching import become


def main(arguments: Annotated[list[str], typer.Argument(metavar="ARGS...", help="Passed to git as they are.")]) -> None:
    """Run git in the vault's repository, with the project's identity, signing key, remotes and credentials."""
    become(*open_default_vault().vaults._git_command(arguments))
