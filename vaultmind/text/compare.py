"""Whether a sentence is negated, and whether two sentences say the same.

Wording decides, never an embedding: a sentence's negation embeds closer to it than its paraphrase does.
"""

import re

from vaultmind.text.patterns import lazy_regex
from vaultmind.text.sentences import plain
from vaultmind.text.words import word_set, words

_NEGATIONS = word_set("""
    not no never none neither nor nothing nobody without avoid dont
    nicht nie niemals kein keine nunca não pas jamais не нет нельзя
""")
_UNSPACED_NEGATION = lazy_regex("不|没|禁止|ない|ません|않|지 마")

_PADDING = word_set("a also an just please really that the")
_LABELS = word_set("decision constraint rule note remember reminder again todo")
_SIGNS = frozenset("<>=!+-*/%$€£#@&|~^")

_IMPLIED = lazy_regex(r"^\s*(?:we|th(?:e|is) (?:project|team|repo))\s|\b(?:our|currently|simply)\b|(?<=\buse)s\b", re.I)
_AS = lazy_regex(r"\bas(?= (?:the|an?|its)\b)", re.IGNORECASE)
_ADDITION = lazy_regex(r",?\s(?:(?P<reason>because|so that)|for|in|on|with|at|via|across)\s", re.IGNORECASE)
_LONGEST_EXTENDED = 2000
# After one of these, an added clause may reverse or limit the claim.
_QUALIFIERS = word_set("""
    is are was were but if when unless except only instead rather maybe perhaps might probably
    off wrong banned forbidden disabled removed deprecated failed fails reverted
""")


def count_negations(text: str) -> int:
    return sum(word in _NEGATIONS for word in words(text)) or int(_UNSPACED_NEGATION.search(text) is not None)


def is_negated(text: str) -> bool:
    return count_negations(text) > 0


def quotes_overlap(one: str, other: str) -> bool:
    """Return whether one quote contains the other, and neither is empty."""
    return bool(one and other) and (one in other or other in one)


def same_wording(a: str, b: str) -> bool:
    """Return whether two texts differ only in letter case, markup, punctuation and filler words."""
    found = wording(a)
    return found == wording(b) and (bool(found) or a.strip() == b.strip())


def says_the_same(a: str, b: str) -> bool:
    """Return whether two texts make one claim: they differ only in an implied subject, or an added reason or detail."""
    return _same_but_for_subject(a, b) or adds_detail(a, b) or adds_detail(b, a)


def adds_detail(longer: str, claim: str) -> bool:
    """Whether `longer` is the claim followed by its reason, or by a short detail that cannot reverse it."""
    if len(claim) >= _LONGEST_EXTENDED:
        return False
    for addition in _ADDITION.finditer(longer[:_LONGEST_EXTENDED]):
        head, tail = longer[: addition.start()], longer[addition.end() :]
        if _same_but_for_subject(head, claim):
            is_qualified = is_negated(tail) or not _QUALIFIERS.isdisjoint(words(tail))
            return bool(addition["reason"]) or (len(words(tail)) < len(words(head)) and not is_qualified)
    return False


def _same_but_for_subject(a: str, b: str) -> bool:
    return same_wording(*(_IMPLIED.sub("", _AS.sub("for", text)) for text in (a, b)))


def wording(text: str) -> list[str]:
    """Return the words and signs that `same_wording` compares."""
    found = []
    for chunk in plain(text).split():
        found += words(chunk) + [sign for sign in chunk.rstrip("!") if sign in _SIGNS]
    while found and found[0] in _LABELS:
        del found[0]
    # A last "a" is a name, as in "use plan A".
    return [word for word in found[:-1] if word not in _PADDING] + found[-1:]
