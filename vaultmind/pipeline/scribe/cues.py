"""Finds the cues of `phrases.py` in a statement, in one pass over its words."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from vaultmind.pipeline.scribe.phrases import ENGLISH, OTHER_LANGUAGES, Cue
from vaultmind.pipeline.scribe.words import UNSPACED, word_set

_TOKEN = re.compile(r"\w+(?:'\w+)*|[,;:(—–]|(?<= )-(?= )|\.\.\.|[.!?](?= )")
_CITED = re.compile(r'`[^`]*`|"[^"]{0,200}"|“[^”]{0,200}”|https?://\S+')
_PHRASE_END = re.compile(r",\s+")
_EITHER = re.compile(r"\{([^{}]*)\}")
_HAS_UNSPACED = re.compile(f"[{UNSPACED}]")
_CLAUSE_BREAKS = word_set(", ; : ( — – - ... . ! ? and but")
_FILLERS = word_set("actually ah also just no oh ok okay please pls so then well yeah yes")


class _Phrase(NamedTuple):
    tokens: tuple[str, ...]
    opens_clause: bool
    cue: Cue


def cues_in(text: str) -> frozenset[Cue]:
    """Words inside code spans, quotation marks and addresses are not the speaker's own, and give no cue."""
    by_first_word, unspaced = _phrases()
    own = _CITED.sub(" _ ", text).lower().replace("’", "'")
    found = set() if own.isascii() else {cue for phrase, cue in unspaced if phrase in own}
    tokens = tuple(_TOKEN.findall(own))
    at_clause_start = True
    for index, token in enumerate(tokens):
        for phrase, opens_clause, cue in by_first_word.get(token, ()):
            if tokens[index : index + len(phrase)] == phrase and (at_clause_start or not opens_clause):
                if cue is Cue.NOTHING:
                    break
                found.add(cue)
        at_clause_start = token in _CLAUSE_BREAKS or (at_clause_start and token in _FILLERS)
    return frozenset(found)


def _spell_out(pattern: str) -> Iterator[str]:
    either = _EITHER.search(pattern)
    if not either:
        yield pattern.strip()
        return
    for choice in either[1].split("|"):
        yield from _spell_out(pattern[: either.start()] + choice + pattern[either.end() :])


def _listed(phrases: str) -> Iterator[str]:
    for pattern in _PHRASE_END.split(phrases):
        yield from _spell_out(pattern)


@cache
def _phrases() -> tuple[dict[str, list[_Phrase]], list[tuple[str, Cue]]]:
    """The phrases by first word, longest first; and those of the scripts without spaces."""
    by_first_word: dict[str, list[_Phrase]] = defaultdict(list)
    unspaced = []
    for cue, phrases in (*ENGLISH.items(), *OTHER_LANGUAGES.items()):
        for phrase in _listed(phrases):
            if _HAS_UNSPACED.search(phrase):
                unspaced.append((phrase, cue))
            else:
                tokens = tuple(phrase.removeprefix("^").split())
                by_first_word[tokens[0]].append(_Phrase(tokens, phrase.startswith("^"), cue))
    for same_start in by_first_word.values():
        same_start.sort(key=lambda phrase: -len(phrase.tokens))
    return dict(by_first_word), unspaced
