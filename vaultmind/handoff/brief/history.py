"""A session's turns as a brief may show them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from itertools import pairwise

from vaultmind.memory.rules import is_quote_dropped, was_reworded
from vaultmind.nodes.catalogue import Catalogue, NodeFilter
from vaultmind.nodes.fields import placement_of
from vaultmind.nodes.identity import short_id
from vaultmind.nodes.kinds import CONFLICTED, WITHHELD_STATUSES
from vaultmind.nodes.node import Node
from vaultmind.nodes.passages import passages_of
from vaultmind.nodes.record import turn_of
from vaultmind.nodes.tombstone import MARK as FORGOTTEN
from vaultmind.nodes.turn import SegmentLabel, Turn
from vaultmind.nodes.work import Step
from vaultmind.text.patterns import lazy_regex
from vaultmind.text.plain import shorten
from vaultmind.text.words import ROUTINE, terms

LEFT_OUT = "[left out]"
_MOST_TURNS = 400
_SHORT_REQUEST_BYTES = 160
_TERMS_OF_A_TASK = 6
_LONGEST_SUCCESSOR = 160
_MOST_CURRENT_TURNS = 4
_ONLY_MARKS = lazy_regex(rf"(?:(?:{re.escape(LEFT_OUT)}|{re.escape(FORGOTTEN)})[\s.!?]*)+")


@dataclass(frozen=True, slots=True, eq=False)
class Entry:
    """One thing that was said or done."""

    record: Node
    label: SegmentLabel
    text: str
    key: str
    step: Step | None = None  # for the label `work`


@dataclass(frozen=True, eq=False)
class ShownTurn:
    """A turn, less what is withheld or dropped, and with marks where its words were later reversed or edited."""

    record: Node
    turn: Turn
    claims: Sequence[Node]  # the nodes that quote it
    reversals: Mapping[str, str] = field(default_factory=dict)  # for each superseded one, the mark that it gets

    @property
    def is_withheld(self) -> bool:
        return any(node.status in WITHHELD_STATUSES for node in (self.record, *self.claims))

    @property
    def is_hidden(self) -> bool:
        return self.is_withheld or is_left_out(self.record)

    @cached_property
    def entries(self) -> list[Entry]:
        marked = () if self.is_hidden else map(self._marked, self.unmarked_entries)
        return [entry for entry in marked if entry.step or not is_only_marks(entry.text)]

    @cached_property
    def unmarked_entries(self) -> list[Entry]:
        """All that the record holds, whether or not it may be shown."""
        return [
            Entry(self.record, label, text, key, step) for key, label, text, step in passages_of(self.turn.segments)
        ]

    @cached_property
    def prompt(self) -> list[Entry]:
        """What the person sent before the agent began."""
        began = next((at for at, entry in enumerate(self.entries) if entry.label in ("work", "todo")), None)
        sent: list[Entry] = []
        for entry in self.entries[:began]:
            if entry.label in ("user", "pasted"):
                sent.append(entry)
            elif entry.label == "agent":
                break
        return sent

    @property
    def has_short_prompt(self) -> bool:
        """Whether the prompt is as short as "yes", which means little without what came before."""
        if self.entries and self.entries[0].label == "plan":
            return False
        return sum(len(entry.text.encode()) for entry in self.prompt) <= _SHORT_REQUEST_BYTES

    @property
    def states_a_task(self) -> bool:
        """Whether the prompt says what to do without the turns before it."""
        said = " ".join(entry.text for entry in self.with_label("user", "plan"))
        return len(terms(said) - ROUTINE) >= _TERMS_OF_A_TASK

    @property
    def only_says_go_on(self) -> bool:
        return not names_a_subject(self.turn)

    @property
    def final_reply(self) -> Entry | None:
        return next(reversed(self.with_label("agent")), None)

    def with_label(self, *labels: SegmentLabel) -> list[Entry]:
        return [entry for entry in self.entries if entry.label in labels]

    def _marked(self, entry: Entry) -> Entry:
        """Return the entry, with marks for what has since become of the nodes that quote it."""
        text = entry.text
        speaker = "agent" if entry.label == "plan" else entry.label
        for node in (each for each in self.claims if each.speaker == speaker and each.quote):
            if node.status == "superseded":
                mark = self.reversals.get(node.id, "[reversed later]")
                text = text.replace(node.quote, f"{node.quote} {mark}", 1)
            elif is_left_out(node) and not node.superseded_by:  # a merged duplicate still holds
                text = text.replace(node.quote, LEFT_OUT)
            elif was_reworded(node):
                text = text.replace(node.quote, f"{node.quote} [edited later: {node.short_id}]", 1)
        return entry if text == entry.text else replace(entry, text=text)


@dataclass(frozen=True)
class History:
    turns: list[ShownTurn]  # oldest first

    @cached_property
    def current_turns(self) -> list[ShownTurn]:
        """The turns of the current request: the last, after any that it resumes by a hand-off or a "go on"."""
        turns = self.turns[-1:]
        for earlier in reversed(self.turns[-_MOST_CURRENT_TURNS:-1]):
            later = turns[0]
            if not (later.turn.continues or (earlier.turn.ending != "complete" and later.has_short_prompt)):
                break
            turns.insert(0, earlier)
        return turns

    @property
    def earlier(self) -> list[ShownTurn]:
        return self.turns[: len(self.turns) - len(self.current_turns)]

    def latest(self, label: SegmentLabel) -> tuple[Entry, int] | None:
        """Return the last entry with this label, and how many turns before the current request it lies."""
        for age, turn in enumerate(reversed(self.turns), 1 - len(self.current_turns)):
            if found := turn.with_label(label):
                return found[-1], max(age, 0)
        return None


def read_history(
    catalogue: Catalogue, sessions: Sequence[str], *, most_turns: int = _MOST_TURNS, since: datetime | None = None
) -> History:
    """Read the latest turns of these sessions, and the very first, which has the opening request."""
    if not sessions:
        return History([])
    turns = NodeFilter(types=("turn",), statuses=(), sessions=sessions, since=since)
    records = catalogue.nodes(turns, newest=most_turns)
    if len(records) == most_turns and (first := catalogue.first(turns)) and first != records[0]:
        records.insert(0, first)
    shown = [shown_turn(catalogue, record) for record in records]
    return History(_without_empty_turns(_without_abandoned_turns(shown, sessions[-1])))


def shown_turn(catalogue: Catalogue, record: Node) -> ShownTurn:
    claims = claims_of(catalogue, record)
    reversed_claims = (node for node in claims if node.status == "superseded" and node.superseded_by)
    marks = {node.id: _reversal_mark(catalogue, node.superseded_by) for node in reversed_claims}
    return ShownTurn(record, turn_of(record), claims, marks)


def _reversal_mark(catalogue: Catalogue, successor_id: str) -> str:
    """Return the mark with the successor's words, since the brief may show those elsewhere or not at all."""
    successor = catalogue.get(successor_id)
    if successor and successor.type != "turn" and successor.is_live and not is_left_out(successor):
        source = catalogue.get(successor.turn)
        if not (source and is_quote_dropped(successor, source)):
            return f"[reversed later by {successor.short_id}: {shorten(successor.text, _LONGEST_SUCCESSOR)}]"
    return f"[reversed later by {short_id(successor_id)}]"


