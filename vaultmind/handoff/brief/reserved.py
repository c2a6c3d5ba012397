"""What has room set aside for it, besides the goal: the pins, and where the last turn ended."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from vaultmind.handoff.brief.delivery import delivery_notes, last_delivery
from vaultmind.handoff.brief.exchanges import Exchange
from vaultmind.handoff.brief.gather import is_pinned
from vaultmind.handoff.brief.pieces import Piece, Row, Section, inert
from vaultmind.model.node import Node
from vaultmind.model.times import display_time
from vaultmind.model.turn import Turn
from vaultmind.pipeline.scribe.phrases import Cue
from vaultmind.pipeline.scribe.statements import Statement

_ENDINGS = {
    "limit": "A usage limit cut the last turn off, so its work may be half done.",
    "interrupted": "The user interrupted the last turn, so its work may be half done.",
    "error": "An error cut the last turn off, so its work may be half done.",
    "open": "The last turn had not finished, so its work may be half done.",
}
_CLOSING_STATEMENTS = 3
_LOOKING_AHEAD = (Cue.OFFER, Cue.NEXT_STEP, Cue.FUTURE, Cue.READY)
_RECENT_TURNS = 6
_FILES_NAMED = 3


def pins(nodes: Sequence[Node], typed: Mapping[str, Piece], exchanges: Sequence[Exchange]) -> list[Piece]:
    pinned = [typed[node.id] for node in nodes if is_pinned(node) and node.id in typed]
    for exchange in exchanges:
        if is_pinned(exchange.record):
            pinned += _best(exchange.shown(exchange.prompt), 2) + _best(exchange.shown(exchange.reply), 2)
    return pinned


def stopping_point(nodes: Sequence[Node], typed: Mapping[str, Piece], exchanges: Sequence[Exchange]) -> list[Piece]:
    """The last request, what came of it, and what was to come next; the most needed first."""
    last = exchanges[-1]
    of_turn = [typed[node.id] for node in reversed(nodes) if node.turn == last.record.id]
    request, reply = _best(last.shown(last.prompt), 1), _best(last.shown(last.reply), 1)
    ahead = _next_step(nodes, typed, exchanges)
    warnings = [_ENDINGS[last.turn.ending]] if last.turn.ending in _ENDINGS else []
    if not ahead and not warnings:
        warnings.append("The last reply named no next step.")
    warnings += delivery_notes(exchanges)
    if compacted := max((turn.compacted_at for turn in _own_turns(exchanges) if turn.compacted_at), default=None):
        warnings.append(f"Context compacted at {display_time(compacted)}.")
    return [
        *_notices(warnings, exchanges, Section.STOP),
        *ahead[:1],
        *of_turn[:3],
        *request,
        *reply,
        *ahead[1:],
        *last_delivery(exchanges),
    ]


def particulars(exchanges: Sequence[Exchange]) -> list[Piece]:
    """What helps a reader to find their bearings, where there is room for it."""
    last = exchanges[-1].turn
    branch = f", branch {last.branch}" if last.branch else ""
    whereabouts = [f"Last turn: {display_time(last.started)}, {last.client}{branch}."]
    if files := list(dict.fromkeys(path for turn in reversed(_own_turns(exchanges)) for path in turn.files)):
        whereabouts.append(f"Files last changed: {', '.join(map(_short_path, files[:_FILES_NAMED]))}.")
    return _notices(whereabouts, exchanges, Section.STOP)


def _next_step(nodes: Sequence[Node], typed: Mapping[str, Piece], exchanges: Sequence[Exchange]) -> list[Piece]:
    """How the last reply looks ahead; else the latest open task; else what a recent reply left unchecked."""
    last = exchanges[-1]
    is_cut_off = last.turn.ending != "complete"
    closing = last.reply[-_CLOSING_STATEMENTS:]
    ahead = [each for each in closing if is_cut_off or _looks_ahead(each)]
    in_view = {exchange.record.session for exchange in exchanges}
    tasks = [typed[node.id] for node in nodes if node.type == "task" and node.session in in_view]
    if found := [*reversed(last.shown(ahead)), *tasks[-1:]]:
        return found
    recent = exchanges[-_RECENT_TURNS:]
    undone = [piece for each in recent for piece in each.shown([said for said in each.reply if said.has(Cue.UNDONE)])]
    return [replace(piece, row=piece.row._replace(section=Section.OPEN), needs=[]) for piece in undone[-1:]]


def _looks_ahead(statement: Statement) -> bool:
    return statement.is_question or (statement.has(*_LOOKING_AHEAD) and not statement.is_fragment)


def _best(pieces: Sequence[Piece], count: int) -> list[Piece]:
    ranked = sorted(pieces, key=lambda piece: -piece.worth)
    return ranked[:1] + [piece for piece in ranked[1:count] if piece.worth]


def _own_turns(exchanges: Sequence[Exchange]) -> list[Turn]:
    return [each.turn for each in exchanges if each.turn.session == exchanges[-1].turn.session]


def _notices(texts: Sequence[str], exchanges: Sequence[Exchange], section: Section) -> list[Piece]:
    """What we say of the session, as opposed to what was said in it. They share a row, in the order added."""
    record = exchanges[-1].record
    row = Row(section, record.created, len(exchanges), record.id)
    return [Piece(row=row, speaker="", text=inert(text), terms=frozenset(), worth=0) for text in texts]


def _short_path(path: str) -> str:
    """A file outside the repository keeps its absolute path in the record."""
    return "/".join(path.split("/")[-2:]) if path.startswith(("/", "~")) else path
