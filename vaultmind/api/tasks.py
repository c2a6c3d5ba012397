"""Tasks."""

import builtins
from collections.abc import Sequence

from vaultmind.api.access import Area, operation
from vaultmind.model.agent import Agent
from vaultmind.model.catalogue import NodeFilter
from vaultmind.pipeline import voice, withholding
from vaultmind.pipeline.tasks import writing
from vaultmind.pipeline.tasks.closing import close_on_commits
from vaultmind.pipeline.tasks.task import OPEN_STATES, Task, named_state, rank, task_of
from vaultmind.pipeline.vault import OpenVault


class Tasks(Area):
    """With `agent`, a call writes as that agent and sees nothing that is withheld. Without, it is the developer's."""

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
        """A later turn or code commit that reports `done_when` as met closes the task."""
        fields = {"description": description, "priority": priority, "assignee": assignee, "done_when": done_when}
        with self._access.writing() as batch:
            return task_of(writing.create(batch, agent, title=title, state=state, **fields))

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
        changes = voice.given(title=title, description=description, done_when=done_when)
        changes |= voice.given(state=state, priority=priority, assignee=assignee, progress=progress)
        self._access.required()
        with self._access.writing() as batch:
            node = withholding.find(batch.index, id, for_agent=bool(agent), node_type="task")
            changed = writing.update(batch, agent, node, **changes)
            return task_of(withholding.as_shown(batch.index, changed) if agent else changed)

    @operation
    def get(self, id: str, *, agent: Agent | None = None) -> Task:
        index = self._settled(self._access.required()).index
        node = withholding.find(index, id, for_agent=bool(agent), node_type="task")
        return task_of(withholding.as_shown(index, node) if agent else node)

    @operation
    def list(
        self, *, states: Sequence[str] = OPEN_STATES, assignee: str = "", agent: Agent | None = None
    ) -> "builtins.list[Task]":
        """Active tasks: those under way first, then by priority and age. No `states` means every one."""
        wanted = NodeFilter(types=("task",), states=[named_state(state) for state in states])
        vault = self._access.existing()
        if vault is None:
            return []
        index = self._settled(vault).index
        tasks = [task_of(withholding.as_shown(index, node) if agent else node) for node in index.nodes(wanted)]
        return sorted((task for task in tasks if assignee.casefold() in ("", task.assignee.casefold())), key=rank)

    def _settled(self, vault: OpenVault) -> OpenVault:
        before = vault.tip
        close_on_commits(vault)
        if vault.tip != before:
            self._access.refresh_views(vault)
        return vault
