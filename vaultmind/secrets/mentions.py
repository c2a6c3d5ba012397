"""Find where a text names a secret. The rules that tie a value to a name all start from these places."""

from typing import NamedTuple

from vaultmind.secrets.names import Holds, what_it_holds
from vaultmind.secrets.view import View, compiled

# Every name of a secret holds one of these.
_STEMS = ("pass", "pw", "secret", "key", "token", "auth", "cred", "salt", "psk", "_pat", "sess", "sid", "cookie")
_REST_OF_NAME = r"(?:(?<=pass) phrase|(?<!_pat|.sid)|\b)[\w-]{0,40}+"  # not `_path` or `inside`
_LONGEST_NAME = 80


class Mention(NamedTuple):
    start: int
    end: int
    name: str
    word_before: str
    holds: Holds


def mentions_in(view: View) -> list[Mention]:
    """In the order of the text."""
    text = view.text
    stems = filter(view.folded.__contains__, _STEMS)
    ends = {match.end() for stem in stems for match in view.matches(stem, _REST_OF_NAME)}
    backwards = compiled(r"([\w-]*+)(?:\s++([A-Za-z]++))?").match
    mentions = []
    for end in sorted(ends):
        words = backwards(text[max(end - _LONGEST_NAME, 0) : end][::-1])
        assert words
        name, word_before = words[1][::-1], (words[2] or "")[::-1].lower()
        if (word_before, name.lower()) == ("pass", "phrase"):
            mentions.append(Mention(end - len("pass phrase"), end, "passphrase", "", Holds.PASSWORD))
        elif holds := what_it_holds(name, word_before):
            mentions.append(Mention(end - len(name), end, name, word_before, holds))
    return mentions
