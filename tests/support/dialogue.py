from dataclasses import replace
from datetime import UTC, datetime, timedelta

from vaultmind.capture.connector.connect import connect
from vaultmind.capture.scribe.builtin import extract
from vaultmind.handoff.brief import BriefRequest, handoff_brief
from vaultmind.index import database
from vaultmind.index.nodes import Index
from vaultmind.nodes.catalogue import NodeFilter
from vaultmind.nodes.identity import claim_hash, digest, node_id, node_path
from vaultmind.nodes.kinds import NODE_TYPES
from vaultmind.nodes.node import Node
from vaultmind.nodes.record import record_of
from vaultmind.nodes.turn import Segment, Turn
from vaultmind.nodes.work import render_steps

START = datetime(2026, 3, 2, 9, tzinfo=UTC)


def turn(prompt="", *replies, **details):
    """A turn from the middle of a session, unless `details` say otherwise."""
    segments = ([Segment("user", prompt)] if prompt else []) + [Segment("agent", reply) for reply in replies]
    defaults = {"client": "claude", "session": "s", "key": "k", "started": START, "ordinal": 1}
    return Turn(**defaults | {"segments": tuple(segments)} | details)


def work(*steps):
    return Segment("work", render_steps(steps))


def section(brief, heading):
    return " ".join(item.text for item in brief.items if item.section == heading)


class Dialogue:
    """The Scribe, the Connector and the brief over a real index, without git, so that long sessions stay quick."""

    def __init__(self, folder):
        self.index = Index(database.create(folder / "index.sqlite"))
        self.author, self.session, self.worktree = "ann", "first", "main"
        self._clock = START
        self._last = {}

    def say(self, prompt="", *replies, **details):
        """Take a turn in the current session, and return its nodes."""
        previous = self._last.get(self.session)
        position = {
            "ordinal": previous.ordinal + 1 if previous else 0,
            "previous_key": previous.key if previous else "",
        }
        started = self._tick()
        return self.take(
            turn(prompt, *replies, session=self.session, key=started.isoformat(), started=started, **position | details)
        )

    def take(self, taken, extraction=None):
        extraction = extraction or extract(taken, self._last.get(taken.session))
        self._last[taken.session] = taken
        self.record = record_of(taken, author=self.author, worktree=self.worktree)
        self.index.put(self.record)
        nodes = []
        for proposal in extraction.proposals:
            assert taken.holds_quote(proposal.quote, proposal.speaker)
            kept = ("quote", "speaker", "importance", "entities", "files", "tags")
            fields = {name: getattr(proposal, name) for name in kept}
            fields |= {"session": taken.session, "turn": self.record.id, "scribe": extraction.scribe}
            fields |= {"title": proposal.title} if proposal.title else {}
            identity = claim_hash(self.record.hash, proposal.quote)
            nodes.append(self._node(proposal.type, proposal.text, identity, taken.started, **fields))
        return self._commit(nodes, taken, extraction)

    def add(self, node_type, text, **fields):
        """Write a node directly, as a person would."""
        created = self._tick()
        return self._commit([self._node(node_type, text, digest(text, str(created)), created, **fields)])[0]

    def edit(self, node, **fields):
        self.index.put(replace(self.now(node), edited_by=self.author, **fields))

    def now(self, node):
        return self.index.get(node.id)

    def nodes(self):
        return [node for node in self.index.nodes(NodeFilter(statuses=())) if node.type != "turn"]

    def connect(self, nodes, taken=None, extraction=None):
        return connect(
            nodes, taken, self.index, extraction=extraction, may_replace=lambda old: old.author == self.author
        )

    def brief(self, **options):
        defaults = {"sessions": (self.session,), "author": self.author}
        return handoff_brief(self.index, BriefRequest(**defaults | options))

    def _node(self, node_type, text, identity, created, **fields):
        identifier = node_id(node_type, text, identity)
        path = node_path(node_type, identifier, created)
        fields = {"title": text[:80], "author": self.author, "state": NODE_TYPES[node_type].first_state} | fields
        return Node(id=identifier, path=path, type=node_type, text=text, created=created, **fields)

    def _commit(self, nodes, taken=None, extraction=None):
        for node in nodes:
            self.index.put(node)
        for changed in self.connect(nodes, taken, extraction):
            self.index.put(changed)
        return [self.now(node) for node in nodes]

    def _tick(self):
        self._clock += timedelta(minutes=1)
        return self._clock
