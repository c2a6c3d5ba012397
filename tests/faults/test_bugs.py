"""A bug that one turn or one file sets off stops nothing else."""

import pytest

from tests.support.tokens import github_token
from vaultmind import clients
from vaultmind.capture import links, orchestrator
from vaultmind.capture.scribe import builtin

STAGES = {"scribe": (builtin, "extract"), "connector": (links, "connect"), "scrub": (orchestrator, "scrub_turn")}


def break_on(monkeypatch, module, name, word):
    working = getattr(module, name)

    def broken(*arguments, **options):
        if word in repr(arguments[1] if name == "scrub_turn" else arguments[0]):
            raise KeyError(repr(arguments))
        return working(*arguments, **options)

    monkeypatch.setattr(module, name, broken)


def rules(vault):
    return [node.text for node in vault.nodes.list() if node.type == "constraint"]


@pytest.mark.parametrize("stage", STAGES)
def test_a_turn_that_breaks_the_chain_is_stored_counted_and_done_again(project, vault, monkeypatch, stage):
    said = [f"We must never cache {thing}." for thing in ("prices", "zeppelins", "orders")]
    token = github_token()
    transcript = project.session(*((words, f"Understood. The key is {token}") for words in said))
    with monkeypatch.context() as buggy:
        break_on(buggy, *STAGES[stage], "zeppelins")
        status = vault.capture.status()
        tip = project.vault_git("rev-parse", "HEAD")
        assert vault.capture.import_transcripts([transcript]).problems == status.problems
        assert project.vault_git("rev-parse", "HEAD") == tip
    assert (status.turns.captured, status.turns.pending, status.turns.failed) == (3, 0, 1)
    [problem] = status.problems
    assert f"1 turn of {transcript} gave no nodes because of a bug (KeyError in " in problem
    assert rules(vault) == [said[0], said[2]]
    assert ("zeppelins" in project.vault_git("grep", "-h", "")) == (stage != "scrub")
    assert token not in project.stored_text()

    vault.capture.import_transcripts([transcript])
    status = vault.capture.status()
    assert (status.turns.captured, status.turns.failed, status.problems) == (3, 0, [])
    assert rules(vault) == said
    assert "unextracted" not in project.vault_git("grep", "-h", "")


def test_a_transcript_that_breaks_its_reader_stops_no_other(project, vault, monkeypatch):
    bad = project.session(("We must never cache prices.", "Understood."))
    project.session(("We must never cache orders.", "Understood."))
    break_on(monkeypatch, clients, "read_transcript", bad.name)
    [problem] = vault.capture.status().problems
    assert f"{bad} cannot be read because of a bug" in problem
    assert rules(vault) == ["We must never cache orders."]


def test_a_hand_edit_that_breaks_the_connector_is_committed(project, vault, monkeypatch):
    node = vault.nodes.add("fact", "Exports run nightly.")
    break_on(monkeypatch, links, "connect", "zeppelins")
    (project.vault_dir / "facts/mine.md").write_text("Imports come by zeppelins.\n")
    assert {found.text for found in vault.nodes.list()} == {node.text, "Imports come by zeppelins."}
    assert project.vault_git("status", "--porcelain") == ""
