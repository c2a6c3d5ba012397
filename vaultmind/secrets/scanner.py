"""The `Scanner`, which reports secrets, replaces them, or certifies that there are none."""

import hashlib
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise

from vaultmind.secrets.personal import home_in, without_personal_details
from vaultmind.secrets.plugins import fingerprint, is_listed
from vaultmind.secrets.scan import scan_for_secrets
from vaultmind.secrets.values import is_password_like
from vaultmind.secrets.view import REDACTION_MARK, SecretSpan, as_text, compiled
from vaultmind.text.patterns import lazy_regex
from vaultmind.text.plain import ScannedBytes, Scrubbed, printable

_SHORT = 200
_MOST_REPEATED = 50  # each costs a pass over the messages
_COMMENT = r"(?:#|//|/\*|--|;|'|%)[ \t]*+pragma: ?"
_PRAGMA = lazy_regex(_COMMENT + r"(?:allow|white)list[ -]secret")
_NEXT_LINE_PRAGMA = lazy_regex(r"[ \t]*+(?:<!)?" + _COMMENT + r"allowlist[ -]nextline[ -]secret")

_DIALOGUE_REACH = 300  # characters, on each side of the break between two messages
_NOUN = r"(pass(?:word|phrase)|secret|token|(?:api|access|secret|licen[cs]e)[ _]key)\b"
_NOUN_STEMS = ("pass", "secret", "token", "key")  # quicker to look for than the pattern
_ASKED_FOR = (
    r"(?i)\b(?:what(?:'s| is)|paste|send(?: me)?|share|provide|give me|enter|tell me|need|do you have)"
    rf"\s++(?:the|your|a|an)\s++(?:[\w`*-]++\s++){{0,2}}?[`*]*+(?:[a-z]++_)*?{_NOUN}"
    r"(?=[`*]*+(?:\s*+(?:[?:.,]|$)|\s++(?:for|of|to|on|you|and|so|here|please)\b))"
)
_PUNCTUATION = "\"'`*.,;:?()[]<>"


@dataclass(frozen=True, slots=True)
class SecretHit:
    """A secret's place in a file, counted from 1. Safe to print: it does not hold the secret."""

    path: str
    line: int
    column: int
    rule: str
    fingerprint: str


class Scanner:
    """Finds what `scan_for_secrets` does, except the false alarms whose fingerprints are `allowed`."""

    def __init__(self, allowed: frozenset[str] = frozenset(), other_home: str = "") -> None:
        self.allowed = allowed
        self._homes = (os.path.expanduser("~"), other_home)

    def for_session(self, cwd: str) -> "Scanner":
        """Return a scanner that also hides the home folder of `cwd`, which may be the user's on another machine."""
        return Scanner(self.allowed, home_in(cwd))

    def locate(
        self,
        content: str | bytes,
        path: str,
        *,
        code: bool = False,
        baseline: Mapping[str, frozenset[str]] | None = None,
    ) -> list[SecretHit]:
        """Return the secrets in a file. Pragmas count only in `code`; `baseline` comes from `baseline_fingerprints`."""
        text = content if isinstance(content, str) else as_text(content)
        findings = self._findings(text)
        if not findings:
            return []
        listed = baseline.get(path) if baseline else None
        if listed:
            findings = [finding for finding in findings if not is_listed(listed, text, finding, path)]
        allowlisted = _allowlisted_lines(text) if code else set()
        return [hit for hit in _hits(text, self.redact(path), findings) if hit.line not in allowlisted]

    def locate_in_name(self, path: str) -> list[SecretHit]:
        """Return the secrets in the file's path itself."""
        return self.locate(path, path)

    def redact(self, text: str) -> Scrubbed:
        """Replace each secret with a redaction mark."""
        # A mark gives its neighbours a new context, so look again until nothing is left.
        while findings := self._findings(text):
            text = _with_marks(text, findings)
        return Scrubbed(text)

    def scrub(self, text: str) -> Scrubbed:
        """Return printable text without secrets, people's e-mail addresses or the name of the user's home folder."""
        text = printable(text)
        while True:
            redacted = self.redact(text)
            text = without_personal_details(redacted, self._homes)
            if text == redacted:
                return redacted

    def scrub_dialogue(self, messages: Sequence[str], before: str, hints: dict[str, str]) -> list[Scrubbed]:
        """Scrub each message, and remove a secret that is found in one of them from all the others too.

        `before` is the message before the first, which may ask for a secret.
        `hints` maps short hashes of the secrets of earlier turns to their rules. Those found here are added to it.
        """
        plain = [printable(message) for message in messages]
        scrubbed = list(map(cache(self.scrub), plain))  # many are empty, or a path that came before
        known = {secret: rule for pair in pairwise((before, *plain)) for secret, rule in _secrets_in_answer(*pair)}
        for message, clean in zip(plain, scrubbed, strict=True):
            found = self._findings(message) if REDACTION_MARK in clean else ()
            known |= {text: span.rule for span in found if is_password_like(text := message[span.start : span.end])}
        hints |= {_hint_of(secret): rule for secret, rule in known.items()}
        known |= dict(_repeated_secrets("\n".join(scrubbed), hints))
        for secret in sorted(known, key=len, reverse=True)[:_MOST_REPEATED]:
            if fingerprint(secret) not in self.allowed and any(secret in message for message in scrubbed):
                repeat = re.compile(rf"(?<![A-Za-z0-9]){re.escape(secret)}(?![A-Za-z0-9])")
                scrubbed = [self.scrub(repeat.sub(f"{REDACTION_MARK}{known[secret]}]", each)) for each in scrubbed]
        return scrubbed

    def certify(self, content: str) -> Scrubbed | None:
        """Return the content unchanged, or None if it holds a secret."""
        return None if self._findings(content) else Scrubbed(content)

    def certify_bytes(self, content: bytes) -> ScannedBytes | None:
        return None if self._findings(as_text(content)) else ScannedBytes(content)

    def _findings(self, text: str) -> list[SecretSpan]:
        findings = list(_scan_short(text)) if len(text) <= _SHORT else scan_for_secrets(text)
        if not self.allowed:
            return findings
        return [finding for finding in findings if fingerprint(text[finding.start : finding.end]) not in self.allowed]


