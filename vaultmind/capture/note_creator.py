"""The Note Creator: checks each quote, drops repeats and writes one commit for the turn."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from vaultmind.capture.connector.reversals import rewound_by_turn
from vaultmind.capture.redaction import flag_redactions, scrub_node
from vaultmind.capture.scribe.rule_forms import is_lasting
from vaultmind.nodes.catalogue import NodeFilter
from vaultmind.nodes.fields import TurnFields
from vaultmind.nodes.identity import claim_hash, node_id, node_path
from vaultmind.nodes.kinds import AI_DETECTED, CLAIM_TYPES, CUT_OFF, NODE_TYPES, POST_COMPACTION, RULE_TYPES
from vaultmind.nodes.markdown import TITLE_LENGTH
from vaultmind.nodes.node import Node
from vaultmind.nodes.proposal import Extraction, Proposal
from vaultmind.nodes.record import deleted_from, turn_of
from vaultmind.text.compare import same_wording, wording
from vaultmind.text.plain import plural, shorten
from vaultmind.vault.transaction import Transaction


class Created(NamedTuple):
    nodes: list[Node]  # the turn's machine-made nodes, as they now stand
    unquoted: int  # proposals dropped because their quote is not in the turn


def create_notes(transaction: Transaction, record: Node, extraction: Extraction, keep: Collection[str] = ()) -> Created:
    """Commit a turn's record with its nodes. Doing a turn again replaces only what no person has touched.

    `keep` names earlier nodes of the turn that stay even if they are not proposed again.
    """
    if forgotten := transaction.forgotten:  # a slow Scribe may have read the record before
        record = forgotten.clean_node(record)
    turn = turn_of(record)
    quoted = [
        proposal
        for proposal in extraction.proposals
        if proposal.type in CLAIM_TYPES and proposal.text.strip() and turn.holds_quote(proposal.quote, proposal.speaker)
    ]
    proposed = [_node(transaction, record, proposal, extraction.scribe) for proposal in quoted]
    if turn.holds_quote(extraction.new_focus, "user") and not transaction.in_review_mode:
        proposed.append(_intent(transaction, record, extraction))

    earlier = transaction.index.nodes(NodeFilter(turn=record.id, statuses=()))
    deleted = deleted_from(transaction.index.get(record.id) or record)
    present = {old.quote for old in earlier}  # a deleted file may have been only moved, or put back
    proposed = [node for node in proposed if node.hash not in deleted or node.quote in present]
    rewound = {old.id for old in rewound_by_turn(turn, transaction.index)}
    kept: dict[str, Node] = {}
    for node in proposed:
        if node.hash not in kept and (settled := _reconcile(transaction, node, earlier, list(kept.values()), rewound)):
            kept[node.hash] = settled
    dropped = [node for node in earlier if node.is_machine_made and node.hash not in kept and node.id not in keep]

    verb = "Update" if transaction.index.at(record.path) else "Capture"
    subject = f"{verb} {record.client} turn {record.short_id} with {plural(len(kept), 'node')}"
    mended = without_links_to(transaction, dropped, list(kept.values()))
    stored = transaction.commit(subject, [record, *mended.values()], remove=dropped)
    return Created([node for node in stored[1:] if node.hash in kept], len(extraction.proposals) - len(quoted))


def _node(transaction: Transaction, record: Node, proposal: Proposal, scribe: str, salt: str = "") -> Node:
    node = scrub_node(
        transaction.scanner,
        Node(
            id="",
            path="",
            type=proposal.type,
            title=proposal.title,
            text=proposal.text,
            created=record.created,
            status="pending" if transaction.in_review_mode else "active",
            state=proposal.state or NODE_TYPES[proposal.type].first_state,
            author=record.author,
            client=record.client,
            session=record.session,
            turn=record.id,
            speaker=proposal.speaker,
            importance=min(5, max(1, proposal.importance)),
            confidence=min(5, max(1, proposal.confidence)),
            entities=proposal.entities,
            files=proposal.files,
            tags=proposal.tags,
            flags=tuple(flag for flag in record.flags if flag in (POST_COMPACTION, CUT_OFF)),
            scribe=scribe,
        ),
    )
    title = shorten(node.title or node.text, TITLE_LENGTH)
    identifier = node_id(node.type, title, claim_hash(record.hash + salt, proposal.quote))
    path = node_path(node.type, identifier, node.created)
    return flag_redactions(replace(node, id=identifier, path=path, title=title, quote=proposal.quote))


def _intent(transaction: Transaction, record: Node, extraction: Extraction) -> Node:
    words = Proposal(type="intent", text=extraction.new_focus, quote=extraction.new_focus, speaker="user")
    # Salted, since the same words are often the quote of a goal too.
    return _node(transaction, record, words, extraction.scribe, salt="intent").flagged(AI_DETECTED)


def _reconcile(
    transaction: Transaction, node: Node, earlier: Sequence[Node], siblings: Sequence[Node], rewound: Collection[str]
) -> Node | None:
    """Return the node to store for a proposal, or None if it is a repeat or a person has changed its earlier version.

    `earlier` are the turn's nodes from a previous reading. The node takes over its earlier version's status.
    """
    same = next((old for old in earlier if old.hash == node.hash), None)
    overlapping = [
        old
        for old in earlier
        if (old.type == "intent") == (node.type == "intent")
        and old.quote
        and (old.quote in node.quote or node.quote in old.quote)
    ]
    former = same or next(iter(overlapping), None)
    if any(not old.is_machine_made for old in ([same] if same else overlapping)):
        return None
    if former is None:
        return None if _is_repeat(transaction, node, siblings, rewound) else node
    # What later turns did to the earlier reading holds for the new one.
    state = former.state if former.type == node.type else node.state
    node = replace(node, status=former.status, state=state, superseded_by=former.superseded_by)
    return replace(node, id=same.id, path=same.path, links=same.links, extra=same.extra) if same else node


def _is_repeat(transaction: Transaction, node: Node, siblings: Sequence[Node], rewound: Collection[str]) -> bool:
    # What is said again in a new session belongs to that session's story, unless it is a standing rule anyway.
    sessions = () if NODE_TYPES[node.type].standing else (node.session,)
    # The repeat of a pending node is kept: with no node of its own, its turn would carry the words past the review.
    wanted = NodeFilter(types=(node.type,), sessions=sessions, author=node.author)
    alike = transaction.index.with_words(" ".join(wording(node.text)), wanted)
    others = [old for old in alike if old.turn != node.turn]
    return any(
        old.type == node.type and not old.superseded_by and same_wording(old.text, node.text)
        for old in (*siblings, *others)
        if old.id not in rewound and (old.session == node.session or _reaches_later_sessions(transaction, old))
    )


def _reaches_later_sessions(transaction: Transaction, old: Node) -> bool:
    """Return whether later sessions are told this node, which they are not if it is only a candidate for a rule.

    A rule that the person gives now must not be dropped as a repeat of such a candidate.
    """
    if old.type not in RULE_TYPES or old.edited_by:
        return True
    if not old.scribe:
        return old.speaker != "agent"
    record = transaction.index.get(old.turn)
    return old.speaker == "user" and is_lasting(old.quote) and not (record and TurnFields.of(record).scripted)


def without_links_to(transaction: Transaction, dropped: Sequence[Node], kept: Sequence[Node]) -> dict[str, Node]:
    """Return, by path, `kept` and the neighbours of the `dropped` nodes, with their links to those removed.

    A node that a dropped one had superseded or closed is reopened.
    """
    gone = {node.id for node in dropped}
    affected = [source for node in dropped for _, source in transaction.index.backlinks(node.id)]
    targets = (transaction.index.get(target) for node in dropped for ids in node.links.values() for target in ids)
    affected += [target for target in targets if target and target.superseded_by in gone]
    mended = {}
    for node in (*affected, *kept):
        if node.id not in gone:
            links = {kind: left for kind, ids in node.links.items() if (left := tuple(i for i in ids if i not in gone))}
            mended[node.path] = replace(_reopened(node) if node.superseded_by in gone else node, links=links)
    return mended


def _reopened(node: Node) -> Node:
    status = "active" if node.status == "superseded" else node.status
    return replace(node, status=status, state=NODE_TYPES[node.type].first_state, superseded_by="")