def names_a_subject(turn: Turn) -> bool:
    """Whether its prompt says more than "continue" or "go on" does."""
    return bool(turn.said_by("pasted") or turn.said_by("plan") or terms(turn.said_by("user")) - ROUTINE)


def claims_of(catalogue: Catalogue, record: Node) -> list[Node]:
    """Return the nodes that quote the turn, whatever their status."""
    return catalogue.nodes(NodeFilter(turn=record.id, statuses=()))


def is_left_out(node: Node) -> bool:
    """Whether the node is archived, in a merge conflict, or dropped from the briefs."""
    return node.status == "archived" or CONFLICTED in node.flags or placement_of(node) == "drop"


def is_pinned(entry: Entry) -> bool:
    return placement_of(entry.record, entry.key) == "pin"


def is_dropped(entry: Entry) -> bool:
    return placement_of(entry.record, entry.key) == "drop"


def is_only_marks(text: str) -> bool:
    """Whether nothing is left of a text but the marks for words that were taken out."""
    return _ONLY_MARKS.fullmatch(text) is not None


def _without_empty_turns(turns: list[ShownTurn]) -> list[ShownTurn]:
    """Drop turns with no content, such as each "continue" that met the limit again. The last stays, for its ending."""

    def is_retry(before: ShownTurn, shown: ShownTurn) -> bool:
        has_no_answer = all(segment.label == "user" for segment in shown.turn.segments)
        return has_no_answer and before.turn.ending != "complete" and shown.only_says_go_on and not shown.turn.continues

    said = [shown for shown in turns if shown.turn.segments or shown.turn.continues] or turns
    retries = {shown for before, shown in pairwise(said[:-1]) if is_retry(before, shown)}
    return [shown for shown in said if shown not in retries]


def _without_abandoned_turns(turns: list[ShownTurn], session: str) -> list[ShownTurn]:
    """Drop the turns that were rewound, and those of an earlier session after it was forked or handed off."""
    kept: list[ShownTurn] = []
    closed: set[str] = set()
    rewound: dict[str, list[ShownTurn]] = {}  # by a rewound turn's key, the turns that were kept until the rewind
    for shown in turns:
        turn = shown.turn
        if turn.session in closed - {session} and not turn.continues:
            continue
        if earlier := rewound.get(turn.previous_key):  # the person took the rewind back
            kept = earlier[: [each.turn.key for each in earlier].index(turn.previous_key) + 1]
            rewound = {key: rewound[key] for key in rewound.keys() - {each.turn.key for each in kept}}
        places = {each.turn.key: place for place, each in enumerate(kept)} if turn.rewinds or turn.forked_from else {}
        if turn.rewinds in places:
            rewound |= dict.fromkeys((each.turn.key for each in kept[places[turn.rewinds] :]), kept[:])
            del kept[places[turn.rewinds] :]
        elif turn.previous_key in places and kept[places[turn.previous_key]].turn.session != turn.session:
            del kept[places[turn.previous_key] + 1 :]
        if kept and kept[-1].turn.session != turn.session:
            closed.add(kept[-1].turn.session)
        closed = (closed | {turn.forked_from}) - {turn.session}
        kept.append(shown)
    return kept
