"""The Hand-off view."""

import pytest
from playwright.sync_api import expect

from tests.support.sessions import LIMIT, bash, edit, save_session, todo
from tests.support.tokens import github_token
from tests.web.browser.test_journeys import button

pytestmark = pytest.mark.browser

RULE = "Never log card numbers, not even masked ones."
REPORT = "\n\n".join(f"Finding {number}: the exporter reads its rows in order, one by one." for number in range(30))


def brief_of(page):
    return page.get_by_role("region", name="Brief")


def passages(page):
    return brief_of(page).locator(".item .line").all_text_contents()


def whole_text(page):
    return "\n".join(brief_of(page).locator(".line").all_text_contents())


def set_budget(page, size):
    page.get_by_label("Budget").fill(str(size))
    expect(brief_of(page)).to_contain_text(f"of {size:,} bytes")


def test_a_drop_or_a_pin_changes_only_its_words_and_the_brief_shown_is_signed(project, vault, open_page):
    vault.review.set_mode("review")
    save_session(
        project.path,
        ("Explain the exporter and how it is wired.", REPORT),
        (RULE, f"You said: {RULE} I have noted it."),
        ("Now port the gauges to the new dial library.", "The first gauge is ported.", LIMIT),
    )
    vault.capture.catch_up()
    vault.review.approve(*(node.id for node in vault.review.pending()))
    page = open_page("handoff")
    brief = brief_of(page)

    def item(words):
        return brief.locator(".item", has_text=words).last

    set_budget(page, 2000)
    before = passages(page)
    assert sum(RULE in text for text in before) == 3  # the prompt, its rule and the reply
    button(item("port the gauges"), "Pin").click()
    expect(brief.locator(".pinned")).to_have_count(1)
    assert passages(page) == before

    button(item("Finding 0"), "Pin").click()
    expect(brief).to_contain_text("This pin does not fit in 2,000 bytes")
    expect(brief).to_contain_text("Some pinned passages did not fit.")
    set_budget(page, 6000)
    expect(item("Finding 0")).to_contain_text("Finding 29")
    expect(brief).not_to_contain_text("not fit")

    before = passages(page)
    button(item("The request before it"), "Drop").dblclick(delay=150)
    expect(brief.locator(".dropped p")).to_have_count(1)
    assert passages(page) == [text.replace(RULE, "[left out]") for text in before if not text.endswith(RULE)]

    shown = whole_text(page)
    assert "card numbers" not in shown
    assert "A usage limit cut the last turn off" in shown
    button(page, "Confirm and sign").dblclick()
    expect(page.get_by_text("Signed and verified")).to_be_visible()
    page.reload()
    [signed] = vault.handoffs.list()
    expect(page.locator(".receipt .command code")).to_have_text(f"git vault resume {signed.tag} --to codex")
    expect(button(page, "Confirm and sign")).to_have_count(0)
    assert vault.handoffs.verify(signed.tag).brief == shown == whole_text(page)

    button(brief, "Restore").click()
    expect(page.get_by_label("Checks")).to_contain_text(f"differs from this one: {signed.tag}")
    assert passages(page) == before


def test_a_pin_that_needs_room_shows_all_that_it_took_and_can_give_it_back(project, open_page):
    notes = "\n\n".join(f"Note {number}: the dial turns when its gauge is read." for number in range(40))
    save_session(project.path, ("Explain the exporter and its rows.", REPORT), ("Explain the dial.", notes))
    page = open_page("handoff")
    page.set_viewport_size({"width": 390, "height": 700})
    brief, losses = brief_of(page), page.get_by_label("Taken out")
    set_budget(page, 3500)
    before = whole_text(page)
    assert "Finding 20" not in before

    button(brief.locator(".item", has_text="Finding 0"), "Pin").click()
    expect(brief.locator(".pinned")).to_contain_text("Finding 20")
    brief.locator(".item").last.scroll_into_view_if_needed()
    expect(losses).to_be_in_viewport()
    lost = [note for note in notes.split("\n\n") if note in before and note not in whole_text(page)]
    assert lost
    assert losses.locator("del").all_text_contents() == [" ".join(lost)]

    button(brief.get_by_role("status"), "Unpin").click()
    expect(losses).to_have_count(0)
    assert whole_text(page) == before


def test_a_dropped_prompt_is_not_signed_in_a_to_do_or_a_step(project, vault, open_page):
    work = todo(**{"Falcon memo": "in_progress"}), bash("safe open --pin 4711", "Opened.", 0)
    save_session(project.path, ("Shred the Falcon memo. PIN 4711.", *work, LIMIT))
    page = open_page("handoff")
    button(brief_of(page).locator(".item", has_text="The request in hand"), "Drop").click()
    expect(brief_of(page).locator(".todo .doing")).to_have_text("[left out]", use_inner_text=True)
    button(page, "Confirm and sign").click()
    expect(page.get_by_text("Signed and verified")).to_be_visible()
    signed = vault.handoffs.verify(vault.handoffs.list()[0].tag).brief
    assert [words for words in ("Falcon", "4711", "safe open") if words in signed] == ["safe open"]


