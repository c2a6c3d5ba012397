"""Later turns were connected before these nodes existed. This gives them their say."""

from collections.abc import Sequence
from dataclasses import replace

from vaultmind.model.catalogue import NodeFilter
from vaultmind.model.kinds import CLOSED_STATE_OF
from vaultmind.model.node import Node
from vaultmind.model.record import turn_of
from vaultmind.pipeline.batch import Batch
from vaultmind.pipeline.connector.closing import settled_by_turn
from vaultmind.pipeline.connector.reversals import reversals
from vaultmind.pipeline.linking import replaceable
from vaultmind.pipeline.model_scribe.request import spoken_before

_LATER_CLAIMS = 16
_LATER_TURNS = 100


def catch_up_with_later_turns(batch: Batch, record: Node, nodes: Sequence[Node]) -> None:
    for node in nodes:
        if (current := batch.index.get(node.id)) and current.is_live:
            _meet_later_claims(batch, current)
    if waiting := {node.id for node in nodes if node.type in CLOSED_STATE_OF and node.is_live}:
        _meet_later_turns(batch, record, waiting)


def _meet_later_claims(batch: Batch, node: Node) -> None:
    # A claim that was itself superseded since had still put an end to this one.
    wanted = NodeFilter(statuses=("active", "superseded"), since=node.created)
    for later in batch.index.similar(node.text, wanted, limit=_LATER_CLAIMS):
        if not spoken_before(batch.index, node, later):
            continue
        for kind, _ in reversals(later, [node]):
            record = batch.index.get(later.turn)
            may_replace = later.author == node.author and replaceable(batch, turn_of(record) if record else None)(node)
            kind = kind if may_replace else "contradicts"
            changed = [later.linked(kind, node.id)] if later.is_machine_made else []
            if kind == "supersedes":
                changed.append(replace(node, status="superseded", superseded_by=later.id))
            batch.commit(f"Connect {node.short_id} with the later {later.short_id}", changed)
            if kind == "supersedes":
                return


def _meet_later_turns(batch: Batch, record: Node, waiting: set[str]) -> None:
    wanted = NodeFilter(types=("turn",), sessions=(record.session,), since=record.created, for_agent=True)
    for later in batch.index.nodes(wanted)[:_LATER_TURNS]:
        if waiting and spoken_before(batch.index, record, later):
            settled = {node.id: node for node in settled_by_turn(turn_of(later), batch.index) if node.id in waiting}
            closed = [
                replace(node, state=CLOSED_STATE_OF[node.type], superseded_by=later.id) for node in settled.values()
            ]
            batch.commit(f"Close what the later turn {later.short_id} settled", closed)
            waiting -= settled.keys()
