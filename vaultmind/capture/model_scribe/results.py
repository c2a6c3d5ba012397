"""Commits a model's result. It may arrive late, twice or out of order, after the vault has changed."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from vaultmind.capture.connector.connect import connect
from vaultmind.capture.episodes import end_session
from vaultmind.capture.links import apply_extraction, replaceable
from vaultmind.capture.model_scribe.call import ScribeResult
from vaultmind.capture.model_scribe.claims import check_answer, find_quote
from vaultmind.capture.model_scribe.request import revision_of, spoken_before
from vaultmind.capture.scribe import builtin
from vaultmind.nodes.catalogue import NodeFilter
from vaultmind.nodes.fields import AgentFields
from vaultmind.nodes.identity import digest
from vaultmind.nodes.kinds import CLOSED_STATE_OF, CLOSED_STATES, STANDING_TYPES
from vaultmind.nodes.node import Node
from vaultmind.nodes.proposal import Extraction, Proposal
from vaultmind.nodes.record import turn_of
from vaultmind.text.compare import quotes_overlap
from vaultmind.text.words import share, terms
from vaultmind.vault.transaction import Transaction

_RESTATED_SHARE = 0.7  # of the shorter claim's terms
_MAX_SIMILAR = 16
_MAX_LATER_TURNS = 100


class Applied(NamedTuple):
    nodes: list[Node]  # those that this result wrote
    unquoted: int  # claims dropped because their quote is not in the turn


def apply_result(transaction: Transaction, result: ScribeResult) -> Applied | None:
    """Replace the turn's nodes with the model's. Return None if the turn has grown or gone since the request.

    An answer in which no claim has a valid quote changes nothing.
    """
    record = transaction.index.with_hash(result.turn)
    if record is None or record.type != "turn" or revision_of(record) != result.revision:
        return None
    extraction, unquoted = check_answer(transaction.index, record, result)
    if unquoted and not extraction.proposals:
        return Applied([], unquoted)
    # Skip a repeated delivery. The Connector looks at a limited number of nodes, so a second run could change more.
    key = f"model-result:{record.hash}"
    if transaction.index.remembered(key) == _fingerprint(transaction, record, result):
        return Applied([], unquoted)
    nodes = _replace_nodes(transaction, record, extraction, has_dropped_claims=unquoted > 0)
    transaction.index.remember(key, _fingerprint(transaction, record, result))
    return Applied(nodes, unquoted)


def _fingerprint(transaction: Transaction, record: Node, result: ScribeResult) -> str:
    """Return a hash of the result and the turn's nodes. It changes when another Scribe redoes the turn."""
    nodes = transaction.index.nodes(NodeFilter(turn=record.id, statuses=()))
    return digest(result.to_json(), *(node.hash + node.scribe for node in nodes))


def _replace_nodes(
    transaction: Transaction, record: Node, extraction: Extraction, *, has_dropped_claims: bool
) -> list[Node]:
    earlier = transaction.index.nodes(NodeFilter(turn=record.id, statuses=()))
    intents = [node for node in earlier if node.type == "intent"]  # the intent log only ever grows
    final = [node for node in earlier if node not in intents and _is_final(transaction, node)]
    open_to_change = [node for node in earlier if node not in intents and node not in final]
    relied_on = [node for node in open_to_change if _is_relied_on(transaction, node)]
    proposals = [each for each in extraction.proposals if not _repeats_a_final_node(each, final, open_to_change)]

    keep = [*intents, *final, *relied_on]
    if not proposals:  # a model that finds nothing is no reason to drop what was found
        keep += open_to_change
    turn = turn_of(record)
    for node in open_to_change:
        # The model cannot quote a commit or a command, so a node that does stays unless the model says the same.
        is_from_work = node.speaker == "agent" and not find_quote(turn, node.quote, "agent")
        if is_from_work and not any(_restates(each, node) for each in proposals):
            keep.append(node)
        # The model is told to skip a limit on one task, which its own session still needs.
        # And a claim that was dropped for its quote may have been the person's rule.
        is_rule = node.speaker == "user" and node.type in STANDING_TYPES
        is_protected = is_rule and (node.scribe == builtin.NAME or has_dropped_claims)
        if is_protected and not any(quotes_overlap(each.quote, node.quote) for each in proposals):
            keep.append(node)

    extraction = replace(
        extraction,
        proposals=_inherit_quotes(proposals, relied_on),
        new_focus="" if intents else extraction.new_focus,
    )
    created = apply_extraction(transaction, record, extraction, keep={node.id for node in keep}, spare_edited=True)
    _apply_later_turns(transaction, record, created.nodes)
    if transaction.index.count(NodeFilter(types=("episodic",), statuses=(), sessions=(record.session,))):
        end_session(transaction, record.session)
    return created.nodes


