import typer

from vaultmind.cli.options import Json, open_vault
from vaultmind.cli.output import say, say_json, styled

_COLOURS = {"ok": "green", "warning": "yellow", "fault": "red"}


def main(json: Json = False) -> None:
    """Check the set-up, and say how to mend what is wrong. Exits 1 on a fault."""
    findings = open_vault().setup.doctor()
    if json:
        say_json(findings)
    else:
        for finding in findings:
            say(styled(f"{finding.level:<8}", _COLOURS[finding.level]), finding.message)
    raise typer.Exit(any(finding.level == "fault" for finding in findings))
