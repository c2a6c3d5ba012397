"""What has room set aside for it: the pins, the goal, and where the last turn ended."""

from collections.abc import Mapping, Sequence

from vaultmind.handoff.brief.gather import is_pinned
from vaultmind.handoff.brief.pieces import Piece, Section
from vaultmind.handoff.brief.timeline import Exchange
from vaultmind.model.node import Node
from vaultmind.model.times import display_time
from vaultmind.pipeline.scribe.phrases import Cue
from vaultmind.pipeline.scribe.rules import OPENING_REQUEST

_ENDINGS = {
    "limit": "A usage limit cut the last turn off, so its work may be half done.",
    "interrupted": "The user interrupted the last turn, so its work may be half done.",
    "error": "An error cut the last turn off, so its work may be half done.",
    "open": "The last turn had not finished, so its work may be half done.",
}
_CLOSING_STATEMENTS = 3
_FILES_NAMED = 5


def pins(nodes: Sequence[Node], typed: Mapping[str, Piece], exchanges: Sequence[Exchange]) -> list[Piece]:
    pinned = [typed[node.id] for node in nodes if is_pinned(node) and node.id in typed]
    for exchange in exchanges:
        if is_pinned(exchange.record):
            pinned += _best(exchange.shown(exchange.prompt), 2) + _best(exchange.shown(exchange.reply), 2)
    return pinned


def goal(nodes: Sequence[Node], typed: Mapping[str, Piece], exchanges: Sequence[Exchange]) -> list[Piece]:
    """The latest intent, and the latest goal of the sessions in view; failing that, how the work began."""
    sessions = {exchange.record.session for exchange in exchanges}
    goals = [node for node in nodes if node.type == "goal" and (node.session in sessions or not node.is_machine_made)]
    stated = [node for node in goals if OPENING_REQUEST not in node.tags]
    chosen = [*(node for node in nodes if node.type == "intent")][-1:] + stated[-1:] + goals[-1:]
    pieces = [typed[node.id] for node in chosen]
    if not goals:
        opening = next((found for each in exchanges[:-1] if (found := _asked(each))), [])
        for piece in opening:
            piece.row = piece.row._replace(section=Section.GOAL, remark="how the session began")
            piece.needs.clear()
        pieces += opening
    return pieces


def _asked(exchange: Exchange) -> list[Piece]:
    return [piece for piece in exchange.shown(exchange.prompt) if piece.worth and len(piece.terms) > 2][:1]


def stopping_point(nodes: Sequence[Node], typed: Mapping[str, Piece], last: Exchange) -> list[Piece]:
    """The last request, what came of it, and what was to come next; the most needed first."""
    of_turn = [typed[node.id] for node in reversed(nodes) if node.turn == last.record.id]
    reply = last.shown(last.reply)
    ahead = [
        each
        for each in last.reply[-_CLOSING_STATEMENTS:]
        if each.is_question or each.has(Cue.OFFER, Cue.NEXT_STEP, Cue.UNFINISHED) or last.turn.ending != "complete"
    ]
    request = _best(last.shown(last.prompt), 2)
    return [*of_turn[:3], *request[:1], *_best(reply, 1), *reversed(last.shown(ahead)), *request[1:], *_best(reply, 3)]


def _best(pieces: Sequence[Piece], count: int) -> list[Piece]:
    ranked = sorted(pieces, key=lambda piece: -piece.worth)
    return ranked[:1] + [piece for piece in ranked[1:count] if piece.worth]


def notices(exchanges: Sequence[Exchange]) -> list[str]:
    """What happened to the session, as opposed to what was said in it; the most needed first."""
    last = exchanges[-1].turn
    own = [each.turn for each in exchanges if each.turn.session == last.session]
    found = [_ENDINGS[last.ending]] if last.ending in _ENDINGS else []
    if compacted := max((turn.compacted_at for turn in own if turn.compacted_at), default=None):
        found.append(f"Context compacted at {display_time(compacted)}; after that the agent had only a summary.")
    if files := list(dict.fromkeys(path for turn in reversed(own) for path in turn.files))[:_FILES_NAMED]:
        found.append(f"Files last changed: {', '.join(files)}.")
    return found
