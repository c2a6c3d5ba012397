"""The section "Where it stands": how the session ended, and the work that was under way."""

import re
from dataclasses import dataclass, field, replace
from itertools import groupby

from vaultmind.handoff.brief.checks import Check, check_command, checks_in, is_covered, latest_checks
from vaultmind.handoff.brief.history import Entry, History, ShownTurn, is_dropped, is_pinned
from vaultmind.handoff.brief.page import CUT_MARK, Page, Passage
from vaultmind.nodes.fields import passage_key
from vaultmind.nodes.work import Step, parse_todo, render_steps, render_todo
from vaultmind.text.plain import plural, shorten
from vaultmind.text.times import display_time

SECTION = "Where it stands"
_ENDINGS = {
    "complete": "The agent finished its last turn, and waits for the user.",
    "open": "The record stops in the middle of a turn, so the work may be half done.",
    "limit": "A usage limit cut the last turn off, so the work may be half done.",
    "error": "An error cut the last turn off, so the work may be half done.",
    "interrupted": "The user interrupted the last turn, so the work may be half done.",
}
_RESULTS = {"failed": "FAILED", "unfinished": "had not finished", "refused": "was refused"}
_TURNS_A_TODO_LIST_LASTS = 2  # untouched for longer, it has most often been abandoned
_TURNS_A_FAILURE_LASTS = 3
_MOST_CHECKS = 5
_MOST_STEPS = 40
_MOST_MESSAGES = 30
_STEPS_IN_FULL = 6
_LONGEST_COMMAND = 1200  # characters, of the steps shown in full
_LONGEST_OLDER_COMMAND = 200
_OLDER_OUTPUT_LINES = 2
_SHORTEST_LONG_MESSAGE = 250  # bytes


@dataclass
class Progress:
    """The section's passages, by kind. Each list has the latest first."""

    ending: list[Passage] = field(default_factory=list)
    todo: list[Passage] = field(default_factory=list)
    failure: list[Passage] = field(default_factory=list)
    checks: list[Passage] = field(default_factory=list)
    reports: list[Passage] = field(default_factory=list)
    messages: list[Passage] = field(default_factory=list)
    last_steps: list[Passage] = field(default_factory=list)
    older_steps: list[Passage] = field(default_factory=list)


def add_progress(page: Page, history: History, used: set[Entry]) -> Progress:
    """Add the section's passages to the page, and return them so that they can be given room."""
    progress = Progress()
    if not history.turns:
        return progress
    work = [entry for turn in history.turns for entry in turn.with_label("work")]
    last = history.turns[-1]
    is_cut_off = last.turn.ending != "complete"
    current_steps = [entry for turn in history.current_turns for entry in turn.with_label("work")]
    in_full = current_steps[-_STEPS_IN_FULL:] if is_cut_off else []

    progress.ending = [page.lines(SECTION, "", [_ending(last)])]
    progress.todo = _todo(page, history)
    failure = _open_failure(history)
    if failure and failure.step and failure not in in_full:
        label = f"The last failure, not seen to be cured{_edits_since(failure, work)} [{failure.record.short_id}]:"
        lines = _step_lines(failure.step)
        progress.failure = [page.lines(SECTION, label, lines, failure.record, failure.key, kind="step")]
    for entry in latest_checks(work)[:_MOST_CHECKS]:
        is_first = not progress.checks
        label = "Commands that check the work, with their last results:" if is_first else ""
        line = f"- `{check_command(entry.text)}` {_result(entry.step)}{_edits_since(entry, work)}"
        key = entry.key if is_dropped(entry) else passage_key("check", entry.key)  # the line goes with its step
        progress.checks.append(page.lines(SECTION, label, [line], entry.record, key, spaced=is_first))
    _add_last_work(page, progress, history, in_full, used)
    shown = {(each.source.id, each.key) for each in (*progress.todo, *progress.failure) if each.source}
    used.update(entry for turn in history.turns for entry in turn.entries if (entry.record.id, entry.key) in shown)
    return progress


def _result(step: Step | None) -> str:
    if step and step.status != "ok":
        return _RESULTS[step.status]
    # After a pipe or a semicolon, the exit status is another command's.
    return "passed" if step and not re.search(r"[|;\n]", step.subject) else "showed no failure"


def _ending(last: ShownTurn) -> str:
    turn = last.turn
    sentences = [_ENDINGS[turn.ending]]
    if turn.limit_resets_at:
        sentences.append(f"The limit resets at {display_time(turn.limit_resets_at)}.")
    if rejected := [node.short_id for node in last.claims if node.status == "rejected"]:
        undo = f"`git vault review --approve {rejected[0]}`, then `git vault archive {rejected[0]}`"
        sentences.append(f"That turn is left out, as a node of it was rejected; {undo} brings the rest back.")
    elif last.is_hidden:
        sentences.append(f"That turn is left out, as {'it awaits review' if last.is_withheld else 'the user asked'}.")
    if turn.compacted_at:
        sentences.append(f"The agent's context was last compacted at {display_time(turn.compacted_at)}.")
    return " ".join(sentences)


def _todo(page: Page, history: History) -> list[Passage]:
    if not (latest := history.latest("todo")):
        return []
    entry, age = latest
    items = parse_todo(entry.text)
    has_open_items = any(item.state != "completed" for item in items)
    if age > (_TURNS_A_TODO_LIST_LASTS if has_open_items else 0) or not items:
        return []
    when = f", last changed {plural(age, 'turn')} earlier" if age else ""
    label = f"The agent's to-do list{when} ([x] done, [>] in progress) [{entry.record.short_id}]:"
    passage = page.lines(SECTION, label, render_todo(items).split("\n"), entry.record, entry.key, kind="todo")
    passage.order.sort(key=lambda place: items[place].state == "completed")
    return [passage]


