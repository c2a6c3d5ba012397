"""What `git vault rules` lists, and the person's verdicts on it.

A verdict is a node of the person's own, so it syncs and can be forgotten like any other, and a teammate's node is
never changed. A kept rule is an active node, and a dropped one an archived node.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Literal, TypeVar

from vaultmind.errors import NotFoundError, UsageError
from vaultmind.index.nodes import TIP, Index
from vaultmind.memory import authoring, rules
from vaultmind.memory.rules import DROPPED, KEPT, Wordings
from vaultmind.nodes.catalogue import NodeFilter
from vaultmind.nodes.fields import RuleFields, passage_key, placement_of
from vaultmind.nodes.identity import claim_hash, digest, hash_of
from vaultmind.nodes.kinds import RULE_TYPES, WITHHELD_STATUSES
from vaultmind.nodes.node import Node
from vaultmind.nodes.record import turn_of
from vaultmind.nodes.tombstone import MARK as FORGOTTEN
from vaultmind.nodes.turn import Turn
from vaultmind.review.candidates import find_candidates
from vaultmind.secrets import REDACTION_MARK
from vaultmind.text.compare import quotes_overlap
from vaultmind.text.plain import printable
from vaultmind.text.times import format_time
from vaultmind.vault.transaction import Transaction

CANDIDATES_SHOWN = 30
_ID_LENGTH = 6
_SHORTEST_ID = 4
_MOST_WORDINGS_COVERED = 10
_WORDINGS_IN_COMMON = 3
# Keys of values that the index remembers. A purge rebuilds the index, so forgotten words leave with it.
_FOUND_KEY, _SEEN_KEY, _KNOWN_KEY = "rule_candidates", "rule_candidates_seen", "rule_mentions_known"
# For a mere count, a vault of more turns than this is read again only once it has grown by the share below.
_ALWAYS_READ_TURNS = 200
_GROWTH_BEFORE_READING = 0.05

Source = Literal["written", "kept", "said", "quoted", "teammate", "agent", "script"]
_Value = TypeVar("_Value")


@dataclass(frozen=True, kw_only=True)
class RuleMention:
    """One time that a rule was said or written."""

    id: str
    text: str
    turn: str  # the turn record's id; empty if it was written down directly
    session: str
    time: datetime


@dataclass(frozen=True, kw_only=True)
class Rule:
    """A standing rule, or a candidate for one."""

    id: str
    text: str
    standing: bool
    source: Source
    author: str
    node: str  # the id of the node that holds it; a candidate may have none
    sessions: int  # how many it was said in
    mentions: tuple[RuleMention, ...]  # oldest first


@dataclass
class _Entry:
    """A rule while its mentions are being gathered."""

    text: str
    source: Source
    node: Node | None = None
    standing: bool = False
    mentions: list[RuleMention] = field(default_factory=list)

    @property
    def wordings(self) -> list[str]:
        return list(dict.fromkeys([self.text, *(mention.text for mention in self.mentions)]))

    def add(self, mentions: Sequence[RuleMention]) -> None:
        """Add the mentions, counting a turn only once."""
        places = {each.turn or each.id for each in self.mentions}
        self.mentions += [each for each in mentions if (each.turn or each.id) not in places]


def list_rules(index: Index, person: str, *, limit: int | None = CANDIDATES_SHOWN) -> list[Rule]:
    """Return the standing rules, then the best `limit` candidates."""
    listed = _listed(index, person, _found_in_prompts(index, person, may_be_stale=False))
    standing = sum(rule.standing for rule in listed)
    return listed if limit is None else listed[: standing + limit]


def count_new(index: Index, person: str) -> int:
    """Count the candidates that `git vault rules` would show, has not shown, and that were said since it last ran.

    One that has only moved up, because the person decided on better ones, is not new.
    """
    listed = _listed(index, person, _found_in_prompts(index, person, may_be_stale=True))
    seen, known = _seen(index), set(index.remembered(_KNOWN_KEY).split())
    best = [rule for rule in listed if not rule.standing][:CANDIDATES_SHOWN]
    return sum(rule.id not in seen and any(each.id not in known for each in rule.mentions) for rule in best)


def mark_seen(index: Index, person: str, ids: Sequence[str]) -> None:
    """Remember which candidates were shown, and every mention that there was at the time."""
    listed = list_rules(index, person, limit=None)
    index.remember(_SEEN_KEY, " ".join(sorted(_seen(index).union(ids))))
    index.remember(_KNOWN_KEY, " ".join(mention.id for rule in listed for mention in rule.mentions))


def decide(
    transaction: Transaction, person: str, *, keep: Sequence[str], drop: Sequence[str], reword: Mapping[str, str]
) -> list[Rule]:
    """Record the verdicts, all or none. Returns each rule under its old id, with its new text and standing."""
    listed = list_rules(transaction.index, person, limit=None)
    if any(not text.strip() for text in reword.values()):
        raise UsageError("The new wording is empty; give the rule's text, or drop the rule.")
    wanted = [(name, KEPT, "") for name in keep] + [(name, DROPPED, "") for name in drop]
    wanted += [(name, KEPT, text.strip()) for name, text in reword.items()]
    verdicts: dict[Rule, tuple[str, str]] = {}
    for name, verdict, text in wanted:
        rule = find_rule(listed, name)
        if verdicts.get(rule, (verdict, ""))[0] != verdict:
            raise UsageError(f"{rule.id} is to be both kept and dropped; choose one.")
        verdicts[rule] = verdict, text or rule.text
    return [
        replace(rule, text=_record_verdict(transaction, person, rule, verdict, text).text, standing=verdict == KEPT)
        for rule, (verdict, text) in verdicts.items()
    ]


def _listed(index: Index, person: str, found: list[_Entry]) -> list[Rule]:
    nodes = index.nodes(NodeFilter(types=RULE_TYPES, statuses=()))
    standing = {node.id: _entry_of(index, node, person, standing=True) for node in rules.standing_rules(index, person)}
    offered = [node for node in reversed(nodes) if node.id not in standing and _may_offer(index, node, person)]
    candidates = _merged(found, [_entry_of(index, node, person) for node in offered])

    stands_as = Wordings(
        (wording, (wording, entry))
        for entry in standing.values()
        if entry.node
        for wording in rules.wordings_of(entry.node)
    )
    quoted_in = _by_turn(list(standing.values()))
    settled = Wordings(
        (wording, (wording, node)) for node in nodes if _is_settled(node, person) for wording in rules.wordings_of(node)
    )
    superseded = Wordings(
        (wording, node) for node in nodes if node.status == "superseded" for wording in rules.wordings_of(node)
    )
    decisions = defaultdict(list)
    for node in index.nodes(NodeFilter(types=("decision",), speaker="user")):
        decisions[node.turn].append(node.text)
    undecided = []
    for entry in candidates:
        if same := _quoting_the_same(entry, quoted_in) or _find_same(entry, stands_as):
            same.add([] if entry.source == "script" else entry.mentions)
        elif not (_find_same(entry, settled) or _was_reversed(index, entry, superseded) or _is_in(entry, decisions)):
            undecided.append(entry)
    return _with_ids([*standing.values(), *undecided], person, _seen(index))


def _find_same(entry: _Entry, known: Wordings[tuple[str, _Value]]) -> _Value | None:
    """Return the value of the known rule that is the same as this candidate, or None.

    Either its text matches, or several of its wordings do: a single wording may ask for two things at once.
    """
    if exact := known.find(entry.text):
        return exact[1]
    found = dict(filter(None, map(known.find, entry.wordings)))
    is_enough = len(found) >= min(_WORDINGS_IN_COMMON, len(entry.wordings) / 2)
    return next(iter(found.values())) if is_enough else None


def _is_in(entry: _Entry, decisions: Mapping[str, list[str]]) -> bool:
    """Whether each time that the sentence was said, it was stored as a decision. `decisions` has the texts by turn."""
    return entry.node is None and all(
        any(mention.text in text for text in decisions.get(mention.turn, ())) for mention in entry.mentions
    )


def _may_offer(index: Index, node: Node, person: str) -> bool:
    """Whether a rule node that does not stand is a candidate. A teammate's limit for one session is not."""
    record = index.get(node.turn)
    if not rules.is_current(node) or REDACTION_MARK in node.text or (record and rules.is_quote_dropped(node, record)):
        return False
    return rules.is_own(node.author, person) or not node.is_machine_made or rules.is_worded_as_lasting(node)


