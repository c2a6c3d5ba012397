"""Find secrets that only other messages give away: an answer, a paste that was announced, or an echo."""

import hashlib
from collections.abc import Iterator, Mapping

from vaultmind.secrets.scan import scan_for_secrets
from vaultmind.secrets.view import compiled

_REACH = 300  # characters, on each side of the break between two messages
_NOUN = r"(pass(?:word|phrase)|secret|token|(?:api|access|secret|licen[cs]e)[ _]key)\b"
_ASKED_FOR = (
    r"(?i)\b(?:what(?:'s| is)|paste|send(?: me)?|share|provide|give me|enter|tell me|need|do you have)"
    rf"\s++(?:the|your|a|an)\s++(?:[\w`*-]++\s++){{0,2}}?[`*]*+(?:[a-z]++_)*?{_NOUN}"
    r"(?=[`*]*+(?:\s*+(?:[?:.,]|$)|\s++(?:for|of|to|on|you|and|so|here|please)\b))"
)
_PUNCTUATION = "\"'`*.,;:?()[]<>"


def given_away_by(before: str, message: str) -> Iterator[tuple[str, str]]:
    """Each secret at the start of `message`, with its rule."""
    lead = before[-_REACH:].rstrip()
    if not compiled(f"(?i){_NOUN}").search(lead):
        return
    yield from _after(f"{lead}\n", message[:_REACH])
    for noun in compiled(_ASKED_FOR).findall(lead)[-1:]:
        for word in message[:_REACH].split():
            yield from _after(f"The {noun} is ", word.strip(_PUNCTUATION))


def hint_of(secret: str) -> str:
    """Enough to know a word again, and too short to stand for the secret."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()[:8]


def echoes(message: str, hints: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """The words that were secrets in earlier turns, each with its rule."""
    for chunk in set(compiled(r"[^\s\"'`]{6,300}").findall(message)) if hints else ():
        for word in {chunk.strip(_PUNCTUATION), *compiled(r"[=:@]").split(chunk.strip(_PUNCTUATION))}:
            if rule := hints.get(hint_of(word)):
                yield word, rule


def _after(lead: str, text: str) -> Iterator[tuple[str, str]]:
    whole = lead + text
    return ((whole[span.start : span.end], span.rule) for span in scan_for_secrets(whole) if span.start >= len(lead))
