"""Adding and changing nodes directly, as a person or an agent. They are scrubbed and linked as captured ones are."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any, TypedDict, Unpack

from vaultmind.capture.links import link_nodes
from vaultmind.capture.redaction import scrub_node
from vaultmind.errors import UsageError
from vaultmind.nodes import markdown
from vaultmind.nodes.identity import digest, node_id, node_path, written_hash
from vaultmind.nodes.kinds import CLAIM_TYPES, CONFLICTED, NODE_TYPES, QUESTION_STATES, REWORDED, STATUSES, TASK_STATES
from vaultmind.nodes.merge import with_conflict_flag
from vaultmind.nodes.merge_conflicts import has_stray_marker, title_for
from vaultmind.nodes.node import Node
from vaultmind.text.plain import shorten
from vaultmind.text.times import now
from vaultmind.vault.transaction import Transaction

MAX_TEXT_LENGTH = 100_000
_STATES = {"task": TASK_STATES, "question": QUESTION_STATES}


class Description(TypedDict, total=False):
    """The fields of `Node` with which a writer rates and describes it."""

    importance: int
    confidence: int
    entities: tuple[str, ...]
    files: tuple[str, ...]
    tags: tuple[str, ...]
    summary: str


class NodeFields(Description, total=False):
    """The fields that a new node may be given, besides its type and text."""

    title: str
    created: datetime
    status: str
    state: str
    client: str
    session: str
    turn: str
    quote: str
    speaker: str
    flags: tuple[str, ...]
    superseded_by: str
    links: Mapping[str, tuple[str, ...]]
    extra: Mapping[str, Any]


class NodeChanges(NodeFields, total=False):
    type: str
    text: str


def draft(transaction: Transaction, node_type: str, text: str, **fields: Unpack[NodeFields]) -> Node:
    """Return a scrubbed and validated node with its id and path, not yet committed."""
    values: dict[str, Any] = {"title": "", "created": now(), "author": transaction.author, "speaker": "user", **fields}
    node = scrub_node(transaction.scanner, Node(id="", path="", type=node_type, text=text.strip(), **values))
    title = shorten(node.title or node.text, markdown.TITLE_LENGTH)
    identifier = node_id(node_type, title, written_hash(node.author, node.created, node.text))
    state = node.state or NODE_TYPES[node_type].first_state
    return _validated(
        replace(node, id=identifier, path=node_path(node_type, identifier, node.created), title=title, state=state)
    )


def add(transaction: Transaction, node: Node, *, spare_edited: bool = False) -> Node:
    """Commit a drafted node, run the Connector on it, and return it with its links.

    With `spare_edited`, the Connector supersedes nothing that a person wrote or edited.
    """
    [stored] = transaction.commit(f"Add {node.type} {node.short_id}", [node])
    apply_supersessions(transaction, stored)
    link_nodes(transaction, [stored], spare_edited=spare_edited)
    return transaction.index.at(node.path) or stored


def edit(
    transaction: Transaction, node: Node, *, editor: str = "", verb: str = "Edit", **changes: Unpack[NodeChanges]
) -> Node:
    """Change fields of a node and set `edited_by`, so that no automatic step replaces it afterwards."""
    # Settling a conflict passes its own flags: choosing a side does not make its words the person's.
    if node.is_from_machine and changes.get("text", node.text).strip() != node.text:
        changes.setdefault("flags", node.flagged(REWORDED).flags)
    return _change(transaction, node, verb, editor or transaction.author, changes)


def check_editable(node: Node, changes: NodeChanges) -> None:
    """Raise if a person may not make these changes to a node of this type."""
    if "type" in changes and node.type not in CLAIM_TYPES:
        raise UsageError(f"A {node.type} cannot be retyped; add a new node instead.")
    if "text" in changes and node.type == "turn":
        raise UsageError("A turn's record is what was said; to take words out of it, use `git vault forget`.")
    if changes.get("state") and not NODE_TYPES[changes.get("type", node.type)].first_state:
        raise UsageError("Only a task or a question has a state; to retire this node, archive it.")


def amend(transaction: Transaction, node: Node, *, verb: str, **changes: Unpack[NodeChanges]) -> Node:
    """Change fields of a node and leave `edited_by` alone, as for an agent's update or a reader's receipt."""
    changed = _change(transaction, node, verb, node.edited_by, changes)
    if changed.text != node.text:
        link_nodes(transaction, [changed])
    return transaction.index.at(node.path) or changed


def _change(transaction: Transaction, node: Node, verb: str, edited_by: str, changes: NodeChanges) -> Node:
    scrubbed = scrub_node(transaction.scanner, replace(node, **changes))
    # What a person typed into the other fields, such as an address, stays as they wrote it.
    changed = replace(node, **{name: getattr(scrubbed, name) for name in (*changes, "flags")})
    if "text" in changes and "title" not in changes:
        changed = replace(changed, title=title_for(node, changed.text))
    if changed.type != node.type and "state" not in changes:
        changed = replace(changed, state=NODE_TYPES[changed.type].first_state)
    if changed.is_live and not node.is_live:
        changed = replace(changed, superseded_by="")
    if CONFLICTED in node.flags and changed.text != node.text:
        if has_stray_marker(changed.text, node.text):
            raise UsageError("The text still holds a conflict marker; remove it, and keep the lines you want.")
        changed = with_conflict_flag(changed)
    if changed == node:
        return node
    changed = _validated(replace(changed, quote=node.quote, edited_by=edited_by, updated=now()))
    [stored] = transaction.commit(f"{verb} {node.type} {node.short_id}", [changed])
    if stored.links.get("supersedes") != node.links.get("supersedes") or node.status == "pending":
        apply_supersessions(transaction, stored)
    return stored


def apply_supersessions(transaction: Transaction, node: Node) -> None:
    """Mark as superseded the nodes that an active node links to with `supersedes`."""
    targets = map(transaction.index.get, node.links.get("supersedes", ()) if node.status == "active" else ())
    replaced = [replace(old, status="superseded", superseded_by=node.id) for old in targets if old and old.is_live]
    transaction.commit(f"Supersede with {node.type} {node.short_id}", replaced)


def revision_of(node: Node) -> str:
    """Return a hash that changes whenever the node does."""
    return digest(markdown.render(node))


def _validated(node: Node) -> Node:
    if not node.text.strip():
        raise UsageError("The text is empty; say what to remember.")
    if len(node.text) > MAX_TEXT_LENGTH and node.type not in ("note", "turn"):
        raise UsageError(f"The text is over {MAX_TEXT_LENGTH:,} characters; shorten it, or make it a note.")
    if node.status not in STATUSES:
        raise UsageError(f"{node.status!r} is not a status; use one of {', '.join(STATUSES)}.")
    if node.type in _STATES and node.state not in _STATES[node.type]:
        raise UsageError(f"{node.state!r} is not a {node.type}'s state; use one of {', '.join(_STATES[node.type])}.")
    if not {node.importance, node.confidence} <= set(range(6)):
        raise UsageError("Importance and confidence run from 1 to 5; choose a number in that range.")
    return node
