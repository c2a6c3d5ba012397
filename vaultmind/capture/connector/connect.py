"""Works out the changes that a commit's new nodes bring."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from vaultmind.capture.connector.closing import answers, closed_by_turn
from vaultmind.capture.connector.related import related_links
from vaultmind.capture.connector.reversals import retracted_by_turn, reversals, rewound_by_turn
from vaultmind.nodes.catalogue import Catalogue, NodeFilter
from vaultmind.nodes.identity import turn_id
from vaultmind.nodes.kinds import CLOSED_STATE_OF, LINK_KINDS, STATED_TYPES
from vaultmind.nodes.node import Node
from vaultmind.nodes.proposal import Extraction
from vaultmind.nodes.turn import Turn

_NEIGHBOURS = 16
_FILES_FOLLOWED = 3
_NEIGHBOURS_PER_FILE = 4


def connect(
    new: Sequence[Node],
    turn: Turn | None,
    catalogue: Catalogue,
    *,
    extraction: Extraction | None = None,
    may_replace: Callable[[Node], bool],
) -> list[Node]:
    """Link the `new` nodes to older ones, and return changed copies of all the nodes that this affects.

    New nodes get links, and older ones a status or state; no text changes. `new` are already in the catalogue, in the
    order spoken. If `may_replace` refuses to let a node be superseded, the link is `contradicts` instead.
    """
    changes = _Changes(catalogue, may_replace)
    suggested = {proposal.quote: proposal.links for proposal in extraction.proposals} if extraction else {}
    for index, node in enumerate(new):
        if node.status not in ("active", "pending"):
            continue
        for kind, targets in suggested.get(node.quote, {}).items():
            changes.link(node, ((kind, old) for old in changes.existing(targets) if kind in LINK_KINDS))
        if node.type in STATED_TYPES:
            _infer_links(node, {later.id for later in new[index:]}, catalogue, changes)
        changes.apply_supersessions(node)
    # A turn with a node under review is withheld as a whole, so it closes nothing yet.
    if turn and all(node.status != "pending" for node in new):
        record = turn_id(turn.client, turn.key, turn.started)
        closed = [*closed_by_turn(turn, catalogue), *changes.existing(extraction.closes if extraction else ())]
        for node in closed:
            changes.close(node, by=record)
        for node in (*retracted_by_turn(turn, catalogue), *rewound_by_turn(turn, catalogue)):
            changes.retract(node, by=record)
    return changes.made()


def _infer_links(node: Node, not_older: set[str], catalogue: Catalogue, changes: "_Changes") -> None:
    # Superseded nodes stay in the query, so that a second run meets the same neighbours as the first.
    wanted = NodeFilter(types=STATED_TYPES, statuses=("active", "superseded"), until=node.created)
    found = catalogue.similar(node.text, wanted, limit=_NEIGHBOURS)
    found += catalogue.nodes(replace(wanted, turn=node.turn)) if node.turn else []
    for file in node.files[:_FILES_FOLLOWED]:
        found += catalogue.nodes(replace(wanted, file=file), newest=_NEIGHBOURS_PER_FILE)
    neighbours = list({old.id: old for old in found if old.id not in not_older}.values())
    changes.note_stored(neighbours)

    def unlinked() -> list[Node]:
        linked = {target for targets in changes.current(node).links.values() for target in targets}
        return [old for old in map(changes.current, neighbours) if old.status == "active" and old.id not in linked]

    if not changes.current(node).links.keys() & {"supersedes", "contradicts"}:
        changes.link(node, reversals(node, unlinked()))
    node = changes.current(node)
    if not node.links.keys() & {"refines", "supports", "related"}:
        changes.link(node, related_links(node, unlinked()))
    for old in neighbours:
        if node.status == "active" and answers(node, old) and (old.turn != node.turn or not node.turn):
            changes.close(old, by=node.id)


class _Changes:
    """Changed copies of nodes, laid over the catalogue."""

    def __init__(self, catalogue: Catalogue, may_replace: Callable[[Node], bool]) -> None:
        self._catalogue = catalogue
        self._may_replace = may_replace
        self._stored: dict[str, Node] = {}
        self._changed: dict[str, Node] = {}

    def note_stored(self, nodes: Iterable[Node]) -> None:
        """Take nodes that were just read from the catalogue, so that `current` need not read them again."""
        for node in nodes:
            self._stored.setdefault(node.id, node)

    def current(self, node: Node) -> Node:
        if node.id not in self._stored:
            self._stored[node.id] = self._catalogue.get(node.id) or node
        return self._changed.get(node.id, self._stored[node.id])

    def existing(self, identifiers: Iterable[str]) -> list[Node]:
        return [self.current(node) for node in map(self._catalogue.get, identifiers) if node]

    def link(self, node: Node, links: Iterable[tuple[str, Node]]) -> None:
        for kind, old in links:
            if old.id == node.id or (kind == "supersedes" and old.type == "turn"):
                continue
            is_barred = kind == "supersedes" and not self._may_replace(old)
            self._changed[node.id] = self.current(node).linked("contradicts" if is_barred else kind, old.id)

    def apply_supersessions(self, node: Node) -> None:
        """Mark as superseded the nodes that this one links to with `supersedes`, unless it is still pending."""
        node = self.current(node)
        for old in self.existing(node.links.get("supersedes", ()) if node.status == "active" else ()):
            if old.id != node.id and old.type != "turn":
                self.supersede(old, by=node.id)

    def supersede(self, node: Node, *, by: str) -> None:
        node = self.current(node)
        if node.status == "active" and self._may_replace(node):
            self._changed[node.id] = replace(node, status="superseded", superseded_by=by)

    def retract(self, node: Node, *, by: str) -> None:
        """Mark the node as superseded, and make active again the nodes that it had superseded."""
        self.supersede(node, by=by)
        if self.current(node).superseded_by == by:
            for old in self.existing(node.links.get("supersedes", ())):
                if (old.status, old.superseded_by) == ("superseded", node.id) and self._may_replace(old):
                    self._changed[old.id] = replace(old, status="active", superseded_by="")

    def close(self, node: Node, *, by: str) -> None:
        node = self.current(node)
        if node.type in CLOSED_STATE_OF and node.is_live and self._may_replace(node):
            self._changed[node.id] = replace(node, state=CLOSED_STATE_OF[node.type], superseded_by=by)

    def made(self) -> list[Node]:
        return [node for identifier, node in self._changed.items() if node != self._stored[identifier]]
