"""Ties each piece of a turn to what a reader needs beside it."""

import re
from itertools import pairwise

from vaultmind.handoff.brief import worth
from vaultmind.handoff.brief.exchanges import Exchange
from vaultmind.handoff.brief.pieces import inert, size_of
from vaultmind.model.text import shorten
from vaultmind.pipeline.scribe.answers import is_short_answer, numbered
from vaultmind.pipeline.scribe.phrases import Cue
from vaultmind.pipeline.scribe.statements import Statement

_BARE_ANSWER = re.compile(r"(?:yes|yeah|yep|no|nope|not|because|exactly|correct|just|only)\b", re.IGNORECASE)
_FRAGMENT = 5  # terms; a shorter statement seldom reads alone
_AN_ANSWER = 0.4  # the least worth of one
_PROMPTS_IN_A_BRIEF = 40  # a prompt within this part of the budget is short
_TAKING_BACK = frozenset({Cue.REVERSAL, Cue.CORRECTION, Cue.OBJECTION})
_LONGEST_SUBJECT = 50
_NUMBER_LABEL = re.compile(r"^(?:\w+ )?\d+[.:)] ")
_WITHOUT_CONTEXT = 0.5


def tie(exchange: Exchange, previous: Exchange | None, budget: int) -> None:
    _tie_within_message(exchange)
    _tie_prompt(exchange, budget // _PROMPTS_IN_A_BRIEF)
    _tie_answer_to_question(exchange)
    if previous and previous.record.session == exchange.record.session:
        _name_numbered_answers(exchange, previous)


def _tie_within_message(exchange: Exchange) -> None:
    for message in (exchange.prompt, *exchange.narration, exchange.reply):
        for above, statement in zip((None, *message), message, strict=False):
            piece, context = exchange.pieces.get(statement), _context_of(statement, above)
            if piece is None or context is None:
                continue
            if context in exchange.pieces and not (statement.line.after_code and statement.before is None):
                piece.needs.append(exchange.pieces[context])
            else:
                piece.worth *= _WITHOUT_CONTEXT


def _context_of(statement: Statement, above: Statement | None) -> Statement | None:
    before, lead_in = statement.before, statement.lead_in
    if before is None and lead_in is not None:
        return lead_in if statement.is_fragment or _bears_on_its_items(lead_in) else None
    if statement.points_back:
        return above if above and above.substance else None
    if before is not None and len(statement.terms) < _FRAGMENT and before.substance:
        return before
    while before is not None and before.before is not None:
        before = before.before
    if statement.line.kind == "item":
        return before
    # What follows "Point 3: Windows support" seldom names its subject again.
    heading = statement.heading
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
        each for each in exchange.prompt if each in exchange.pieces and (each.substance or each.cues & _TAKING_BACK)
    ]
    is_short = size_of(exchange.turn.said_by("user")) <= short and not exchange.turn.said_by("pasted")
    for first, second in pairwise(said):
        if is_short or second.cues & _TAKING_BACK:
            exchange.pieces[first].needs.append(exchange.pieces[second])
            exchange.pieces[second].needs.append(exchange.pieces[first])


def _tie_answer_to_question(exchange: Exchange) -> None:
    """A question is not shown as if unanswered, nor a bare "yes" without what was asked."""
    asked = [each for each in exchange.prompt if each in exchange.pieces and each.substance]
    questions = [each for each in asked if each.is_question]
    replies = (each for each in exchange.reply if each in exchange.pieces)
    answer = next((each for each in replies if exchange.pieces[each].worth >= _AN_ANSWER), None)
    verdict = exchange.reply[0] if exchange.reply and _BARE_ANSWER.match(exchange.reply[0].text) else None
    if questions and verdict and verdict in exchange.pieces and verdict is not answer:
        if answer is not None:
            exchange.pieces[answer].needs.append(exchange.pieces[verdict])
        answer = verdict
    if answer is None or not asked:
        # The answer is in a section, or was taken back: alone, the question would pass for open.
        for question in questions if exchange.reply else ():
            exchange.pieces[question].worth *= _WITHOUT_CONTEXT if exchange.turn.files else 0
        return
    for said in asked:
        is_reaction = is_short_answer(said.quote) and not said.line.number and len(said.substance) < _FRAGMENT
        if is_reaction or (said.is_question and not exchange.turn.files and not said.has(Cue.OPINION)):
            exchange.pieces[said].needs.append(exchange.pieces[answer])
    if answer.points_back or _BARE_ANSWER.match(answer.text) or len(answer.terms) < _FRAGMENT:
        exchange.pieces[answer].needs.append(exchange.pieces[(questions or asked)[-1]])


def _name_numbered_answers(exchange: Exchange, previous: Exchange) -> None:
    """An answer such as "3. yes, skip it" gets the subject of the third point of the reply before it."""
    items = [each for each in exchange.prompt if each.line.number and each.before is None]
    if not items or items[0] is not exchange.prompt[0]:
        return
    for item in items:
        subject = numbered(previous.reply, item.line.number)
        if subject in previous.pieces and item in exchange.pieces:
            piece = exchange.pieces[item]
            name = shorten(_NUMBER_LABEL.sub("", subject.text), _LONGEST_SUBJECT).rstrip(".:")
            piece.text = f'On "{inert(name)}": {piece.text}'
            piece.needs += exchange.shown([each for each in exchange.prompt if each.before is item])
            piece.terms |= subject.terms
            piece.worth = max(piece.worth, worth.PERSON)
