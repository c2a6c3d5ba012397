"""Uses the room that the weighty statements leave. Worth is only an estimate, and a fact left out is lost."""

from collections.abc import Sequence

from vaultmind.handoff.brief import worth
from vaultmind.handoff.brief.choose import SPARE_WORTH, fill
from vaultmind.handoff.brief.exchanges import Exchange
from vaultmind.handoff.brief.page import Page
from vaultmind.handoff.brief.pieces import Piece
from vaultmind.pipeline.scribe.phrases import Cue

_A_SUBJECT = 3  # terms; "how is it going?" has none


def use_spare_room(page: Page, exchanges: Sequence[Exchange], room: int) -> None:
    """First for the answers that lines on the page lack, then for lesser statements of the followed session."""
    answers = dict.fromkeys(piece.answer for piece in page.pieces if piece.answer and piece.answer.row == piece.row)
    fill(page, list(answers), room, inherited_room=0, least=SPARE_WORTH)
    if not page.is_full(room):
        lesser = [piece for exchange in exchanges for piece in _lesser(exchange, page)]
        fill(page, lesser, room, inherited_room=0, least=SPARE_WORTH)


def _lesser(exchange: Exchange, page: Page) -> list[Piece]:
    """Whole statements that still hold. Advice is none: it counts only if it was taken, and then a node has it."""
    found = [
        piece
        for statement, piece in exchange.pieces.items()
        if piece.worth >= SPARE_WORTH
        and not (piece in page.pieces or piece.is_overtaken or piece.challenged_in or statement.has(Cue.RECOMMENDS))
        and worth.reads_alone(statement)
        and (piece.needs or not statement.points_back)
    ]
    prompt = exchange.shown(exchange.prompt)
    if not prompt or exchange.turn.files or exchange.turn.said_by("pasted") or page.held_in(prompt[0].row):
        return found
    # Talk, unlike a report or a diagnosis, makes no sense without what it replies to.
    asked = max(prompt, key=lambda piece: piece.worth)
    for piece in found:
        piece.needs.append(asked)
    return found if asked.worth >= SPARE_WORTH and len(asked.terms) >= _A_SUBJECT else []
