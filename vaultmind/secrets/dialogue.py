"""Find secrets that only the message before gives away: the answer to a question, or a paste that was announced."""

from collections.abc import Iterator

from vaultmind.secrets.scan import scan_for_secrets
from vaultmind.secrets.view import compiled

_REACH = 300  # characters, on each side of the break between two messages
_SHORT_ANSWER = 8  # words
_WANTED = (
    r"(?i)(?:\b|_)(pass(?:word|phrase)|secret|token|(?:api|access|secret|licen[cs]e)[ _]key)\b"
    r"(?=[`*]*+(?:\s*+(?:[?:.,]|$)|\s++(?:for|of|to|on|is|do|should|shall|you|and|so|here|please)\b))"
)
_ASKS = r"(?i)\?|\b(?:paste|send|share|provide|give|enter|tell|need)\b"


def given_away_by(before: str, message: str) -> Iterator[tuple[str, str]]:
    """Each secret at the start of `message`, with its rule."""
    lead = before[-_REACH:].rstrip()
    nouns = compiled(_WANTED).findall(lead)
    if not nouns:
        return
    yield from _after(f"{lead}\n", message[:_REACH])
    words = message[:_REACH].split()
    if len(words) <= _SHORT_ANSWER and compiled(_ASKS).search(lead):
        for word in words:
            yield from _after(f"The {nouns[-1]} is ", word)


def _after(lead: str, text: str) -> Iterator[tuple[str, str]]:
    whole = lead + text
    return ((whole[span.start : span.end], span.rule) for span in scan_for_secrets(whole) if span.start >= len(lead))
