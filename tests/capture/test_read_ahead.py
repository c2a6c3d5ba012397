"""A large import reads and scrubs in a second process. What it stores must not depend on that."""

import os
import secrets
import subprocess
import sys

import pytest

from tests.support.tokens import github_token
from vaultmind import Vault
from vaultmind.capture import read_ahead, redaction, transcripts

QUESTION = ("Connect to the staging database.", "What is the password for it?")


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 2)


@pytest.fixture
def always_ahead(monkeypatch):
    monkeypatch.setattr(transcripts, "_READ_AHEAD_BYTES", 0)


@pytest.fixture
def scrubbed_here(monkeypatch):
    """The turns that this process scrubs."""
    calls, scrub = [], redaction.scrub_input
    monkeypatch.setattr(redaction, "scrub_input", lambda scanner, given: calls.append(given) or scrub(scanner, given))
    return calls


def password():
    return f"Zq7!{secrets.token_hex(4)}Xw"


def test_the_same_nodes_are_stored_either_way(project, vault, home, monkeypatch, scrubbed_here):
    secret, token = password(), github_token()
    files = [
        project.session(QUESTION, (secret, "Connected."), ("Is it up?", f"Yes, {secret} works.")),
        project.session((f"Push with {token}", "Decision: store idempotency keys in Redis, because lookups are hot.")),
    ]
    twin = project.copy(home / "twin")
    with Vault(twin.path) as in_one_process:
        in_one_process.capture.import_transcripts(files)
        expected = [(node.id, node.text) for node in in_one_process.nodes.list(statuses=(), types=("turn", "decision"))]
    assert len(scrubbed_here) == 4
    scrubbed_here.clear()
    monkeypatch.setattr(transcripts, "_READ_AHEAD_BYTES", 0)

    report = vault.capture.import_transcripts(files)

    assert (report.transcripts, report.new_turns, scrubbed_here) == (2, 4, [])
    assert [(node.id, node.text) for node in vault.nodes.list(statuses=(), types=("turn", "decision"))] == expected
    assert len(expected) == 5
    stored = project.stored_text()
    assert secret not in stored
    assert token not in stored


@pytest.mark.usefixtures("always_ahead")
def test_a_secret_that_only_the_vault_knows_of_is_still_removed(project, vault):
    secret = password()
    transcript = project.session(QUESTION, (secret, "Connected."), ("Thanks.", "Welcome."), ("Go on.", "Done."))
    vault.capture.catch_up()
    project.session(("Is it up?", f"Yes, {secret} works."), append_to=transcript)

    assert vault.capture.catch_up().new_turns == 1
    assert secret not in project.stored_text()


@pytest.mark.usefixtures("always_ahead")
def test_no_turn_is_lost_or_counted_twice_if_the_second_process_dies(project, vault, monkeypatch, scrubbed_here):
    started, start = [], subprocess.Popen

    def remember(command, **options):
        process = start(command, **options)
        if read_ahead.__name__ in command:
            started.append(process)
        return process

    monkeypatch.setattr(subprocess, "Popen", remember)
    monkeypatch.setattr(read_ahead, "_PIPE", 2**16)
    long_reply = "The build passes. " * 1000  # so that the pipe holds only a few turns
    project.session(*((f"Step {number}", long_reply) for number in range(12)))

    report = vault.capture.catch_up(progress=lambda *_: started[0].kill())

    assert (report.transcripts, report.new_turns, report.problems) == (1, 12, [])
    assert 0 < len(scrubbed_here) < 13
    assert len(vault.nodes.list(types=("turn",))) == 12


@pytest.mark.usefixtures("always_ahead")
def test_it_reads_alone_if_no_second_process_starts(project, vault, monkeypatch):
    project.session(QUESTION)
    vault.nodes.add("fact", "The vault exists.")
    monkeypatch.setattr(sys, "executable", str(project.path / "no-python"))
    assert vault.capture.catch_up().new_turns == 1


@pytest.mark.usefixtures("always_ahead")
def test_the_second_process_imports_nothing_from_the_project(project, vault, scrubbed_here):
    (project.path / "pickle.py").write_text("raise SystemExit(1)")
    project.session(QUESTION)
    assert (vault.capture.catch_up().new_turns, scrubbed_here) == (1, [])
