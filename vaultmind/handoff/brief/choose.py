"""Fills the room with the pieces that tell the most that is new, per byte."""

import heapq
from collections import defaultdict
from collections.abc import Sequence

from vaultmind.handoff.brief.page import Page
from vaultmind.handoff.brief.pieces import Piece, Section, clip, size_of

LEAST_WORTH = 1.1  # room is left empty rather than filled with less
_KNOWN_TERM = 0.35  # what a term counts once the brief has it
_REPEAT = 0.8  # of its terms in one piece already chosen
_CROWDING = 0.85  # for each piece that its speaker already has in the row
_WHOLE = 5  # terms; a shorter statement says little, however cheap
_SHORTEST_CLIP = 40
_NARRATIVE = (Section.EARLIER, Section.TIMELINE, Section.STOP)


def reserve(page: Page, pieces: Sequence[Piece], room: int, *, each: int) -> None:
    """Add each piece within `room` more bytes, cut to `each` bytes; alone if what it needs does not fit."""
    limit = page.size + room
    for piece in pieces:
        if piece in page.pieces:
            continue
        piece.text = clip(piece.text, each)
        wanted = page.missing(piece)
        if page.size + page.cost(wanted) > limit:
            wanted = [piece]
        spare = limit - page.size - page.cost(wanted)
        if spare < 0 and size_of(piece.text) + spare >= _SHORTEST_CLIP and not page.held_in(piece.row):
            piece.text = clip(piece.text, size_of(piece.text) + spare - 1)
        if page.size + page.cost(wanted) <= limit:
            page.add(wanted)


def fill(page: Page, pieces: Sequence[Piece], limit: int, *, inherited_room: int) -> None:
    """Greedy. A piece's gain falls as the page grows, so one is weighed again only when it reaches the top."""
    told = _Told(page)
    queue = [(-told.gain(each) / size_of(f" {each.text}"), index) for index, each in enumerate(pieces)]
    heapq.heapify(queue)
    while queue and limit - page.size > _SHORTEST_CLIP // 2:
        _, index = heapq.heappop(queue)
        piece = pieces[index]
        if piece in page.pieces or size_of(piece.text) > limit - page.size:
            continue
        wanted = page.missing(piece)
        cost, gain = page.cost(wanted), told.gain(piece)
        if not gain or page.size + cost > limit or (piece.is_inherited and cost > inherited_room):
            continue
        gain += sum(map(told.gain, wanted[1:]))
        if queue and gain / cost < -queue[0][0]:
            heapq.heappush(queue, (-gain / cost, index))
            continue
        page.add(wanted)
        told.note(wanted)
        inherited_room -= cost if piece.is_inherited else 0


class _Told:
    """What the page says so far."""

    def __init__(self, page: Page) -> None:
        self._page = page
        self._by_term: dict[str, list[Piece]] = defaultdict(list)
        self.note(list(page.pieces))

    def note(self, pieces: Sequence[Piece]) -> None:
        for piece in pieces:
            for term in piece.terms:
                self._by_term[term].append(piece)

    def gain(self, piece: Piece) -> float:
        known = [term for term in piece.terms if term in self._by_term]
        if self._repeats(piece, known):
            return 0.0
        crowd = sum(each.speaker == piece.speaker for each in self._page.held_in(piece.row))
        news = len(piece.terms) - (1 - _KNOWN_TERM) * len(known)
        return float(piece.worth * _CROWDING**crowd * max(news, 1) ** 0.7 * min(len(piece.terms) / _WHOLE, 1) ** 0.5)

    def _repeats(self, piece: Piece, known: Sequence[str]) -> bool:
        """An agent says things again in other words. From anyone else, one new word may be the whole point."""
        may_reword = piece.speaker.startswith("Agent") and piece.row.section in _NARRATIVE
        enough = len(piece.terms) * (_REPEAT if may_reword else 1)
        if not known or len(known) < enough:
            return False
        others = {other for term in known for other in self._by_term[term] if other not in piece.needs}
        return any(len(piece.terms & other.terms) >= enough and not _may_differ(piece, other) for other in others)


def _may_differ(piece: Piece, other: Piece) -> bool:
    """Nearly the same terms, but one of the two denies them, or gives another number."""
    return piece.denies != other.denies or any(term[0].isdigit() for term in piece.terms - other.terms)
