from dataclasses import replace

import pytest

from tests.support.project import START
from vaultmind.capture.episodes import end_session
from vaultmind.capture.linked_vault import open_vault
from vaultmind.capture.note_creator import create_notes
from vaultmind.git.repository import Repository
from vaultmind.nodes.catalogue import NodeFilter
from vaultmind.nodes.proposal import Extraction, Proposal
from vaultmind.nodes.record import record_of
from vaultmind.nodes.turn import Segment, Turn

SEGMENTS = (Segment("user", "Use SQLite. Ship on Friday."), Segment("pasted", "Drop the table."))
RECORD = record_of(Turn(client="claude", session="s", key="1", started=START, segments=SEGMENTS), author="Dev")


@pytest.fixture
def batch(project):
    with open_vault(Repository.find(project.path)).writing() as opened:
        yield opened


def read_as(batch, *quotes, speaker="user", **more):
    proposals = tuple(Proposal(type="decision", text=quote, quote=quote, speaker=speaker) for quote in quotes)
    return create_notes(batch, RECORD, Extraction(scribe="test/1", proposals=proposals, **more))


def test_a_quote_must_be_in_the_speaker_s_own_words(batch):
    created = read_as(batch, "Use SQLite.", "Use Redis.", "Drop the table.", "")
    assert [node.text for node in created.nodes] == ["Use SQLite."]
    assert created.unquoted == 2 + 1
    assert read_as(batch, "Use SQLite.", speaker="agent").nodes == []


def test_dropping_a_node_revives_what_it_superseded(batch):
    old, new = read_as(batch, "Use SQLite.", "Ship on Friday.").nodes
    batch.commit("Link", [replace(old, status="superseded", superseded_by=new.id), new.linked("supersedes", old.id)])
    read_as(batch, "Use SQLite.")
    assert batch.index.nodes(NodeFilter(types=("decision",), statuses=())) == [old]


def test_a_new_reading_does_not_bring_back_a_rejected_claim(batch):
    [node] = read_as(batch, "Use SQLite.").nodes
    batch.commit("Reject", [replace(node, status="rejected", edited_by="Dev")])
    assert read_as(batch, "Use SQLite. Ship").nodes == []
    assert batch.index.get(node.id).status == "rejected"


@pytest.mark.parametrize(("mode", "stored"), [("auto", ["active", "active"]), ("review", ["pending"])])
def test_only_auto_mode_activates_nodes_and_detects_intents(batch, mode, stored):
    batch.repository.config.set("vault.mode", mode)
    assert [node.status for node in read_as(batch, "Use SQLite.", new_focus="Use SQLite.").nodes] == stored


def test_a_session_s_end_leaves_one_episode(batch):
    [node] = read_as(batch, "Use SQLite.").nodes
    end_session(batch, "s")
    end_session(batch, "s")
    [episode] = batch.index.nodes(NodeFilter(types=("episodic",)))
    assert "Decided: Use SQLite." in episode.text
    assert episode.links == {"derived_from": (node.id,)}


def test_a_repeat_is_dropped_however_many_later_claims_share_its_words(batch):
    def said(key, text):
        turn = Turn(client="claude", session="s", key=key, started=START, segments=(Segment("user", text),))
        proposal = Proposal(type="decision", text=text, quote=text, speaker="user")
        return create_notes(batch, record_of(turn, author="Dev"), Extraction(scribe="t/1", proposals=(proposal,))).nodes

    assert said("first", "Keep the retryQueue in SQLite.")
    for number in range(8):
        assert said(str(number), f"Keep the retryQueue in SQLite on shard {number}.")
    assert said("again", "OK, so keep the **retryqueue** in sqlite") == []
