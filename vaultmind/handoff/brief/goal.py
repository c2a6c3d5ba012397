"""What the work is for. Few people say so outright."""

from collections.abc import Mapping, Sequence

from vaultmind.handoff.brief.current import LONG_SESSION, OPENING_TURNS, TURNED_TO, asks_for_work, current_work, moved
from vaultmind.handoff.brief.exchanges import Exchange
from vaultmind.handoff.brief.pieces import Piece, Section
from vaultmind.model.node import Node
from vaultmind.pipeline.scribe.phrases import Cue
from vaultmind.pipeline.scribe.rules import OPENING_REQUEST
from vaultmind.pipeline.scribe.words import ROUTINE, share

_WHOLE = 3  # terms
_IN_PLAY = 0.4  # of the opening's terms


def current_goals(nodes: Sequence[Node], exchanges: Sequence[Exchange], followed: Sequence[str]) -> list[Node]:
    """Every goal that a person wrote down, and the latest that the sessions in view set themselves.

    A session that opens with no request of its own, as after a hand-off, goes on with the goal before it.
    """
    goals = [node for node in nodes if node.type == "goal"]
    extracted = [node for node in goals if node.is_machine_made]
    in_view = {*followed, *(exchange.record.session for exchange in exchanges)}  # its turns may all be withheld
    own = [node for node in extracted if node.session in in_view]
    if not own and exchanges and not any(each.substance for each in exchanges[0].prompt):
        first = exchanges[0].record
        earlier = [node for node in extracted if node.created <= first.created and node.author == first.author]
        own = [node for node in earlier if node.session == earlier[-1].session]
    stated = [node for node in own if OPENING_REQUEST not in node.tags]
    kept = {node.id for node in (*stated[-2:], *own[-1:])}
    return [node for node in goals if node.id in kept or not node.is_machine_made]


def goal(nodes: Sequence[Node], typed: Mapping[str, Piece], exchanges: Sequence[Exchange]) -> list[Piece]:
    """The most needed first: what the person has stated as the goal, then what the work has turned to since."""
    goals = [node for node in nodes if node.type == "goal"]
    intents = [node for node in nodes if node.type == "intent"]
    stated = [*intents[-1:], *(node for node in reversed(goals) if OPENING_REQUEST not in node.tags)]
    since = max((node.created for node in stated), default=None)
    current = current_work([each for each in exchanges if since is None or each.record.created > since])
    if stated:
        return [*(typed[node.id] for node in stated), *current]
    request = goals[-1] if goals else None
    has_moved_on = any(piece.row.label != "background" for piece in current)
    opening = [each for each in _opening(request, exchanges[:-1], has_moved_on=has_moved_on) if each not in current]
    opening += [typed[request.id]] if request else []
    if not opening or (has_moved_on and not request and not _is_still_in_play(opening, exchanges)):
        return current
    # One line, under the request's id. It needs no label while the work has not turned from it.
    row = opening[-1].row._replace(section=Section.TIMELINE)
    for place, piece in enumerate(opening):
        piece.row, piece.place = row, place
    is_the_aim = request is not None and not any(piece.row.label in TURNED_TO for piece in current)
    opening = moved(opening, "" if is_the_aim else "how it began")[::-1]
    return [*opening, *current] if is_the_aim else [*current, *opening]


def _is_still_in_play(opening: Sequence[Piece], exchanges: Sequence[Exchange]) -> bool:
    lately = {term for each in exchanges[-LONG_SESSION:] for said in each.reply for term in said.substance}
    subjects = {term for piece in opening for term in piece.terms} - ROUTINE
    return len(subjects) >= _WHOLE and share(subjects, lately) >= _IN_PLAY


def _opening(request: Node | None, exchanges: Sequence[Exchange], *, has_moved_on: bool) -> list[Piece]:
    """The first words of the work: those that lead up to the request, if there is one."""
    for exchange in exchanges:
        said = [each for each in exchange.prompt if each in exchange.pieces and each.terms and not each.has(Cue.ROLE)]
        if request and exchange.record.id == request.turn:
            said = [each for each in said if each.start < each.source.find(request.quote) and each.substance]
        elif request or exchange.turn.ordinal > OPENING_TURNS or not any(each.substance for each in said):
            continue
        is_mere_remark = has_moved_on and not request and not any(map(asks_for_work, said))
        return [] if is_mere_remark else exchange.shown(said[:2])
    return []
