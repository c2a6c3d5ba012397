"""Find secrets in sentences that name them afterwards, or in a script other than Latin."""

from collections.abc import Iterator

from vaultmind.secrets import values
from vaultmind.secrets.assignments import value_at, whole_end
from vaultmind.secrets.finding import SecretSpan
from vaultmind.secrets.view import View, compiled

# Chinese, Japanese, Korean and Russian words for a password.
_FOREIGN_WORDS = ("密码", "密碼", "パスワード", "비밀번호", "ароль")
# "X as the admin", "X is my": matched against the reversed text, from the noun backwards.
_NAMED_AFTERWARDS = r"(?:\s++\w++){0,2}?\s++(?:eht|ym|ruo|ruoy)\s++(?:sa|si)\s++(?:[\"'`]\\*+)?([^\s\"'`]++)"
_REACH = 300


def sentence_findings(view: View) -> Iterator[SecretSpan]:
    if "password" in view.folded:
        yield from (found for found, value in _before("password", "password", view) if values.is_unusual(value))
    if "api key" in view.folded:
        yield from (found for found, value in _before("api key", "credential", view) if values.is_random(value, 20))
    if not view.text.isascii():
        yield from _foreign_passwords(view)


def _before(noun: str, rule: str, view: View) -> Iterator[tuple[SecretSpan, str]]:
    for match in view.matches(noun, r"(?![\w-])"):
        end = match.start()
        if said := compiled(_NAMED_AFTERWARDS).match(view.text[max(end - _REACH, 0) : end][::-1]):
            yield SecretSpan(end - said.end(1), end - said.start(1), rule), said[1][::-1]


def _foreign_passwords(view: View) -> Iterator[SecretSpan]:
    for word in _FOREIGN_WORDS:
        if word[0] in view.text:
            for match in compiled(rf"{word}\s*+[:=是为は는—]{{0,2}}+\s*+").finditer(view.text):
                start, end, _ = value_at(view, match.end())
                if values.is_unusual(view.text[start:end]):
                    yield SecretSpan(start, whole_end(view, start, end), "password")
