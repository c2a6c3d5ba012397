"""What later turns say of earlier ones: a reply refuted or rolled back, a draft redone, a name retired."""

import re
from collections.abc import Sequence

from vaultmind.handoff.brief.exchanges import Exchange
from vaultmind.pipeline.scribe.answers import is_go_ahead
from vaultmind.pipeline.scribe.phrases import Cue
from vaultmind.pipeline.scribe.reactions import disputes_a_cause, granted_doubt, is_a_guess, objection_in, title_of
from vaultmind.pipeline.scribe.statements import Statement
from vaultmind.pipeline.scribe.words import share

_DOUBTED = 0.5
_OVERTAKEN = 0.25
_REACH = 4  # turns, from a claim to what may take it back
_OPENING = 2  # statements
_A_CLAIM = 3  # terms
_SAME_SUBJECT = 0.5  # of the terms of a draft, a claim or an objection
_RETIRED = re.compile(
    r"\b(?:removed|dropped|deleted|replaced|renamed|reverted|added back|instead of|better than|no more|the old|"
    r"no longer \w+) (?:\w+ ){0,2}`([^`]{4,})`|`([^`]{4,})` (?:\w+ )?(?:is|are) (?:also |now )?"
    r"(?:gone|stale|obsolete|redundant|unnecessary)",
    re.IGNORECASE,
)


def discount_the_overtaken(exchanges: Sequence[Exchange]) -> None:
    """Lowers the worth of the agent's statements that no longer hold; to nothing where the person refuted them."""
    retired: set[str] = set()
    drafts: list[frozenset[str]] = []
    later: list[Exchange] = []  # of the same session, the nearest first
    for exchange in reversed(exchanges):
        if later and later[0].record.session != exchange.record.session:
            later, drafts = [], []
        factor = _reception(exchange, later[0]) if later else 1.0
        if title_of(exchange.reply):
            draft = frozenset(term for each in exchange.reply for term in each.substance)
            factor *= _OVERTAKEN if any(share(draft, other) >= _SAME_SUBJECT for other in drafts) else 1
            drafts.append(draft)
        challenges = _challenges(exchange, later)
        for statement, piece in exchange.pieces.items():
            is_agents = statement not in exchange.prompt
            part = factor if is_agents else 1
            if statement in challenges:
                left, by = challenges[statement]
                part, piece.challenged_in = part * left, by.record.short_id
            if piece.worth and any(name in statement.text for name in retired):
                part *= _OVERTAKEN if is_agents else _DOUBTED
            piece.worth, piece.is_overtaken = piece.worth * part, part < _DOUBTED
        for statement in (*exchange.prompt, *exchange.reply):
            if "`" in statement.text and not (statement.is_question or statement.has(Cue.SUPPOSING, Cue.OFFER)):
                names = map("".join, _RETIRED.findall(statement.text))
                retired.update(name for name in names if not (name.isalpha() and name.islower()))  # a word lives on
        later = [exchange, *later[: _REACH - 1]]


def _reception(exchange: Exchange, following: Exchange) -> float:
    """A guess matters only until the next turn tests it, and so does advice that is met with one more paste."""
    if is_a_guess(exchange.reply):
        return _OVERTAKEN
    is_advice = not exchange.turn.files and exchange.turn.said_by("pasted") and following.turn.said_by("pasted")
    return _DOUBTED if is_advice and not any(each.is_question for each in following.prompt[:2]) else 1.0


def _challenges(exchange: Exchange, later: Sequence[Exchange]) -> dict[Statement, tuple[float, Exchange]]:
    """The agent's statements that a later turn speaks against, each with the part of its worth that is left."""
    found = {statement: (_OVERTAKEN, other) for other in later for statement in _denied(exchange, other)}
    for following in later[:1]:
        found |= {statement: (left, following) for statement, left in _left_standing(exchange, following).items()}
    return found


def _left_standing(exchange: Exchange, following: Exchange) -> dict[Statement, float]:
    """A doubt touches only what it speaks of. An objection fells any diagnosis, and weakens the whole reply."""
    objection = objection_in(following.prompt, following.turn)
    if objection and (objection.is_question or is_go_ahead(following.prompt)) and not objection.has(Cue.UNDO):
        objection = None  # "yes, and we don't need the flag" takes nothing back
    if objection and objection.has(Cue.UNDO):
        rest = 0.0
    elif disputes_a_cause(following.prompt, following.turn):
        rest = _OVERTAKEN
    elif doubt := granted_doubt(following.prompt, following.turn):
        return {each: _DOUBTED for each in exchange.reply if share(doubt.substance, each.substance) >= _SAME_SUBJECT}
    elif objection and exchange.turn.files:
        rest = _DOUBTED
    elif objection and _is_about(objection, exchange):
        rest = _OVERTAKEN
    else:
        return {}
    return {each: 0.0 if each.has(Cue.FINDING, Cue.ROOT_CAUSE) else rest for each in exchange.agents_words}


def _is_about(objection: Statement, exchange: Exchange) -> bool:
    """After "no, back to the parser", the answer that was waved away is still true."""
    said = {term for each in (*exchange.prompt, *exchange.reply) for term in each.substance}
    return len(objection.substance & said) >= min(len(objection.substance), 2)


def _denied(exchange: Exchange, later: Exchange) -> list[Statement]:
    """A reply opens with the opposite, in the same words. What was built on the claim falls with it.

    Nothing looser will do: two sentences that share a few words and differ in a "not" seldom disagree.
    """
    for opposite in filter(_is_plain_claim, later.reply[:_OPENING]):
        subject = opposite.substance
        for claim in (each for each in exchange.reply if each.substance <= subject):
            is_same = share(subject, claim.substance) >= _SAME_SUBJECT
            is_opposed = claim.has(Cue.NEGATION) != opposite.has(Cue.NEGATION)
            if is_same and is_opposed and _is_plain_claim(claim) and not claim.introduces:
                alike = (each for each in exchange.reply if each.has(Cue.NEGATION) == claim.has(Cue.NEGATION))
                return [each for each in alike if share(claim.substance, each.substance) > _SAME_SUBJECT]
    return []


def _is_plain_claim(statement: Statement) -> bool:
    is_sure = not (statement.is_question or statement.has(Cue.SUPPOSING, Cue.CONDITION, Cue.HEDGE, Cue.FUTURE))
    return is_sure and len(statement.substance) >= _A_CLAIM and statement.line.kind == "text"
