"""Ties each piece of a turn to what a reader needs beside it."""

import re
from itertools import pairwise

from vaultmind.handoff.brief.exchanges import Exchange
from vaultmind.handoff.brief.pieces import size_of
from vaultmind.pipeline.scribe.answers import is_short_answer
from vaultmind.pipeline.scribe.phrases import Cue
from vaultmind.pipeline.scribe.statements import Statement

_BARE_ANSWER = re.compile(r"(?:yes|yeah|yep|no|nope|not|because|exactly|correct|just|only)\b", re.IGNORECASE)
_FRAGMENT = 5  # terms; a shorter statement seldom reads alone
_READS_WELL = 0.9  # the least worth of a statement that is brought along
_PROMPTS_IN_A_BRIEF = 40  # a prompt within this part of the budget is short
_TAKING_BACK = frozenset({Cue.REVERSAL, Cue.CORRECTION, Cue.OBJECTION})
_WITHOUT_CONTEXT = 0.5


def tie(exchange: Exchange, budget: int) -> None:
    _tie_within_message(exchange)
    _tie_answer_to_question(exchange)
    _tie_prompt(exchange, budget // _PROMPTS_IN_A_BRIEF)


def _tie_within_message(exchange: Exchange) -> None:
    for message in (exchange.prompt, *exchange.narration, exchange.reply):
        for above, statement in zip((None, *message), message, strict=False):
            piece, context = exchange.pieces.get(statement), _context_of(statement, above)
            if piece is None or context is None:
                continue
            if context in exchange.pieces and _is_enough(context, statement):
                piece.needs.append(exchange.pieces[context])
            else:
                piece.worth *= _WITHOUT_CONTEXT


def _is_enough(context: Statement, statement: Statement) -> bool:
    """A "that" may stand for a block of code or a whole list, and the scrap just above it does not explain it."""
    if statement.before is not None or (context is statement.lead_in and not statement.line.after_code):
        return True
    is_scrap = statement.points_back and (context.is_fragment or len(context.substance) < 2)
    return not (statement.line.after_code or is_scrap)


def _context_of(statement: Statement, above: Statement | None) -> Statement | None:
    before, lead_in = statement.before, statement.lead_in
    if before is None and lead_in is not None:
        return lead_in if statement.is_fragment or statement.text[0].islower() or _bears_on_its_items(lead_in) else None
    if statement.points_back:
        return above
    if before is not None and len(statement.terms) < _FRAGMENT and before.substance:
        return before
    while before is not None and before.before is not None:
        before = before.before
    if statement.line.kind == "item":
        return before
    # What follows "Point 3: Windows support" seldom names its subject again.
    heading = statement.heading if statement.line.kind != "heading" else None
    return heading if heading and heading.line.number and not heading.has(Cue.NARRATION) else None


def _bears_on_its_items(lead_in: Statement) -> bool:
    """A list under "Removed from the plan:" needs those words; one under "Here is a summary:" does not."""
    if lead_in.has(Cue.NEGATION, Cue.NEXT_STEP, Cue.ALTERNATIVES, Cue.CAVEAT):
        return True
    is_title = lead_in.line.kind == "heading" and not lead_in.text.endswith(":")
    return bool(lead_in.substance) and not lead_in.has(Cue.POINTER, Cue.CHEER, Cue.NARRATION) and not is_title


def _tie_prompt(exchange: Exchange, short: int) -> None:
    """A short prompt is one thought; and what the person took back is not shown without the taking back."""
    said = [
        each
        for each in exchange.prompt
        if each in exchange.pieces and (exchange.pieces[each].worth >= _READS_WELL or each.cues & _TAKING_BACK)
    ]
    is_short = size_of(exchange.turn.said_by("user")) <= short and not exchange.turn.said_by("pasted")
    for first, second in pairwise(said):
        if is_short or second.cues & _TAKING_BACK:
            exchange.pieces[first].needs.append(exchange.pieces[second])
            exchange.pieces[second].needs.append(exchange.pieces[first])


def _tie_answer_to_question(exchange: Exchange) -> None:
    """A question is not shown as if unanswered, nor a bare "yes" without what was asked."""
    pieces = exchange.pieces
    asked = [each for each in exchange.prompt if each in pieces and pieces[each].worth >= _READS_WELL]
    questions = [each for each in asked if each.is_question]
    verdict = next((each for each in exchange.reply[:1] if each in pieces and _BARE_ANSWER.match(each.text)), None)
    for said in asked:
        is_reaction = is_short_answer(said.quote) and not said.line.number and len(said.substance) < _FRAGMENT
        if not is_reaction and (
            not said.is_question or (exchange.turn.files and said.has(Cue.REQUEST)) or said.has(Cue.OPINION)
        ):
            continue
        if answer := _answer_to(said, exchange, verdict):
            pieces[said].needs.append(pieces[answer])
        elif exchange.reply:
            # The answer is in a section, or was taken back: alone, the question would pass for open.
            is_met_by_edits = exchange.turn.files and exchange.shown(exchange.reply)
            pieces[said].worth *= _WITHOUT_CONTEXT if is_reaction or is_met_by_edits else 0
    for opening in exchange.reply[:1]:
        if opening in pieces and (opening is verdict or opening.points_back):
            if questions:
                pieces[opening].needs.append(pieces[questions[-1]])
                pieces[questions[-1]].needs += [pieces[opening]] if opening is verdict else []
            else:
                pieces[opening].worth *= _WITHOUT_CONTEXT
            if opening is verdict and len(opening.substance) < _FRAGMENT // 2:
                pieces[opening].needs += exchange.shown([each for each in exchange.reply[1:2] if not each.introduces])


def _answer_to(said: Statement, exchange: Exchange, verdict: Statement | None) -> Statement | None:
    """The statement that says the most on what was asked. After a yes or no, that need not use the same words."""

    def fit(statement: Statement) -> float:
        shared = len(said.substance & statement.substance)
        is_opening = statement in exchange.reply[: 2 if verdict else 1]
        return exchange.pieces[statement].worth * (min(shared, 3) + is_opening)

    whole = [each for each in exchange.reply if each in exchange.pieces and exchange.pieces[each].worth >= _READS_WELL]
    whole = [each for each in whole if each is not verdict or len(each.substance) > 1]
    best = max(whole, key=fit, default=None)
    return best if best and fit(best) else None
