"""What a long session is about now, in the words of the turns that made it so."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime

from vaultmind.handoff.brief.choose import LEAST_WORTH
from vaultmind.handoff.brief.delivery import delivery_reports
from vaultmind.handoff.brief.exchanges import Exchange
from vaultmind.handoff.brief.focus import Onset, onsets
from vaultmind.handoff.brief.pieces import Piece, Section, clip, inert
from vaultmind.pipeline.scribe.answers import is_go_ahead
from vaultmind.pipeline.scribe.phrases import Cue
from vaultmind.pipeline.scribe.reactions import title_of
from vaultmind.pipeline.scribe.statements import Statement
from vaultmind.pipeline.scribe.words import share

LONG_SESSION = 8  # turns; a shorter one is about what it began with
OPENING_TURNS = 3  # what begins in these is the opening request, not a turn away from it
_A_TURNING = 0.8  # the least strength of one
_NOT_ASKED = 0.6
_WHOLE = 3  # terms
_IN_PLAY = 0.5  # of a statement's terms
_ITEMS = 3
_ONE_REQUEST = 8  # statements; a longer prompt speaks of several things
_SOLUTION = re.compile(r"\b(?:solution|proposal|approach|design)\b", re.IGNORECASE)
_TELLING_BRANCH = re.compile(r"[a-z]+[-_][a-z]+[-_][a-z]", re.IGNORECASE)
_LONGEST_BRANCH = 80
TURNED_TO = ("current plan", "current work", "recent work")
_LABELS = ("", *TURNED_TO, "background", "latest step", "how it began")
_LAST = datetime.max.replace(tzinfo=UTC)  # these lines end the section, in the order of their labels


def current_work(exchanges: Sequence[Exchange]) -> list[Piece]:
    """Pieces moved out of the timeline and into the goal, the most needed first."""
    if len(exchanges) < LONG_SESSION:
        return []
    found = onsets(exchanges)
    exchanges = [onset.exchange for onset in found]
    stretch = _turning_point(found)
    start = exchanges.index(stretch.exchange) if stretch else 0
    pieces = moved(_plan(exchanges[start:]), "current plan")
    if stretch and not pieces and not _is_early(stretch):
        pieces = _request_and_reply(stretch)
        # With no request to show, a report tells only a part of the work.
        pieces = moved(pieces, "recent work" if pieces[0].speaker.startswith("Agent") else "current work")
    steps = found[start + 1 :][-LONG_SESSION:] if pieces else found[start + 1 :]
    pieces += moved(_framing(exchanges), "background")
    pieces += moved(_latest_step(steps), "latest step")
    _name_the_branch(pieces, exchanges)
    for exchange in exchanges:
        _take_along(exchange, pieces)
    return pieces


def _take_along(exchange: Exchange, pieces: Sequence[Piece]) -> None:
    """The rest of a request makes no sense apart from it, so if any of it is chosen, it joins the same line."""
    prompt = exchange.shown(exchange.prompt)
    row = next((piece.row for piece in pieces if piece in prompt), None)
    if row and len(prompt) <= _ONE_REQUEST:
        for piece in prompt:
            piece.row = row


def _name_the_branch(pieces: Sequence[Piece], exchanges: Sequence[Exchange]) -> None:
    """A branch name of several words is a title that the person gave to the work."""
    branch = exchanges[-1].turn.branch
    on_it = {exchange.record.id for exchange in exchanges if exchange.turn.branch == branch}
    row = next((piece.row for piece in pieces if piece.row.id in on_it), None)
    for piece in pieces if _TELLING_BRANCH.search(branch) else ():
        if piece.row == row:
            piece.row = piece.row._replace(remark=f"on branch {clip(inert(branch), _LONGEST_BRANCH)}")


def _turning_point(found: Sequence[Onset]) -> Onset | None:
    """Work begins with a request or a complaint, and leads to edits. A turn that only changes the subject is none."""

    def strength(onset: Onset) -> float:
        return onset.strength * (1 if _is_asked_for(onset.exchange) else _NOT_ASKED)

    began_building = any(each.exchange.turn.files for each in found if _is_early(each))
    built = [each for each in found if each.exchange.turn.files or (began_building and _is_early(each))]
    ranked = sorted((each for each in built if each.strength >= _A_TURNING), key=strength, reverse=True)
    return next((onset for onset in ranked if _is_early(onset) or _request_and_reply(onset)), None)


def _is_early(onset: Onset) -> bool:
    return onset.exchange.turn.ordinal < OPENING_TURNS


def _latest_step(found: Sequence[Onset]) -> list[Piece]:
    """The last edits that were asked for, where the session ends on something else, such as committing them."""
    if not found or (found[-1].exchange.turn.files and not delivery_reports(found[-1].exchange)):
        return []
    steps = [onset for onset in found[:-1] if onset.exchange.turn.files and _is_asked_for(onset.exchange)]
    return _request_and_reply(steps[-1]) if steps else []


def _is_asked_for(exchange: Exchange) -> bool:
    return is_go_ahead(exchange.prompt) or any(map(asks_for_work, exchange.prompt))


def asks_for_work(statement: Statement) -> bool:
    return statement.has(Cue.REQUEST, Cue.TROUBLE) and not statement.has(Cue.CHORE, Cue.OBJECTION)


def _request_and_reply(onset: Onset) -> list[Piece]:
    """The request that the reply took up, and its sentence that says the most on the subjects that are new."""
    exchange = onset.exchange

    def fit(piece: Piece) -> float:
        return piece.worth * (1 + sum(onset.subjects.get(term, 0) for term in piece.terms))

    answered = {term for each in exchange.agents_words for term in each.substance}
    asked = [each for each in exchange.prompt if asks_for_work(each) or not each.is_question]
    taken_up = [each for each in asked if each.substance & answered or not answered]
    said = sorted(taken_up, key=lambda each: not asks_for_work(each))
    request = [piece for first in _whole(exchange, said)[:1] for piece in _with_sequel(first, exchange)]
    reports = [each for each in exchange.agents_words if not (each.points_back or each.has(Cue.SUPPOSING))]
    reply = sorted(_whole(exchange, [each for each in reports if request or _reports_edits(each, exchange)]), key=fit)
    lead_in = [piece.lead_in for piece in reply[-1:] if piece.lead_in in piece.needs and piece.lead_in]
    return [*request, *lead_in, *reply[-1:]] if request or _is_asked_for(exchange) else []


def _reports_edits(statement: Statement, exchange: Exchange) -> bool:
    names_a_file = any(path.rpartition("/")[2] in statement.text for path in exchange.turn.files)
    return names_a_file or not {Cue.CHANGED, Cue.NEW_STATE}.isdisjoint(statement.cues | statement.setting)


def _whole(exchange: Exchange, spoken: Sequence[Statement]) -> list[Piece]:
    whole = [
        each
        for each in spoken
        if sum(not term.isdecimal() for term in each.substance) >= _WHOLE and not each.is_fragment
    ]
    return [piece for piece in exchange.shown(whole) if piece.worth >= LEAST_WORTH]


def _with_sequel(piece: Piece, exchange: Exchange) -> list[Piece]:
    """With the next sentence, if that goes on from it."""
    sequels = [each for each in exchange.pieces if each.before and exchange.pieces.get(each.before) is piece]
    return [piece, *_whole(exchange, [each for each in sequels if each.points_back])]


def _plan(exchanges: Sequence[Exchange]) -> list[Piece]:
    """The title, first words and proposal of a document that the agent has lately written."""
    for exchange in reversed(exchanges[-LONG_SESSION:-1]):
        title = title_of(exchange.reply)
        if title in exchange.pieces and (gist := _whole(exchange, exchange.reply)):
            heads = (index for index, each in enumerate(exchange.reply) if index and _announces_the_solution(each))
            answer = exchange.reply[next(heads, len(exchange.reply)) :]
            proposal = exchange.shown([each for each in answer if each.line.kind == "text"][:1])
            return [exchange.pieces[title], *dict.fromkeys([*_with_sequel(gist[0], exchange), *proposal])]
    return []


def _announces_the_solution(statement: Statement) -> bool:
    return statement.line.kind == "heading" and _SOLUTION.search(statement.text) is not None


def _framing(exchanges: Sequence[Exchange]) -> list[Piece]:
    """The agent's latest "the problem is" or "this PR adds", if the work still uses its words."""
    lately = {term for each in exchanges[-2 * LONG_SESSION :] for said in each.reply for term in said.substance}
    for exchange in reversed(exchanges[:-1]):
        for said in exchange.reply:
            piece = exchange.pieces.get(said)
            if piece is None or not said.has(Cue.FRAMING) or piece.is_overtaken or said.has(Cue.HEDGE):
                continue
            if exchange.turn.files and said.has(Cue.FINDING):
                continue  # found and mended in one turn
            items = [each for each in exchange.reply if each.lead_in is said and each.before is None][:_ITEMS]
            subjects = said.substance.union(*(each.substance for each in items))
            if len(subjects) > _WHOLE and share(subjects, lately) >= _IN_PLAY and not said.points_back:
                return [piece, *exchange.shown(items)]
    return []


def moved(pieces: Sequence[Piece], label: str) -> list[Piece]:
    pieces = [piece for piece in pieces if piece.row.section is not Section.GOAL]
    for piece in pieces:
        piece.row = piece.row._replace(section=Section.GOAL, created=_LAST, sequence=_LABELS.index(label), label=label)
        piece.needs.clear()
    return pieces
