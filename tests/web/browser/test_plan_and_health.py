"""The Plan and Health views."""

from datetime import timedelta

import pytest
from playwright.sync_api import expect

from tests.support.model_server import ModelServer
from tests.support.reviewing import POSTGRES, REDIS, RULE
from tests.support.scribing import answer
from tests.web.browser.test_journeys import button
from vaultmind.text.times import now

pytestmark = pytest.mark.browser


def test_every_question_and_intent_can_be_reached_and_a_typed_task_is_kept_and_saved_once(project, vault, open_page):
    vault.nodes.add("fact", "The port is 80.")
    for kind in ("question", "intent"):
        (project.vault_dir / f"{kind}s").mkdir(exist_ok=True)
        for number in range(21):
            head = f"---\ntype: {kind}\nstate: open\n---" if kind == "question" else f"---\ntype: {kind}\n---"
            (project.vault_dir / f"{kind}s/{kind}-{number}.md").write_text(f"{head}\nWidget {number}.\n")
    page = open_page("plan")
    for name in ("Intents", "Open questions"):
        section = page.get_by_role("region", name=name)
        expect(section.locator(".row")).to_have_count(20)
        button(section, "Show more").click()
        expect(section.locator(".row")).to_have_count(21)
        expect(button(section, "Show more")).to_have_count(0)

    page.get_by_label("What are you after now?").fill("Ship refunds.")
    page.reload()
    button(page, "Add intent").dblclick()
    expect(page.get_by_label("What are you after now?")).to_have_value("")
    assert [node.text for node in vault.nodes.list(types=["intent"])].count("Ship refunds.") == 1


def test_health_shows_the_models_spend_and_its_queue(project, vault, open_page):
    project.clock = now() - timedelta(hours=1)
    with ModelServer(answer()) as model:
        model.configure(project, "openai")
        project.git("config", "vault.openai.smallPrice", "0/100")  # 200 tokens out cost two cents
        project.git("config", "vault.dailyCalls", "2")
        project.git("config", "vault.dailyDollars", "50")
        project.session(RULE, REDIS, POSTGRES)
        project.cli("scribe", "run", check=False)
        page = open_page("health")

        def fact(name):
            return page.locator(".facts > div", has=page.get_by_text(name, exact=True)).locator("dd")

        expect(fact("Scribe")).to_have_text("openai scripted")
        tokens = sum(call.chat_tokens + 200 for call in model.calls)
        expect(fact("Today")).to_have_text(f"$0.04 · 2 calls · {tokens:,} tokens")
        expect(fact("Daily cap")).to_have_text("$50.00 or 2 calls")
        expect(fact("Queue")).to_have_text("1 waiting, 0 parked")
        expect(fact("Held up by")).to_contain_text("cap")
        expect(page.get_by_label("Share of today's cap")).to_have_attribute("value", "1")

        project.git("config", "vault.dailyCalls", "4")
        project.cli("scribe", "run")
        button(page, "Catch up now").click()
        expect(fact("Today")).to_contain_text("$0.06 · 3 calls")
        expect(fact("Queue")).to_have_count(0)
        assert len(model.calls) == 3

    page.set_viewport_size({"width": 390, "height": 800})
    assert 300 < page.get_by_role("cell", name=RULE[0]).bounding_box()["width"] < 390
