from pathlib import Path
from typing import Annotated

import typer

from vaultmind.cli.options import Json, open_vault
from vaultmind.cli.output import progress_bar, say, say_json, warn
from vaultmind.model.text import plural


def main(
    paths: Annotated[list[Path] | None, typer.Argument(metavar="[PATH]...", help="Transcripts or folders.")] = None,
    json: Json = False,
) -> None:
    """Read transcripts into the vault. With no PATH, find this repository's in every client's history."""
    vault = open_vault()
    capture = vault.capture
    with progress_bar("Importing") as progress:
        report = capture.import_transcripts(paths, progress) if paths else capture.catch_up(progress)
    vault.provenance.update()
    if json:
        say_json(report)
    elif report.new_turns or report.updated_turns:
        updated = f", and updated {report.updated_turns:,}" if report.updated_turns else ""
        say(f"Captured {plural(report.new_turns, 'turn')} from {plural(report.transcripts, 'transcript')}{updated}.")
    elif not report.problems:
        say("No new turns.")
    if report.damaged_lines:
        warn(f"Skipped {plural(report.damaged_lines, 'damaged line')}.")
    for problem in report.problems:
        warn(problem)
    raise typer.Exit(bool(report.problems))