def _is_final(transaction: Transaction, node: Node) -> bool:
    """Return whether the model's result must leave this node as it is.

    That is so if a person, an agent or a later turn has changed it, or a person's node links to it.
    """
    is_over = node.status not in ("active", "pending") or node.state in CLOSED_STATES
    is_edited = not node.is_machine_made or bool(AgentFields.of(node).updated_by)
    return is_over or is_edited or any(not source.is_machine_made for _, source in transaction.index.backlinks(node.id))


def _is_relied_on(transaction: Transaction, node: Node) -> bool:
    """Return whether removing the node would bring back what it superseded or answered, or hide a contradiction."""
    if "supersedes" in node.links or any(kind == "contradicts" for kind, _ in transaction.index.backlinks(node.id)):
        return True
    answered = NodeFilter(types=("question",), states=("answered",))
    return any(
        old.superseded_by == node.id for old in transaction.index.similar(node.text, answered, limit=_MAX_SIMILAR)
    )


def _repeats_a_final_node(proposal: Proposal, final: Sequence[Node], open_to_change: Sequence[Node]) -> bool:
    """Return whether the proposal repeats a node that must stay, perhaps from another sentence of the turn."""
    if any(node.quote == proposal.quote for node in open_to_change):
        return False
    return any(quotes_overlap(proposal.quote, node.quote) or _restates(proposal, node) for node in final)


def _restates(proposal: Proposal, node: Node) -> bool:
    shorter, longer = sorted((terms(proposal.text), terms(node.text)), key=len)
    return share(shorter, longer) >= _RESTATED_SHARE


def _inherit_quotes(proposals: Sequence[Proposal], relied_on: Sequence[Node]) -> tuple[Proposal, ...]:
    """Return the proposals, with each relied-on node's quote given to the closest proposal that overlaps it.

    A node's id comes from its quote, so the new node keeps the old one's id and links.
    """
    result = list(proposals)
    taken = {node.quote for node in relied_on}
    for node in relied_on:
        places = [
            place
            for place, proposal in enumerate(result)
            if proposal.speaker == node.speaker
            and proposal.quote not in taken
            and quotes_overlap(proposal.quote, node.quote)
        ]
        if places and all(proposal.quote != node.quote for proposal in result):
            closest = max(places, key=lambda place: share(terms(node.text), terms(result[place].text)))
            result[closest] = replace(result[closest], quote=node.quote)
    return tuple(result)


def _apply_later_turns(transaction: Transaction, record: Node, nodes: Sequence[Node]) -> None:
    """Let later turns supersede or close the new nodes, which did not exist when the Connector ran on those turns."""
    for node in nodes:
        if (current := transaction.index.get(node.id)) and current.is_live:
            _supersede_by_later_claims(transaction, current)
    if open_ids := {node.id for node in nodes if node.type in CLOSED_STATE_OF and node.is_live}:
        _close_by_later_turns(transaction, record, open_ids)


def _supersede_by_later_claims(transaction: Transaction, node: Node) -> None:
    index = transaction.index
    # A later claim that has itself been superseded since had still replaced this one.
    wanted = NodeFilter(statuses=("active", "superseded"), since=node.created)
    for later in index.similar(node.text, wanted, limit=_MAX_SIMILAR):
        kind = _reversal_link(transaction, later, node) if spoken_before(index, node, later) else ""
        if not kind:
            continue
        changed = [later.linked(kind, node.id)] if later.is_machine_made else []
        if kind == "supersedes":
            changed.append(replace(node, status="superseded", superseded_by=later.id))
        transaction.commit(f"Connect {node.short_id} with the later {later.short_id}", changed)
        if kind == "supersedes":
            return


def _reversal_link(transaction: Transaction, later: Node, node: Node) -> str:
    """Return the kind of link that the Connector would now make from `later` to `node`, if it is a reversal.

    That is "supersedes", "contradicts", or else "".
    """
    record = transaction.index.get(later.turn)
    is_replaceable = replaceable(transaction, turn_of(record) if record else None)

    def may_replace(old: Node) -> bool:
        return later.author == old.author and is_replaceable(old)

    changed = connect([replace(later, status="active")], None, transaction.index, may_replace=may_replace)
    links = next((each.links for each in changed if each.id == later.id), later.links)
    return next((kind for kind in ("supersedes", "contradicts") if node.id in links.get(kind, ())), "")


def _close_by_later_turns(transaction: Transaction, record: Node, open_ids: set[str]) -> None:
    index = transaction.index
    wanted = NodeFilter(types=("turn",), sessions=(record.session,), since=record.created, for_agent=True)
    for later in index.nodes(wanted)[:_MAX_LATER_TURNS]:
        if open_ids and spoken_before(index, record, later):
            changed = connect([], turn_of(later), index, may_replace=lambda old: old.id in open_ids)
            closed = [node for node in changed if node.id in open_ids]
            transaction.commit(f"Close what the later turn {later.short_id} settled", closed)
            open_ids.difference_update(node.id for node in closed)
