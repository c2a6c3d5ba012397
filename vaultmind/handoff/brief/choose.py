"""Fills the room with the pieces that tell the most that is new, per byte."""

import heapq
from collections import defaultdict
from collections.abc import Sequence
from math import sqrt
from statistics import median

from vaultmind.handoff.brief.page import Page
from vaultmind.handoff.brief.pieces import Piece, Row, Section, clip, size_of

LEAST_WORTH = 1.1  # of a statement that competes for room
SPARE_WORTH = 0.5  # of one that takes what room is left; that stays empty rather than hold less
_OPENS_A_LINE = 3.0  # a lesser statement only joins a line that is there already
_OPENS_A_SPARE_LINE = 1.5
_OF_THE_USUAL = 0.85  # the same, where no cue lifts any statement, as in another language
_FOR_THE_PERSON = 0.8  # their words cannot be found again in the code
_MANY_LINES = 10  # with fewer to choose from, the bar comes down
_KNOWN_TERM = 0.35  # what a term counts once the brief has it
_REPEAT = 0.8  # of its terms in one piece already chosen
_CROWDING = 0.9  # for each piece that its speaker already has in the row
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


def fill(page: Page, pieces: Sequence[Piece], limit: int, *, inherited_room: int, least: float = LEAST_WORTH) -> None:
    """Greedy. A piece's gain falls as the page grows, so one is weighed again only when it reaches the top."""
    told = _Told(page, least)
    queue = [(-told.gain(each) / size_of(f" {each.text}"), index) for index, each in enumerate(pieces)]
    heapq.heapify(queue)
    bar = _bar(pieces) if least >= LEAST_WORTH else _OPENS_A_SPARE_LINE
    waiting: dict[Row, list[tuple[float, int]]] = defaultdict(list)
    while queue and not page.is_full(limit):
        entry = _, index = heapq.heappop(queue)
        piece = pieces[index]
        if piece in page.pieces or size_of(piece.text) > limit - page.size:
            continue
        is_slight = piece.worth < bar * (1 if piece.speaker.startswith("Agent") else _FOR_THE_PERSON)
        if is_slight and piece.row.section in _NARRATIVE and not page.held_in(piece.row):
            waiting[piece.row].append(entry)
            continue
        if not (gain := told.gain(piece)):
            continue
        wanted = page.missing(piece)
        cost = page.cost(wanted)
        if page.size + cost > limit or (piece.is_inherited and cost > inherited_room):
            continue
        gain += sum(map(told.gain, wanted[1:]))
        if queue and gain / cost < -queue[0][0]:
            heapq.heappush(queue, (-gain / cost, index))
            continue
        page.add(wanted)
        told.note(wanted)
        for entry in waiting.pop(piece.row, ()):
            heapq.heappush(queue, entry)
        inherited_room -= cost if piece.is_inherited else 0


def _bar(pieces: Sequence[Piece]) -> float:
    best: dict[Row, float] = defaultdict(float)
    for piece in pieces:
        if piece.row.section in _NARRATIVE:
            best[piece.row] = max(best[piece.row], piece.worth)
    usual = _OF_THE_USUAL * median(best.values() or [0.0])
    return min(_OPENS_A_LINE, usual) * sqrt(min(len(best) / _MANY_LINES, 1))


class _Told:
    """What the page says so far."""

    def __init__(self, page: Page, least: float) -> None:
        self._page, self._least = page, least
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
        worth = piece.worth * _CROWDING**crowd
        if worth < self._least:
            return 0.0
        news = len(piece.terms) - (1 - _KNOWN_TERM) * len(known)
        return float(worth * max(news, 1) ** 0.7 * min(len(piece.terms) / _WHOLE, 1) ** 0.5)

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