def _is_settled(node: Node, person: str) -> bool:
    """Whether the node's words are not to be offered: they await review, or the person has turned them down."""
    if node.status in WITHHELD_STATUSES or rules.is_drop(node, person):
        return rules.is_own(node.author, person) or node.status == "rejected"
    is_archived = node.status == "archived" and not node.superseded_by  # a merged duplicate lives on in another node
    return (is_archived or placement_of(node) == "drop") and rules.is_own(node.edited_by or node.author, person)


def _was_reversed(index: Index, entry: _Entry, superseded: Wordings[Node]) -> bool:
    """Whether the rule was superseded after it was last said."""
    old = superseded.find(entry.text)
    successor = index.get(old.superseded_by) if old else None
    return successor is not None and all(mention.time < successor.created for mention in entry.mentions)


def _entry_of(index: Index, node: Node, person: str, *, standing: bool = False) -> _Entry:
    mention = RuleMention(
        id=node.hash, text=node.quote or node.text, turn=node.turn, session=node.session, time=node.created
    )
    return _Entry(node.text, _source_of(index, node, person), node, standing, [mention])


def _source_of(index: Index, node: Node, person: str) -> Source:
    if rules.is_confirmed(node, person):
        return (
            "kept" if node.scribe or node.quote or node.speaker == "agent" or RuleFields.of(node).verdict else "written"
        )
    if not rules.is_own(node.author, person) or not rules.is_own(node.edited_by, person):
        return "teammate"
    if node.speaker == "agent":
        return "agent"
    if rules.is_quoted_by_agent(node):
        return "quoted"
    return "script" if rules.is_scripted(index.get(node.turn)) else "said"


