"""What an agent did in a turn, and the text in which a turn record keeps it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, cast

from vaultmind.text.patterns import lazy_regex

StepKind = Literal["run", "read", "edit", "call"]  # `call` is any other tool
StepStatus = Literal["ok", "failed", "refused", "unfinished"]
TodoState = Literal["pending", "in_progress", "completed"]

LAST_RESULTS = 5  # a turn that was cut off keeps the output of this many last steps

_STEP = lazy_regex(r"(run|read|edit|call)(?: \[(failed|refused|unfinished)?(?:, )?(?:exit (-?\d{1,10}))?\])?: ?(.*)")
_MORE_SUBJECT = "  > "
_OUTPUT = "  | "
_TODO_MARKS: dict[TodoState, str] = {"pending": "[ ]", "in_progress": "[>]", "completed": "[x]"}


@dataclass(frozen=True, slots=True)
class Step:
    """One tool call."""

    kind: StepKind
    subject: str  # the command, the file's path, or the tool's name and its main argument
    status: StepStatus = "ok"  # a command also counts as failed when a pipe hid its exit status
    exit_code: int | None = None
    output: str = ""  # the lines kept of its result; for an edit, of its diff

    @property
    def written(self) -> str:
        """What the agent itself wrote in this step: the command, or the lines that an edit added."""
        if self.kind == "edit":
            return "\n".join(line[1:] for line in self.output.split("\n") if line.startswith("+"))
        return self.subject if self.kind == "run" else ""


@dataclass(frozen=True, slots=True)
class TodoItem:
    text: str
    state: TodoState


def runs_git_commit(step: Step) -> bool:
    """Return whether the step is a command with `git commit` in it, whatever its result."""
    return step.kind == "run" and re.search(r"\bgit\b[^;&|\n]* commit\b", step.subject) is not None


def render_steps(steps: Iterable[Step]) -> str:
    """Render a line for each step. Further lines of a command or its output are indented, unlike any step's."""
    lines = []
    for step in steps:
        notes = [] if step.status == "ok" else [str(step.status)]
        if step.exit_code is not None:
            notes.append(f"exit {step.exit_code}")
        first, *more = step.subject.split("\n")
        lines.append(f"{step.kind} [{', '.join(notes)}]: {first}" if notes else f"{step.kind}: {first}")
        lines += (_MORE_SUBJECT + line for line in more)
        if step.output:
            lines += (_OUTPUT + line for line in step.output.split("\n"))
    return "\n".join(line.rstrip() for line in lines)


@lru_cache(maxsize=2000)  # each stage of capture reads the steps, and each write builds up to three briefs from them
def parse_steps(text: str) -> tuple[Step, ...]:
    """Parse the text of `render_steps`. Other lines, which an edit or `forget` may leave, are skipped."""
    found: list[tuple[re.Match[str], list[str], list[str]]] = []
    in_step = False
    for line in text.split("\n"):
        in_step = in_step and line.startswith(" ")  # a blanked step's output must not join the step before
        if match := _STEP.fullmatch(line):
            found.append((match, [match[4]], []))
            in_step = True
        elif in_step and line.startswith(_MORE_SUBJECT.rstrip()):
            found[-1][1].append(line[len(_MORE_SUBJECT) :])
        elif in_step and line.startswith(_OUTPUT.rstrip()):
            found[-1][2].append(line[len(_OUTPUT) :])
    return tuple(_step(match, "\n".join(subject), "\n".join(output)) for match, subject, output in found)


def _step(first_line: re.Match[str], subject: str, output: str) -> Step:
    kind, status, code, _ = first_line.groups()
    return Step(cast(StepKind, kind), subject, cast(StepStatus, status or "ok"), int(code) if code else None, output)


def render_todo(items: Iterable[TodoItem]) -> str:
    return "\n".join(f"{_TODO_MARKS[item.state]} {' '.join(item.text.split())}" for item in items)


def parse_todo(text: str) -> list[TodoItem]:
    states = {mark: state for state, mark in _TODO_MARKS.items()}
    return [TodoItem(line[4:], states[line[:3]]) for line in text.split("\n") if line[:3] in states]
