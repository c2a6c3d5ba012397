"""The queue, through the API."""

import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from tests.support.model_server import OUTPUT_TOKENS, Reply
from tests.support.scribing import answer, claim
from tests.support.tokens import github_token
from vaultmind import UsageError
from vaultmind.capture.model_scribe import jobs as scribe_jobs
from vaultmind.capture.model_scribe.state import own_prompt_path, queue_of
from vaultmind.git.repository import Repository
from vaultmind.text.times import now

RULE = ("Never touch the billing tables.", "Understood.")
OTHER = ("Always run the migrations offline.", "Understood.")
READING = answer(claim("billing tables", "The billing tables are off limits.", type="constraint"))


@pytest.fixture
def wait(monkeypatch):
    """Moves the queue's clock."""

    class Clock:
        moment = time.time()

        def time(self):
            return self.moment

    monkeypatch.setattr(scribe_jobs, "time", Clock())
    return lambda seconds: setattr(Clock, "moment", Clock.moment + seconds)


def counts(vault):
    turns = vault.capture.status().turns
    return turns.pending, turns.failed


def texts(vault):
    return [node.text for node in vault.nodes.list()]


@pytest.mark.slow
def test_the_built_in_result_comes_first_and_nothing_waits_for_the_model(project, server, vault):
    project.session(RULE)
    assert "Never touch the billing tables." in project.cli("brief").stdout
    project.cli("handoff", "--yes")
    assert (counts(vault), server.calls) == ((1, 0), [])

    server.script(answer(*READING["claims"], claim("Invented.")))
    project.cli("scribe", "run")
    assert "off limits" in project.cli("brief").stdout
    assert counts(vault) == (0, 0)
    shown = project.cli("status").stdout
    assert "1 turn read, 1 statement dropped for lack of a quote" in shown
    tokens = server.calls[0].chat_tokens + OUTPUT_TOKENS
    assert f"today 1 call, {tokens:,} tokens (cap 200 calls)" in shown


@pytest.mark.parametrize(
    ("turns", "queued"),
    [
        ([("thanks!", "You're welcome."), ("ok, commit it", "Done."), ("continue", "All tests pass.")], 0),
        ([("continue", "The leak was in the pool: sockets stay open after a timeout.")], 1),
        ([("Look at the cache.", "Shall I move it to SQLite?"), ("yes", "Done.")], 2),
        ([("不要修改计费表", "好的")], 1),
    ],
)
def test_trivial_turns_are_skipped_for_free(project, server, vault, turns, queued):
    project.session(*turns)
    assert counts(vault) == (queued, 0)


def test_an_open_turn_waits_and_a_grown_one_is_read_again(project, server, vault):
    transcript = project.session((RULE[0], None))
    vault.capture.catch_up()
    assert vault.scribe.run().turns == 0
    for reply in ("Understood.", "One more thing."):
        project.session((None, reply), append_to=transcript)
        vault.capture.catch_up()
        assert vault.scribe.run().turns == 1
    assert "One more thing." in server.calls[1].text


def test_the_vault_is_free_while_the_model_thinks(project, server, vault):
    transcript = project.session(RULE)
    vault.capture.catch_up()

    def meanwhile(_):
        project.session((None, "One more thing."), append_to=transcript)
        vault.capture.catch_up()
        return answer(claim("billing tables", "From the shorter turn."))

    server.script(meanwhile, READING)
    assert vault.scribe.run().turns == 1
    assert texts(vault) == ["The billing tables are off limits."]


def test_two_drains_read_each_turn_once(project, server, vault):
    project.session(*[(f"Never touch table number {number}.", "Understood.") for number in range(6)])
    vault.capture.catch_up()
    with ThreadPoolExecutor() as pool:
        reports = list(pool.map(lambda _: project.json("scribe", "run"), range(2)))
    assert sum(report["turns"] for report in reports) == len(server.calls) == 6


@pytest.mark.parametrize(
    "failure",
    [Reply(status=503), Reply(status=429), Reply(ending="refusal"), Reply("{", ending="cut-off"), Reply("Hi")],
)
def test_a_failing_turn_backs_off_and_is_then_parked_with_its_nodes(project, server, vault, wait, failure):
    project.session(RULE)
    vault.capture.catch_up()
    server.script(failure)
    assert vault.scribe.run().failed_calls == 1
    for seconds in (60, 120, 240):
        assert counts(vault) == (1, 0)
        wait(seconds - 1)
        assert vault.scribe.run().failed_calls == 0
        wait(1.01)
        assert vault.scribe.run().failed_calls == 1
    wait(100_000)
    vault.scribe.run()

    assert (len(server.calls), counts(vault), texts(vault)) == (4, (0, 1), [RULE[0]])
    assert "git vault scribe retry" in vault.capture.status().problems[0]
    server.script(READING)
    vault.scribe.retry()
    assert (vault.scribe.run().turns, counts(vault)) == (1, (0, 0))


def test_retry_after_holds_every_turn(project, server, vault, wait):
    project.session(RULE, OTHER)
    vault.capture.catch_up()
    server.script(Reply(status=429, headers={"Retry-After": 900}), answer())
    vault.scribe.run()
    assert "429" in vault.scribe.status().setback
    wait(899)
    assert (vault.scribe.run().turns, len(server.calls)) == (0, 1)
    wait(2)
    assert vault.scribe.run().turns == 2


