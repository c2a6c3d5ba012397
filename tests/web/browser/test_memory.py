"""The Memory and Review views, and a node's panel."""

import subprocess

import pytest
from playwright.sync_api import expect

from tests.support.hooked import Hooks
from tests.support.reviewing import POSTGRES, REDIS, RULE, node_with
from tests.support.sessions import bash, edit, save_session, todo, transcript_of
from vaultmind import Agent

pytestmark = pytest.mark.browser


def panel(page):
    return page.get_by_role("complementary", name="Node", exact=True)


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def stored(page):
    """All that the browser keeps for the page."""
    return page.evaluate("() => [localStorage, sessionStorage].flatMap(Object.entries).join()")


def test_typed_text_outlasts_escape_another_view_a_reload_and_the_server(vault, open_page):
    node = vault.nodes.add("fact", "The port is 80.")
    page = open_page(f"memory&node={node.id}")
    button(panel(page), "Edit").click()
    page.keyboard.type(" Or 81.")
    for key in ("Escape", "Escape", "6", "n"):
        page.keyboard.press(key)
    page.get_by_label("Statement").fill("Logs go to stderr.")
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="New unsaved")).to_be_visible()

    page.server.terminate()
    page.server.wait()
    with subprocess.Popen(["git-vault", "ui", "--no-open"], stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().strip()
            page.reload()
            expect(page.get_by_role("heading")).to_have_text("This address is out of date")
            page.goto(url)
            page.locator("main .row", has_text="unsaved").click()
            expect(panel(page).get_by_label("Text")).to_have_value("The port is 80. Or 81.")

            vault.nodes.update(node.id, type="gotcha")
            button(panel(page), "Keep my text").click()
            button(panel(page), "Save").click()
            expect(panel(page).locator(".claim")).to_have_text("The port is 80. Or 81.")
            assert vault.nodes.get(node.id).type == "gotcha"

            sent = []
            page.on("request", lambda request: request.url.endswith("/api/nodes") and sent.append(request))
            page.keyboard.press("n")
            expect(page.get_by_label("Statement")).to_have_value("Logs go to stderr.")
            page.locator("dialog form").evaluate("form => { form.requestSubmit(); form.requestSubmit() }")
            expect(page.get_by_text("Added.")).to_be_visible()
            page.keyboard.press("n")
            page.get_by_label("Statement").fill("Logs go to stderr.")
            button(page, "Add").dblclick()
            expect(page.get_by_text("That was written down already.")).to_be_visible()
            assert len(sent) == 2
            assert stored(page) == ""
        finally:
            server.kill()


def test_typed_text_reaches_a_new_tab_but_outlasts_neither_the_last_tab_nor_a_forget(project, vault, open_page):
    def type_a_node(page, text):
        page.get_by_role("button", name="New").click()
        page.get_by_label("Statement").fill(text)

    def new_tab():
        tab = context.new_page()
        tab.goto(url)
        expect(tab.get_by_role("navigation")).to_be_visible()
        return tab

    first = open_page("plan")
    context, url = first.context, first.url
    type_a_node(first, "The auditor is Quill.")
    vault.nodes.add("task", "Meet Quill.")  # this creates the vault
    expect(first.locator("main")).to_contain_text("Meet Quill.")
    second = new_tab()
    second.get_by_role("button", name="New unsaved").click()
    expect(second.get_by_label("Statement")).to_have_value("The auditor is Quill.")

    project.cli("forget", "--text", "Quill", "--yes")
    for tab in (first, second):
        expect(tab.get_by_label("Statement")).to_have_value("")
        expect(tab.locator(".toast")).to_contain_text("Your unsaved text was discarded")
        assert stored(tab) == ""

    second.get_by_label("Statement").fill("The door code is 4711.")
    expect(first.get_by_label("Statement")).to_have_value("The door code is 4711.")
    first.close()
    second.close()
    assert stored(new_tab()) == ""


def test_a_stray_key_changes_nothing_and_every_key_can_be_undone(project, vault, open_page):
    vault.review.set_mode("review")
    project.session(RULE, REDIS, POSTGRES)
    page = open_page("review")
    expect(panel(page).locator(".claim")).to_have_text(RULE[0])
    button(page, "Approve all 3").click()
    expect(page.get_by_text("Nothing waits for review")).to_be_visible()
    before = vault.nodes.list(statuses=())
    changes = []
    page.on("request", lambda sent: sent.method != "GET" and "/seen" not in sent.url and changes.append(sent.url))
    for key in "r1":
        page.keyboard.press(key)
    button(page, "timeline").click()
    page.locator(".timeline .row:not(.turn)", has_text="Postgres").click()
    expect(button(panel(page), "Reject")).to_be_enabled()
    page.keyboard.type("/repo")
    expect(page.get_by_label("Search")).to_have_value("repo")
    assert changes == []

    page.get_by_label("Search").fill("")
    page.locator("main .row:not(.retired)", has_text="Postgres").click()
    for key, mark in (("p", "pinned"), ("d", "dropped"), ("r", "rejected"), ("a", "dropped")):
        expect(panel(page).locator(f"[aria-keyshortcuts={key}]")).to_be_enabled()
        page.keyboard.press(key)
        expect(panel(page).locator("header")).to_contain_text(mark)
    expect(panel(page).get_by_label("Links")).to_contain_text("superseded")
    for _ in range(4):
        page.keyboard.press("Control+z")
    expect(page.get_by_text("Undone: Pinned")).to_be_visible()
    assert vault.nodes.list(statuses=()) == before


def test_search_counts_and_what_a_node_shows(project, vault, open_page):
    project.session(REDIS)
    fact = vault.memories.write("fact", "Authentication runs at the gateway.", agent=Agent("codex")).node
    archived = vault.nodes.archive(vault.nodes.add("fact", "The port is 80.").id)
    vault.tasks.create("Backfill the refunds.", priority="urgent", assignee="ana", done_when="the totals match")
    vault.tasks.create("Tidy the imports.", priority="low")
    page = open_page()
    rows = page.locator("main .row")
    expect(rows).to_have_count(4)
    expect(button(page, "fact 1")).to_be_visible()
    button(page, "timeline").click()
    page.get_by_label("Session").select_option(index=0)
    button(page, "list").click()
    expect(page.get_by_label("Session")).to_have_value("")

    for query, node in ((archived.short_id, archived), ("authenticati", fact)):
        page.keyboard.type(f"/{query}\n")
        expect(panel(page).locator(".claim")).to_have_text(node.text)
    expect(rows).to_contain_text(["agent"])
    button(panel(page), "Edit").click()
    panel(page).get_by_label("Text").fill("Authentication runs in each service.")
    button(panel(page), "Save").click()
    expect(rows).to_contain_text(["reworded"])
    expect(rows).not_to_contain_text(["agent"])

    page.keyboard.press("4")
    to_do = page.get_by_role("region", name="todo").locator(".row")
    expect(to_do).to_contain_text(["For ana · Done when: the totals match", "low"])
    to_do.first.click()
    button(panel(page), "Supersede").click()
    page.keyboard.type("Backfill 2025 only.")
    page.keyboard.press("Control+Enter")
    expect(panel(page).locator(".claim")).to_have_text("Backfill 2025 only.")
    expect(panel(page).locator(".facts").first.locator("dd")).to_have_text(["urgent", "ana", "the totals match"])
    expect(to_do).to_contain_text(["Backfill 2025", "Tidy"])
    page.keyboard.press("]")
    expect(to_do).to_have_count(1)
    button(page, "Undo").click()
    expect(to_do).to_have_count(2)
    page.get_by_label("A new task").fill("Tidy the imports.")
    page.keyboard.press("Enter")
    expect(page.get_by_text("on the board already")).to_be_visible()


def test_candidates_are_kept_reworded_and_dropped(vault, open_page):
    for text in ("Run the linter before a commit.", "Keep functions short.", "Write tests in French."):
        vault.memories.write("constraint", text, agent=Agent("codex"))
    page = open_page("review")
    standing, candidates = (page.get_by_label(name).locator(".rule") for name in ("Standing rules", "Candidates"))
    button(candidates.filter(has_text="linter"), "Keep").click()
    expect(standing).to_contain_text(["linter"])
    button(candidates.filter(has_text="functions"), "Reword").click()
    page.get_by_label("Rule", exact=True).fill("Keep functions under forty lines.")
    button(page, "Keep as reworded").click()
    expect(standing).to_have_count(2)
    button(candidates, "Drop").click()
    expect(candidates).to_have_count(0)
    assert {(rule.text, rule.standing) for rule in vault.rules.list()} == {
        ("Run the linter before a commit.", True),
        ("Keep functions under forty lines.", True),
    }
    page.keyboard.press("Control+z")
    expect(candidates).to_contain_text(["French"])
    assert vault.rules.count_new() == 0


def test_a_turn_arrives_by_hook_in_the_open_timeline_and_shows_what_the_agent_did(project, vault, open_page):
    vault.setup.init(clients=["claude"])
    work = [todo(fix_the_cache="completed", add_a_test="pending"), edit(project.path / "app.py")]
    work += [bash(f"echo {number}") for number in range(40)]
    failing = bash("pytest -q", "FAILED test_cache.py::test_ttl - KeyError: ttl", exit_code=1)
    session = save_session(project.path, ("Fix the cache.", *work, failing, "One test still fails."))
    page = open_page()
    button(page, "timeline").click()
    turns = page.locator(".timeline .turn")
    turns.click()
    expect(panel(page)).to_contain_text("1 file edited · 1 failed")
    expect(panel(page).get_by_label("To-do list").locator("li")).to_have_text(["●fix the cache", "○add a test"])
    expect(panel(page).get_by_label("Steps").locator("code", has_text="app.py")).to_be_visible()
    expect(panel(page).locator("details[open] pre")).to_contain_text("KeyError: ttl")

    project.clock = vault.nodes.list(types=["turn"])[0].created
    transcript = project.session((REDIS[0], "Understood.\n\n" * 80), append_to=transcript_of(project.path, session))
    Hooks(project).fire("claude", "Stop", transcript_path=transcript, session_id=session)
    expect(turns).to_contain_text(["Fix the cache.", REDIS[0]])
    expect(page.locator(".timeline .row:not(.turn)")).to_contain_text(["decision"])
    assert panel(page).evaluate("panel => { panel.scrollTop = 300; return panel.scrollTop }") == 300
    turns.last.click()
    expect(panel(page)).to_contain_text("Understood.")
    assert panel(page).evaluate("panel => panel.scrollTop") == 0


# Keeps each line of text in the canvas's last frame, with its place in the window.
RECORD_TEXTS = """() => {
    const { clearRect, fillText } = CanvasRenderingContext2D.prototype;
    window.texts = [];
    CanvasRenderingContext2D.prototype.clearRect = function (...area) {
        if (this.canvas.isConnected) window.texts = [];
        clearRect.apply(this, area);
    };
    CanvasRenderingContext2D.prototype.fillText = function (text, x, y) {
        const { left, top, right } = this.canvas.getBoundingClientRect();
        const { width } = this.measureText(text);
        window.texts.push({ text, x: left + x, y: top + y, width, isWhole: x >= 0 && left + x + width <= right });
        fillText.call(this, text, x, y);
    };
}"""
STILL_TEXTS = """async (starts) => {
    const before = JSON.stringify(window.texts);
    await new Promise((done) => setTimeout(done, 200));
    const has = (start) => window.texts.some(({ text, isWhole }) => isWhole && text.startsWith(start));
    return before === JSON.stringify(window.texts) && starts.every(has) && window.texts;
}"""
SPLIT_WORDS = """() => [...document.querySelectorAll("h1, h2, h3, h4")].flatMap((heading) =>
    [...heading.childNodes].filter((node) => node.nodeType === Node.TEXT_NODE).flatMap((node) =>
        [...node.data.matchAll(/[A-Za-z]+/g)].filter(({ 0: word, index }) => {
            const range = new Range();
            range.setStart(node, index);
            range.setEnd(node, index + word.length);
            return new Set([...range.getClientRects()].map((box) => box.top)).size > 1;
        }).map(String)))"""


def drawn(page, *starts):
    """Waits until the graph rests with these labels wholly in sight, and returns its lines, of which none overlap."""
    for _ in range(50):
        if texts := page.evaluate(STILL_TEXTS, starts):
            break
    assert texts, page.evaluate("() => window.texts")
    for one in texts:
        level = [other for other in texts if other is not one and abs(other["y"] - one["y"]) < 11]
        assert not [other for other in level if one["x"] <= other["x"] < one["x"] + one["width"]], one
    return texts


def click_label(page, start):
    label = next(each for each in drawn(page, start) if each["text"].startswith(start))
    page.mouse.click(label["x"] + label["width"] / 2, label["y"])


def test_the_graph_has_headings_and_labels_that_open_nodes_at_any_width(project, vault, open_page):
    project.session(("Plan the storage.", "Ready."), REDIS)
    vault.capture.catch_up()
    names = ["Alder", "Birch", "Cedar", "Elm", "Fir", "Hazel", "Larch", "Maple"]
    facts = [vault.nodes.add("fact", f"{name} is a long-lived service.", files=["api/db/pool.py"]) for name in names]
    hub = vault.nodes.add("decision", "One gateway replaces them all.", supersedes=[fact.id for fact in facts])
    page = open_page("health", reduced_motion="reduce")
    page.evaluate(RECORD_TEXTS)
    page.keyboard.press("1")
    drawn(page, "Plan the storage.", "Written directly", *names)
    button(page, "by files").click()
    drawn(page, "api/db", "8 nodes")
    button(page, "by links").click()
    page.locator("main .row", has_text=hub.text).click()
    for _ in range(3):
        button(page, "Zoom out").click()
    drawn(page, "One gateway", *names)
    click_label(page, "Cedar")
    expect(panel(page).locator(".claim")).to_contain_text("Cedar")
    button(page, "by time").click()
    click_label(page, "Plan the storage.")
    expect(page.locator(".timeline .turn")).to_have_count(2)

    decision = node_with(vault, "Redis")
    for width in (900, 768, 390):
        page.set_viewport_size({"width": width, "height": 844})
        page.keyboard.press("6")
        page.goto(f"{page.url.partition('#')[0]}#view=memory&node={decision.id}")
        expect(panel(page).locator(".claim")).to_contain_text("Redis")
        if width != 768:
            button(page, "Graph").click()
        drawn(page, decision.text[:12])
        graph, opened = page.get_by_role("img", name="A graph of").bounding_box(), panel(page).bounding_box()
        assert graph["x"] + graph["width"] <= opened["x"] + 1 or graph["y"] + graph["height"] <= opened["y"] + 1
    for key, shown in (("2", ".rule, .hint"), ("4", ".board"), ("5", ".line"), ("6", "table")):
        page.keyboard.press(key)
        expect(page.locator(shown).first).to_be_visible()
        assert page.evaluate(SPLIT_WORDS) == []
        assert page.evaluate("() => document.documentElement.scrollWidth") <= 390
