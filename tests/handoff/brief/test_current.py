"""The brief says what the work is now, and leaves out what the session itself has overtaken."""

import pytest

from tests.support.dialogue import section

EXPORT = [
    ("Why is the loss NaN?", "The scaler divides by a zero deviation for one column.", "features.py"),
    ("thanks", "Any time."),
    ("What optimizer is it?", "AdamW, with a weight decay of a tenth."),
    (
        "I want to export the churn model to ONNX for the billing service.",
        "I added `export.py`, which traces the churn model and writes the ONNX graph.",
        "export.py",
    ),
    ("The ONNX scores differ.", "The ONNX export now switches dropout off for the churn model.", "export.py"),
    ("Is the ONNX graph big?", "The churn model takes three megabytes as ONNX."),
    ("Add a parity check for the ONNX export.", "Added `parity.py`, which compares the ONNX scores.", "parity.py"),
    ("open a PR", "Opened https://github.com/acme/churn/pull/41 with the ONNX export of the churn model."),
]
BACKUPS = [
    ("Warum schlägt der Plan fehl?", "Der Provider ist auf eine alte Version gepinnt."),
    ("Bitte anheben", "Der Provider steht jetzt auf Version fünf.", "main.tf"),
    ("danke", "Gern."),
    ("Wir brauchen nächtliche Backups der Datenbank.", "Ein Plan kopiert die Datenbank nachts.", "backup.tf"),
    ("Wie lange bleiben die Backups?", "Die Backups der Datenbank bleiben sieben Tage."),
    ("Das Audit verlangt längere Backups.", "Die Backups bleiben jetzt fünf Wochen.", "backup.tf"),
    ("Sind die Backups verschlüsselt?", "Die Backups der Datenbank haben einen Schlüssel.", "backup.tf"),
    ("gut", "Die Backups der Datenbank laufen heute Nacht."),
]


def play(talk, turns, **details):
    for prompt, reply, *files in turns:
        talk.say(prompt, reply, files=tuple(files), **details)


def plan(title, summary):
    return f"# {title}\n\n## Summary\n\n{summary}\n\n## Rollout\n\nShip the vendor uploader behind a feature flag."


@pytest.mark.parametrize("turns", [EXPORT, BACKUPS])
def test_the_goal_is_the_request_that_the_work_turned_to(talk, turns):
    play(talk, turns)
    goal = section(talk.brief(), "Goal")
    assert goal.startswith(f"(current work) User: {turns[3][0]}")
    assert turns[0][0] not in goal
    assert talk.brief().text.count(turns[3][0]) == 1


def test_a_change_of_subject_that_builds_nothing_is_not_the_current_work(talk):
    play(talk, [turn[:2] for turn in EXPORT])
    assert "current work" not in talk.brief().text
    assert section(talk.brief(), "Goal") == "(how it began) User: Why is the loss NaN?"


def test_a_report_with_no_request_beside_it_is_only_recent_work(talk):
    play(talk, [*EXPORT[:3], ("yes", *EXPORT[3][1:]), *EXPORT[4:]])
    assert section(talk.brief(), "Goal").startswith(f"(recent work) Agent: {EXPORT[3][1]}")


def test_the_request_is_the_one_that_the_reply_took_up_and_the_rest_of_it_stays_beside_it(talk):
    request, reply, file = EXPORT[3]
    whole = f"Let's ignore the office printer today. {request} Billing runs Java eleven on small machines."
    play(talk, [*EXPORT[:3], (whole, reply, file), *EXPORT[4:]])
    assert f"{request} Billing runs Java eleven" in section(talk.brief(), "Goal")
    assert request in section(talk.brief(budget=1000), "Goal")


def test_the_goal_names_the_latest_step_and_a_telling_branch(talk):
    play(talk, EXPORT, branch="export-churn-to-onnx")
    goal = section(talk.brief(), "Goal")
    assert "(latest step) User: Add a parity check" in goal
    assert goal.count("(on branch export-churn-to-onnx)") == 1


def test_a_stated_goal_comes_first_and_what_came_before_it_is_not_current(talk):
    play(talk, EXPORT)
    talk.say("The goal now is to retire the batch scorer.", "Noted.")
    assert section(talk.brief(), "Goal") == "User: The goal now is to retire the batch scorer."


def test_the_latest_plan_is_the_goal_and_replaces_its_draft(talk):
    play(talk, EXPORT[:6])
    talk.say("Plan it.", plan("Vendor uploader", "Send each vendor archive whole, through the gateway queue."))
    talk.say("Again.", plan("Chunked vendor uploader", "Send each vendor archive in parts, past the gateway queue."))
    talk.say("thanks", "Any time.")
    brief = talk.brief()
    assert section(brief, "Goal").startswith("(current plan) Agent: Chunked vendor uploader. Send each vendor archive")
    assert "archive whole" not in brief.text


