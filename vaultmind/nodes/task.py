"""Reading a task's node as a `Task`, and parsing task states and priorities."""

from dataclasses import dataclass, replace
from datetime import datetime

from vaultmind.errors import UsageError
from vaultmind.nodes.fields import TaskFields
from vaultmind.nodes.kinds import OPEN_STATES, TASK_STATES
from vaultmind.nodes.markdown import TITLE_LENGTH
from vaultmind.nodes.node import Node
from vaultmind.text.plain import one_line, shorten

PRIORITIES = {"urgent": 5, "high": 4, "normal": 3, "low": 2}  # each with its importance, by which the brief weighs it
_OTHER_SPELLINGS = {"medium": "normal", "critical": "urgent", "to-do": "todo"}


@dataclass(frozen=True, kw_only=True)
class Task:
    id: str
    short_id: str
    path: str
    title: str
    description: str
    state: str
    priority: str
    assignee: str
    done_when: str
    progress: str  # the latest progress note, such as what blocks it
    closed_by: str  # the id of the turn, or of the code commit, that closed it
    evidence: str  # the words there that met `done_when`
    status: str
    author: str
    speaker: str
    client: str
    created: datetime
    updated: datetime | None


def task_of(node: Node) -> Task:
    title, description = title_and_description(node)
    fields = TaskFields.of(node)
    priority = _spelling(fields.priority)
    closed_by = (node.superseded_by or fields.closed_by_commit) if node.state == "done" else ""
    return Task(
        id=node.id,
        short_id=node.short_id,
        path=node.path,
        title=title,
        description=description,
        state=node.state,
        priority=priority if priority in PRIORITIES else "normal",
        assignee=fields.assignee,
        done_when=fields.done_when,
        progress=fields.progress,
        closed_by=closed_by,
        evidence=fields.evidence if closed_by else "",
        status=node.status,
        author=node.author,
        speaker=node.speaker,
        client=node.client,
        created=node.created,
        updated=node.updated,
    )


def has_known_priority(node: Node) -> bool:
    """Whether the task's priority is one that `task_of` can read, or is not given."""
    return _spelling(TaskFields.of(node).priority) in ("", *PRIORITIES)


def title_and_description(node: Node) -> tuple[str, str]:
    """Split a task's body, which starts with its title because a brief shows only the body."""
    opening, _, rest = node.text.partition("\n\n")
    if node.title in (shorten(opening, TITLE_LENGTH), shorten(node.text, TITLE_LENGTH)):
        return one_line(opening), rest
    return node.title, node.text


def continuing(old: Node, new: Node) -> Node:
    """If both are tasks, return `new` with the state, priority, assignee and condition of the one it supersedes."""
    if not old.type == new.type == "task":
        return new
    return TaskFields.of(old).applied_to(replace(new, state=old.state))


def rank(task: Task) -> tuple[int, int, datetime]:
    """Return a sort key: tasks in progress first, then by priority, then the oldest."""
    place = OPEN_STATES.index(task.state) if task.state in OPEN_STATES else len(OPEN_STATES)
    return place, -PRIORITIES[task.priority], task.created


def parse_state(name: str) -> str:
    return _one_of(TASK_STATES, name, "task's state")


def parse_priority(name: str) -> str:
    return _one_of(tuple(PRIORITIES), name, "priority")


def _one_of(choices: tuple[str, ...], name: str, noun: str) -> str:
    if _spelling(name) not in choices:
        raise UsageError(f"{shorten(name, 40)!r} is not a {noun}; use one of {', '.join(choices)}.")
    return _spelling(name)


def _spelling(name: str) -> str:
    name = "-".join(name.lower().replace("_", " ").split())
    return _OTHER_SPELLINGS.get(name, name)
