import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.indexed import Indexed
from vaultmind.index.passages import PER_NODE
from vaultmind.nodes.catalogue import NodeFilter
from vaultmind.text import tokens

FILLER = " ".join(f"Paragraph {number} of this reply is about nothing at all, and goes on." for number in range(80))


@pytest.fixture
def stock(tmp_path):
    made = Indexed(tmp_path / "state dir?#%41")
    yield made
    made.index.close()


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("Retries are capped at three.", "retry capping"),
        ("Call parseHTTPHeader first.", "http header"),
        ("Call parseHTTPHeader first.", "parse_http_header"),
        ("The limit is MAX_OPEN_FILES.", "maxOpenFiles"),
        ("See src/billing/invoice.py for it.", "invoice.py"),
        ("我们决定使用数据库缓存。", "数据库"),
        ("我们决定使用锁。", "锁"),
        ("キャッシュにはRedisを使う", "redis"),
        ("キャッシュにはRedisを使う", "キャッシュ"),
        ("데이터베이스를 사용한다", "데이터베이스"),
        ("Die Größe des Cafés", "cafe"),
        ("Мы выбрали Постгрес", "постгрес"),
        ("हमने डेटाबेस चुना", "डेटाबेस"),
        ("To be or not to be.", "to be"),
    ],
)
def test_a_claim_is_found_by_other_forms_of_its_words(stock, text, query):
    stock.claim("Something unrelated, entirely.")
    node = stock.claim(text)
    assert stock.found(query) == [node]


def test_stop_words_alone_make_no_hit_beside_other_words(stock):
    stock.claim("What is the point of it?")
    assert stock.found("what is the zeppelin") == []


def test_an_acronym_in_the_plural_is_one_word():
    assert tokens.forms("URLs") == ["urls"]


@settings(max_examples=150, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck), database=None)
@given(st.lists(st.sampled_from([*'"*^:(){}-+\0_\ud800😀', "AND", "NOT ", "NEAR(", "words:"]) | st.text()).map("".join))
def test_any_text_is_a_query(stock, noise):
    if not stock.index.paths():
        stock.claim("Use the zeppelin.")
    assert [node.text for node in stock.found(f"{noise[:40]} zeppelin")] == ["Use the zeppelin."]
    assert len(stock.found(noise)) <= 1


@pytest.mark.parametrize("field", [{"title": "Zeppelin"}, {"tags": ("zeppelin",)}, {"summary": "A zeppelin."}])
def test_a_word_of_the_front_matter_is_found(stock, field):
    stock.claim("Travel by air.", **field)
    assert [hit.text for hit in stock.search("zeppelin")] == ["Travel by air."]


def test_words_written_into_a_turn_by_hand_are_found(stock):
    record = stock.turn("Hello", "Hi")
    stock.change(record, text=f"{record.text}\n\nWe meant the zeppelin.")
    assert "We meant the zeppelin." in stock.search("zeppelin")[0].text


def test_a_changed_or_removed_node_is_not_found_by_its_old_words(stock):
    node = stock.change(stock.claim("Use the zeppelin."), text="Use the train.", title="Train")
    assert (stock.found("zeppelin"), stock.found("train")) == ([], [node])
    stock.index.remove(node.path)
    assert stock.found("train") == stock.index.similar("train", NodeFilter(), limit=5) == []


def test_a_hit_in_a_long_turn_shows_the_passage_with_its_prompt_and_neighbours(stock):
    stock.turn("Why is start-up slow?", f"{FILLER} The zeppelin loads twice.\n{FILLER.replace('nothing', 'zero')}")
    [hit] = stock.search("zeppelin")
    assert hit.text.startswith("user: Why is start-up slow?\n\nagent: ")
    assert "The zeppelin loads twice.\nParagraph 0 of this reply is about zero" in hit.text
    assert 600 < len(hit.text) <= 1000


def test_a_long_note_gives_the_matching_part(stock):
    stock.claim(f"{FILLER} Moor the zeppelin. {'x' * 3000}", type="note")
    [hit] = stock.search("zeppelin")
    assert "Moor the zeppelin." in hit.text
    assert len(hit.text) <= 1000


def test_words_in_neighbouring_passages_count_together(stock):
    near = stock.turn(f"{FILLER} Mend the hangar.", f"The zeppelin fits now. {FILLER}")
    stock.turn(f"Paint the hangar. {FILLER}", f"{FILLER} That zeppelin is blue.")
    assert stock.found("zeppelin hangar")[0] == near


def test_a_prompt_ranks_above_a_reply_and_a_reply_above_a_message_during_the_work(stock):
    prompt = stock.turn("Moor the zeppelin.", "Done.")
    reply = stock.turn("What is next?", "A zeppelin needs paint.")
    narration = stock.turn("Go on.", "Reading about that zeppelin now.", "Finished.")
    assert stock.found("zeppelin") == [prompt, reply, narration]


def test_the_start_of_a_message_ranks_above_its_end(stock):
    start = stock.turn("Report.", f"The zeppelin is late. {FILLER}")
    end = stock.turn("Report again.", f"{FILLER} One zeppelin has landed.")
    assert stock.found("zeppelin") == [start, end]


def test_a_passage_with_every_word_ranks_above_a_prompt_with_one(stock):
    deep = stock.turn("Go on.", f"{FILLER[:1500]} Error: hangar door jammed.", "Finished.")
    prompt = stock.turn("Paint the hangar.", "Done.")
    assert stock.found("hangar jammed") == [deep, prompt]


