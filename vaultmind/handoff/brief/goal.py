"""What the work is for. Few people say so outright."""

from collections.abc import Mapping, Sequence

from vaultmind.handoff.brief.exchanges import Exchange
from vaultmind.handoff.brief.pieces import Piece, Section
from vaultmind.model.node import Node
from vaultmind.pipeline.scribe.phrases import Cue
from vaultmind.pipeline.scribe.rules import OPENING_REQUEST

_OPENING_TURNS = 3


def current_goals(nodes: Sequence[Node], exchanges: Sequence[Exchange]) -> list[Node]:
    """Every goal that a person wrote down, and the latest that the sessions in view set themselves.

    A session that opens with no request of its own, as after a hand-off, goes on with the goal before it.
    """
    goals = [node for node in nodes if node.type == "goal"]
    extracted = [node for node in goals if node.is_machine_made]
    in_view = {exchange.record.session for exchange in exchanges}
    own = [node for node in extracted if node.session in in_view]
    if not own and exchanges and not any(each.substance for each in exchanges[0].prompt):
        first = exchanges[0].record
        earlier = [node for node in extracted if node.created <= first.created and node.author == first.author]
        own = [node for node in earlier if node.session == earlier[-1].session]
    stated = [node for node in own if OPENING_REQUEST not in node.tags]
    kept = {node.id for node in (*stated[-2:], *own[-1:])}
    return [node for node in goals if node.id in kept or not node.is_machine_made]


def goal(nodes: Sequence[Node], typed: Mapping[str, Piece], exchanges: Sequence[Exchange]) -> list[Piece]:
    """The latest intent and goals, the most needed first; and where no goal was stated, how the work began."""
    goals = [node for node in nodes if node.type == "goal"]
    intents = [node for node in nodes if node.type == "intent"]
    pieces = [typed[node.id] for node in (*intents[-1:], *reversed(goals))]
    if all(OPENING_REQUEST in node.tags for node in goals):
        pieces += _opening(goals[-1] if goals else None, exchanges[:-1])
    return pieces


def _opening(request: Node | None, exchanges: Sequence[Exchange]) -> list[Piece]:
    """Moves the first words of the work to the goal: those that lead up to the request, if there is one."""
    for exchange in exchanges:
        said = [each for each in exchange.prompt if each in exchange.pieces and each.terms and not each.has(Cue.ROLE)]
        if request and exchange.record.id == request.turn:
            said = [each for each in said if each.start < each.source.find(request.quote) and each.substance]
        elif request or exchange.turn.ordinal > _OPENING_TURNS or not any(each.substance for each in said):
            continue
        pieces = exchange.shown(said[:2])
        for piece in pieces:
            piece.row = piece.row._replace(section=Section.GOAL, sequence=-1, remark="how it began")
            piece.needs.clear()
        return pieces
    return []
