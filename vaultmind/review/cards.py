"""A node as it is shown to a person: with its markers, its neighbours and the turn that it quotes."""

from dataclasses import dataclass
from datetime import datetime

from vaultmind.index import pages
from vaultmind.memory.authoring import revision_of
from vaultmind.nodes.catalogue import NodeFilter
from vaultmind.nodes.fields import placement_of
from vaultmind.nodes.kinds import CLAIM_TYPES, SECRET_REDACTED
from vaultmind.nodes.node import Node
from vaultmind.nodes.record import parse_segments
from vaultmind.nodes.task import task_of
from vaultmind.nodes.turn import Segment
from vaultmind.nodes.wikilinks import MENTIONS
from vaultmind.nodes.work import Step, TodoItem, parse_steps, parse_todo
from vaultmind.text.plain import shorten
from vaultmind.vault.checkout import HeldEdit
from vaultmind.vault.open_vault import OpenVault

_CARD_TEXT_LENGTH = 600
_MOST_NEIGHBOURS = 200
_MOST_FILES = 20


@dataclass(frozen=True, kw_only=True)
class Card:
    """What a list or a graph needs of a node."""

    id: str
    short_id: str
    path: str
    type: str
    title: str
    text: str  # on one line, and cut short
    status: str
    state: str
    created: datetime
    author: str
    speaker: str
    client: str
    session: str
    turn: str
    importance: int
    files: tuple[str, ...]  # the first few
    priority: str  # this and the next two are empty unless it is a task
    assignee: str
    done_when: str
    markers: tuple[str, ...]
    placement: str  # "pin" or "drop", where a person chose its place in the brief
    links: dict[str, tuple[str, ...]]
    revision: str


@dataclass(frozen=True)
class Neighbour:
    kind: str  # a kind of link, or "quotes" from a claim to its turn
    incoming: bool
    node: Card


@dataclass(frozen=True)
class Excerpt:
    """A segment of a turn. Where it holds the node's quote, that is `quote`, between `before` and `after`."""

    label: str
    before: str
    quote: str = ""
    after: str = ""
    steps: tuple[Step, ...] = ()  # of a `work` segment
    todo: tuple[TodoItem, ...] = ()  # of a `todo` segment


@dataclass(frozen=True, kw_only=True)
class Detail:
    node: Node
    card: Card
    source: list[Excerpt]  # the turn that it quotes; for a turn record, itself
    quote_found: bool
    neighbours: list[Neighbour]
    held: str  # why an edit to its file is not committed


def card_of(vault: OpenVault, node: Node, text: str = "") -> Card:
    """Return the node's card. `text` replaces its own, as for a search hit."""
    task = task_of(node) if node.type == "task" else None
    return Card(
        id=node.id,
        short_id=node.short_id,
        path=node.path,
        type=node.type,
        title=node.title,
        text=shorten(text or (node.title if node.type in ("turn", "note") else node.text), _CARD_TEXT_LENGTH),
        status=node.status,
        state=node.state,
        created=node.created,
        author=node.author,
        speaker=node.speaker,
        client=node.client,
        session=node.session,
        turn=node.turn,
        importance=node.importance,
        files=node.files[:_MOST_FILES],
        priority=task.priority if task else "",
        assignee=task.assignee if task else "",
        done_when=task.done_when if task else "",
        markers=_markers(node, _held_edit(vault, node)),
        placement=placement_of(node),
        links=_links(vault, node),
        revision=revision_of(node),
    )


def detail_of(vault: OpenVault, node: Node) -> Detail:
    """Return the node with the turn that it quotes and its neighbours."""
    record = node if node.type == "turn" else vault.index.get(node.turn)
    source = _excerpts(record, node) if record else []
    held = _held_edit(vault, node)
    return Detail(
        node=node,
        card=card_of(vault, node),
        source=source,
        quote_found=any(excerpt.quote for excerpt in source),
        neighbours=[
            Neighbour(kind, incoming, card_of(vault, other)) for kind, incoming, other in neighbours_of(vault, node)
        ],
        held=held.reason if held else "",
    )


def neighbours_of(vault: OpenVault, node: Node) -> list[tuple[str, bool, Node]]:
    """Return each node that is one link away, with the kind of link and whether that link is incoming."""
    index = vault.index
    outgoing = [(kind, index.get(target)) for kind, targets in _links(vault, node).items() for target in targets]
    incoming = index.backlinks(node.id)[-_MOST_NEIGHBOURS:]
    if node.type == "turn":
        made = index.nodes(NodeFilter(types=(*CLAIM_TYPES, "intent"), statuses=(), turn=node.id))
        incoming += [("quotes", claim) for claim in made]
    return [(kind, False, other) for kind, other in outgoing if other] + [(kind, True, o) for kind, o in incoming]


def _links(vault: OpenVault, node: Node) -> dict[str, tuple[str, ...]]:
    """Return the links of the node's front matter and the wikilinks of its body."""
    mentioned = pages.mentioned_by(vault.index.connection, node) if "[[" in node.text else []
    return {**node.links, **({MENTIONS: tuple(page.id for page in mentioned)} if mentioned else {})}


def _excerpts(record: Node, node: Node) -> list[Excerpt]:
    """Return the turn's segments, with the first place of the node's quote marked."""
    excerpts, is_wanted = [], bool(node.quote)
    for segment in parse_segments(record.text):
        speaker = "agent" if segment.label == "plan" else segment.label
        if is_wanted and speaker == node.speaker and node.quote in segment.text:
            excerpts.append(Excerpt(segment.label, *segment.text.partition(node.quote)))
            is_wanted = False
            continue
        excerpts.append(excerpt := _unquoted(segment))
        # The agent also wrote its commands, such as a commit with its message, and the lines that it added.
        for step in excerpt.steps if node.speaker == "agent" else ():
            if is_wanted and node.quote in step.written:
                label = "command" if step.kind == "run" else "edit"
                excerpts.append(Excerpt(label, *step.written.partition(node.quote)))
                is_wanted = False
    return excerpts


def _unquoted(segment: Segment) -> Excerpt:
    steps = parse_steps(segment.text) if segment.label == "work" else []
    todo = parse_todo(segment.text) if segment.label == "todo" else []
    return Excerpt(segment.label, segment.text, steps=tuple(steps), todo=tuple(todo))


def _held_edit(vault: OpenVault, node: Node) -> HeldEdit | None:
    return next((edit for edit in vault.held_edits if edit.path == node.path), None)


def _markers(node: Node, held: HeldEdit | None) -> tuple[str, ...]:
    """Return the badges that the node is shown with."""
    states = {
        "pending": node.status == "pending",
        "blocked": node.state == "blocked" or bool(held and held.secrets),
        "uncommitted": held is not None,
    }
    flags = ("redacted" if flag == SECRET_REDACTED else flag for flag in node.flags)
    return tuple(dict.fromkeys((*(name for name, holds in states.items() if holds), *flags)))
