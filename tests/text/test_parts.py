from hypothesis import given, settings
from hypothesis import strategies as st

from vaultmind.text.parts import split_parts

PIECES = ["word ", "End. ", "\n", "\n\n", "```\n", "# Title\n", "Steps:\n", "- item\n", "。", "x" * 700, " " * 600, "é"]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=60).map("".join))
def test_the_parts_are_the_whole_text(text):
    assert "".join(split_parts(text)) == text


def test_short_paragraphs_stay_whole_and_a_lead_in_stays_with_its_list():
    text = "One. Two.\n\n## Plan\n\nEither:\n\n- keep it\n- drop it\n\n```\na\n\nb\n```\n\nDone."
    assert split_parts(text) == [
        "One. Two.\n\n",
        "## Plan\n\nEither:\n\n- keep it\n- drop it\n\n",
        "```\na\n\nb\n```\n\n",
        "Done.",
    ]


def test_a_long_paragraph_is_split_between_sentences_and_a_mark_stays_with_its_sentence():
    first, second = "We keep the keys in Redis. [reversed later] " + "It is fast " * 15 + "enough. ", "And so " * 30
    assert split_parts(first + second) == [first, second]


def test_text_without_any_space_can_still_be_cut():
    assert max(map(len, split_parts("x" * 100_000))) <= 500
