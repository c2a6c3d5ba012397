"""Find secrets in sentences that name them afterwards, or in a script other than Latin."""

from collections.abc import Iterator

from vaultmind.secrets import values
from vaultmind.secrets.assignments import value_at, whole_end
from vaultmind.secrets.finding import SecretSpan
from vaultmind.secrets.mentions import Mention
from vaultmind.secrets.names import Holds, fits
from vaultmind.secrets.view import View, compiled

# Chinese, Japanese, Korean and Russian words for a password.
_FOREIGN_WORDS = ("密码", "密碼", "パスワード", "비밀번호", "ароль")
# "X as the admin", "X is my": matched against the reversed text, from the noun backwards.
_NAMED_AFTERWARDS = (
    r"(?:\s++\w++){0,2}?\s++(?:eht|ym|ruo|ruoy)\s++(?:sa|si)\s++(?:[\"'`]\\*+([^\"'`\n]++)|([^\s\"'`]++))"
)
_REACH = 300


def sentence_findings(view: View, mentions: list[Mention]) -> Iterator[SecretSpan]:
    for start, _, _, _, holds in mentions:
        if holds in (Holds.MAYBE, Holds.COOKIE):
            continue
        said = compiled(_NAMED_AFTERWARDS).match(view.text[max(start - _REACH, 0) : start][::-1])
        if said and said.lastindex and fits(holds, said[said.lastindex][::-1]):
            yield SecretSpan(start - said.end(said.lastindex), start - said.start(said.lastindex), holds.value)


def foreign_findings(view: View) -> Iterator[SecretSpan]:
    for word in () if view.text.isascii() else _FOREIGN_WORDS:
        if word[0] in view.text:
            for match in compiled(rf"{word}\s*+[:=是为は는—]{{0,2}}+\s*+").finditer(view.text):
                start, end, _ = value_at(view, match.end())
                if values.is_unusual(view.text[start:end]):
                    yield SecretSpan(start, whole_end(view, start, end), "password")
