"""Commands that read transcripts into the vault: once, continuously, or on a schedule."""

import sys
from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vaultmind.api.json_values import to_json
from vaultmind.api.vault import Vault
from vaultmind.cli.options import Json, NoModel, Yes, new_app, open_vault, refuse_other_vault
from vaultmind.cli.output import confirm, progress_bar, say, say_json, say_result, warn
from vaultmind.errors import UsageError
from vaultmind.text.plain import plural
from vaultmind.text.times import display_time

if TYPE_CHECKING:
    from vaultmind import BackfillPlan, BackfillReport, CaptureReport, ScheduleStatus

app = new_app()


@app.command("import")
def import_transcripts(
    paths: Annotated[list[Path] | None, typer.Argument(metavar="[PATH]...", help="Transcripts or folders.")] = None,
    distil: Annotated[bool, typer.Option("--distil", help="Also sum up each substantial session in a note.")] = False,
    all_projects: Annotated[
        bool, typer.Option("--all-projects", help="Read every project's sessions, each into its own vault.")
    ] = False,
    no_new_vaults: Annotated[
        bool, typer.Option("--no-new-vaults", help="With --all-projects, skip projects that have no vault.")
    ] = False,
    full: Annotated[bool, typer.Option("--full", help="Read and distil unchanged sessions too.")] = False,
    rewrite_only: Annotated[
        bool, typer.Option("--rewrite-only", help="Only write the existing notes again. Calls no model.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the plan and its cost.")] = False,
    no_model: NoModel = False,
    yes: Yes = False,
    json: Json = False,
) -> None:
    """Read transcripts into the vault.

    With no PATH, find this repository's in every client's history.
    --all-projects, --full, --rewrite-only and --dry-run imply --distil.
    """
    if (paths and all_projects) or (no_new_vaults and not all_projects):
        raise UsageError("--all-projects takes no PATH, and --no-new-vaults goes with it.")
    if all_projects:
        plan = Vault.backfill.plan_all_projects(
            full=full, rewrite_only=rewrite_only, use_model=not no_model, new_vaults=not no_new_vaults
        )
        _backfill(plan, ask_if_free=True, dry_run=dry_run, yes=yes, json=json)
        return
    vault = open_vault()
    if distil or full or rewrite_only or dry_run:
        plan = vault.backfill.plan(paths or (), full=full, rewrite_only=rewrite_only, use_model=not no_model)
        _backfill(plan, ask_if_free=False, dry_run=dry_run, yes=yes, json=json)
        return
    capture = vault.capture
    with progress_bar("Importing") as progress:
        report = capture.import_transcripts(paths, progress=progress) if paths else capture.catch_up(progress=progress)
    vault.provenance.update()
    if json:
        say_json(report)
    else:
        _say_captured(report)
    _exit_on_problems(report)


def _backfill(plan: "BackfillPlan", *, ask_if_free: bool, dry_run: bool, yes: bool, json: bool) -> None:
    """Carry out a plan, asking first if it would call a model, or with `ask_if_free` if it would read anything."""
    if dry_run:
        say_result(plan, _describe_plan(plan) or "There is no session to read.", json=json)
        for problem in plan.problems:
            warn(problem)
        return
    if any(each.estimate or (ask_if_free and each.transcripts) for each in plan.destinations):
        warn(_describe_plan(plan))
        if not confirm("Go ahead?", yes=yes, default=False):
            raise typer.Exit(1)
    with progress_bar("Importing") as progress:
        report = Vault.backfill.run(plan, progress=progress)
    if json:
        say_json(report)
    else:
        if not plan.rewrite_only:
            _say_captured(report)
        passed_over = {
            plural(report.unchanged, "unchanged transcript"): report.unchanged,
            f"{plural(report.low_signal, 'session')} with too little to sum up": report.low_signal,
            f"{plural(report.doubted, 'session')} in which the model saw no lesson": report.doubted,
        }
        skipped = ", ".join(words for words, count in passed_over.items() if count)
        say(f"Wrote {plural(report.notes, 'note')}." + (f" Passed over {skipped}." if skipped else ""))
    _exit_on_problems(report)


