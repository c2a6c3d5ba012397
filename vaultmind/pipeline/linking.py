"""The post-commit step: run the Connector, and land what it finds in a commit of its own."""

from collections.abc import Sequence

from vaultmind.model.kinds import CLAIM_TYPES
from vaultmind.model.node import Node
from vaultmind.model.proposal import Extraction
from vaultmind.model.text import plural
from vaultmind.model.turn import Turn
from vaultmind.pipeline.batch import Batch
from vaultmind.pipeline.connector import connect
from vaultmind.store.code import CodeWorktree


def link_nodes(
    batch: Batch, new: Sequence[Node], turn: Turn | None = None, extraction: Extraction | None = None
) -> None:
    code = CodeWorktree(batch.repository.worktree.path)

    def may_replace(old: Node) -> bool:
        if old.author not in ("", batch.author):
            return False
        record = batch.index.get(old.turn)
        old_branch = str(record.extra.get("branch", "")) if record else ""
        if not old_branch or (turn and turn.session == old.session):
            return True
        new_branch = turn.branch if turn else code.branch
        return new_branch in ("", old_branch) or code.is_merged(old_branch, new_branch)

    claims = [node for node in new if node.type in CLAIM_TYPES]
    if claims or turn:
        changed = connect(claims, turn, batch.index, extraction=extraction, may_replace=may_replace)
        batch.commit(f"Connect {plural(len(changed), 'node')}", changed)