@pytest.mark.parametrize("failure", [Reply(ending="refusal"), Reply(status=413)])
def test_one_bad_turn_holds_up_no_other(project, server, vault, failure):
    project.session(RULE, OTHER)
    vault.capture.catch_up()
    server.script(failure, answer())
    report = vault.scribe.run()
    assert (report.failed_calls, report.turns) == (1, 1)


def test_a_turn_parked_for_a_bad_key_comes_back_once_a_call_succeeds(project, server, vault, wait):
    project.session(RULE, OTHER)
    vault.capture.catch_up()
    server.script(Reply(status=401), answer())
    vault.scribe.run()
    assert counts(vault) == (1, 1)
    assert "vault.openai.keyCommand" in vault.capture.status().problems[0]
    wait(241)
    assert (vault.scribe.run().turns, counts(vault)) == (2, (0, 0))


def test_a_dead_takers_turn_is_due_again_after_its_lease(project, server, vault, wait):
    project.session(RULE)
    vault.capture.catch_up()
    assert queue_of(Repository.find(project.path)).take(scribe_jobs.time.time(), lease=300)
    assert vault.scribe.run().turns == 0
    wait(301)
    assert vault.scribe.run().turns == 1


def test_at_the_cap_turns_wait_until_it_is_raised(project, server, vault):
    project.git("config", "vault.dailyCalls", "1")
    project.session(RULE, OTHER)
    done = project.cli("scribe", "run", check=False)
    assert (done.returncode, counts(vault)) == (1, (1, 0))
    assert "raise vault.dailyCalls" in done.stderr
    project.git("config", "vault.dailyCalls", "2")
    assert vault.scribe.run().turns == 1


def test_history_is_read_only_on_request(project, server, vault):
    project.git("config", "vault.scribe", "builtin")
    project.session(RULE, ("thanks", "Done."))
    vault.scribe.use("openai")
    project.clock = now() - timedelta(days=30)
    project.session(OTHER)
    assert counts(vault) == (0, 0)

    assert project.json("scribe", "redo", "--dry-run")["estimate"]["calls"] == 2
    assert vault.scribe.redo(since=now() - timedelta(days=2), dry_run=True).turns == 1
    assert vault.scribe.redo(since="2d", dry_run=True).turns == 1
    assert project.cli("scribe", "redo", check=False).returncode == 1
    assert not server.calls
    assert project.json("scribe", "redo", "--yes")["turns"] == 2
    assert "offline" in server.calls[0].text
    assert [vault.scribe.redo(again=again, dry_run=True).turns for again in (False, True)] == [0, 2]


def test_the_queue_and_the_ledger_outlive_the_index_and_hold_no_words(project, server, vault):
    project.session(RULE, OTHER)
    vault.capture.catch_up()
    server.script(READING, Reply("billing"))
    vault.scribe.run()
    state = Repository.find(project.path).state_dir
    vault.close()
    for file in state.glob("index.sqlite*"):
        file.unlink()
    assert (counts(vault), vault.scribe.status().today.calls) == ((1, 0), 2)
    assert b"billing" not in (state / "models.sqlite").read_bytes()


def test_no_secret_or_key_is_sent_or_stored(project, server, vault, monkeypatch):
    secret, key = github_token(), "the-key-of-this-test"
    monkeypatch.setenv("TEST_KEY", key)
    project.git("config", "vault.openai.keyCommand", "printenv TEST_KEY")
    project.session((f"Never log {secret} again.", "Understood."), OTHER)
    vault.capture.catch_up()
    server.script(
        answer(claim("Never log", f"Never log {secret}.")), Reply(status=400, error={"message": key + " " + secret})
    )
    report = vault.scribe.run()

    assert (report.nodes, report.failed_calls) == (1, 1)
    assert secret not in str([call.body for call in server.calls])
    assert not [word for word in (secret, key) if word in project.stored_text()]


def test_a_clone_may_have_its_own_prompt(project, server, vault):
    project.session(RULE)
    vault.capture.catch_up()
    own = own_prompt_path(Repository.find(project.path))
    own.parent.mkdir()
    own.write_text("Note rules only.")
    server.script(READING)
    vault.scribe.run()
    assert server.calls[0].body["messages"][0]["content"] == "Note rules only."
    assert vault.nodes.list()[0].scribe.startswith("scripted/scribe.own-")


def test_neither_a_mistyped_setting_nor_a_damaged_queue_stops_capture(project, server, vault):
    project.git("config", "vault.scribe", "gpt")
    project.session(RULE)
    assert "vault.scribe must be one of" in vault.capture.status().problems[0]

    server.configure(project, "openai")
    (Repository.find(project.path).state_dir / "models.sqlite").write_text("not a database" * 100)
    project.session(OTHER)
    status = vault.capture.status()
    assert (status.turns.captured, "is damaged" in status.problems[0]) == (2, True)


def test_an_offer_says_what_it_uses_up(vault):
    terms = {offer.name: offer.terms for offer in vault.scribe.offers()}
    assert "at most $1.00 a day" in terms["anthropic"]
    assert "list price of October 2026" in terms["anthropic"]
    assert "quota" in terms["claude"]
    with pytest.raises(UsageError):
        vault.scribe.use("gpt")
