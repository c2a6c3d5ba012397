"""Which words of a reply answer the prompt. A reader takes whatever follows a question for its answer."""

from vaultmind.handoff.brief import worth
from vaultmind.handoff.brief.choose import SPARE_WORTH
from vaultmind.handoff.brief.exchanges import Exchange
from vaultmind.handoff.brief.pieces import Piece
from vaultmind.pipeline.scribe.phrases import Cue

_OPENING = 3  # statements
_ON_THE_SUBJECT = 2  # terms shared with the prompt
_PLAINLY_ON_IT = 3


def pair(exchange: Exchange) -> None:
    """A statement is an aside unless it opens the reply or uses the prompt's words. The best other is the answer."""
    asked = frozenset(term for each in exchange.prompt if each in exchange.pieces for term in each.substance)
    opening = [each for each in exchange.reply[:_OPENING] if each.substance and not each.has(Cue.CHEER)]
    opening = [each for each in opening if each.lead_in is None]  # an item opens it only if its lead-in does
    fits: dict[Piece, float] = {}
    for statement in exchange.agents_words:
        if piece := exchange.pieces.get(statement):
            shared = min(len(asked & statement.substance), _PLAINLY_ON_IT)
            is_opening = statement in opening or statement.lead_in in opening
            piece.is_aside = not is_opening and shared < min(_ON_THE_SUBJECT, len(asked))
            is_sound = piece.worth >= SPARE_WORTH and not piece.is_overtaken and worth.reads_alone(statement)
            if is_sound and not piece.is_aside:
                fits[piece] = (shared + _ON_THE_SUBJECT * is_opening) * piece.worth**0.5
    answer = max(fits, key=fits.__getitem__, default=None)
    for piece in exchange.pieces.values():
        piece.answer = answer
