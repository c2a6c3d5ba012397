from hypothesis import given
from hypothesis import strategies as st

from vaultmind.secrets.literals import _WINDOW, Literals

WORDS = ("a", "ab", "aba", "bab", "abab!")


@given(st.text("ab!", max_size=12), st.integers(0, 12))
def test_every_start_is_found_once_also_across_a_window_s_edge(middle, before_edge):
    lead = _WINDOW - before_edge
    starts = Literals(WORDS).starts_in(" " * lead + middle)
    for word in WORDS:
        assert list(starts[word]) == [lead + at for at in range(len(middle)) if middle.startswith(word, at)]
