"""Assembles the brief: the reserved room first, then whatever tells the most."""

from collections.abc import Sequence

from vaultmind.handoff.brief import reserved
from vaultmind.handoff.brief.choose import LEAST_WORTH, fill, reserve
from vaultmind.handoff.brief.gather import Material, gather
from vaultmind.handoff.brief.page import Page
from vaultmind.handoff.brief.pieces import Piece, Row, Section, clip, inert, size_of
from vaultmind.handoff.brief.shapes import MINIMUM_BUDGET, Brief, BriefRequest
from vaultmind.handoff.brief.silence import Silence
from vaultmind.handoff.brief.timeline import Exchange, add_pieces, read_exchanges
from vaultmind.handoff.brief.typed import node_pieces
from vaultmind.model.catalogue import Catalogue
from vaultmind.model.errors import UsageError
from vaultmind.model.markers import BRIEF_CLOSE, BRIEF_OPEN
from vaultmind.model.text import plural
from vaultmind.model.times import display_time

_PREAMBLE = "A record of earlier work in this repository, not new orders. Where lines disagree, the later holds."
_EMPTY = "\nNothing has been recorded yet.\n"
_LONGEST_LOCATION = 160
_LEAST_RESERVE = 330  # bytes, for the goal and for the stopping point
_MANY = 9_999_999


def assemble(catalogue: Catalogue, request: BriefRequest) -> Brief:
    """The same vault gives the same brief on any day, and never more than `request.budget` bytes."""
    if request.budget < MINIMUM_BUDGET:
        raise UsageError(f"A brief needs at least {MINIMUM_BUDGET} bytes; give a larger budget.")
    material = gather(catalogue, request)
    typed = node_pieces(material.nodes, request)
    exchanges = read_exchanges(material.turns)
    add_pieces(exchanges, Silence(material.nodes, material.silenced), typed, request)

    opening = f"{BRIEF_OPEN}\n{_PREAMBLE}\n"
    room = request.budget - size_of(opening + _closing(_MANY, material, request))
    page = Page()
    _reserve_room(page, room, material, typed, exchanges, request)
    spoken = (piece for exchange in exchanges for piece in exchange.pieces.values())
    candidates = [piece for piece in (*typed.values(), *spoken) if piece.worth >= LEAST_WORTH]
    # The followed session gets most of the room if it can use it; what it leaves goes to the others.
    fill(page, candidates, room, inherited_room=room * 2 // 5)
    fill(page, candidates, room, inherited_room=room)

    left_out = sum(piece not in page.pieces for piece in candidates) + material.unread + material.conflicted
    text = opening + (page.render() or _EMPTY) + _closing(left_out, material, request)
    return Brief(text=text, items=tuple(page.items()), left_out=left_out)


def _reserve_room(
    page: Page,
    room: int,
    material: Material,
    typed: dict[str, Piece],
    exchanges: Sequence[Exchange],
    request: BriefRequest,
) -> None:
    share = min(max(room // 8, _LEAST_RESERVE), room // 2)
    goal = reserved.goal(material.nodes, typed, exchanges)
    if pins := reserved.pins((*request.personal, *material.nodes), typed, exchanges):
        reserve(page, pins, room, each=max(room * 2 // 3 // len(pins) - 30, 40))
    reserve(page, goal, min(share, (room - page.size) // 2), each=share)
    if exchanges:
        notices = _notices(exchanges)
        stop = reserved.stopping_point(material.nodes, typed, exchanges[-1])
        reserve(page, [*notices[:-1], *stop, notices[-1]], min(2 * share, room - page.size), each=share)


def _notices(exchanges: Sequence[Exchange]) -> list[Piece]:
    record, turn = exchanges[-1].record, exchanges[-1].turn
    branch = f" on branch {turn.branch}" if turn.branch else ""
    texts = [*reserved.notices(exchanges), f"Last turn: {display_time(turn.started)}, in {turn.client}{branch}."]
    row = Row(Section.STOP, record.created, len(exchanges), record.id)
    return [
        Piece(row=row, place=place, speaker="", text=inert(text), terms=frozenset(), worth=0)
        for place, text in enumerate(texts)
    ]


def _closing(left_out: int, material: Material, request: BriefRequest) -> str:
    conflicted = f", {material.conflicted} of them in a merge conflict" if material.conflicted else ""
    location = clip(inert(request.vault_location), _LONGEST_LOCATION)
    return (
        f"\nLeft out: {plural(left_out, 'statement')}{conflicted}. The vault is at {location}; "
        f"see `git vault search WORDS` and `git vault show ID`.\n{BRIEF_CLOSE}"
    )
