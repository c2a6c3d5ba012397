"""The typed sections: one piece for each node."""

import re
from collections.abc import Sequence
from itertools import combinations

from vaultmind.handoff.brief.exchanges import Exchange
from vaultmind.handoff.brief.gather import Material, is_dropped, is_pinned
from vaultmind.handoff.brief.goal import current_goals
from vaultmind.handoff.brief.pieces import Piece, Row, Section, clip, inert, is_someone_elses, speaker_label
from vaultmind.handoff.brief.shapes import BriefRequest
from vaultmind.model.kinds import CONFLICTED, STANDING_TYPES
from vaultmind.model.node import Node
from vaultmind.pipeline.connector import contradicts
from vaultmind.pipeline.scribe.cues import cues_in
from vaultmind.pipeline.scribe.phrases import Cue
from vaultmind.pipeline.scribe.rules import ACCEPTED_PROPOSAL, IMPLIED
from vaultmind.pipeline.scribe.sentences import full_stop
from vaultmind.pipeline.scribe.words import terms

# The section of each type, and its worth on the scale of worth.py, where a plain remark of the person's is 3.5.
_PLACES = {
    "intent": (Section.GOAL, 12.0),
    "goal": (Section.GOAL, 6.0),
    "constraint": (Section.RULES, 10.0),
    "preference": (Section.RULES, 8.0),
    "decision": (Section.DECISIONS, 7.0),
    "correction": (Section.DECISIONS, 7.0),
    "gotcha": (Section.KNOWLEDGE, 6.0),
    "task": (Section.OPEN, 6.0),
    "question": (Section.OPEN, 6.0),
    "note": (Section.KNOWLEDGE, 1.0),
}
FIRM = 6.0  # a node worth this much does not compete with the timeline
_OTHER_TYPES = (Section.KNOWLEDGE, 5.0)
_BY_IMPORTANCE = {1: 0.4, 2: 0.6, 5: 2.0}
_HANDWRITTEN = 1.5
_FROM_ANOTHER_SESSION = 0.5
_TURNS_A_PLAN_HOLDS = 8
_COMPARED = 120
_LONGEST_NODE = 520  # bytes
_LABEL = re.compile(r"^Decision: ")  # the heading says as much; the words after it keep their case
_ORDER = list(Section)


def for_sections(material: Material, exchanges: Sequence[Exchange], followed: Sequence[str]) -> list[Node]:
    """The nodes to list as they are. The others read better in their place in the timeline.

    An implied claim needs its turn around it.
    An agent's report holds only as of its turn, and its to-do list only until it gives the next one or moves on.
    """
    recent = {record.id for record in material.turns[-_TURNS_A_PLAN_HOLDS:]}
    recent.update({record.session: record.id for record in material.turns}.values())
    by_agent = [node for node in material.nodes if node.speaker == "agent" and node.is_machine_made]
    latest_plan = {(node.session, node.type): node.turn for node in by_agent}
    passing = {
        node.id
        for node in by_agent
        if (node.type == "fact" and 0 < node.importance < 3)
        or (node.type in ("task", "question") and node.turn not in recent & {latest_plan[node.session, node.type]})
    }
    in_view = {record.id for record in material.turns}
    passing |= {
        node.id for node in material.nodes if IMPLIED in node.tags and node.is_machine_made and node.turn in in_view
    }
    passing |= {node.id for node in material.nodes if node.type == "goal"}
    passing -= {node.id for node in current_goals(material.nodes, exchanges, followed)}
    return [node for node in material.nodes if node.id not in passing or is_pinned(node)]


def node_pieces(nodes: Sequence[Node], request: BriefRequest) -> dict[str, Piece]:
    """By node id. `nodes` are oldest first."""
    personal = [node for node in request.personal if node.is_live and CONFLICTED not in node.flags]
    everything = [*(node for node in personal if not is_dropped(node)), *nodes]
    pieces = {node.id: _piece_of(node, index / len(everything), request) for index, node in enumerate(everything)}
    for old, new in _disagreements(nodes):
        _keep_together(pieces[old.id], pieces[new.id], old)
    return pieces


def _piece_of(node: Node, recency: float, request: BriefRequest) -> Piece:
    section, worth = _PLACES.get(node.type, _OTHER_TYPES)
    is_inherited = node.session not in request.sessions
    is_teammates_decision = node.type == "decision" and is_someone_elses(node, request.author)
    worth *= _BY_IMPORTANCE.get(node.importance, 1.0)
    if not node.is_machine_made:
        worth *= _HANDWRITTEN
    elif is_inherited and not is_teammates_decision and (node.type not in STANDING_TYPES or node.speaker == "agent"):
        worth *= _FROM_ANOTHER_SESSION * (0.5 + recency / 2)
    body = f"{node.title}: {node.summary or node.text}" if node.type == "note" else node.text or node.title
    body = _LABEL.sub("", body) if section is Section.DECISIONS else body
    if node.type == "task" and (progress := node.extra.get("progress")):
        body = f"{full_stop(body)} Progress: {progress}"
    text = clip(inert(body[: 4 * _LONGEST_NODE]), _LONGEST_NODE)
    remark = node.state if node.state in ("in-progress", "blocked", "backlog") else ""
    return Piece(
        row=Row(
            section, node.created, 0, node.id, f"intent of {node.created:%Y-%m-%d}" if node.type == "intent" else remark
        ),
        speaker=speaker_label("both" if ACCEPTED_PROPOSAL in node.tags else node.speaker, node, request.author),
        text=text,
        terms=terms(text),
        worth=worth,
        denies=Cue.NEGATION in cues_in(text),
        is_inherited=is_inherited,
    )


def _disagreements(nodes: Sequence[Node]) -> list[tuple[Node, Node]]:
    """Pairs of an older node and a newer one. Two authors' clones may never have met, so no link joins theirs."""
    by_id = {node.id: node for node in nodes}
    linked = [(by_id[old], new) for new in nodes for old in new.links.get("contradicts", ()) if old in by_id]
    decisions = [node for node in nodes if node.type in ("decision", "constraint")][-_COMPARED:]
    apart = [(a, b) for a, b in combinations(decisions, 2) if a.author != b.author and contradicts(a, b)]
    return [(old, new) for old, new in (*linked, *apart) if old is not new]


def _keep_together(old: Piece, new: Piece, doubted: Node) -> None:
    old.needs.append(new)
    new.needs.append(old)
    new.row = new.row._replace(
        section=max(old.row.section, new.row.section, key=_ORDER.index),
        sequence=old.row.sequence + 1,
        remark=f"may contradict {doubted.short_id}",
    )
