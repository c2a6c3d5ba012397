"""Which earlier claims a turn takes back, though it puts no claim in their place."""

from vaultmind.model.catalogue import Catalogue, NodeFilter
from vaultmind.model.identity import hash_of, turn_hash
from vaultmind.model.kinds import STANDING_TYPES
from vaultmind.model.node import Node
from vaultmind.model.turn import Turn
from vaultmind.pipeline.scribe.phrases import Cue
from vaultmind.pipeline.scribe.reactions import disputes_a_cause, objection_in
from vaultmind.pipeline.scribe.rules import REJECTED_APPROACH
from vaultmind.pipeline.scribe.statements import statements

_MOST_OF_A_TURN = 12


def retracted_by_turn(turn: Turn, catalogue: Catalogue) -> list[Node]:
    """A rollback undoes what the agent reported. A diagnosis falls when it is denied, or its cure changes nothing."""
    said = statements(turn.said_by("user"))
    objection = objection_in(said, turn)
    types = ["fact", "decision"] if objection and objection.has(Cue.UNDO) else []
    types += ["gotcha"] if disputes_a_cause(said, turn) else []
    if not types or not turn.previous_key:
        return []
    wanted = NodeFilter(types=types, sessions=(turn.session,), speaker="agent", until=turn.started)
    return [
        node
        for node in catalogue.nodes(wanted, newest=_MOST_OF_A_TURN)
        if hash_of(node.turn) == turn_hash(turn.client, turn.previous_key)
        and node.is_machine_made
        and REJECTED_APPROACH not in node.tags
    ]


def rewound_by_turn(turn: Turn, catalogue: Catalogue) -> list[Node]:
    """What was decided or left open in the turns that it takes back. A rule or a trap outlives a rewind."""
    first = catalogue.with_hash(turn_hash(turn.client, turn.rewinds)) if turn.rewinds else None
    if first is None:
        return []
    since = catalogue.nodes(NodeFilter(sessions=(turn.session,), since=first.created, until=turn.started))
    made = (node for node in since if node.is_machine_made and node.created < turn.started)
    return [node for node in made if node.turn and node.type not in STANDING_TYPES]
