"""Room that the weighty statements leave goes to lesser ones, but not to padding."""

import pytest

from tests.handoff.brief.test_room import chatter

OPENING = (
    "The importer now streams each ledger file in batches.\n\n"
    "Every batch holds five hundred ledger rows in memory.\n\n"
    "A failed batch goes into the quarantine table whole.\n\n"
    "Amounts arrive as decimal strings with two places.\n\n"
    "Booking dates follow the calendar of the sending bank.\n\n"
    "Duplicate transfers share one reference across files.\n\n"
)
DETAIL = "Currency codes come from the header row of each statement."


def work(talk, detail):
    chatter(talk, 12)
    talk.say("Why is the ledger import different?", f"{OPENING}{detail}\n\nThe old path read everything at once.")
    talk.say("thanks", "Any time.")


def test_a_lesser_statement_is_shown_where_there_is_room(talk):
    work(talk, DETAIL)
    assert DETAIL in talk.brief().text
    tight = talk.brief(budget=1400).text
    assert DETAIL not in tight
    assert "screen should not show" in tight


@pytest.mark.parametrize(
    "padding",
    [
        "Currency codes probably come from the header row, never the footer of each statement.",
        "1. Currency codes come from the header row, never the footer of each statement.",
        "Currency codes seldom vary.",
    ],
)
def test_spare_room_is_not_padded(talk, padding):
    work(talk, padding)
    text = talk.brief().text
    assert "quarantine table" in text
    assert "urrency codes" not in text


@pytest.mark.parametrize(("prompt", "is_shown"), [("Which bank sends ledger files?", True), ("And?", False)])
def test_lesser_talk_comes_with_what_it_replies_to_or_not_at_all(talk, prompt, is_shown):
    chatter(talk, 12)
    talk.say(prompt, "The savings branch in Bergen uploads statements every night.")
    talk.say("thanks", "Any time.")
    text = talk.brief().text
    assert ("Bergen" in text, prompt in text) == (is_shown, is_shown)