@lru_cache(maxsize=2048)
def _scan_short(text: str) -> tuple[SecretSpan, ...]:
    """Scan a text of the kind that comes again in turn after turn, such as a path, a command or a session's id."""
    return tuple(scan_for_secrets(text))


def _with_marks(text: str, findings: list[SecretSpan]) -> str:
    pieces = []
    position = 0
    for finding in findings:
        pieces += [text[position : finding.start], REDACTION_MARK, finding.rule, "]"]
        position = finding.end
    return "".join(pieces) + text[position:]


def _hits(text: str, path: str, findings: list[SecretSpan]) -> list[SecretHit]:
    hits = []
    line, line_start, position = 1, 0, 0
    for finding in findings:
        if breaks := text.count("\n", position, finding.start):
            line += breaks
            line_start = text.rindex("\n", position, finding.start) + 1
        position = finding.start
        secret = text[finding.start : finding.end]
        hits.append(SecretHit(path, line, finding.start - line_start + 1, finding.rule, fingerprint(secret)))
    return hits


def _allowlisted_lines(text: str) -> set[int]:
    allowlisted = set()
    for number, line in enumerate(text.split("\n"), 1):
        if "pragma:" not in line:
            continue
        if _PRAGMA.search(line):
            allowlisted.add(number)
        if _NEXT_LINE_PRAGMA.match(line):
            allowlisted.add(number + 1)
    return allowlisted


def _secrets_in_answer(before: str, message: str) -> Iterator[tuple[str, str]]:
    """Yield each secret, with its rule, that starts `message` and that the end of `before` asks for or announces."""
    lead = before[-_DIALOGUE_REACH:].rstrip()
    if not message or not any(map(lead.lower().__contains__, _NOUN_STEMS)):
        return
    if not compiled(f"(?i){_NOUN}").search(lead):
        return
    yield from _secrets_after(f"{lead}\n", message[:_DIALOGUE_REACH])
    for noun in compiled(_ASKED_FOR).findall(lead)[-1:]:
        for word in message[:_DIALOGUE_REACH].split():
            yield from _secrets_after(f"The {noun} is ", word.strip(_PUNCTUATION))


def _hint_of(secret: str) -> str:
    """Return a hash that is long enough to recognise the secret again, and too short to recover it from."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()[:8]


def _repeated_secrets(message: str, hints: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Yield the words that were secrets in earlier turns, each with its rule."""
    for chunk in set(compiled(r"[^\s\"'`]{6,300}").findall(message)) if hints else ():
        for word in {chunk.strip(_PUNCTUATION), *compiled(r"[=:@]").split(chunk.strip(_PUNCTUATION))}:
            if rule := hints.get(_hint_of(word)):
                yield word, rule


def _secrets_after(lead: str, text: str) -> Iterator[tuple[str, str]]:
    """Yield the secrets that `text` holds when it is read after `lead`."""
    whole = lead + text
    return ((whole[span.start : span.end], span.rule) for span in scan_for_secrets(whole) if span.start >= len(lead))
