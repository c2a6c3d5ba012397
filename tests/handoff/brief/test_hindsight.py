"""A claim that a later turn speaks against is left out, or points to that turn."""

import pytest

CLAIM = "The nightly backup does not run on the replica."
REPORT = "I moved the retry loop into the uploader, so it now wraps each part instead of the whole file."


@pytest.fixture(autouse=True)
def begun(talk):
    talk.say("Make the storage service dependable.", "Starting.")


def ended(talk):
    talk.say("thanks", "Any time.")
    return talk.brief().text


@pytest.mark.parametrize(
    ("later", "holds"),
    [
        ("The nightly backup does run on the replica.", False),
        ("The nightly backup should run on the replica.", True),
        ("The weekly report runs on the replica.", True),
    ],
)
def test_a_claim_is_marked_when_a_later_reply_opens_with_its_opposite(talk, later, holds):
    talk.say("Look at the schedule.", CLAIM)
    talk.say("Look at the disks.", "Both volumes have plenty of free space.")
    talk.say("Look at the journal.", later)
    mark = "[" if holds else f"(questioned in {talk.record.short_id})"
    assert f"{CLAIM} {mark}" in ended(talk)


def test_a_report_that_the_person_objects_to_points_to_the_objection(talk):
    talk.say("Tidy the retries.", REPORT, files=("uploader.py",))
    talk.say("That is not where retries belong.", "They are back in the client.", files=("client.py",))
    objection = talk.record
    assert f"{REPORT} (questioned in {objection.short_id})" in ended(talk)


@pytest.mark.parametrize("prompt", ["yes, and the wrapper is unnecessary", "Is the wrapper redundant?"])
def test_a_go_ahead_or_a_question_is_no_objection(talk, prompt):
    talk.say("Tidy the retries.", REPORT, files=("uploader.py",))
    talk.say(prompt, "The wrapper is gone.", files=("client.py",))
    assert f"{REPORT} [" in ended(talk)


def test_an_answer_that_is_waved_away_for_another_subject_still_holds(talk):
    talk.say("Look at the schedule.", CLAIM)
    talk.say("no, first the invoice printer margins", "They are set in the template.")
    assert f"{CLAIM} [" in ended(talk)


def test_a_plain_word_is_not_retired_with_the_option_that_it_named(talk):
    talk.say("Look at the buckets.", "Each bucket lives in the region nearest its owner.")
    talk.say("Look at the flags.", "I removed the `region` flag from the installer.")
    assert "region nearest" in ended(talk)
