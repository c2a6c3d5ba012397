"""Closing the tasks whose `done_when` a later turn or code commit meets."""

from dataclasses import replace
from datetime import UTC, datetime

from vaultmind.capture.connector import task_evidence
from vaultmind.git.code import LogEntry, commits_since
from vaultmind.git.repository import Repository
from vaultmind.nodes.catalogue import Catalogue, NodeFilter
from vaultmind.nodes.fields import TaskFields
from vaultmind.nodes.identity import turn_hash
from vaultmind.nodes.kinds import OPEN_STATES
from vaultmind.nodes.node import Node
from vaultmind.nodes.turn import Turn
from vaultmind.text.patterns import lazy_regex
from vaultmind.text.plain import plural
from vaultmind.text.statements import statements
from vaultmind.text.times import EPOCH, now
from vaultmind.vault.folder import vault_folder
from vaultmind.vault.open_vault import OpenVault
from vaultmind.vault.transaction import Transaction

_MOST_TASKS = 500
_REVERTED = lazy_regex(r"This reverts commit ([0-9a-f]+)")


def close_on_turn(transaction: Transaction, turn: Turn) -> None:
    tasks = _tasks_with_conditions(transaction.repository, transaction.index)
    waiting = [task for task, since in tasks if since < turn.started]
    record = transaction.index.with_hash(turn_hash(turn.client, turn.key)) if waiting else None
    if record is None or transaction.index.is_withheld(record):
        return
    # Before the turn is complete, the agent's last message is only narration.
    said = statements(turn.said_by("user")) + (statements(turn.final_reply) if turn.ending == "complete" else [])
    met = [(task, task_evidence.in_turn(TaskFields.of(task).done_when, said)) for task in waiting]
    _commit(transaction, [_closed(task, words, turn=record.id) for task, words in met if words])


def close_on_commits(vault: OpenVault) -> None:
    """Close the tasks whose `done_when` a commit in the caller's worktree reports as met.

    If no task has a `done_when`, this runs no git.
    """
    waiting = _tasks_with_conditions(vault.repository, vault.index)
    if not waiting or not vault.is_writable():
        return
    commits = commits_since(vault.repository.code_git, min(since for _, since in waiting))
    reverted = {undone for commit in commits for undone in _REVERTED.findall(commit.message)}
    met = [(task, found) for task, since in waiting if (found := _first_meeting(task, since, commits, reverted))]
    if met:
        with vault.writing() as transaction:
            current = [(task, found) for task, found in met if transaction.index.at(task.path) == task]
            scrub = transaction.scanner.scrub
            _commit(transaction, [_closed(task, str(scrub(words)), commit=commit) for task, (commit, words) in current])


def _first_meeting(
    task: Node, since: datetime, newest_first: list[LogEntry], reverted: set[str]
) -> tuple[str, str] | None:
    found, fields = None, TaskFields.of(task)
    for commit in newest_first:
        # Git's times are whole seconds, so the commit of that moment is known by its id.
        if commit.id in (fields.code_commit, fields.closed_by_commit):
            break
        is_later = commit.authored >= since.replace(microsecond=0) and commit.id not in reverted
        if is_later and (words := task_evidence.in_commit(fields.done_when, commit.message)):
            found = commit.id, words
    return found


def _tasks_with_conditions(repository: Repository, catalogue: Catalogue) -> list[tuple[Node, datetime]]:
    """Return the open tasks that have a `done_when`, each with the time from which evidence counts."""
    tasks = catalogue.nodes(NodeFilter(types=("task",), states=OPEN_STATES, handwritten=True), newest=_MOST_TASKS)
    return [(task, _open_since(repository, task)) for task in tasks if TaskFields.of(task).done_when]


def _open_since(repository: Repository, task: Node) -> datetime:
    if task.created == EPOCH:  # written in an editor, with no date
        file = vault_folder(repository) / task.path
        return datetime.fromtimestamp(file.stat().st_mtime, UTC) if file.exists() else now()
    fields = TaskFields.of(task)
    reopened = task.updated if fields.evidence else None  # in an editor, which left the evidence there
    return max(filter(None, (task.created, reopened, fields.open_since)))


def _closed(task: Node, words: str, *, turn: str = "", commit: str = "") -> Node:
    fields = replace(TaskFields.of(task), evidence=words, closed_by_commit=commit)
    return replace(fields.applied_to(task), state="done", superseded_by=turn, updated=now())


def _commit(transaction: Transaction, closed: list[Node]) -> None:
    transaction.commit(f"Close {plural(len(closed), 'task')}", closed)
