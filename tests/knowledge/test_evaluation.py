"""`eval`: a planted fault of each kind, the judge, and refining the prompt."""

import re
import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import timedelta

import pytest

from tests.support.knowledge import CAUSE, CHOICE, REFUNDS, RULE, node_saying, rewrite
from tests.support.model_server import Reply
from tests.support.scribing import answer, claim
from vaultmind.text.times import now

pytestmark = pytest.mark.slow

NEW_RULE = "Note what a widget weighs."


@pytest.fixture
def _captured(project, cli):
    project.session(*REFUNDS)
    cli("import", "--distil", "--no-model")
    cli("handoff", "--yes")
    report = cli("eval", "--json").json
    assert (report["faults"], report["doubts"]) == ([], [])
    assert report["scores"]["quotes"]["good"] >= 3


def test_a_hand_off_that_changes_the_choice_of_session_leaves_no_fault(project, cli):
    project.clock = now() - timedelta(hours=1)
    project.session(*REFUNDS, ("Now add expiry.", None))
    project.session(("What does this flag mean?", "It turns retries off."))
    cli("handoff", "--yes")
    assert "Now add expiry." in (project.vault_dir / "Handoff.md").read_text()
    assert "Now add expiry." not in cli("brief").out
    assert cli("eval", "--json").json["faults"] == []


def kinds(cli, key, *options, code):
    return sorted(flaw["kind"] for flaw in cli("eval", "--json", *options, code=code).json[key])


def judged(call, *, fails=(), missed=()):
    def verdicts(letter):
        lines = re.findall(rf"^({letter}\d+) (.*)", call.text, re.MULTILINE)
        return [{"label": it, "reason": "No.", "holds": not any(w in line for w in fails)} for it, line in lines]

    found = [{"speaker": speaker, "quote": quote, "reason": "It matters."} for speaker, quote in missed]
    return {"notes": verdicts("c"), "links": verdicts("l"), "missed": found}


@pytest.mark.usefixtures("_captured")
class TestPlanted:
    @pytest.mark.parametrize(
        ("old", "new"),
        [(f'quote: "{RULE}"', 'quote: "Log it all."'), ("speaker: user", "speaker: agent"), (f'quote: "{RULE}"\n', "")],
    )
    def test_a_quote_in_an_edited_node(self, project, cli, vault, old, new):
        rewrite(project, node_saying(vault, RULE), old, new)
        assert kinds(cli, "faults", code=1) == ["quote"]

    def test_a_changed_turn(self, project, cli, vault):
        rewrite(project, vault.nodes.get(node_saying(vault, RULE).turn), "Never", "Do")
        assert "did not say" in cli("eval", code=1).out

    @pytest.mark.parametrize("text", ["Never log over 400 card numbers.", "Deploy only signed containers on weekdays."])
    def test_a_claim_that_its_turn_does_not_support(self, cli, vault, text):
        vault.nodes.update(node_saying(vault, RULE).id, text=text)
        assert kinds(cli, "doubts", code=0) == ["support"]

    def test_a_missed_rule(self, project, cli, vault):
        (project.vault_dir / node_saying(vault, RULE).path).unlink()
        cli("import", "--rewrite-only")
        assert kinds(cli, "doubts", code=0) == ["hand-off", "missed"]

    def test_links(self, project, cli, vault):
        rule, choice = node_saying(vault, RULE), node_saying(vault, CHOICE)
        rewrite(project, rule, "speaker:", f'refines: "[[{choice.id}]]"\nspeaker:')
        assert kinds(cli, "doubts", code=0) == ["link"]
        rewrite(project, rule, "speaker:", f'related: ["[[nowhere]]", "[[{rule.id}]]"]\nspeaker:')
        assert kinds(cli, "faults", code=1) == ["link", "link"]

    def test_a_supersession_that_left_the_old_node_active(self, project, cli, vault):
        choice = node_saying(vault, CHOICE)
        cli("add", "decision", "Keep idempotency keys in SQLite.", "--supersedes", choice.id)
        rewrite(project, choice, "status: superseded", "status: active")
        project.vault_git("commit", "-qam", "Bring it back", "--no-verify")
        assert "still active" in cli("eval", code=1).out

    @pytest.mark.parametrize("name", ["VaultIndex.md", "IntentLog.md", "SessionState.md", "Handoff.md"])
    def test_an_anchor(self, project, cli, name):
        (project.vault_dir / name).write_text("Something else.\n")
        assert kinds(cli, "faults", code=1) == ["anchor"]
        (project.vault_dir / name).unlink()
        cli("eval")

    @pytest.mark.parametrize(
        "damage",
        [
            "UPDATE nodes SET node = replace(node, 'Redis', 'Mongo')",
            "DELETE FROM nodes WHERE type = 'note'",
            "UPDATE nodes SET path = 'notes/ghost.md' WHERE type = 'note'",
        ],
    )
    def test_the_index(self, project, cli, damage):
        file = project.path / ".git/vaultmind/index.sqlite"
        with closing(sqlite3.connect(file)) as connection, connection:
            connection.execute(damage)
        assert "index" in kinds(cli, "faults", code=1)
        file.unlink()
        cli("eval")

    def test_a_forged_handoff(self, project, cli):
        ref = project.vault_git("for-each-ref", "--format=%(refname)", "refs/tags")
        forged = project.vault_git("cat-file", "tag", ref).replace("Never log", "Do log") + "\n"
        project.vault_git("update-ref", ref, project.vault_git("mktag", stdin=forged))
        assert kinds(cli, "faults", code=1) == ["hand-off"]

    def test_a_signed_handoff_with_a_node_that_the_vault_never_held(self, cli, vault):
        draft = vault.handoffs.prepare()
        vault.handoffs.sign(replace(draft, _pages={**draft._pages, "facts/planted.md": "Refunds are free."}))
        assert "facts/planted.md is not" in cli("eval", code=1).out

    def test_a_handoff_that_the_vault_has_left_behind(self, cli, vault):
        vault.nodes.archive(node_saying(vault, CHOICE).id)
        assert "no longer stands" in cli("eval").out

    def test_the_judge_adds_the_rest(self, project, cli, vault, model):
        rewrite(
            project, node_saying(vault, CAUSE), "speaker:", f'supports: "[[{node_saying(vault, CHOICE).id}]]"\nspeaker:'
        )
        missed = [("agent", "Redis loses them on restart"), ("agent", "Words that nobody said")]
        model.script(lambda call: judged(call, fails=("card numbers", "supports"), missed=missed))
        cli("eval")
        assert "3 calls" in cli("eval", "--judge", "--dry-run").out
        cli("eval", "--judge", code=1)
        assert model.calls == []
        assert kinds(cli, "doubts", "--judge", "--yes", code=0) == ["link", "missed", "support"]

    @pytest.mark.parametrize("failure", [Reply(status=500), {"notes": [], "links": [], "missed": []}])
    def test_a_judge_that_fails_passes_nothing(self, cli, model, failure):
        model.script(failure)
        report = cli("eval", "--judge", "--yes", "--json", code=1).json
        assert (report["judged_turns"], list(report["scores"])) == (0, ["quotes"])

    def test_the_judge_sees_nothing_that_was_rejected(self, cli, vault, model):
        vault.review.reject(node_saying(vault, CAUSE).id)
        model.script(judged)
        cli("eval", "--judge", "--yes")
        assert model.calls
        assert not any("gateway" in call.text for call in model.calls)