def test_a_session_about_the_subject_ranks_above_one_that_mentions_it(stock):
    about = stock.turn("Moor the zeppelin.", "Done.", session="airships")
    passing = stock.turn("Sell that zeppelin.", "Done.", session="accounts")
    stock.turn("Go on.", f"{FILLER} {FILLER.replace('nothing', 'a zeppelin')}", "Finished.", session="airships")
    stock.turn("Go on.", FILLER, session="accounts")
    found = stock.found("zeppelin")
    assert found.index(about) < found.index(passing)


def test_closeness_in_meaning_finds_a_node_with_none_of_the_words_and_keeps_to_the_filter(stock):
    close = stock.claim("Moor the airship.")
    stock.claim("Moor the blimp.", status="rejected")
    closeness = {row * PER_NODE: 0.2 for (row,) in stock.index.connection.execute("SELECT row FROM nodes")}
    assert stock.found("zeppelin", closeness=closeness) == [close]


def test_an_old_claim_is_not_crowded_out_by_turns_with_the_same_word(stock):
    old = stock.claim("Moor the zeppelin at night.")
    with stock.index.transaction():
        for number in range(100):
            stock.turn(f"Do step{number}.", f"The zeppelin passed check{number}.")
    assert stock.found("zeppelin")[0] == old


def test_a_claim_stands_in_for_the_passage_that_it_quotes(stock):
    claim = stock.quoting(stock.turn("Always moor the zeppelin.", "Will do."), "Always moor the zeppelin.")
    assert stock.found("moor zeppelin") == [claim]


def test_near_copies_give_one_hit_but_opposite_claims_give_two(stock):
    for number in range(5):
        stock.turn(f"Please run the whole zeppelin suite once more and tell me what fails, try {number}", "Done.")
    assert len(stock.found("zeppelin")) == 1
    stock.claim("In the winter months we do fly the big airship over the lake at night.")
    stock.claim("In the winter months we do not fly the big airship over the lake at night.")
    assert len(stock.found("airship")) == 2


def test_a_superseded_claim_marks_its_turn_and_leads_to_the_latest_word(stock):
    record = stock.turn("Cache in Redis.", f"{FILLER} Redis it is, with eviction.")
    latest = stock.claim("Keep nothing between runs.")
    middle = stock.claim("Use a file.", status="superseded", superseded_by=latest.id)
    stock.quoting(record, "Cache in Redis.", status="superseded", superseded_by=middle.id)
    warning = f'[No longer current: "Cache in Redis." was superseded by {middle.short_id}]'
    first, second = stock.search("cache")
    assert (first.node, second.node) == (latest, record)
    assert second.text.startswith(warning)
    [elsewhere] = stock.search("eviction")
    assert elsewhere.text.startswith(warning)
    assert len(elsewhere.text) <= 1000


def test_an_archived_claim_is_marked_in_its_turn_and_episode_and_is_no_surroundings(stock):
    record = stock.turn("Cache in Redis.", "The logs are rotated.")
    old = stock.quoting(record, "Cache in Redis.", status="archived")
    stock.claim("- Decided: Cache in Redis.", type="episodic", links={"derived_from": (old.id,)})
    texts = [hit.text for hit in stock.search("redis")]
    assert texts
    assert all(text.startswith('[No longer current: "Cache in Redis." was archived]') for text in texts)
    assert stock.search("decided")[0].text.startswith("[No longer current")
    assert stock.search("logs")[0].text == "agent: The logs are rotated."


@pytest.mark.parametrize("status", ["pending", "rejected"])
def test_a_withheld_claim_is_reached_by_no_route(stock, status):
    held = stock.quoting(stock.turn("Moor the zeppelin.", "Yes."), "Moor the zeppelin.", status=status)
    linked = stock.claim("Build a hangar.", links={"related": (held.id,)})
    assert stock.found("zeppelin hangar") == [linked]


def test_a_linked_claim_follows_the_hit(stock):
    reason = stock.claim("Hydrogen burns.", type="fact")
    decision = stock.claim("Fill the zeppelin with helium.", links={"derived_from": (reason.id,)})
    assert stock.found("zeppelin") == [decision, reason]
    assert stock.found("hydrogen") == [reason, decision]


@pytest.mark.parametrize("current", ["one", "two"])
def test_the_current_session_wins_a_tie(stock, current):
    stock.claim("Paint the zeppelin red.", session="one")
    stock.claim("Paint the zeppelin blue.", session="two")
    assert stock.found("zeppelin", current_session=current)[0].session == current


@pytest.mark.slow
def test_an_old_claim_made_of_common_words_is_still_found(stock):
    old = stock.claim("The queue drains the cache.")
    with stock.index.transaction():
        for number in range(2100):
            stock.claim(f"The queue drains slot{number}.")
            stock.claim(f"The cache holds slot{number}.")
    assert stock.found("queue cache")[0] == old
    assert stock.index.similar(old.text, NodeFilter(), limit=3)[0] == old
    assert len(stock.found("cache", limit=300)) == 300


def test_similar_ranks_by_rare_words_and_keeps_to_the_filter(stock):
    best = stock.claim("Moor the zeppelin at night.")
    rule = stock.claim("Work at night.", type="constraint")
    last = stock.claim("Sleep at night.")
    stock.turn("zeppelin night", "zeppelin night")
    assert stock.index.similar("zeppelin night", NodeFilter(), limit=5) == [best, last, rule]
    assert stock.index.similar("zeppelin night", NodeFilter(types=("constraint",)), limit=1) == [rule]
