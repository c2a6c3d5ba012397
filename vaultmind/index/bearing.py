"""Which claims bear on a prompt. Saying nothing is better than saying something beside the point."""

import sqlite3

from vaultmind.index import claims, words

# What people say to an agent whatever the subject.
_CHATTER = frozenset(
    """
    actually add added adding after again agree ahead all already always another anything around ask back bad before
    better both branch bug call case change changed changes check code come commit commits continue correct create
    current currently different done each else error even ever every everything fail failed failing file files find
    fine first fix fixed fixes function get gets getting give go going good got great happen happens help idea implement
    instead issue issues keep know last lets like line look looking looks lot main make makes making many maybe mean
    more most need needed needs never new next nice now off ok okay old once one only other out over own part plan point
    possible pr probably problem push put question really remove review right run running runs same say see seem seems
    set show since something sounds start step still stuff sure take tell test tests thank thanks thing things think
    time try two understand up update updated use used uses using want way well without work working works write wrong
    yeah yes yet
    """.split()  # noqa: SIM905
)
_READ_CHARACTERS = 2000
_MOST_WORDS = 32
_MOST_CANDIDATES = 40
_COMMON_SHARE = 0.03  # of all nodes: a word in that many claims counts half
_LEAST_EVIDENCE = 1.5  # a rare word that both hold is 1
_LEAST_LIKENESS = 0.25
_LEAST_LIKENESS_BY_ONE_WORD = 0.25


def rows_for(connection: sqlite3.Connection, prompt: str) -> list[int]:
    """Best first."""
    subject = _subject(prompt[:_READ_CHARACTERS])
    last_row = claims.last_row(connection)
    shared: dict[int, dict[int, float]] = {}
    for word, place in sorted(subject.items(), key=lambda item: -len(item[0]))[:_MOST_WORDS]:
        rows = claims.holding(connection, word)
        # In a young vault, one claim is a large share and says nothing of how common the word is.
        common = claims.share(rows, last_row) * last_row / (last_row + 200) / _COMMON_SHARE
        for row in rows:
            places = shared.setdefault(row, {})
            places[place] = places.get(place, 0) + (1 if word == _first_form(subject, place) else 0.5) / (1 + common)
    evidence = {row: sum(min(1, weight) for weight in places.values()) for row, places in shared.items()}
    size = len(set(subject.values()))
    likeness = {}
    for row in sorted(evidence, key=lambda row: (evidence[row], row), reverse=True)[:_MOST_CANDIDATES]:
        kind, text = connection.execute(
            "SELECT type, json_extract(node, '$.text') FROM nodes WHERE row = ?", (row,)
        ).fetchone()
        alike = evidence[row] / (size * max(1, len(set(_subject((text or "")[:_READ_CHARACTERS]).values())))) ** 0.5
        if evidence[row] >= _LEAST_EVIDENCE:
            fits = alike >= _LEAST_LIKENESS
        else:
            fits = kind in ("constraint", "decision", "gotcha", "preference") and alike >= _LEAST_LIKENESS_BY_ONE_WORD
        if fits:
            likeness[row] = alike
    return sorted(likeness, key=likeness.__getitem__, reverse=True)


def _first_form(subject: dict[str, int], place: int) -> str:
    return next(word for word, at in subject.items() if at == place)


def _subject(text: str) -> dict[str, int]:
    """Each telling word with its place in the text. The parts of an identifier share one place."""
    found: dict[str, int] = {}
    for place, written in enumerate(words.written_words(text)):
        for offset, word in enumerate(words.forms(written)):
            if len(word) > 1 and not word.isdecimal() and word not in words.STOP_WORDS and word not in _CHATTER:
                found.setdefault(word, place * _READ_CHARACTERS + (0 if word.isascii() else offset))
    return found