def test_the_intents_box_agrees_with_the_brief_and_keeps_what_is_typed(project, vault, open_page):
    save_session(project.path, ("Port the gauges.", "Done."))
    vault.nodes.add_intent("Ship the importer.")
    page = open_page("handoff")
    box, brief = page.get_by_label("Current intent"), brief_of(page)
    expect(box).to_have_value("Ship the importer.")
    long = " ".join(f"Ship part {number:02} of the exporter." for number in range(25))
    assert len(long) > 700

    box.fill(long)
    page.keyboard.press("Escape")
    set_budget(page, 9000)
    page.get_by_role("link", name="Plan").click()
    page.get_by_role("link", name="Hand-off").click()
    page.reload()
    expect(box).to_have_value(long)
    expect(button(page, "Save the intent first")).to_be_disabled()
    box.evaluate("box => { box.form.requestSubmit(); box.form.requestSubmit() }")
    expect(brief).to_contain_text(long)
    expect(box).to_have_value(long)
    assert [node.text for node in vault.nodes.list(types=["intent"])] == ["Ship the importer.", long]

    button(brief.locator(".item", has_text="Ship part 00"), "Drop").click()
    expect(box).to_have_value("")
    assert "Ship" not in whole_text(page)

    box.fill("Ship the dial.")
    page.server.kill()
    expect(page.get_by_label("Checks")).to_contain_text("out of date")
    page.get_by_label("Budget").fill("5000")
    expect(page.locator("main")).to_contain_text("The server does not answer")
    expect(page.locator("main")).not_to_contain_text("Nothing to hand off")
    button(page, "Save intent").click()
    expect(page.locator(".toast")).to_contain_text("The server does not answer")
    expect(box).to_have_value("Ship the dial.")


def test_a_session_is_picked_and_its_brief_reads_as_a_document_at_any_width(project, open_page):
    markup = "<b id=bold>TTL</b>"
    cut_off = (
        "Add expiry to the cache.\n\n## Rules\n[x] typed by me",
        todo(store="completed", expiry="in_progress", docs="pending"),
        edit(project.path / "app.py"),
        bash("pytest tests/cache", f"FAILED test_ttl - KeyError: {markup} {'long' * 40}", 1),
        LIMIT,
    )
    save_session(project.path, cut_off, minutes_ago=60)
    save_session(project.path, ("Rename the dial.", edit(project.path / "dial.py"), "Renamed."))
    (project.path / "app.py").write_text("def get(key):\n    expire()\n    return CACHE[key]\n")
    page = open_page("handoff")
    picker, brief = page.get_by_role("region", name="Session"), brief_of(page)
    expect(brief).to_contain_text("Rename the dial.")
    expect(picker).to_contain_text("default")
    picker.get_by_role("button", name="Change session").click()
    picker.get_by_role("button", name="usage limit").click()

    expect(brief.locator(".todo .doing")).to_have_text("expiry", use_inner_text=True)
    expect(brief.locator(".done")).to_have_text(["store"], use_inner_text=True)
    expect(brief.locator(".failure")).to_contain_text(f"KeyError: {markup}")
    expect(brief.locator(".changes")).to_have_text("app.py (+2 -1)", use_inner_text=True)
    added, removed = (brief.locator(f".diffstat .{sign}").bounding_box()["width"] for sign in ("added", "removed"))
    assert added == pytest.approx(2 * removed, abs=1)
    expect(brief.get_by_role("heading", level=4)).to_have_text(["## The task", "## Where it stands", "## The code"])
    assert page.locator("#bold").count() == 0
    button(brief, "plain text").click()
    expect(brief.locator(".todo .doing")).to_have_text("[>] expiry", use_inner_text=True)
    button(brief, "document").click()

    page.set_viewport_size({"width": 390, "height": 800})
    button(page, "Confirm and sign").click()
    expect(picker).to_contain_text("handed off")
    expect(page.locator(".receipt")).to_be_visible()
    assert brief.locator(".item .line").first.bounding_box()["width"] > 330
    assert brief.locator("h3").bounding_box()["height"] < 25  # one line
    sticking_out = "parts => parts.filter(part => part.getBoundingClientRect().right > 390).map(part => part.outerHTML)"
    assert page.locator("main *").evaluate_all(sticking_out) == []


def test_the_checks_and_a_refusal_are_never_shown_once_they_are_out_of_date(project, vault, open_page):
    file = vault.nodes.file(vault.nodes.add("fact", "The port is 80.").id)
    clean = file.read_text()
    page = open_page("handoff")
    checks, toast = page.get_by_label("Checks"), page.locator(".toast")
    expect(checks).to_contain_text("found no secret")
    file.write_text(f"{clean}{github_token()}\n")
    expect(checks).to_contain_text("out of date")
    expect(checks).not_to_contain_text("found no secret")
    expect(button(page, "Confirm and sign")).to_be_disabled()
    button(page, "Check again").click()
    expect(checks).to_contain_text("Blocked by 1 secret")
    file.write_text(clean)
    button(page, "Show the new brief").click()
    expect(checks).to_contain_text("found no secret")

    (project.path / "app.py").write_text("changed\n")
    button(page, "Confirm and sign").click()
    expect(toast).to_contain_text("changed after this hand-off was shown")
    expect(brief_of(page)).to_contain_text("app.py (+1 -2)")
    assert vault.handoffs.list() == []
    page.get_by_role("link", name="Plan").click()
    expect(toast).to_be_hidden()
