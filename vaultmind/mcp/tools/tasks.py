"""The tools that create, change and list tasks."""

from collections.abc import Sequence
from typing import Annotated

from mcp.types import CallToolResult

from vaultmind.mcp.caller import Call, caller_of
from vaultmind.mcp.results import fit_to_budget, non_empty, result, task_card, write_result
from vaultmind.mcp.tools.arguments import Id, VaultName, about, one_of
from vaultmind.nodes.kinds import OPEN_STATES, TASK_STATES
from vaultmind.nodes.task import PRIORITIES

State = Annotated[str, one_of(TASK_STATES)]
Priority = Annotated[str, one_of(PRIORITIES)]
_DONE_WHEN = about("A short, checkable outcome, such as 'the login tests pass'.")


def create_task(
    call: Call,
    title: str,
    description: str = "",
    state: State = "todo",
    priority: Priority = "normal",
    assignee: Annotated[str, about("A person or an agent.")] = "",
    done_when: Annotated[str, _DONE_WHEN] = "",
    vault: VaultName = "",
) -> CallToolResult:
    """Record work that must outlive this session. A later turn or commit that reports `done_when` closes it."""
    caller = caller_of(call)
    task = caller.vault(vault, "task:manage").tasks.create(
        title,
        description=description,
        state=state,
        priority=priority,
        assignee=assignee,
        done_when=done_when,
        agent=caller.agent,
    )
    return write_result(task, state=task.state)


def update_task(
    call: Call,
    id: Id,
    state: State | None = None,
    priority: Priority | None = None,
    assignee: str | None = None,
    progress: Annotated[str | None, about("How it stands, what blocks it, or what shows that it is done.")] = None,
    done_when: Annotated[str | None, _DONE_WHEN] = None,
    title: str | None = None,
    description: str | None = None,
    vault: VaultName = "",
) -> CallToolResult:
    """Change the given fields of a task. New wording for a person's task is proposed to them."""
    caller = caller_of(call)
    task = caller.vault(vault, "task:manage").tasks.update(
        id,
        title=title,
        description=description,
        state=state,
        priority=priority,
        assignee=assignee,
        done_when=done_when,
        progress=progress,
        agent=caller.agent,
    )
    return write_result(task, state=task.state)


def list_tasks(
    call: Call,
    states: Annotated[Sequence[State], about("By default, all but done.")] = (),
    assignee: str = "",
    offset: Annotated[int, about("The `next_offset` of the page before.", ge=0)] = 0,
    vault: VaultName = "",
) -> CallToolResult:
    """List tasks: those in progress first, then by priority."""
    caller = caller_of(call)
    opened = caller.vault(vault, "task:read")
    tasks = opened.tasks.list(states=states or OPEN_STATES, assignee=assignee, agent=caller.agent)
    cards = fit_to_budget(map(task_card, tasks[offset:]))
    end = offset + len(cards)
    return result(tasks=cards, total=len(tasks), **non_empty(next_offset=end if end < len(tasks) else 0))
