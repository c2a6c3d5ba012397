"""`forget --text` removes whatever search finds by the same words."""

import json
import random
import re
import shutil
import sqlite3
import unicodedata

import pytest

from vaultmind import VaultError
from vaultmind.index import passages, words
from vaultmind.index.terms import terms_of
from vaultmind.index.turn_queue import SqliteQueue
from vaultmind.nodes import tombstone
from vaultmind.nodes.tombstone import SpellingFinder, Tombstone, search_phrases
from vaultmind.text import tokens
from vaultmind.text.times import now
from vaultmind.vault.paths import StatePaths
from vaultmind.vault.tombstones import Forgotten

# For each script, letters for a name and other letters for what stands beside it, so that the two share no term.
SPACED = [("bdgkmpvz", "aou"), ("бгдкмпвз", "аоу"), ("βγδκμπλζ", "αου")]
UNSPACED = [
    ("김철수박영희민준", "에게메일을"),
    ("张伟王芳李娜刘洋", "给写信的了"),
    ("タナカサトウスズ", "さんにのを"),
    ("สมชยวรพล", "กขคงจ"),
]


def made_up_name(rng):
    """A name, and ways in which a sentence can hold it."""
    if rng.random() < 0.4:
        letters, others = rng.choice(UNSPACED)
        name = "".join(rng.sample(letters, 3))
        return name, [name, name + others, others + name, others + name + others, f"ID_{name}", f"{name}Client"]
    consonants, vowels = rng.choice(SPACED)
    first, second = ("".join(rng.choice(consonants) + rng.choice(vowels) + rng.choice(consonants)) for _ in range(2))
    plain = first + second
    accented = plain[:2] + "\u0301" + plain[2:]
    forms = [plain, plain.upper(), f"{plain.title()}Client", f"get{plain.title()}ById", f"old_{plain}_id"]
    forms += [f"{plain}s", f"{plain}'s", f"{plain}ing", accented, unicodedata.normalize("NFC", accented)]
    forms += [f"{first}_{second}", first.title() + second.title(), f"src/{plain}.py", f"{plain.title()}™"]
    return rng.choice([plain, plain.title()]), forms


def found(person, query):
    return [hit.text for hit in person.lookup.search(query, limit=100)]


@pytest.mark.parametrize("seed", range(8))
def test_nothing_that_search_found_is_found_or_stored_afterwards_and_the_rest_stays(ann, seed):
    rng = random.Random(seed)
    name, forms = made_up_name(rng)
    rng.shuffle(forms)
    ann.add("The vault is made.")
    for number, form in enumerate(forms):
        text = f"Look at {form} today. Keep item{number} here."
        if number % 3 == 0:
            ann.session((text, f"I read `{form}`."))
        elif number % 3 == 1:
            ann.write(f"notes/{number}.md", f'---\ntags: ["{form}"]\n---\n{text}\n')
        else:
            ann.add(f"We use {form}.")
            ann.add(f"Keep item{number} here.")
    ann.capture.catch_up()
    ann.hand_off()
    hits = found(ann, name)
    findable = [form for form in forms if any(f" {form} " in hit or f" {form}." in hit for hit in hits)]
    assert len(findable) >= len(forms) // 2

    ann.team.forget(text=name)
    ann.session((" ".join(f"Now {form} again." for form in findable), "Done."))
    ann.capture.catch_up()

    assert found(ann, name) == []
    stored = ann.stored_text()
    assert [form for form in findable if re.search(rf"{re.escape(form)}(?![a-z])", stored)] == []
    assert all(found(ann, f"item{number}") for number in range(len(forms)))


def test_in_any_script_the_full_text_index_matches_no_text_that_forget_misses():
    rng = random.Random(0)
    blocks = [(0x41, 0x7B), (0xC0, 0x250), (0x300, 0x330), (0x370, 0x530), (0x5D0, 0x6FF), (0x900, 0x980)]
    blocks += [(0xE01, 0xE5B), (0x1E00, 0x1F00), (0x3041, 0x30FF), (0x4E00, 0x4F00), (0xAC00, 0xAD00), (0xFF66, 0xFF9E)]
    index = sqlite3.connect(":memory:")
    index.executescript(passages.SCHEMA)
    matched, missed = 0, []
    for row in range(3000):
        block = rng.choice(blocks)
        name, before, after = ("".join(chr(rng.randrange(*block)) for _ in range(size)) for size in (4, 2, 2))
        text = rng.choice(["", before, f"{before} ", "get", "a_"]) + name + rng.choice(["", after, "s", "Client", "_b"])
        index.execute("INSERT INTO passages (rowid, words) VALUES (?, ?)", (row, passages.indexed(text)))
        query = " AND ".join(words.quoted(form) for word in tokens.written_words(name) for form in tokens.forms(word))
        phrases = tuple(search_phrases("salt", name, terms_of))
        if query and index.execute("SELECT 1 FROM passages(?) WHERE rowid = ?", (query, row)).fetchone():
            matched += 1
            if not SpellingFinder([Tombstone(created=now(), salt="salt", terms=phrases)], terms_of).spans(text):
                missed.append((name, text))
    index.close()
    assert matched > 1000
    assert missed == []


