"""The steps after the Scribe: the Note Creator commits nodes, and the Connector links them in a second commit."""

from collections.abc import Callable, Collection, Sequence

from vaultmind.capture.connector.connect import connect
from vaultmind.capture.connector.task_closing import close_on_turn
from vaultmind.capture.note_creator import Created, create_notes
from vaultmind.git.code import CodeWorktree
from vaultmind.nodes.fields import TaskFields, TurnFields
from vaultmind.nodes.kinds import CLAIM_TYPES
from vaultmind.nodes.node import Node
from vaultmind.nodes.proposal import Extraction
from vaultmind.nodes.record import turn_of
from vaultmind.nodes.turn import Turn
from vaultmind.search.semantic_setup import with_embeddings
from vaultmind.text.plain import plural
from vaultmind.vault.plugins import TurnSteps
from vaultmind.vault.transaction import Transaction


def apply_extraction(
    transaction: Transaction,
    record: Node,
    extraction: Extraction,
    *,
    keep: Collection[str] = (),
    spare_edited: bool = False,
) -> Created:
    """Commit a Scribe's proposals as nodes with the Note Creator, then link them with the Connector."""
    steps = TurnSteps(transaction.repository, record.hash)
    with steps.step("Note Creator") as attributes:
        created = create_notes(transaction, record, extraction, keep)
        attributes |= {"vaultmind.nodes": len(created.nodes), "vaultmind.unquoted": created.unquoted}
    with steps.step("Connector"):
        link_nodes(transaction, created.nodes, turn_of(record), extraction, spare_edited=spare_edited)
    return created


def link_nodes(
    transaction: Transaction,
    new: Sequence[Node],
    turn: Turn | None = None,
    extraction: Extraction | None = None,
    *,
    spare_edited: bool = False,
) -> None:
    """Run the Connector on the new nodes and commit its changes, then close the tasks that the turn finished.

    With `spare_edited`, what a person wrote or edited is neither superseded nor closed without their approval.
    """
    claims = [node for node in new if node.type in CLAIM_TYPES]
    awaits_approval = bool(claims) and all(node.status == "pending" for node in claims)
    if claims or turn:
        may_replace = replaceable(transaction, turn, spare_edited=spare_edited and not awaits_approval)
        if not turn and not awaits_approval and all(node.speaker == "agent" and not node.edited_by for node in claims):
            may_replace = _sparing_edited(may_replace)
        # Only capture runs the search model: a person's commit, and so a git hook, must not wait for it.
        catalogue = (
            with_embeddings(transaction.index, transaction.repository.config) if turn and claims else transaction.index
        )
        changed = connect(claims, turn, catalogue, extraction=extraction, may_replace=may_replace)
        transaction.commit(f"Connect {plural(len(changed), 'node')}", changed)
    if turn:
        close_on_turn(transaction, turn)


def _sparing_edited(may_replace: Callable[[Node], bool]) -> Callable[[Node], bool]:
    """Return a stricter `may_replace`, which also refuses what a person edited or approved, except a question.

    It is for nodes that an agent wrote down.
    """
    return lambda old: may_replace(old) and (old.type == "question" or not old.edited_by)


def replaceable(transaction: Transaction, turn: Turn | None, *, spare_edited: bool = False) -> Callable[[Node], bool]:
    """Return a function that says whether this turn may supersede or close a given node.

    It refuses another author's node, and one from a code branch that is not merged into the turn's. With no turn, the
    checked-out branch is used.
    """
    code = CodeWorktree(transaction.repository.worktree.path)

    def may_replace(old: Node) -> bool:
        if old.author not in ("", transaction.author) or (spare_edited and not old.is_machine_made):
            return False
        if turn and old.type == "task" and TaskFields.of(old).done_when:  # only its own condition closes it
            return False
        record = transaction.index.get(old.turn)
        old_branch = TurnFields.of(record).branch if record else ""
        if not old_branch or (turn and turn.session == old.session):
            return True
        new_branch = turn.branch if turn else code.branch
        return new_branch in ("", old_branch) or code.is_merged(old_branch, new_branch)

    return may_replace
