"""Builds the text that the model is shown for one turn: earlier nodes, the recorded work, and the dialogue."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from vaultmind.capture.model_scribe.call import ScribeRequest
from vaultmind.llm import Prompt, tagged_text
from vaultmind.nodes.catalogue import Catalogue, NodeFilter
from vaultmind.nodes.fields import TurnFields
from vaultmind.nodes.identity import digest, turn_hash
from vaultmind.nodes.kinds import STATED_TYPES, UNFINISHED_STATES
from vaultmind.nodes.node import Node
from vaultmind.nodes.record import render_segments, turn_of
from vaultmind.nodes.turn import Segment, Turn
from vaultmind.nodes.work import Step, render_steps, runs_git_commit
from vaultmind.text.cuts import cut
from vaultmind.text.plain import plural, shorten

# Budgets in characters. What the person said and the agent's final reply are always sent whole.
_NARRATION_BUDGET = 6_000  # for the agent's earlier messages and the pasted material together
_WORK_BUDGET = 5_000
_PLAN_LENGTH = 6_000
_TODO_LENGTH = 1_000
_PASTED_LENGTH = 600
_PREVIOUS_REPLY_LENGTH = 4_000
_KNOWN_NODE_LENGTH = 300
_COMMAND_LENGTH = 200
_COMMIT_LENGTH = 700  # the command holds the message
_FAILURE_OUTPUT_LENGTH = 400

_MAX_FILES = 30
_MAX_KNOWN = 32
_KNOWN_PER_QUERY = 10


def build_request(catalogue: Catalogue, record: Node, prompt: Prompt) -> ScribeRequest:
    turn = turn_of(record)
    known = {f"n{number}": node for number, node in enumerate(_known_nodes(catalogue, record, turn), 1)}
    known_lines = (
        f"{label} {node.type} ({node.speaker or 'user'}): {shorten(node.text or node.title, _KNOWN_NODE_LENGTH)}"
        for label, node in known.items()
    )
    text = tagged_text(
        [
            ("known", "\n".join(known_lines)),
            ("before", previous_reply(catalogue, record)[-_PREVIOUS_REPLY_LENGTH:]),
            *turn_parts(turn),
        ]
    )
    if turn.ending != "complete":
        text += "\n\nThe reply was cut off here, so what it set out to do may be unfinished."
    return ScribeRequest(
        turn=record.hash,
        revision=revision_of(record),
        known={label: node.hash for label, node in known.items()},
        prompt_version=prompt.version,
        prompt=prompt.text,
        text=text,
    )


def turn_parts(turn: Turn) -> list[tuple[str, str]]:
    """Return the named parts in which a model sees a turn: first the work as context, then the dialogue in order."""
    parts = [
        ("files", "\n".join(turn.files[:_MAX_FILES])),
        ("work", _work_summary(turn.steps)),
        ("todo", cut(turn.said_by("todo"), _TODO_LENGTH)),
        *((segment.label, segment.text) for segment in _dialogue_within_budget(turn)),
    ]
    return [(name, text) for name, text in parts if text]


def shown_bytes(record: Node) -> int:
    """Return the size of the turn as a model sees it, for estimates of cost."""
    return sum(len(text.encode()) for _, text in turn_parts(turn_of(record)))


def revision_of(record: Node) -> str:
    """Return a hash of the turn's dialogue. An answer is discarded if this has changed since its request."""
    turn = turn_of(record)
    return digest(render_segments(turn.as_dialogue().segments), turn.ending)


def previous_record(catalogue: Catalogue, record: Node) -> Node | None:
    key = TurnFields.of(record).previous_key
    return catalogue.with_hash(turn_hash(record.client, key)) if key else None


def previous_reply(catalogue: Catalogue, record: Node) -> str:
    """Return the agent's last message in the turn before, unless a node of that turn was rejected."""
    previous = previous_record(catalogue, record)
    if not previous or has_rejected_node(catalogue, previous):
        return ""
    return turn_of(previous).as_dialogue().final_reply


def has_rejected_node(catalogue: Catalogue, record: Node) -> bool:
    return catalogue.count(NodeFilter(turn=record.id, statuses=("rejected",))) > 0