def _merged(found: list[_Entry], from_nodes: list[_Entry]) -> list[_Entry]:
    """Join the candidates that are one rule, and rank them.

    What a teammate or an agent put forward as a rule comes first, then what was found in the prompts, best first. A
    Scribe's node that was not found there is mostly a limit for one session, and a script's is a template.
    """
    quoted_in = _by_turn(found)
    known = Wordings((entry.text, entry) for entry in found)
    others = []
    for entry in from_nodes:
        same = _quoting_the_same(entry, quoted_in) or known.find(entry.text)
        if same is None or (same.source == "script") != (entry.source == "script"):
            others.append(entry)
            known.add(entry.text, entry)
        else:
            same.add(entry.mentions)
            same.node = same.node or (entry.node if entry.source == "said" else None)
    first = [entry for entry in others if entry.source == "teammate" or (entry.node and not entry.node.scribe)]
    first_ids = set(map(id, first))
    last = [entry for entry in others if id(entry) not in first_ids]
    last.sort(key=lambda entry: (entry.source == "script", -len(entry.mentions)))
    return [*first, *found, *last]


def _by_turn(entries: Sequence[_Entry]) -> dict[str, list[tuple[str, _Entry]]]:
    quoted_in = defaultdict(list)
    for entry in entries:
        for mention in entry.mentions:
            if mention.turn:
                quoted_in[mention.turn].append((mention.text, entry))
    return quoted_in


def _quoting_the_same(entry: _Entry, quoted_in: Mapping[str, list[tuple[str, _Entry]]]) -> _Entry | None:
    for mention in entry.mentions:
        for quote, other in quoted_in.get(mention.turn, ()):
            if quotes_overlap(quote, mention.text):
                return other
    return None


def _with_ids(entries: Sequence[_Entry], person: str, seen: set[str]) -> list[Rule]:
    """Turn the entries into `Rule`s, each with a stable id.

    A standing rule has its node's id. A candidate has the one that it was first shown under, or its oldest mention's.
    """
    hashes: dict[str, None] = {}
    for entry in entries:
        entry.mentions.sort(key=lambda mention: (mention.time, mention.id))
        choices = [entry.node.hash] if entry.standing and entry.node else []
        choices += [mention.id for mention in entry.mentions if mention.id[:_ID_LENGTH] in seen]
        choices += [mention.id for mention in entry.mentions]
        # Two candidates can share a mention.
        hashes[next((each for each in choices if each not in hashes), digest(entry.text, str(len(hashes))))] = None
    uses = Counter(each[:_ID_LENGTH] for each in hashes)
    return [
        Rule(
            id=own[:_ID_LENGTH] if uses[own[:_ID_LENGTH]] == 1 else own,
            text=entry.text,
            standing=entry.standing,
            source=entry.source,
            author=(entry.node.edited_by or entry.node.author) if entry.node else person,
            node=entry.node.id if entry.node else "",
            sessions=len({mention.session for mention in entry.mentions if mention.session}),
            mentions=tuple(entry.mentions),
        )
        for entry, own in zip(entries, hashes, strict=True)
    ]


def _seen(index: Index) -> set[str]:
    return set(index.remembered(_SEEN_KEY).split())


