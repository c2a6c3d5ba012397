"""Keys that come at the worst moment. They are sent from inside the page, so the moment is the same in every run."""

import pytest
from playwright.sync_api import expect

from tests.support.reviewing import REDIS, RULE, node_with

pytestmark = pytest.mark.browser

# As between two real keys, promises settle in between, but no other task gets a turn.
PRESS = """async (keys) => {
    for (const key of keys) {
        document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
        await Promise.resolve();
    }
}"""
PRESS_ON_SIGHT = f"""([selector, key]) => {{
    new MutationObserver((_, observer) => {{
        if (!document.querySelector(selector)) return;
        observer.disconnect();
        ({PRESS})([key]);
    }}).observe(document.body, {{ childList: true, subtree: true }});
}}"""


@pytest.fixture
def two_pending(project, vault):
    vault.review.set_mode("review")
    project.session(RULE, REDIS)
    vault.capture.catch_up()


def test_a_key_counts_from_the_moment_that_its_node_is_shown(two_pending, vault, open_page):
    page = open_page("health")
    page.evaluate(PRESS_ON_SIGHT, [".panel .claim", "r"])
    page.keyboard.press("2")
    expect(page.locator(".panel .claim")).to_contain_text("in Redis")
    assert node_with(vault, "card").status == "rejected"


def test_a_verdict_straight_after_a_move_never_falls_on_the_node_that_was_left(two_pending, vault, open_page):
    page = open_page("review")
    expect(page.locator(".panel .claim")).to_have_text(RULE[0])
    page.evaluate(PRESS, ["j", "r"])
    expect(page.locator(".panel .claim")).to_contain_text("in Redis")
    page.keyboard.press("a")
    expect(page.get_by_text("Approved.")).to_be_visible()
    assert [node_with(vault, words).status for words in ("card", "Redis")] == ["pending", "active"]


def test_quick_moves_each_count(vault, open_page):
    for text in ("The port is 80.", "Logs go to stderr.", "Builds use make."):
        vault.nodes.add("fact", text)
    page = open_page()
    rows = page.locator("main .row")
    expect(rows).to_have_count(3)
    page.evaluate(PRESS, ["j", "j", "j"])
    expect(rows.last).to_have_attribute("aria-current", "true")


def test_a_task_is_moved_on_once_by_a_key_that_bounces(vault, open_page):
    task = vault.nodes.add("task", "Write the backfill script.")
    page = open_page(f"plan&node={task.id}")
    expect(page.get_by_role("region", name="todo")).to_contain_text("backfill")
    sent = []
    page.on("request", lambda request: request.method == "PATCH" and sent.append(request))
    page.evaluate(PRESS, ["]", "]"])
    expect(page.get_by_role("region", name="in-progress")).to_contain_text("backfill")
    assert len(sent) == 1
