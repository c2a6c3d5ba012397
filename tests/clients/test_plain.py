import json
import re
from pathlib import Path

import pytest

from tests.clients.shapes import busy_sessions, read, said
from vaultmind.clients import read_transcript


def test_a_busy_session(tmp_path):
    turns = read(tmp_path, busy_sessions()["plain"])
    assert [(turn.client, turn.key, turn.ending) for turn in turns] == [
        ("tool", "p1:0", "complete"),
        ("tool", "p1#7", "complete"),
        ("tool", "p1:2", "interrupted"),
        ("tool", "p1:3", "limit"),
    ]
    assert said(turns[1]) == [("user", "Then totals."), ("pasted", "total: 0"), ("agent", "Totals are in.")]
    assert (turns[0].files, turns[0].compacted_at, bool(turns[1].compacted_at)) == (("cart.py",), None, True)


def test_the_manuals_example_is_read_as_it_says(tmp_path):
    manual = (Path(__file__).parents[2] / "docs/capture.md").read_text()
    path = tmp_path / "example.jsonl"
    path.write_text(re.search(r"```jsonl\n(.*?)```", manual, re.DOTALL)[1])
    reading = read_transcript(path)
    (turn,) = reading
    assert [label for label, _ in said(turn)] == ["user", "agent"]
    assert (turn.client, turn.files, reading.damaged_lines) == ("mytool", ("cache.py",), 0)


def test_other_spellings(tmp_path):
    (turn,) = read(
        tmp_path,
        [
            {"role": "system", "content": "Be brief."},
            {"Role": "User", "Content": "Go.", "timestamp": 1_700_000_000_000},
            {"role": "assistant", "content": [{"type": "text", "text": "Done."}], "files": "a.py"},
        ],
    )
    assert said(turn) == [("user", "Go."), ("agent", "Done.")]
    assert (turn.files, turn.started.timestamp()) == (("a.py",), 1_700_000_000)


def test_two_nameless_sessions_in_files_of_one_name_do_not_collide(tmp_path):
    first, second = (read(tmp_path, [{"role": "user", "text": words, "id": 1}])[0] for words in ("Cart.", "Tax."))
    assert first.key != second.key


def test_an_id_that_a_spreadsheet_gave_a_decimal_point_names_the_same_turn(tmp_path):
    [turn] = read(tmp_path, [{"role": "user", "text": "Add a cart.", "session": "p1", "id": 7.0}])
    assert turn.key == "p1#7"


def test_a_file_whose_prompts_have_another_role_is_named_with_the_right_one(vault, tmp_path):
    path = tmp_path / "chat.jsonl"
    path.write_text('{"role": "human", "text": "Add a cart."}\n{"role": "assistant", "text": "Done."}\n')
    [problem] = vault.capture.import_transcripts(path).problems
    assert problem == f"{path} has replies but no prompt; give each prompt the role `user`."


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ({"role": "user.", "text": "Then tax."}, "the role is misspelled"),
        ({"role": "user", "message": "Then tax."}, "the prompt has no text"),
        ({"role": "user", "text": " "}, "the prompt has no text"),
        ({"role": "agent", "text": "Done.", "time": "01/02/2026"}, "the time cannot be read"),
        ({"role": "agent", "text": "Done.", "ending": "limited"}, "the ending is not known"),
        ({"role": "run", "text": "pytest", "status": "fail"}, "the status is not known"),
    ],
)
def test_a_value_that_cannot_be_read_is_named_by_its_line_and_the_rest_is_read(vault, tmp_path, record, cause):
    records = [{"role": "system", "text": "Be brief."}, {"role": "user", "text": "Add a cart."}, record]
    path = tmp_path / "chat.jsonl"
    path.write_text("".join(f"{json.dumps(each)}\n" for each in [*records, {"role": "user", "text": "Then totals."}]))

    report = vault.capture.import_transcripts(path)

    [problem] = report.problems
    assert problem.startswith(f"In line 3 of {path}, {cause};")
    assert report.new_turns == 2
