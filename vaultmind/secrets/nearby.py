"""Find a value that could only be a secret, near a secret's name, whatever stands between them.

The other rules know the syntax that ties the two, and so can accept weaker values. This one is for the syntax that
they do not know.
"""

from bisect import bisect_left
from collections.abc import Iterator

from vaultmind.secrets import values
from vaultmind.secrets.finding import SecretSpan
from vaultmind.secrets.mentions import Mention
from vaultmind.secrets.names import Holds, is_about_something
from vaultmind.secrets.view import MASK, View, compiled

_AFTER, _BEFORE = 160, 100  # characters; before the name, only its own line counts
_MOST_LINES = 4
_SHORTEST_KEY = 20
# Words that are no secret's name, yet announce one.
_SIGNS = (("login", Holds.PASSWORD), ("securestring", Holds.PASSWORD), ("httponly", Holds.COOKIE))
# A word with a digit that stands alone: not in a path, a URL or a dotted name.
_WORD = (
    r"(?<![^\s\"'`=:>(|,;])(?=[A-Za-z!@#$%^&*+_-]{0,60}+\d)([\w!@#$%^&*+-]{8,200}+={0,2})"
    r"(?=[\s\"'`<)|,;\\]|\.(?!\w)|$)"
)
_HAS_A_VALUE = r"\\*+[\"']?[ \t]*+[:=][ \t]*+(?:\\*+[\"'])?[\w$<*]"
_LABEL_BACKWARDS = r"(?:[\"']\\*+)?[ \t]*+[:=][ \t]*+(?:[\"']\\*+)?([\w.@-]++)(?:[\"']\\*+)?( *+[^\W\d])?"
_VALUE_LABEL = r"(?i)(?:^v|val|value|default|text|data|content|input|string|body|answer|with)$"


def nearby_findings(view: View, mentions: list[Mention], found: list[SecretSpan]) -> Iterator[SecretSpan]:
    """A name whose value is among those `found`, or is already redacted, gives nothing else away."""
    text = view.text
    taken = sorted(span.start for span in found)
    names = [(each.start, each.end, holds) for each in mentions if (holds := _announces(each))]
    names += [(*sign.span(), holds) for word, holds in _SIGNS for sign in view.matches(word, r"\b")]
    for start, end, holds in names:
        if holds is not Holds.COOKIE and compiled(_HAS_A_VALUE).match(text, end):
            continue
        if (next_word := compiled(r" ([a-z]++)").match(view.folded, end)) and is_about_something(next_word[1]):
            continue  # "password hash"
        first = max(start - _BEFORE, text.rfind("\n", max(start - _BEFORE, 0), start), 0)
        last = min([end + _AFTER, *taken[(at := bisect_left(taken, end)) : at + 1]])
        if (mark := text.find(MASK, end, last)) >= 0:
            last = mark
        secret = _first_secret(text, end, last, holds)
        if not secret and last == end + _AFTER and MASK not in text[first:start] and bisect_left(taken, first) == at:
            secret = _first_secret(text, first, start, holds)
        if secret and not (text.find("\n", end, secret.start) >= 0 and _shares_a_line(text, secret, taken)):
            yield secret


def _shares_a_line(text: str, word: SecretSpan, taken: list[int]) -> bool:
    """With a known secret further on. In a table's row, that one belongs to the heading, and this is an id."""
    rest = text[word.end : word.end + _AFTER].partition("\n")[0]
    return MASK in rest or bisect_left(taken, word.end) < bisect_left(taken, word.end + len(rest))


def _announces(mention: Mention) -> Holds | None:
    if mention.name == "AUTH":  # the command of Redis and of mail servers
        return Holds.PASSWORD
    is_everyday = mention.holds is Holds.MAYBE or mention.name.lower() in ("auth", "session", "session_id")
    return None if is_everyday else mention.holds


def _first_secret(text: str, start: int, end: int, holds: Holds) -> SecretSpan | None:
    """Of the words that start in this range."""
    for word in compiled(_WORD).finditer(text, start, end + 210):
        if word.start() >= end or text.count("\n", start, word.start()) > _MOST_LINES:
            break
        if _is_secret(word[1], holds) and not _is_labelled_otherwise(text, word.start()):
            return SecretSpan(*word.span(), holds.value)
    return None


def _is_secret(word: str, holds: Holds) -> bool:
    if holds in (Holds.PASSWORD, Holds.SECRET):
        return values.is_generated(word, 10) or values.is_decorated(word)
    is_hex_key = compiled(r"[0-9a-f]{32}").fullmatch(word) is not None and values.is_random(word)
    return is_hex_key or values.is_generated(word, _SHORTEST_KEY)


def _is_labelled_otherwise(text: str, position: int) -> bool:
    """The value of another field, or what a sentence calls an id, a hash or the like."""
    before = text[max(position - 60, 0) : position]
    label = compiled(_LABEL_BACKWARDS).match(before[::-1])
    if label and (not label[2] or "_" in label[1]):
        return compiled(_VALUE_LABEL).search(label[1][::-1]) is None
    words = values.words_of(before.rpartition("\n")[2])
    return bool(words) and (words[-1] == "as" or is_about_something(words[-1]))