@pytest.mark.parametrize(
    ("given", "goes", "stays"),
    [
        ("Ann", "annClient", "Annual"),
        ("Quill Feather", "QuillFeatherClient", "quill and feather"),
        ("QuillFeather", "Quillfeathers", "a feather"),
        ("Quillfeather", "my_quill_feather2 myQuillFeatherClient", "quill feather"),
        ("Quillfeather", "quillfeather2", "quill"),
        ("Zoë Müller", "ZOE\nMULLER", "Zoe. Muller"),
        ("이수", "이수에게", "이 수"),
    ],
)
def test_what_counts_as_the_same_words(ann, given, goes, stays):
    turn = ann.session((f"Ask {goes} now. Keep {stays} here.", "Done."))
    ann.capture.catch_up()
    ann.team.forget(text=given)
    ann.session((f"Ask {goes} again. Keep {stays} too.", "Done."), append_to=turn)
    ann.capture.catch_up()
    records = [record.text for record in ann.nodes.list(types=["turn"])]
    assert [stays in text and not any(line in text for line in goes.split("\n")) for text in records] == [True, True]


def test_other_forms_are_shown_first_and_exact_spares_them(ann):
    ann.add("The build is hard.")
    ann.add("Harding pays late.")
    assert "(--exact spares them): hard." in ann.cli("forget", "--text", "Harding", "--dry-run").stdout
    ann.cli("forget", "--text", "Harding", "--exact", "--yes")
    assert ann.texts() == ["The build is hard."]


@pytest.mark.slow
def test_a_teammates_own_spelling_goes_by_phrases_that_the_first_release_can_match(team):
    ann, bob = team.join("ann"), team.join("bob")
    bob.write("notes/code.md", "See MarrowgateClient. Keep this.\n")
    bob.sync()
    ann.team.forget(text="Marrowgate")
    team.settle()
    assert ann.texts() == bob.texts() == ["[forgotten]. Keep this."]
    assert "marrowgate" not in team.history()
    stones = [tombstone.parse(file.read_text()) for file in (ann.vault_dir / "forgotten").iterdir()]
    assert Forgotten(stones).clean_text("See MarrowgateClient.") == "[forgotten]."
    with pytest.raises(VaultError, match="forgotten"):
        bob.add("Use the marrowgatePool.")


def test_no_local_file_of_ours_keeps_the_words(ann):
    ann.git("checkout", "-qb", "fix/marrowgate-import")
    transcript = ann.session(("Call Marrowgate.", "Done."), ("Use tabs.", "Done."))
    with transcript.open("a") as file:
        file.write(
            json.dumps({"type": "custom-title", "customTitle": "Marrowgate", "sessionId": transcript.stem}) + "\n"
        )
    ann.cli("brief")
    state, data = ann.path / ".git/vaultmind", ann.home / ".local/share/vaultmind"
    logs = [state / "failures/capture", state / "prompts/earlier/0001.md", state / "traces/waiting.jsonl"]
    logs += [data / "crash.log", data / "schedule/job/log"]
    for log in logs:
        log.parent.mkdir(parents=True, exist_ok=True)
        log.write_text("KeyError: 'MarrowgateClient'\nAnother line\n")
    SqliteQueue(StatePaths(state).model_state).hold("The server could not read Marrowgate", until=0)

    ann.team.forget(text="Marrowgate")
    ann.session(("Use spaces.", "Done."), append_to=transcript)
    ann.capture.catch_up()

    ours = [file for folder in (state, data, ann.vault_dir) for file in folder.rglob("*") if file.is_file()]
    assert [file for file in ours if b"marrowgate" in file.read_bytes().lower()] == []
    assert all("Another line" in log.read_text() for log in logs)


def clone_afresh(team, person):
    shutil.rmtree(person.path)
    person.path.mkdir()
    person.git("clone", "-q", f"file://{team.origin.path}", ".")


def test_a_fresh_clone_captures_neither_the_words_nor_the_node_again(team, ann):
    ann.session(("Call MarrowgateClient. Never round the prices up. Use tabs.", "Done."))
    ann.capture.catch_up()
    [rule] = [node for node in ann.nodes.list() if "round" in node.text]
    ann.team.forget(rule.id, text="Marrowgate")
    clone_afresh(team, ann)
    assert "Use tabs" in ann.cli("brief").stdout
    assert not ann.holds("Marrowgate")
    assert not ann.holds("round the prices")


@pytest.mark.slow
def test_a_fresh_clone_passes_on_a_forget_that_was_never_synced(team):
    ann, bob = team.join("ann"), team.join("bob")
    bob.add("We buy Marrowgate soon.")
    team.settle()
    ann.team.forget(text="Marrowgate")
    clone_afresh(team, ann)
    ann.sync(remote="origin", mode="plain")
    assert ann.texts() == []
    assert bob.sync().purged


def test_another_project_on_the_machine_is_not_affected(team, ann):
    ann.add("We buy Marrowgate soon.")
    ann.team.forget(text="Marrowgate")
    with ann.acting():
        team.seed.session(("Call Marrowgate.", "Done."))
        assert "Marrowgate" in team.seed.cli("brief").stdout


def test_a_personal_preference_goes_from_the_briefs_of_a_project_that_never_ran_init(team, ann):
    with ann.acting():
        ann.cli("--vault", "personal", "add", "preference", "Call me Marrowgate in reviews.")
        team.seed.cli("add", "fact", "The port is 80.")
        team.seed.cli("brief")
        assert "Marrowgate" in team.seed.stored_text()
        ann.cli("--vault", "personal", "forget", "--text", "Marrowgate", "--yes")
        assert "Marrowgate" not in team.seed.stored_text()


def test_a_waiting_trace_that_holds_the_words_is_dropped_and_the_others_stay_valid(ann):
    ann.add("Zoë pays late.")
    traces = ann.path / ".git/vaultmind/traces/waiting.jsonl"
    traces.parent.mkdir()
    steps = [{"error": text} for text in ("No Zoë here", "Failed for\nzoe", "Timed out. Try again")]
    traces.write_text("".join(json.dumps(step) + "\n" for step in steps))
    ann.team.forget(text="Zoë")
    assert [json.loads(line) for line in traces.read_text().splitlines()] == steps[2:]
