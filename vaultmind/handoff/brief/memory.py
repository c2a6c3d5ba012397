"""The parts of a brief that come from nodes: the rules, the developer's intent, related memory and pins."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import timedelta
from functools import cached_property

from vaultmind.capture.connector.contradictions import contradicts
from vaultmind.handoff.brief.code import session_files
from vaultmind.handoff.brief.history import History, is_left_out, is_pinned, shown_turn
from vaultmind.handoff.brief.page import BriefRequest, Page, Passage
from vaultmind.memory import rules
from vaultmind.memory.rules import was_reworded
from vaultmind.nodes.catalogue import Catalogue, NodeFilter
from vaultmind.nodes.fields import TaskFields, placed_passages, placement_of
from vaultmind.nodes.kinds import ACCEPTED_PROPOSAL, AI_DETECTED, REWORDED, RULE_TYPES, STATED_TYPES, UNFINISHED_STATES
from vaultmind.nodes.node import Node
from vaultmind.text.plain import shorten
from vaultmind.text.words import ROUTINE, terms

RULES = "Rules"
RELATED = "Related memory"
_KNOWLEDGE_TYPES = tuple(name for name in STATED_TYPES if name not in (*RULE_TYPES, "goal", "task", "question"))
_MOST_RULES = 200
_MOST_WRITTEN = 400
_MOST_WRITTEN_SHOWN = 20
_MOST_TASKS = 15
_MOST_ON_SUBJECT = 6
_FILES_LOOKED_UP = 10
_SHARED_TERMS = 3
_DECISIONS_COMPARED = 60
_LONGEST_NAME = 40
_LAST_CALL_MARGIN = timedelta(minutes=10)  # a client may write its transcript some time after a call


class Memory:
    """Chooses the nodes for a brief. Every query but that for rules is bounded, so a large vault costs little more."""

    def __init__(self, catalogue: Catalogue, request: BriefRequest) -> None:
        self._catalogue, self._request = catalogue, request
        placed = catalogue.nodes(NodeFilter(types=("turn",), handwritten=True), newest=_MOST_WRITTEN)
        self._placed_turns = {record.id: record for record in placed}
        self._written = self._find(NodeFilter(handwritten=True), _MOST_WRITTEN)

    @cached_property
    def standing_rules(self) -> list[Node]:
        """Return the standing rules, the most binding first.

        Those that the person wrote or confirmed lead, then their personal preferences, then the rest.
        """
        author = self._request.author
        standing = rules.standing_rules(self._catalogue, author)
        personal = [node for node in self._request.personal if node.is_live and not is_left_out(node)]
        return _distinct([node for node in standing if rules.is_confirmed(node, author)], personal, standing)

    def _session_rules(self, history: History) -> list[Node]:
        """Return the rules given in the session being carried on, and those that its agent wrote down meanwhile."""
        if not history.turns:
            return []
        said = self._find(NodeFilter(types=RULE_TYPES, sessions=self._request.sessions), _MOST_RULES)
        # An MCP call names no session, so the agent's are known by their time.
        first, last = history.turns[0], history.turns[-1]
        until = (last.turn.ended or last.turn.started) + _LAST_CALL_MARGIN
        during = NodeFilter(types=RULE_TYPES, handwritten=True, since=first.turn.started, until=until)
        written = self._find(replace(during, speaker="agent", author=last.record.author), _MOST_RULES)
        quoted = {(node.turn, node.quote) for node in self.standing_rules if node.quote}
        standing_ids = {node.id for node in self.standing_rules}
        return [node for node in (*said, *written) if node.id in standing_ids or (node.turn, node.quote) not in quoted]

    def handoff_rules(self, history: History) -> list[Node]:
        """Return the rules of a hand-off. The session's own go before those that were only said in other sessions."""
        sessions = self._request.sessions
        standing = [node for node in self.standing_rules if node.session not in sessions or self._may_show(node)]
        confirmed = [node for node in standing if not node.is_machine_made]
        return _distinct(confirmed, self._session_rules(history), standing)

    def pinned(self) -> list[Node]:
        """Return what is pinned in whole or in part. A teammate's pin does not make their rule stand here."""
        standing_ids = {node.id for node in self.standing_rules}
        return [
            node
            for node in self._written
            if placement_of(node) == "pin" or "pin" in placed_passages(node).values()
            if node.type not in RULE_TYPES or node.id in standing_ids or node.session in self._request.sessions
        ]

    def written(self) -> list[Node]:
        """Return what a person or an agent wrote down or edited, the latest first."""
        kinds = (*_KNOWLEDGE_TYPES, "goal")
        return [node for node in self._written if node.type in kinds][:_MOST_WRITTEN_SHOWN]

    def open_tasks(self) -> list[Node]:
        """Return the open tasks and questions, less those read from an agent's words, which are soon out of date."""
        found = self._find(NodeFilter(types=("task", "question"), states=UNFINISHED_STATES), 4 * _MOST_TASKS)
        return [node for node in found if node.speaker == "user" or not node.is_machine_made][:_MOST_TASKS]

    def related(self, history: History) -> list[Node]:
        """Return the nodes that bear on the session, and that its own turns do not already say."""
        shown = {turn.record.id for turn in history.turns if not turn.is_withheld}
        behind_review = [
            node for turn in history.turns if turn.is_withheld for node in turn.claims if self._may_show(node)
        ]
        on_subject = [node for node in self._on_same_subject(history) if node.turn not in shown][:_MOST_ON_SUBJECT]
        found = _distinct(self.written(), behind_review, self._disputed(), self.open_tasks(), on_subject)
        return [
            node
            for node in found
            if node.type not in (*RULE_TYPES, "intent") and (node.turn not in shown or _adds_to_its_turn(node))
        ]

    def _on_same_subject(self, history: History) -> list[Node]:
        """Return other sessions' claims about the same files or subject. With no session, return the latest."""
        knowledge = NodeFilter(types=_KNOWLEDGE_TYPES, for_agent=True)
        if not history.turns:
            return self._find(knowledge, _MOST_ON_SUBJECT)
        asked = " ".join(entry.text for turn in history.current_turns for entry in turn.with_label("user", "plan"))
        subject = terms(asked) - ROUTINE
        alike = [
            node
            for node in self._catalogue.similar(asked, knowledge, limit=8 * _MOST_ON_SUBJECT)
            if len(subject & (own := terms(node.text) - ROUTINE)) >= max(_SHARED_TERMS, len(own) / 3)
        ]
        files = session_files(history)[0][:_FILES_LOOKED_UP]
        lasting = replace(knowledge, types=[name for name in _KNOWLEDGE_TYPES if name != "fact"])
        on_files = [node for file in files for node in self._find(replace(lasting, file=file), _MOST_ON_SUBJECT)]
        return _distinct(filter(self._may_show, alike), on_files)

    def _disputed(self) -> list[Node]:
        """Return a teammate's recent decisions that clash with another author's, each followed by that one."""
        decisions = self._find(NodeFilter(types=("decision",)), _DECISIONS_COMPARED)
        theirs = [node for node in decisions if _is_someone_else(node.author, self._request.author)]
        pairs = ((a, b) for a in theirs for b in decisions if a.author != b.author and contradicts(a, b))
        return [node for pair in pairs for node in pair]

    def _find(self, wanted: NodeFilter, most: int) -> list[Node]:
        """Return up to `most` nodes that may be shown, the latest first."""
        found = self._catalogue.nodes(replace(wanted, for_agent=True), newest=most)
        return list(filter(self._may_show, reversed(found)))

    def _may_show(self, node: Node) -> bool:
        """Whether the node is live and not left out. Words that were dropped from a turn do not come back as a node."""
        if not node.is_live or is_left_out(node):
            return False
        record = self._placed_turns.get(node.turn)
        if record is None or not node.quote or was_reworded(node) or placement_of(node) == "pin":
            return True
        return not rules.is_quote_dropped(node, record)


