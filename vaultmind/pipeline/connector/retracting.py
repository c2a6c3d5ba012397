"""Which of the agent's claims in the turn before this turn takes back, though it puts no claim in their place."""

from vaultmind.model.catalogue import Catalogue, NodeFilter
from vaultmind.model.identity import hash_of, turn_hash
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