def _open_failure(history: History) -> Entry | None:
    """Return the last failed command that has not been run again with success.

    A failed check outlasts its turn. Any other command counts only while the agent may still be dealing with it.
    """
    recent = [entry for turn in history.turns[-_TURNS_A_FAILURE_LASTS:] for entry in turn.with_label("work")]
    last = history.turns[-1]
    last_steps = last.with_label("work")[-2 * _STEPS_IN_FULL :] if last.turn.ending != "complete" else []
    passed: set[str] = set()
    passed_checks: list[Check] = []
    failures = []
    for entry in reversed(recent):
        if entry.step is None or entry.step.kind != "run":
            continue
        checks = checks_in(entry.text)
        if entry.step.status == "ok":
            passed.add(entry.text)
            passed_checks += checks
        elif entry.step.status == "failed" and entry.text not in passed:
            is_open = not is_covered(entry.text, passed_checks) if checks else entry in last_steps
            failures += [(not checks, entry)] if is_open else []
    return min(failures, key=lambda failure: failure[0])[1] if failures else None


def _edits_since(entry: Entry, work: list[Entry]) -> str:
    later = (each.step for each in work[work.index(entry) + 1 :])
    edits = sum(1 for step in later if step and step.kind == "edit" and step.status == "ok")
    return f" ({plural(edits, 'edit')} since)" if edits else ""


def _add_last_work(page: Page, progress: Progress, history: History, in_full: list[Entry], used: set[Entry]) -> None:
    """Add the agent's messages, its subagents' reports and its steps, in the order that they happened."""
    last = history.turns[-1]
    entries = [entry for turn in history.current_turns for entry in turn.with_label("agent", "report", "work")]
    if last.turn.ending == "complete":
        # The final reply sums the steps up, and the shorter messages before it only announced them.
        replies = [turn.final_reply for turn in history.current_turns]
        entries = [entry for entry in entries if entry in replies or entry.label == "report" or is_long_message(entry)]
    steps = [entry for entry in entries if entry.step]
    messages = [entry for entry in entries if entry.label == "agent"]
    too_old = {*steps[:-_MOST_STEPS], *messages[:-_MOST_MESSAGES]}
    entries = [entry for entry in entries if entry not in used and (is_pinned(entry) or entry not in too_old)]
    used.update(entries)
    if steps:
        turns = " ".join(f"[{turn.record.short_id}]" for turn in history.current_turns)
        heading = (
            f"The latest of its {plural(len(steps), 'step')} on this request, in order, with its messages {turns}:"
        )
        progress.ending.append(page.lines(SECTION, "", [heading]))
    follows_step = False
    for _, group in groupby(entries, key=lambda entry: _repeat_key(entry, in_full)):
        entry, *repeats = group
        source = entry.record, entry.key
        if entry.step:
            short = _shortened(entry.step)
            is_whole = entry in in_full or (is_pinned(entry) and CUT_MARK in short.subject + short.output)
            lines = _step_lines(entry.step if is_whole else short)
            lines[0] += f" ({len(repeats) + 1} times)" if repeats else ""
            passage = page.lines(SECTION, "", lines, *source, kind="step", spaced=not follows_step)
            (progress.last_steps if entry in in_full else progress.older_steps).insert(0, passage)
        elif entry.label == "report":
            progress.reports.insert(0, page.quote(SECTION, "A subagent reported:", entry.text, *source))
        else:
            label = "Agent:" if steps else f"Agent [{entry.record.short_id}]:"
            progress.messages.insert(0, page.quote(SECTION, label, entry.text, *source, keep="both ends"))
        follows_step = entry.step is not None


def is_long_message(entry: Entry) -> bool:
    """Whether an agent's message is long enough to report something, and not just announce the next step."""
    return entry.label == "agent" and len(entry.text.encode()) >= _SHORTEST_LONG_MESSAGE


def _repeat_key(entry: Entry, in_full: list[Entry]) -> object:
    """Return a key that is equal for the same step taken several times in a row, which is shown once."""
    return (entry.record.id, entry.step) if entry.step and entry not in in_full else entry


def _shortened(step: Step) -> Step:
    lines = step.output.split("\n")
    output = "\n".join(shorten(line, _LONGEST_OLDER_COMMAND) for line in lines[:_OLDER_OUTPUT_LINES])
    output += f" {CUT_MARK}" if len(lines) > _OLDER_OUTPUT_LINES else ""
    subject = step.subject[:_LONGEST_OLDER_COMMAND]
    subject += "" if subject == step.subject else f" {CUT_MARK}"
    return replace(step, subject=subject, output=output, exit_code=step.exit_code or None)


def _step_lines(step: Step) -> list[str]:
    if len(step.subject) > _LONGEST_COMMAND:
        head, tail = step.subject[: _LONGEST_COMMAND * 2 // 3], step.subject[-_LONGEST_COMMAND // 3 :]
        step = replace(step, subject=f"{head} {CUT_MARK} {tail}")
    # The further lines of a command must not look like the quoted words of a person.
    return [
        line.replace("  > ", "    ", 1) if line.startswith("  >") else line for line in render_steps([step]).split("\n")
    ]
