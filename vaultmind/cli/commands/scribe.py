"""Commands for the model Scribe, which reads turns again with a model: choosing it, running it and checking it."""

import signal
from threading import Thread
from typing import TYPE_CHECKING, Annotated

import typer

from vaultmind.api.evaluation import DEFAULT_TURNS
from vaultmind.cli.options import Json, Yes, new_app, open_vault
from vaultmind.cli.output import confirm, has_terminal, progress_bar, say, say_json, say_result, say_rows, styled, warn
from vaultmind.cli.reports import choose_scribe, say_flaws, scribe_advice, scribe_rows
from vaultmind.errors import UsageError
from vaultmind.redis.worker import LEASE
from vaultmind.text.plain import plural

if TYPE_CHECKING:
    from vaultmind import EvalReport, Refinement, Vault

app = new_app()
scribe_app = new_app(
    "Have a model read turns, and see what it spends.\n\n"
    "The Scribe is what picks decisions, rules and other nodes out of a turn. The built-in one needs no model."
)
app.add_typer(scribe_app, name="scribe")

_EVAL_SUBJECTS = {
    "quote": "quotes",
    "support": "support",
    "missed": "what was missed",
    "link": "links",
    "index": "the index",
    "anchor": "the anchors",
    "hand-off": "hand-offs",
}
_EVAL_SCORES = {
    "quotes": "quotes are in their turn",
    "judged_support": "claims are borne out, says the judge",
    "judged_coverage": "things worth noting were noted, says the judge",
    "judged_links": "links are relevant, says the judge",
}
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


@scribe_app.command()
def use(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="builtin, anthropic, claude, codex, openai or workers.")
    ] = None,
    json: Json = False,
) -> None:
    """Choose the Scribe for new turns. With no NAME, show what each one costs, and ask."""
    scribe = open_vault().scribe
    if name is None and not has_terminal():
        raise UsageError(f"Name a Scribe: {', '.join(offer.name for offer in scribe.offers())}.")
    offer = scribe.use(name or choose_scribe(scribe.offers()))
    if json:
        say_json(offer)
        return
    say(f"The Scribe is now {offer.name}. {offer.terms}")
    for step in scribe_advice(scribe.status()):
        say(styled(step, "yellow"))


@scribe_app.command()
def status(json: Json = False) -> None:
    """Show the queue and what has been spent."""
    found = open_vault().scribe.status()
    if json:
        say_json(found)
        return
    say_rows(scribe_rows(found))
    for problem in found.problems:
        warn(problem)


@scribe_app.command()
def run(json: Json = False) -> None:
    """Read the queued turns now, without waiting for the watcher."""
    vault = open_vault()
    vault.capture.catch_up()
    _read_queue(vault, json=json)


@scribe_app.command()
def retry(json: Json = False) -> None:
    """Try again now the turns that failed or were put off."""
    vault = open_vault()
    vault.scribe.retry()
    _read_queue(vault, json=json)


@scribe_app.command()
def redo(
    session: Annotated[str, typer.Option(metavar="ID", help="Only this session.")] = "",
    since: Annotated[str, typer.Option(metavar="TIME", help="From a date, or an age such as 30m, 12h, 3d or 2w.")] = "",
    again: Annotated[bool, typer.Option("--again", help="Also the turns that a model has read.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the cost.")] = False,
    yes: Yes = False,
    json: Json = False,
) -> None:
    """Have the model read your earlier turns. It shows the cost and asks first."""
    vault = open_vault()
    vault.capture.catch_up()
    plan = vault.scribe.redo(session=session, since=since, again=again, dry_run=True)
    limit = f"at most {plan.daily_cap} a day" if plan.daily_cap else "within the workers' caps"
    estimate = f"{plural(plan.turns, 'turn')} to read: about {plan.estimate}, {limit}."
    if dry_run or not plan.turns:
        say_result(plan, estimate if plan.turns else "No turn is left to queue.", json=json)
        return
    _confirm_cost(estimate, yes=yes)
    vault.scribe.redo(session=session, since=since, again=again)
    _read_queue(vault, json=json)


def _confirm_cost(estimate: str, *, yes: bool) -> None:
    warn(estimate)
    if not confirm("Go ahead?", yes=yes, default=False):
        raise typer.Exit(1)