@pytest.fixture
def widgets(project, cli, vault):
    """Thirty turns, so that each half has enough. The built-in Scribe notes each rule, and no weight."""
    project.session(*[(f"Never paint widget{n} blue.", f"Fine. Widget{n} weighs {n} grams.") for n in range(30)])
    cli("import")


def widget_model(*, helps):
    """Its Scribe notes the weights under the revised prompt if that `helps`, and else under the first."""

    def reply(call):
        system = str(call.body["system"])
        if "`mistakes`" in system:
            return {"rules": [NEW_RULE]}
        number = re.search(r"<user-\w+>\nNever paint widget(\d+)", call.text)[1]
        weight = f"Widget{number} weighs {number} grams."
        if "You check the notes" in system:
            return judged(call, missed=[("agent", weight)])
        extra = [claim(weight, speaker="agent", type="fact")] if (NEW_RULE in system) == helps else []
        return answer(claim(f"Never paint widget{number} blue.", type="constraint"), *extra)

    return reply


@pytest.mark.usefixtures("widgets")
class TestRefine:
    def test_a_better_prompt_is_adopted_and_rolled_back(self, project, cli, vault, model):
        rules = vault.nodes.list(types=["constraint"])
        vault.review.reject(rules[0].id)
        for node in rules[1:]:
            vault.nodes.update(node.id, text=f"{node.text} Red is fine.")
        model.script(widget_model(helps=True))
        planned = cli("eval", "--refine", "--turns", 6, "--dry-run", "--json").json["estimate"]["calls"]
        tip = project.vault_git("rev-parse", "HEAD")
        result = cli("eval", "--refine", "--turns", 6, "--yes", "--json").json
        assert (result["adopted"], result["before"], result["after"], len(model.calls)) == (True, 0.5, 1, planned)
        assert project.vault_git("rev-parse", "HEAD") == tip

        [writing] = [place for place, call in enumerate(model.calls) if "<mistakes-" in call.text]
        mistakes = model.calls[writing].text
        assert all(words in mistakes for words in ("rejected 1 of the notes", "Red is fine.", "weighs"))
        assert not any("widget0 " in call.text.lower() for call in model.calls)
        tried = {re.search(r"<user-\w+>\nNever paint (widget\d+ )", it.text)[1] for it in model.calls[writing + 1 :]}
        assert len(tried) == 3
        assert not any(name in mistakes.lower() for name in tried)

        own = project.path / ".git/vaultmind/prompts/scribe.md"
        assert own.read_text().rstrip().endswith(NEW_RULE)
        assert "scribe.2" in cli("eval", "--rollback").out
        assert not own.exists()
        cli("eval", "--rollback", code=1)

    def test_a_worse_prompt_or_a_failed_trial_changes_nothing(self, project, cli, model):
        model.script(widget_model(helps=False))
        assert "worse on 3 of 3" in cli("eval", "--refine", "--turns", 6, "--yes").out
        model.script(*[widget_model(helps=True)] * 15, Reply(status=500))
        cli("eval", "--refine", "--turns", 6, "--yes", code=1)
        assert not (project.path / ".git/vaultmind/prompts").exists()
