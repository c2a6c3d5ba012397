"""What later turns say of earlier ones: a reply refuted or rolled back, a draft redone, a name retired."""

import re
from collections.abc import Sequence

from vaultmind.handoff.brief.exchanges import Exchange
from vaultmind.pipeline.scribe.answers import stance_of
from vaultmind.pipeline.scribe.phrases import Cue
from vaultmind.pipeline.scribe.reactions import disputes_a_cause, granted_doubt, is_a_guess, objection_in, title_of
from vaultmind.pipeline.scribe.statements import Statement
from vaultmind.pipeline.scribe.words import share

_DOUBTED = 0.5
_OVERTAKEN = 0.25
_ACCEPTED = 1.2
_SAME_SUBJECT = 0.5  # of a draft's terms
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
    following = None
    for exchange in reversed(exchanges):
        if following and following.record.session != exchange.record.session:
            following, drafts = None, []
        factor = _reception(exchange, following) if following else 1.0
        if title_of(exchange.reply):
            draft = frozenset(term for each in exchange.reply for term in each.substance)
            factor *= _OVERTAKEN if any(share(draft, later) >= _SAME_SUBJECT for later in drafts) else 1
            drafts.append(draft)
        left: dict[Statement, float] = _left_standing(exchange, following) if following else {}
        for statement, piece in exchange.pieces.items():
            is_agents = statement not in exchange.prompt
            part = factor * left.get(statement, 1) if is_agents else 1
            if piece.worth and any(name in statement.text for name in retired):
                part *= _OVERTAKEN if is_agents else _DOUBTED
            piece.worth, piece.is_overtaken = piece.worth * part, part < _DOUBTED
        for statement in (*exchange.prompt, *exchange.reply):
            if "`" in statement.text and not (statement.is_question or statement.has(Cue.SUPPOSING, Cue.OFFER)):
                retired.update(map("".join, _RETIRED.findall(statement.text)))
        following = exchange


def _reception(exchange: Exchange, following: Exchange) -> float:
    """A guess matters only until the next turn tests it, and a fix only if the trouble ends."""
    opening = following.prompt[:2]
    if is_a_guess(exchange.reply) or disputes_a_cause(opening, following.turn):
        return _OVERTAKEN
    if not exchange.turn.files and exchange.turn.said_by("pasted") and following.turn.said_by("pasted"):
        return _DOUBTED if not any(each.is_question for each in opening) else 1.0
    return _ACCEPTED if opening and stance_of(opening[0].quote) == "accepts" else 1.0


def _left_standing(exchange: Exchange, following: Exchange) -> dict[Statement, float]:
    """A doubt touches only what it speaks of. An objection fells any diagnosis, and weakens the whole reply."""
    if doubt := granted_doubt(following.prompt, following.turn):
        return {each: _DOUBTED for each in exchange.reply if len(doubt.substance & each.substance) > 1}
    objection = objection_in(following.prompt, following.turn)
    if objection is None:
        return {}
    rest = 0.0 if objection.has(Cue.UNDO) else _DOUBTED if exchange.turn.files else _OVERTAKEN
    return {each: 0.0 if each.has(Cue.FINDING, Cue.ROOT_CAUSE) else rest for each in exchange.agents_words}