def stated_intent(catalogue: Catalogue, author: str) -> Node | None:
    """Return the latest intent that the developer stated. If that one is dropped, no older one takes its place."""
    wanted = NodeFilter(types=("intent",), author=author, handwritten=True, for_agent=True)
    stated = [node for node in catalogue.nodes(wanted, newest=20) if AI_DETECTED not in node.flags]
    return stated[-1] if stated and not is_left_out(stated[-1]) else None


def add_nodes(page: Page, section: str, nodes: Sequence[Node], request: BriefRequest) -> list[Passage]:
    return [page.quote(section, _label(node, request), _body(node), node, spaced=False) for node in nodes]


def _label(node: Node, request: BriefRequest) -> str:
    writer = node.author
    if REWORDED in node.flags:
        speaker, writer = "written by the user", node.edited_by
    elif was_reworded(node) or not node.speaker:
        speaker = "noted"
    else:
        speaker = "agreed" if ACCEPTED_PROPOSAL in node.tags and node.quote else f"from the {node.speaker}"
    details = [speaker]
    if node.scribe and not was_reworded(node) and node.session not in request.sessions:
        details.append(f"in another session on {node.created:%Y-%m-%d}")
    if _is_someone_else(writer, request.author):
        details.append(f"by {shorten(writer, _LONGEST_NAME)}")
    if node.state not in ("", "todo", "open"):
        details.append(node.state)
    kind = f"Open {node.type}" if node.state else node.type.capitalize()
    return f"- {kind} ({', '.join(details)}) [{node.short_id}]:"


def _body(node: Node) -> str:
    if node.type == "note":
        return f"{node.title}: {node.summary or node.text}"
    progress = TaskFields.of(node).progress if node.type == "task" else ""
    return f"{node.text}\nProgress: {progress}" if progress else node.text or node.title


def _adds_to_its_turn(node: Node) -> bool:
    """Whether the node says something that the turn which it quotes does not."""
    return was_reworded(node) or rules.is_quoted_by_agent(node) or bool(TaskFields.of(node).progress)


def _is_someone_else(name: str, author: str) -> bool:
    return name.casefold() not in ("", author.casefold())


def _distinct(*groups: Iterable[Node]) -> list[Node]:
    return list({node.id: node for group in groups for node in group}.values())


def add_pins(
    page: Page, section: str, pinned: Iterable[Node], catalogue: Catalogue, request: BriefRequest
) -> list[Passage]:
    """Return every pinned passage, adding to `section` those that the page lacks, such as another session's."""
    present = {(each.source.id, each.key): each for each in page.passages if each.source}
    passages = [each for each in page.passages if each.placement == "pin"]
    for node in pinned:
        if node.type != "turn":
            passages += [] if (node.id, "") in present else add_nodes(page, section, [node], request)
            continue
        turn = shown_turn(catalogue, node)
        whole = [*turn.with_label("user"), turn.final_reply] if placement_of(node) == "pin" else []
        for entry in (each for each in turn.entries if each in whole or is_pinned(each)):
            label = f"Pinned, from an earlier turn ({entry.label}) [{node.short_id}]:"
            passages.append(
                present.get((node.id, entry.key)) or page.quote(section, label, entry.text, node, entry.key)
            )
    return list(dict.fromkeys(passages))