def _describe_plan(plan: "BackfillPlan") -> str:
    lines = []
    for each in plan.destinations:
        name = each.project or "Your personal vault, for sessions outside any repository"
        lines.append(f"{name} (a new vault)" if each.is_new else str(name))
        read = f"{plural(len(each.transcripts), 'transcript')} to read ({each.size / 1e6:,.1f} MB)"
        cost = f"up to about {each.estimate}, at most {each.daily_cap} a day" if each.estimate else "no model call"
        lines.append(f"  {read}, {each.unchanged:,} unchanged; {cost}")
    return "\n".join(lines)


def _say_captured(report: "CaptureReport | BackfillReport") -> None:
    if report.new_turns or report.updated_turns:
        updated = f", and updated {report.updated_turns:,}" if report.updated_turns else ""
        say(f"Captured {plural(report.new_turns, 'turn')} from {plural(report.transcripts, 'transcript')}{updated}.")
    elif not report.problems:
        say("No new turns.")


def _exit_on_problems(report: "CaptureReport | BackfillReport") -> None:
    if report.damaged_lines:
        warn(
            f"Skipped {plural(report.damaged_lines, 'damaged line')}. Each line of a transcript must be a JSON object."
        )
    for problem in report.problems:
        warn(problem)
    if report.problems:
        raise typer.Exit(1)


@app.command()
def watch(json: Json = False) -> None:
    """Capture turns as they finish, until Ctrl-C.

    It needs no hooks. With --json, it prints one object a line.
    """

    def say_report(report: "CaptureReport") -> None:
        for problem in report.problems:
            warn(problem)
        if report.new_turns or report.updated_turns:
            counts = {"Captured": report.new_turns, "Updated": report.updated_turns}
            words = " ".join(f"{verb} {plural(count, 'turn')}." for verb, count in counts.items() if count)
            say(dumps(to_json(report)) if json else words)
            sys.stdout.flush()

    refuse_other_vault("watch")
    setup = open_vault().setup
    warn("Watching for turns; Ctrl-C stops.")
    setup.watch(on_capture=say_report, on_failure=warn)


schedule_app = new_app(
    "Run `import --distil` every four hours.\n\nThe job is run by launchd, a systemd user timer or cron."
)
app.add_typer(schedule_app, name="schedule")


@schedule_app.command("install")
def install_job(
    scheduler: Annotated[str, typer.Option(metavar="NAME", help="launchd, systemd or cron.", show_default=False)] = "",
    all_projects: Annotated[bool, typer.Option("--all-projects", help="Import into every vault that exists.")] = False,
    model: Annotated[bool, typer.Option("--model", help="Let it spend on a model, within the daily cap.")] = False,
    json: Json = False,
) -> None:
    """Install this vault's job, or replace it."""
    _say_job(open_vault().schedule.install(scheduler=scheduler, all_projects=all_projects, use_model=model), json=json)


@schedule_app.command("remove")
def remove_job(json: Json = False) -> None:
    """Remove the job."""
    removed = open_vault().schedule.remove()
    say_result({"removed": removed}, "Removed the job." if removed else "No job is installed.", json=json)


@schedule_app.command("status")
def job_status(json: Json = False) -> None:
    """Show the job, and how its last run went."""
    _say_job(open_vault().schedule.status(), json=json)


def _say_job(job: "ScheduleStatus", *, json: bool) -> None:
    if json:
        say_json(job)
    elif job.scheduler:
        say(f"Every four hours, {job.scheduler} runs `{job.command}`.")
        say(f"Last run: {display_time(job.last_run)}. Log: {job.log}" if job.last_run else "It has not run yet.")
    else:
        say("No job is installed; `git vault schedule install` makes one.")
    if job.problem:
        warn(job.problem)
        raise typer.Exit(1)