def spoken_before(catalogue: Catalogue, first: Node, second: Node) -> bool:
    """Tell whether `first` comes from an earlier turn. Some clients give every turn of a session the same time."""

    def ordinal(node: Node) -> int:
        record = node if node.type == "turn" else catalogue.get(node.turn)
        return TurnFields.of(record).ordinal if record else 0

    if first.created != second.created:
        return first.created < second.created
    return first.session == second.session and ordinal(first) < ordinal(second)


def _dialogue_within_budget(turn: Turn) -> list[Segment]:
    """Return the dialogue in order. Of the narration between tool calls, the latest that fits is kept."""
    kept: list[Segment] = []
    budget, has_final_reply = _NARRATION_BUDGET, False
    for segment in reversed(turn.segments):
        if segment.label == "user":
            kept.append(segment)
        elif segment.label == "plan":
            kept.append(Segment("plan", cut(segment.text, _PLAN_LENGTH)))
        elif segment.label == "agent" and not has_final_reply:
            kept.append(segment)
            has_final_reply = True
        elif segment.is_dialogue:
            text = cut(segment.text, _PASTED_LENGTH) if segment.label == "pasted" else segment.text
            if len(text) <= budget:
                kept.append(Segment(segment.label, text))
                budget -= len(text)
    return kept[::-1]


def _work_summary(steps: Sequence[Step]) -> str:
    """Return the steps that fit the budget, in their own order. No file's content or diff is included."""
    texts = {}
    budget = _WORK_BUDGET
    for place in dict.fromkeys(_most_informative_first(steps)):
        text = render_steps([_abridged(steps[place])])
        if len(text) < budget:
            texts[place] = text
            budget -= len(text) + 1
    lines = [texts[place] for place in sorted(texts)]
    if lines and len(lines) < len(steps):
        lines.append(f"({plural(len(steps) - len(lines), 'other step')} not shown)")
    return "\n".join(lines)


def _most_informative_first(steps: Sequence[Step]) -> Iterator[int]:
    """Yield the places of commits, of each failure and the action after it, and then of the other actions.

    Within each group the latest comes first.
    """
    actions = [place for place, step in enumerate(steps) if step.kind in ("run", "edit")]
    yield from (place for place in reversed(actions) if _is_commit(steps[place]))
    for place in reversed(range(len(steps))):
        if steps[place].status in ("failed", "refused"):
            yield place
            yield from [later for later in actions if later > place][:1]
    yield from reversed(actions)


def _is_commit(step: Step) -> bool:
    return runs_git_commit(step) and step.status == "ok"


def _abridged(step: Step) -> Step:
    """Shorten the step's command, and keep its output only if it failed."""
    subject = cut(step.subject, _COMMIT_LENGTH) if _is_commit(step) else shorten(step.subject, _COMMAND_LENGTH)
    shows_output = step.status == "failed" and step.kind in ("run", "call")
    return replace(step, subject=subject, output=cut(step.output, _FAILURE_OUTPUT_LENGTH) if shows_output else "")


def _known_nodes(catalogue: Catalogue, record: Node, turn: Turn) -> list[Node]:
    """Return the live nodes from before the turn that the model may link to or close, oldest first."""
    found = {node.id: node for node in _candidates(catalogue, record, turn) if node.is_live}
    earlier = [node for node in found.values() if spoken_before(catalogue, node, record)]
    return sorted(earlier[:_MAX_KNOWN], key=lambda node: node.created)


def _candidates(catalogue: Catalogue, record: Node, turn: Turn) -> Iterator[Node]:
    """Yield earlier nodes, starting with those that the turn is likeliest to affect."""
    until, session = record.created, (record.session,)
    yield from catalogue.nodes(NodeFilter(types=("intent", "goal"), sessions=session, until=until), newest=2)
    if previous := previous_record(catalogue, record):
        yield from catalogue.nodes(NodeFilter(types=STATED_TYPES, turn=previous.id), newest=_KNOWN_PER_QUERY // 2)
    claims = NodeFilter(types=STATED_TYPES, until=until)
    yield from catalogue.similar(turn.said_by("user"), claims, limit=_KNOWN_PER_QUERY)
    unfinished = NodeFilter(types=("task", "question"), states=UNFINISHED_STATES, until=until)
    yield from catalogue.nodes(unfinished, newest=_KNOWN_PER_QUERY)
    yield from catalogue.similar(turn.final_reply, claims, limit=_KNOWN_PER_QUERY)
    yield from catalogue.nodes(NodeFilter(types=("decision", "constraint"), sessions=session, until=until), newest=5)
