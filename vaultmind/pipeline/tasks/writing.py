"""Making and changing tasks."""

from typing import Any

from vaultmind.model.agent import Agent
from vaultmind.model.errors import UsageError
from vaultmind.model.frontmatter import Bare
from vaultmind.model.markdown import TITLE_LENGTH
from vaultmind.model.node import Node
from vaultmind.model.text import shorten
from vaultmind.model.times import format_time, now
from vaultmind.pipeline import authoring, voice
from vaultmind.pipeline.batch import Batch
from vaultmind.pipeline.tasks.task import PRIORITIES, key_of, named_priority, named_state, wording_of
from vaultmind.store.code import CodeWorktree

_LONGEST = {"title": 500, "assignee": 100, "done_when": 500, "progress": 1000}
_WORDING = {"title", "description", "done_when"}


def create(batch: Batch, agent: Agent | None, **given: str) -> Node:
    """`given` holds fields of `Task`."""
    fields = _fields(batch, None, given)
    return authoring.add(batch, voice.draft(batch, agent, "task", fields.pop("text"), **fields))


def update(batch: Batch, agent: Agent | None, node: Node, **given: str) -> Node:
    """Any agent may move a task along. Rewording a person's task is a proposal, as is every change under review."""
    voice.check_is_current(agent, node)
    changed = {name: text for name, text in given.items() if text != _wording(node).get(name)}
    if voice.may_rewrite(batch, agent, node) or not (_WORDING & changed.keys() or voice.is_reviewed(batch, agent)):
        return voice.in_place(batch, agent, node, **_fields(batch, node, changed))
    if proposal := voice.own_proposal(batch, agent, node):
        return voice.in_place(batch, agent, proposal, **_fields(batch, proposal, given))
    return authoring.add(batch, voice.successor(batch, agent, node, **_fields(batch, node, given)))


def _wording(node: Node) -> dict[str, str]:
    title, description = wording_of(node)
    return {"title": title, "description": description, "done_when": key_of(node, "done_when")}


def _fields(batch: Batch, old: Node | None, given: dict[str, str]) -> dict[str, Any]:
    """The fields of `Node` that hold these fields of `Task`."""
    lines = {name: voice.line(name, given[name], limit) for name, limit in _LONGEST.items() if name in given}
    fields: dict[str, Any] = {}
    extra: dict[str, Any] = dict(old.extra) if old else {}
    if given.keys() & {"title", "description"}:
        fields |= _body(batch, (_wording(old) if old else {}) | given | lines)
    extra |= {name: text for name, text in lines.items() if name != "title"}
    if "priority" in given:
        extra["priority"] = Bare(named_priority(given["priority"]))
        fields["importance"] = PRIORITIES[extra["priority"]]
    if "state" in given:
        fields["state"] = named_state(given["state"])
    is_moved = old is not None and fields.get("state", old.state) != old.state
    is_reopened = old is not None and is_moved and (old.state == "done" or "evidence" in old.extra)
    if is_reopened:
        extra |= {"evidence": "", "closed_by_commit": ""}
    # Only what happens from now on can meet the condition.
    if extra.get("done_when") and (old is None or is_reopened or extra["done_when"] != key_of(old, "done_when")):
        extra["code_commit"] = CodeWorktree(batch.repository.worktree.path).head
        extra["open_since"] = Bare(format_time(now())) if old else ""
    return fields | {"extra": voice.filled(extra)}


def _body(batch: Batch, wording: dict[str, str]) -> dict[str, str]:
    if not wording["title"]:
        raise UsageError("The title is empty; say what is to be done.")
    text = voice.within("description", f"{wording['title']}\n\n{wording['description']}", authoring.MAX_TEXT_LENGTH)
    return {"title": shorten(batch.scanner.scrub(wording["title"]), TITLE_LENGTH), "text": text.strip()}
