from vaultmind.cli.chosen import open_default_vault
from vaultmind.cli.options import Json
from vaultmind.cli.output import say, say_json


def main(json: Json = False) -> None:
    """Print the vault's folder, whether or not it exists yet."""
    folder = open_default_vault().vaults.path()
    say_json({"path": folder}) if json else say(str(folder))
