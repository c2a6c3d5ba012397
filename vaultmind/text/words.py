"""Words and stems, for comparing one sentence with another."""

from collections.abc import Set
from functools import lru_cache

from snowballstemmer import stemmer

from vaultmind.text import tokens
from vaultmind.text.patterns import lazy_regex

_PATH_OR_UUID = lazy_regex(r"(?<![\w./:~-])(?:https?:/)?(?:[\w.~-]{0,60}/){3,20}|\b[0-9a-f]{8}(?:-[0-9a-f]{4,12}){4}\b")
_HIRAGANA_ONLY = lazy_regex("[\u3040-\u309f]+")
_CONTRACTIONS = (("’", "'"), ("can't", "can not"), ("cannot", "can not"), ("won't", "will not"), ("n't", " not"))


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Search ranks by rarity and so needs few stop words. Sets of terms have no weights, and leave out fillers too.
STOP_WORDS = tokens.STOP_WORDS | word_set("""
    above actually after again ah all already always another anything around back before both done down each eh either
    else even ever every get gets getting go goes going gone got hey hm hmm instead know lets like make many maybe mean
    more most nah need needs never nope now off oh ok okay once one only onto other out over own pls probably quite
    rather really right same say see seem seems since something sorry still sure thank thanks thing things think though
    through uh um under until up use used uses using via want wants way well without yeah yep yes yet yup
""")


def words(text: str) -> list[str]:
    """Return the text's words in lower case, with "don't" as "do" and "not"."""
    text = text.lower()
    for short, long in _CONTRACTIONS:
        text = text.replace(short, long)
    return tokens.written_words(text)


def terms(text: str) -> frozenset[str]:
    """Return the stems of the text's words, without stop words.

    Of a long path or address, only the last part counts.
    """
    return frozenset(term for word in words(_PATH_OR_UUID.sub(" ", text)) for term in terms_of_word(word))


@lru_cache(maxsize=50_000)
def terms_of_word(word: str) -> tuple[str, ...]:
    """Return a word's stem, nothing for a stop word, or pairs of characters in a script without spaces."""
    if word in STOP_WORDS:
        return ()
    if any(map(tokens.is_unspaced, word)):
        return tuple(form for form in tokens.forms(word) if not _HIRAGANA_ONLY.fullmatch(form))
    return (stem(word) if word.isascii() and word.isalpha() else word,)


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    """Return the English stem of a word in lower case."""
    return str(stemmer("english").stemWord(word))  # a stemmer keeps state, so threads cannot share one


# Terms that occur in any coding session. A sentence with no other term says nothing about the project.
ROUTINE = terms("""
    add ahead answer apply awesome begin branch build carry catch change changes check clean code commit complete
    confirm continue cool correct current dig everything exactly excellent fair file fine finish first fix follow full
    good great green help idea implement issue keep later lgtm lint look next nice noted open pass perfect picture plan
    point pr proceed push question quick ready rerun response resume retry review run sense sound start status step
    stuff succeed success successfully summary take task test try understand understood update verify wait work
    继续 好的 谢谢 可以 明白 続けて 了解 계속 weiter danke gracias sigue continúa merci obrigado продолжай спасибо
""")


def share(part: Set[str], whole: Set[str]) -> float:
    """Return the fraction of `part` that is in `whole`."""
    return len(part & whole) / len(part) if part else 0.0


def jaccard(a: Set[str], b: Set[str]) -> float:
    """Return the terms that both have, as a fraction of the terms that either has."""
    return len(a & b) / len(a | b) if a or b else 0.0