def _read_queue(vault: "Vault", *, json: bool) -> None:
    with progress_bar("Reading turns") as progress:
        report = vault.scribe.run(progress=progress)
    after = vault.scribe.status()
    dropped = f", and dropped {plural(report.unquoted, 'statement')} for lack of a quote" if report.unquoted else ""
    say_result(report, f"Read {plural(report.turns, 'turn')} into {plural(report.nodes, 'node')}{dropped}.", json=json)
    if waiting := scribe_rows(after)["Waiting"]:
        warn("Waiting:", waiting)
    for problem in after.problems:
        warn(problem)
    if report.failed_calls or report.capped or after.problems:
        raise typer.Exit(1)


@app.command("eval")
def evaluate(
    judge: Annotated[bool, typer.Option("--judge", help="Also have a model grade the latest turns' nodes.")] = False,
    refine: Annotated[
        bool, typer.Option("--refine", help="Have a model revise the Scribe's prompt, and keep it if it scores higher.")
    ] = False,
    rollback: Annotated[bool, typer.Option("--rollback", help="Undo the latest revision of the prompt.")] = False,
    turns: Annotated[int, typer.Option(min=1, metavar="N", help="How many turns a model is shown.")] = DEFAULT_TURNS,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the cost.")] = False,
    yes: Yes = False,
    json: Json = False,
) -> None:
    """Check the nodes against the turns that they came from.

    It checks quotes, claims, links, the index, the generated files and hand-offs. Exits 1 if it finds a fault.
    """
    if [judge, refine, rollback].count(True) > 1 or (dry_run and not (judge or refine)):
        raise UsageError("Choose one of --judge, --refine and --rollback; --dry-run goes with the first two.")
    evaluation = open_vault().evaluation
    if rollback:
        label = evaluation.roll_back()
        say_result({"prompt": label}, f"The Scribe's prompt is {label} again.", json=json)
        return
    if judge or refine:
        plan = evaluation.plan(refining=refine, turns=turns)
        estimate = f"About {plan.estimate}, at most {plan.daily_cap} a day."
        if dry_run:
            say_result(plan, estimate, json=json)
            return
        _confirm_cost(estimate, yes=yes)
    if refine:
        _say_refinement(evaluation.refine(turns=turns), json=json)
        return
    report = evaluation.run(judge=judge, turns=turns)
    _say_evaluation(report, json=json)
    for problem in report.problems:
        warn(problem)
    if report.faults or report.problems:
        raise typer.Exit(1)


def _say_evaluation(report: "EvalReport", *, json: bool) -> None:
    if json:
        say_json(report)
        return
    say_flaws(report.faults, {kind: f"Faults in {words}" for kind, words in _EVAL_SUBJECTS.items()}, "red")
    say_flaws(report.doubts, {kind: f"Doubts about {words}" for kind, words in _EVAL_SUBJECTS.items()}, "bold")
    for name, score in report.scores.items():
        if score.of:
            say(f"{score.good:,} of {score.of:,} {_EVAL_SCORES[name]}.")
    judged = f"A model judged {plural(report.judged_turns, 'turn')}." if report.judged_turns else "No model judged."
    say(styled(f"{plural(len(report.faults), 'fault')}, {plural(len(report.doubts), 'doubt')}.", "bold"), judged)


def _say_refinement(result: "Refinement", *, json: bool) -> None:
    if json:
        say_json(result)
        return
    for rule in result.rules:
        say("-", rule)
    score = f" Its score is {result.after:.2f}, against {result.before:.2f}." if result.held_out else ""
    say(result.reason + score)
    say("Adopted; `git vault eval --rollback` undoes it." if result.adopted else "The prompt stays as it was.")


@app.command()
def worker(
    scribe: Annotated[
        str, typer.Option(metavar="NAME", help="anthropic, claude, codex or openai; by default, vault.scribe.")
    ] = "",
    lease: Annotated[
        float,
        typer.Option(metavar="SECONDS", min=1, max=3600, help="How soon a dead worker's turn goes to another."),
    ] = LEASE,
) -> None:
    """Run the model Scribe for the clones that share a Redis.

    The setting vault.redis names the server. No repository is needed.
    """
    from vaultmind.redis.worker_process import Worker

    running = Worker(scribe=scribe)

    def stop(*_: object) -> None:
        for number in _STOP_SIGNALS:
            signal.signal(number, signal.SIG_DFL)  # a second signal stops it at once
        Thread(target=running.stop).start()  # the interrupted code may hold the lock that `stop` takes

    for number in _STOP_SIGNALS:
        signal.signal(number, stop)
    warn(
        f"Reading turns from {running.address} with {running.scribe}. "
        f"Spent today: {running.spent_today()} (cap {running.daily_cap})."
    )
    running.run(lease=lease, tell=warn)
    warn(f"Stopped. Spent today: {running.spent_today()}.")
