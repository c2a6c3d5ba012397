"""The queries behind a brief. Each is bounded, so the cost does not grow with the vault."""

from dataclasses import dataclass, replace

from vaultmind.handoff.brief.shapes import BriefRequest
from vaultmind.model.catalogue import Catalogue, NodeFilter
from vaultmind.model.kinds import AI_DETECTED, CONFLICTED, STANDING_TYPES, STATED_TYPES, WITHHELD_STATUSES
from vaultmind.model.node import Node
from vaultmind.pipeline.connector.closing import OPEN

SHORT_SESSION = 20  # turns; the sessions before a shorter one fill its room
_OWN_TURNS = 300
_EARLIER_TURNS = 60
_OWN_NODES = 400
_SILENCED_NODES = 600

# What is wanted from any session, and how many of the newest. The narrow queries keep a flood of lesser
# nodes from pushing out an old rule.
_FROM_ANY_SESSION = (
    (NodeFilter(types=("constraint", "preference"), min_importance=5), 300),
    (NodeFilter(types=("constraint", "preference")), 300),
    (NodeFilter(types=STANDING_TYPES), 60),
    (NodeFilter(types=("decision", "correction")), 80),
    (NodeFilter(types=("task", "question"), states=OPEN), 60),
    (NodeFilter(types=("goal",)), 10),
    (NodeFilter(handwritten=True), 400),
)


@dataclass(frozen=True, slots=True)
class Material:
    turns: list[Node]  # oldest first, and the followed sessions' last
    nodes: list[Node]  # those that may be shown
    silenced: list[Node]  # those whose words must not come back by way of a turn record
    conflicted: int
    pending: int
    unread: int  # live nodes beyond the queries' bounds


def is_pinned(node: Node) -> bool:
    return node.extra.get("brief") == "pin"


def is_dropped(node: Node) -> bool:
    return node.extra.get("brief") == "drop"


def gather(catalogue: Catalogue, request: BriefRequest) -> Material:
    def find(wanted: NodeFilter, newest: int) -> list[Node]:
        return catalogue.nodes(replace(wanted, for_agent=True), newest=newest)

    turns = find(NodeFilter(types=("turn",), sessions=request.sessions), _OWN_TURNS) if request.sessions else []
    if turns and len(turns) < SHORT_SESSION:
        last = turns[-1]
        worktree = str(last.extra.get("worktree", ""))
        beside = NodeFilter(types=("turn",), author=last.author, worktree=worktree, until=last.created)
        turns[:0] = [turn for turn in find(beside, _EARLIER_TURNS + len(turns)) if turn.session not in request.sessions]
    sessions = tuple(dict.fromkeys((*request.sessions, *(turn.session for turn in turns))))

    found = [node for wanted, newest in _FROM_ANY_SESSION for node in find(wanted, newest)]
    intents = find(NodeFilter(types=("intent",), author=request.author), 20)
    found += [intent for intent in intents if AI_DETECTED not in intent.flags and not is_dropped(intent)][-1:]
    retired = []
    if sessions:
        found += find(NodeFilter(types=("goal",), sessions=sessions), 20)
        found += find(NodeFilter(types=STATED_TYPES, sessions=sessions), _OWN_NODES)
        retired = find(NodeFilter(statuses=("superseded", "archived"), sessions=sessions), _SILENCED_NODES)
        # The one query that is not for an agent: these are read only so that their echoes can be kept out.
        retired += catalogue.nodes(NodeFilter(statuses=WITHHELD_STATUSES, sessions=sessions), newest=_SILENCED_NODES)
    distinct = {node.id: node for node in (*found, *turns)}.values()
    latest_intent = max((node.created for node in found if _is_stated_intent(node, request)), default=None)

    def may_show(node: Node) -> bool:
        if is_dropped(node) or CONFLICTED in node.flags:
            return False
        is_stated = node.type in STATED_TYPES or node.type == "note"
        is_latest_intent = _is_stated_intent(node, request) and node.created == latest_intent
        return is_pinned(node) or node.type == "turn" or (node.is_live and (is_stated or is_latest_intent))

    nodes = [node for node in distinct if node.type != "turn" and may_show(node)]
    pinned_turns = [node for node in found if node.type == "turn" and is_pinned(node) and node not in turns]
    claims = [node for node in distinct if node.type in STATED_TYPES]
    return Material(
        turns=[turn for turn in (*pinned_turns, *_less_the_rewound(turns)) if may_show(turn)],
        nodes=sorted(nodes, key=lambda node: (node.created, node.id)),
        silenced=[*retired, *(node for node in claims if not may_show(node))],
        conflicted=sum(CONFLICTED in node.flags for node in distinct),
        pending=catalogue.count(NodeFilter(statuses=("pending",))),
        unread=max(catalogue.count(NodeFilter(types=STATED_TYPES)) - len(claims), 0),
    )


def _less_the_rewound(turns: list[Node]) -> list[Node]:
    kept: list[Node] = []
    for turn in turns:
        if key := turn.extra.get("rewinds"):
            start = next((place for place, each in enumerate(kept) if each.extra.get("key") == key), len(kept))
            kept[start:] = [each for each in kept[start:] if each.session != turn.session or is_pinned(each)]
        kept.append(turn)
    return kept


def _is_stated_intent(node: Node, request: BriefRequest) -> bool:
    is_own = not request.author or node.author.casefold() == request.author.casefold()
    return node.type == "intent" and is_own and AI_DETECTED not in node.flags and not is_dropped(node)
