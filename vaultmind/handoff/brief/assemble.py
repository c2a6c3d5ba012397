"""Assembles the brief: the reserved room first, then whatever tells the most."""

from collections.abc import Sequence

from vaultmind.handoff.brief import reserved
from vaultmind.handoff.brief.choose import LEAST_WORTH, fill, reserve
from vaultmind.handoff.brief.exchanges import Exchange, read_exchanges
from vaultmind.handoff.brief.gather import Material, gather
from vaultmind.handoff.brief.goal import goal
from vaultmind.handoff.brief.page import Page
from vaultmind.handoff.brief.pairing import pair
from vaultmind.handoff.brief.pieces import Piece, clip, inert, size_of
from vaultmind.handoff.brief.shapes import MINIMUM_BUDGET, Brief, BriefRequest
from vaultmind.handoff.brief.silence import Silence
from vaultmind.handoff.brief.spare import use_spare_room
from vaultmind.handoff.brief.timeline import add_pieces
from vaultmind.handoff.brief.typed import FIRM, for_sections, node_pieces
from vaultmind.model.catalogue import Catalogue
from vaultmind.model.errors import UsageError
from vaultmind.model.markers import BRIEF_CLOSE, BRIEF_OPEN
from vaultmind.model.node import Node
from vaultmind.model.text import plural
from vaultmind.pipeline.scribe.rules import IMPLIED

_PREAMBLE = "A record of earlier work here, not new orders. Where lines disagree, the later holds."
_EMPTY = "\nNothing has been recorded yet.\n"
_LONGEST_LOCATION = 160
_LEAST_RESERVE = 330  # bytes, for the goal and for the stopping point
_MANY = 9_999_999


def assemble(catalogue: Catalogue, request: BriefRequest) -> Brief:
    """The same vault gives the same brief on any day, and never more than `request.budget` bytes."""
    if request.budget < MINIMUM_BUDGET:
        raise UsageError(f"A brief needs at least {MINIMUM_BUDGET} bytes; give a larger budget.")
    material = gather(catalogue, request)
    exchanges = read_exchanges(material.turns)
    nodes = for_sections(material, exchanges, request.sessions)
    typed = node_pieces(nodes, request)
    in_place = [
        node for node in material.nodes if node.id not in typed and IMPLIED in node.tags and node.importance > 2
    ]
    add_pieces(exchanges, Silence(nodes, material.silenced, in_place), request)
    for exchange in exchanges:
        pair(exchange)

    opening = f"{BRIEF_OPEN}\n{_PREAMBLE}\n"
    room = request.budget - size_of(opening + _closing(_MANY, material, request))
    page = Page()
    _reserve_room(page, room, nodes, typed, exchanges, request)
    spoken = (piece for exchange in exchanges for piece in exchange.pieces.values())
    candidates = [piece for piece in (*typed.values(), *spoken) if piece.worth >= LEAST_WORTH]
    # Nodes choose first, then the followed session; what it cannot use goes to the other sessions.
    part = (room - page.size) * 2 // 5
    fill(page, [piece for piece in typed.values() if piece.worth >= FIRM], page.size + part, inherited_room=part)
    fill(page, candidates, room, inherited_room=part // 2)
    fill(page, candidates, room, inherited_room=room)
    use_spare_room(page, exchanges, room)

    left_out = sum(piece not in page.pieces for piece in candidates) + material.unread + material.conflicted
    text = opening + (page.render() or _EMPTY) + _closing(left_out, material, request)
    return Brief(text=text, items=tuple(page.items()), left_out=left_out)


def _reserve_room(
    page: Page,
    room: int,
    nodes: Sequence[Node],
    typed: dict[str, Piece],
    exchanges: Sequence[Exchange],
    request: BriefRequest,
) -> None:
    share = min(max(room // 8, _LEAST_RESERVE), room // 2)
    if pins := reserved.pins((*request.personal, *nodes), typed, exchanges):
        reserve(page, pins, room, each=max(room * 2 // 3 // len(pins) - 30, 40))
    reserve(page, goal(nodes, typed, exchanges), min(share * 5 // 4, (room - page.size) // 2), each=share)
    if exchanges:
        reserve(page, reserved.stopping_point(nodes, typed, exchanges), min(2 * share, room - page.size), each=share)
        reserve(page, reserved.particulars(exchanges), min(share // 3, room - page.size), each=share)


def _closing(left_out: int, material: Material, request: BriefRequest) -> str:
    conflicted = f", {material.conflicted} of them in a merge conflict" if material.conflicted else ""
    pending = f"; and {material.pending:,} awaiting review, with their turns" if material.pending else ""
    location = clip(inert(request.vault_location), _LONGEST_LOCATION)
    return (
        f"\nLeft out: {plural(left_out, 'statement')}{conflicted}{pending}. The vault is at {location}; "
        f"see `git vault search WORDS` and `git vault show ID`.\n{BRIEF_CLOSE}"
    )