def _found_in_prompts(index: Index, person: str, *, may_be_stale: bool) -> list[_Entry]:
    """Return the candidates in the person's prompts, best first. Finding them reads every turn, so they are cached."""
    wanted = NodeFilter(types=("turn",), author=person, for_agent=True)
    tip, turns = index.remembered(TIP), index.count(wanted)
    cached = None
    with suppress(ValueError):
        cached = json.loads(index.remembered(_FOUND_KEY))
    is_current = cached and (cached["tip"], cached["turns"]) == (tip, turns)
    is_near = cached and _ALWAYS_READ_TURNS < cached["turns"] <= turns < cached["turns"] * (1 + _GROWTH_BEFORE_READING)
    if cached and (is_current or (may_be_stale and is_near)):
        found = cached["found"]
    else:
        found = [
            [each.text, [[said.text, said.turn, said.session, format_time(said.time)] for said in each.mentions]]
            for each in find_candidates(_visible_turns(index, wanted))
        ]
        index.remember(_FOUND_KEY, json.dumps({"tip": tip, "turns": turns, "found": found}))
    return [_Entry(text, "said", mentions=[_mention(*said) for said in mentions]) for text, mentions in found]


def _mention(text: str, turn: str, session: str, time: str) -> RuleMention:
    """Return a mention of a rule, with the id that a node quoting these words would have."""
    return RuleMention(
        id=claim_hash(hash_of(turn), text), text=text, turn=turn, session=session, time=datetime.fromisoformat(time)
    )


def _visible_turns(index: Index, wanted: NodeFilter) -> Iterator[tuple[str, Turn]]:
    """Yield the turns that a person typed, less the words that were since dropped, archived or reversed."""
    withdrawn = defaultdict(list)
    for node in index.nodes(NodeFilter(statuses=("superseded", "archived"), speaker="user")):
        if node.quote and (node.status == "superseded" or not node.superseded_by):
            withdrawn[node.turn].append(node.quote)
    for record in index.nodes(wanted):
        if rules.is_scripted(record) or placement_of(record) == "drop":
            continue
        turn = turn_of(record)
        segments = []
        for segment in turn.segments:
            text = segment.text
            if segment.label == "user":
                text = "" if placement_of(record, passage_key(text)) == "drop" else text
                for quote in withdrawn[record.id]:
                    text = text.replace(quote, "")
                text = text.replace(FORGOTTEN, "\n")
            segments.append(segment._replace(text=text))
        yield record.id, replace(turn, segments=tuple(segments))


def find_rule(listed: Sequence[Rule], name: str) -> Rule:
    """Return the rule with this id, or with a mention of this id: a rule that was a candidate keeps answering to it."""
    name = printable(name).strip().strip("[]")
    matches = [rule for rule in listed if name and name in (rule.id, rule.node)]
    if not matches and len(name) >= _SHORTEST_ID:
        matches = [rule for rule in listed if any(mention.id.startswith(name) for mention in rule.mentions)]
    if not matches:
        raise NotFoundError(f"No rule or candidate is called {name!r}; take its id from `git vault rules --all`.")
    if len(matches) > 1:
        raise NotFoundError(f"{name!r} fits several rules; give one of {', '.join(rule.id for rule in matches)}.")
    return matches[0]


def _record_verdict(transaction: Transaction, person: str, rule: Rule, verdict: str, text: str) -> Node:
    node = transaction.index.get(rule.node)
    if node and rule.standing and (verdict, text) == (KEPT, rule.text):
        return node
    wordings = [rule.text, *(rules.wordings_of(node) if node else ()), *(each.text for each in rule.mentions)]
    covered = tuple(each for each in dict.fromkeys(wordings) if each != text)[:_MOST_WORDINGS_COVERED]
    # The links let `forget` reach the copies of the words.
    turns = [each.turn for each in rule.mentions if each.turn and each.text in (text, *covered)]
    status = "active" if verdict == KEPT else "archived"
    verb = "Keep" if verdict == KEPT else "Drop"
    is_own = node is not None and rules.is_own(node.author, person) and rules.is_own(node.edited_by, person)
    # Archiving a node that quotes a turn would cut the words from that session's own hand-off brief.
    if node and is_own and (verdict == KEPT or not node.quote):
        extra = replace(RuleFields.of(node), verdict=verdict, said_as=covered).merged_into(node.extra)
        links = node.linked("derived_from", *(turn for turn in turns if turn != node.turn)).links
        return authoring.edit(transaction, node, verb=verb, text=text, status=status, extra=extra, links=links)
    new = authoring.draft(
        transaction,
        node.type if node else "constraint",
        text,
        status=status,
        importance=4,
        confidence=5,
        files=node.files if node else (),
        extra=RuleFields(verdict=verdict, said_as=covered).merged_into({}),
    )
    # The Connector is not run, since it would link a teammate's rule and its rewording as a contradiction, which the
    # teammate would see.
    sources = [node.id, *turns] if node else turns
    [stored] = transaction.commit(f"{verb} {new.type} {new.short_id}", [new.linked("derived_from", *sources)])
    return stored
