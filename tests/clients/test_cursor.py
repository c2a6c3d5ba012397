import os
from datetime import UTC, datetime

from tests.clients.shapes import CURSOR_TEXT, Cursor, busy_sessions, read, said, save
from vaultmind.clients import read_transcript


def test_a_busy_session(tmp_path):
    turns = read(tmp_path, busy_sessions()["cursor"])
    assert said(turns[0]) == [("user", "Add a cart, café style."), ("agent", "Writing."), ("agent", "Done.")]
    assert (turns[0].key, turns[0].files) == ("session:0", ("cart.py",))
    assert [turn.ending for turn in turns] == ["complete", "complete", "interrupted", "limit"]


def test_made_up_times_increase_and_do_not_move_as_the_file_grows(tmp_path):
    records = busy_sessions()["cursor"]
    path = save(tmp_path / "c1/c1.jsonl", records[:5])
    os.utime(path.parent, (1_700_000_000, 1_700_000_000))
    before = [turn.started for turn in read_transcript(path)]
    after = [turn.started for turn in read_transcript(save(path, records))]
    assert after[:2] == before
    assert after == sorted(set(after))
    assert after[0].timestamp() == 1_700_000_000


def test_a_stated_time_is_used(tmp_path):
    stated = "<timestamp>Friday, Mar 6, 2026, 9:05 PM (UTC+5:30)</timestamp>\n"
    first, second = read(tmp_path, [Cursor.user("One.", stated), Cursor.user("Two.", stated)])
    assert first.started == datetime(2026, 3, 6, 15, 35, tzinfo=UTC) < second.started
    assert said(first) == [("user", "One.")]


def test_the_old_text_format(tmp_path):
    path = tmp_path / "c1.txt"
    path.write_text(CURSOR_TEXT)
    first, second = read_transcript(path)
    assert said(first) == [
        ("user", "Add a cart. Name the roles like this:\nassistant:"),
        ("agent", "Writing it."),
        ("agent", "The cart is in."),
    ]
    assert (first.client, first.files, first.ending) == ("cursor", ("cart.py",), "complete")
    assert said(second) == [("user", "Then totals."), ("agent", "Totals are in.")]