@pytest.mark.parametrize(
    ("prompt", "reply"),
    [
        ("Still getting NaN.", "I will look again."),
        ("That is not the cause.", "I will look again."),
        ("The problem is the scaler, not the schedule.", "I will look again."),
        ("Look at the scaler.", "I was wrong, it is the scaler."),
    ],
)
def test_a_refuted_diagnosis_is_superseded_by_the_turn_that_refutes_it(talk, prompt, reply):
    talk.say("Train the churn model.", "It is training.")
    (cause,) = talk.say("Why NaN?", "The root cause is the steep warmup, which makes gradients explode.")
    assert "steep warmup" in talk.brief().text
    talk.say(prompt, reply)
    assert talk.now(cause).status == "superseded"
    assert "steep warmup" not in talk.brief().text


def test_a_diagnosis_outlives_an_objection_to_something_else_and_a_later_failure(talk):
    (cause,) = talk.say("Why NaN?", "The root cause is the steep warmup, which makes gradients explode.")
    talk.say("No, don't touch the notebook.", "Fine.")
    talk.say("The linter still fails.", "It is an unused import.")
    assert talk.now(cause).status == "active"


def test_what_was_rolled_back_is_shown_only_as_rejected(talk):
    talk.say("Speed up the suite.", "Starting.")
    (fact,) = talk.say("Try workers.", "The parity suite now runs under `xdist` with four workers.", files=("tox.ini",))
    talk.say("nah revert that, CI has one core", "Reverted.", files=("tox.ini",))
    brief = talk.brief()
    assert talk.now(fact).status == "superseded"
    assert "Rejected: The parity suite now runs under `xdist`" in section(brief, "Decisions")
    assert brief.text.count("four workers") == 1


@pytest.mark.parametrize(
    ("reply", "later", "is_shown"),
    [
        ("Tokens come from `vendor login` on the build host.", "The cache lives in the home folder.", True),
        ("Tokens come from `vendor login` on the build host.", "The old `vendor login` is gone.", False),
        ("Tokens probably come from `vendor login` on the build host.", "The cache lives in the home folder.", False),
    ],
)
def test_a_guess_or_a_retired_name_is_left_out(talk, reply, later, is_shown):
    play(talk, [EXPORT[3], ("Tokens?", reply), ("Go on.", later), EXPORT[4]])
    assert ("build host" in talk.brief().text) is is_shown


def test_an_option_is_named_and_a_mere_list_item_is_not_taken_for_it(talk):
    play(talk, EXPORT[3:5])
    talk.say("Which way?", "**Option 1: Dynamic quantization**\n\nSmall.\n\n**Option 2: Float weights**\n\nExact.")
    talk.say("How?", "1. Load the checkpoint\n2. Trace the graph")
    talk.say("I think option 2 should keep the audit scores stable.", "It does.")
    assert 'option 2 ["Float weights"] should keep' in talk.brief().text


def test_delivery_is_told_as_the_session_reports_it(talk):
    play(talk, EXPORT[:7])
    assert "No reply reports a commit of the latest edits." in section(talk.brief(), "Where it stopped")
    play(talk, [("commit it", "Committed the parity check as `a1b2c3d`."), EXPORT[7], EXPORT[5]])
    stop = section(talk.brief(), "Where it stopped")
    assert "Committed the parity check as `a1b2c3d`." in stop
    assert "PR #41" in stop
    assert "No reply reports" not in stop


def test_chores_commands_and_stray_output_are_left_out(talk):
    play(talk, EXPORT[3:5])
    talk.say("/review-threads", "Replied to the reviewer and resolved the merge conflicts.")
    talk.say("go: cannot find main module, but found a repository in the parent folder", "Hm.")
    talk.say("Where is it set?", "The scaler is built on line 208 of the feature module.")
    play(talk, EXPORT[6:7])
    text = talk.brief().text
    assert "dropout off" in text
    assert not [junk for junk in ("review-threads", "Replied", "main module", "line 208") if junk in text]


def test_an_implied_claim_reads_in_its_turn_and_outlasts_two_long_sessions(talk):
    play(talk, EXPORT[3:5])
    talk.say("I'd go with signed cookies for the score downloads.", "Fine.")
    talk.say("thanks", "Any time.")
    assert "signed cookies" in section(talk.brief(), "Timeline, oldest first")
    for talk.session in ("second", "third"):
        play(talk, BACKUPS * 3)
    assert "signed cookies" in section(talk.brief(), "Decisions")
