"""Find secrets among the arguments of a call whose name says that it takes one, such as `login("ann", "…")`."""

from collections.abc import Iterator
from functools import lru_cache

from vaultmind.secrets import values
from vaultmind.secrets.cells import split_brackets, string_in
from vaultmind.secrets.finding import SecretSpan
from vaultmind.secrets.view import View, compiled

# After an opening quote: an argument that is no plain word, or the last one after a string, as after a user's name.
# Few calls have one, so these are found first and the call's name after them.
_LIKELY_ARGUMENT = (
    r"""(?:(?=[A-Z]?[a-z_.-]*+[^\s"'\\])[^\s"']{6,200}+["'](?:\s*+[,)\]]|\.\w)|(?<=["'], .)[^"'\n]{5,80}+["'][)\]])"""
)
_CALLEE_BACKWARDS = r"(?:\s*+=\s*+(?=htua))?([\w.:]{3,60}+)"
_TAKES_ONLY_A_SECRET = (
    r"\b(?:password|passwd|pw|hashpw|checkpw|crypt|credential)(?: (?:hash|async|sync|set|encoder \w+))*$|\bhash make$"
    r"|\b(?:bcrypt(?:js)?|argon 2|pbkdf 2|scrypt|hmac) (?:hash|compare|verify|new|generate)"
)
_TAKES_A_USER = r"\b(?:auth|login|log in|sign in|get connection)$"
_TAKES_ONE_LATER = (
    r"\b(?:auth|authenticate|authenticator|credentials|creds|login|logon|log in|sign in|sign up|signin|signup|connect"
    r"|connection|bind|pdo|mysqli|hmac|(?:create|add|register) (?:super)?user)"
    r"(?: (?:as|async|basic|s|sync|user|with \w+))?$"
    r"|\bpassword (?:authentication|credentials?)|\bjwt (?:sign|verify|encode|decode)$"
)
_REACH = 200


def call_findings(view: View) -> Iterator[SecretSpan]:
    text = view.text
    openings = set()
    for quote in "\"'":
        for string in compiled(quote + _LIKELY_ARGUMENT).finditer(text):
            first = max(string.start() - _REACH, 0)
            nearest = text.rfind("(", first, string.start())
            openings |= {nearest, text.rfind("(", first, max(nearest, 0)), text.rfind("[", first, string.start())}
    for opening in sorted(openings - {-1}):
        callee = compiled(_CALLEE_BACKWARDS).match(text[max(opening - 70, 0) : opening][::-1])
        if callee and (takes := _what_it_takes(callee[1][::-1])):
            yield from _secret_arguments(text, opening, takes)


@lru_cache(maxsize=4096)
def _what_it_takes(callee: str) -> str:
    words = " ".join(values.words_of(callee))
    patterns = (_TAKES_ONLY_A_SECRET, _TAKES_A_USER, _TAKES_ONE_LATER)
    return next((pattern for pattern in patterns if compiled(pattern).search(words)), "")


def _secret_arguments(text: str, opening: int, takes: str) -> Iterator[SecretSpan]:
    strings = [string_in(text, cell) for cell in split_brackets(text, opening)]
    for place, string in enumerate(strings):
        if not string:
            continue
        value = values.unescaped(text[slice(*string)])
        if place == 0 and takes != _TAKES_ONLY_A_SECRET:  # mostly a user or a host
            is_secret = len(strings) == 1 and (values.is_generated(value, 10) or values.is_decorated(value))
        elif takes == _TAKES_A_USER and place == len(strings) - 1 and strings[place - 1]:
            is_secret = values.could_be_password(value)
        else:
            is_secret = values.is_unmistakable(value)
        if is_secret:
            yield SecretSpan(*string, "password")
