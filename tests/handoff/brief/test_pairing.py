"""What follows a prompt on its line is the answer to it, or says that it is not."""

import pytest

from tests.handoff.brief.test_room import chatter

CHEER = "All done!\n\nHere is a summary.\n\nAll tests pass.\n\n"
ASIDE = "The issue was that the thumbnail cache ignored rotation, so it now stores the angle instead of the size."
PROMPT = "The gallery should only list albums that the viewer owns."


def line_of(talk, **options):
    talk.say("thanks", "Any time.")
    return next(item.text for item in talk.brief(**options).items if PROMPT in item.text)


def test_a_weighty_aside_brings_the_answer_along_though_room_is_short(talk):
    answer = "Foreign albums stay hidden from the gallery viewer in `visible_to`."
    chatter(talk, 30)
    talk.say(PROMPT, f"{CHEER}{ASIDE}\n\n{answer}", files=("gallery.py",))
    assert line_of(talk, budget=3000) == f"User: {PROMPT}\n  Agent: {ASIDE} {answer}"


@pytest.mark.parametrize("before", [CHEER, "The release was built successfully:\n- "])
def test_an_aside_with_no_answer_is_labelled(talk, before):
    chatter(talk, 3)
    talk.say(PROMPT, before + ASIDE, files=("gallery.py",))
    assert line_of(talk) == f"User: {PROMPT}\n  Agent, later in the turn: {ASIDE}"


def test_the_opening_of_a_reply_is_an_answer_in_whatever_words(talk):
    chatter(talk, 3)
    talk.say(PROMPT, ASIDE, files=("gallery.py",))
    assert line_of(talk) == f"User: {PROMPT}\n  Agent: {ASIDE}"
