"""Creating, changing and listing tasks."""

import builtins
from collections.abc import Sequence

from vaultmind.api.access import Area, operation
from vaultmind.capture.connector.task_closing import close_on_commits
from vaultmind.memory import tasks as writing
from vaultmind.memory import write_policy
from vaultmind.nodes.agent import Agent
from vaultmind.nodes.catalogue import NodeFilter
from vaultmind.nodes.kinds import OPEN_STATES
from vaultmind.nodes.task import Task, parse_state, rank, task_of
from vaultmind.search import visibility
from vaultmind.vault.open_vault import OpenVault


class Tasks(Area):
    """Creates, changes and lists tasks.

    A call acts as the developer. With `agent`, it acts as that agent, and sees no pending or rejected task.
    """

    @operation
    def create(
        self,
        title: str,
        *,
        description: str = "",
        state: str = "todo",
        priority: str = "normal",
        assignee: str = "",
        done_when: str = "",
        agent: Agent | None = None,
    ) -> Task:
        """Add a task. A later turn or code commit that reports `done_when` as met closes it."""
        fields = {"description": description, "priority": priority, "assignee": assignee, "done_when": done_when}
        with self._access.writing() as transaction:
            return task_of(writing.create(transaction, agent, title=title, state=state, **fields))

    @operation
    def update(
        self,
        id: str,
        *,
        title: str | None = None,
        description: str | None = None,
        state: str | None = None,
        priority: str | None = None,
        assignee: str | None = None,
        done_when: str | None = None,
        progress: str | None = None,
        agent: Agent | None = None,
    ) -> Task:
        """Change the given fields. Where an agent's change needs approval, the result is a new, pending task."""
        changes = write_policy.given(title=title, description=description, done_when=done_when)
        changes |= write_policy.given(state=state, priority=priority, assignee=assignee, progress=progress)
        self._access.required()
        with self._access.writing() as transaction:
            node = visibility.find(transaction.index, id, for_agent=bool(agent), node_type="task")
            changed = writing.update(transaction, agent, node, **changes)
            return task_of(visibility.as_shown(transaction.index, changed) if agent else changed)

    @operation
    def mark_done(self, ids: Sequence[str]) -> "builtins.list[Task]":
        """Close several tasks, as the developer. If one cannot be closed, none is."""
        self._access.required()
        with self._access.writing() as transaction:
            found = [visibility.find(transaction.index, id, for_agent=False, node_type="task") for id in ids]
            nodes = {node.path: node for node in found}.values()
            return [task_of(writing.update(transaction, None, node, state="done")) for node in nodes]

    @operation
    def get(self, id: str, *, agent: Agent | None = None) -> Task:
        index = self._close_finished_tasks(self._access.required()).index
        node = visibility.find(index, id, for_agent=bool(agent), node_type="task")
        return task_of(visibility.as_shown(index, node) if agent else node)

    @operation
    def list(
        self, *, states: Sequence[str] = OPEN_STATES, assignee: str = "", agent: Agent | None = None
    ) -> "builtins.list[Task]":
        """List active tasks: those under way first, then by priority and age. An empty `states` means all."""
        wanted = NodeFilter(types=("task",), states=[parse_state(state) for state in states])
        vault = self._access.existing()
        if vault is None:
            return []
        index = self._close_finished_tasks(vault).index
        tasks = [task_of(visibility.as_shown(index, node) if agent else node) for node in index.nodes(wanted)]
        return sorted((task for task in tasks if assignee.casefold() in ("", task.assignee.casefold())), key=rank)

    def _close_finished_tasks(self, vault: OpenVault) -> OpenVault:
        """Close the tasks that new code commits have finished, and return the vault."""
        before = vault.tip
        close_on_commits(vault)
        if vault.tip != before:
            self._access.refresh_views(vault)
        return vault
