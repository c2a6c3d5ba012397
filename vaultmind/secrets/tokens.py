"""Find keys by their own shape. Every key holds a long run of letters and digits, so only such runs are examined."""

import re
from collections.abc import Iterator
from functools import cache

from vaultmind.secrets.finding import SecretSpan
from vaultmind.secrets.plugins import plugin_findings
from vaultmind.secrets.values import is_filler, is_slug, is_wordy
from vaultmind.secrets.vendors import MARKED_INSIDE, VENDORS
from vaultmind.secrets.view import View, compiled

# How far before a run a prefix may start, being parted from it by a dot or the like.
_PREFIX_REACH = 28
_BASE64_REACH = 200
# A prefix this long counts even in the middle of a word.
_DISTINCTIVE = 7


def token_findings(view: View) -> Iterator[SecretSpan]:
    text = view.text
    covered = searched = 0
    for start, end in view.long_runs:
        if end <= covered:
            continue
        # In base64, many short runs may stand between a prefix and the first long one.
        reach = _BASE64_REACH if text[start - 1] in "+/" else _PREFIX_REACH
        found = [*_prefixed(text, max(start - reach, searched - _PREFIX_REACH, covered), end)]
        searched = end
        found = found or _marked_inside(text, start, end) or plugin_findings(text, start, end)
        for finding in found:
            if not _inside_base64(text, finding):
                covered = max(covered, finding.end)
                yield finding


@cache
def _prefixes() -> tuple[re.Pattern[str], dict[str, list[tuple[str, str, str]]]]:
    """A pattern for any prefix, and for each prefix the rules that it may begin, the longest first."""
    rules = [(prefix, rule, rest) for rule, prefixes, rest in VENDORS for prefix in prefixes.split()]
    by_start: dict[str, list[tuple[str, str, str]]] = {}
    for entry in sorted(rules, key=lambda entry: -len(entry[0])):
        by_start.setdefault(entry[0][:2], []).append(entry)
    by_initial: dict[str, list[str]] = {}
    for prefix, _, _ in rules:
        by_initial.setdefault(prefix[0], []).append(re.escape(prefix[1:]))
    branches = (f"{initial}(?={'|'.join(rests)})" for initial, rests in by_initial.items())
    return re.compile("|".join(branches)), by_start


def _prefixed(text: str, position: int, end: int) -> Iterator[SecretSpan]:
    any_prefix, by_start = _prefixes()
    while candidate := any_prefix.search(text, position, end):
        start = candidate.start()
        position = start + 1
        for prefix, rule, rest in by_start[text[start : start + 2]]:
            if not text.startswith(prefix, start) or not (len(prefix) >= _DISTINCTIVE or _starts_word(text, start)):
                continue
            body = start + len(prefix)
            # Judged by its head first, so that a long run full of prefixes is not read once for each.
            if _is_stand_in(text, body):
                break
            if match := compiled(rest).match(text, body):
                yield SecretSpan(start, match.end(), rule)
                position = match.end()
                break


def _is_stand_in(text: str, body: int) -> bool:
    match = compiled(r"[\w-]{12,100}").match(text, body)
    if not match:
        return False
    head = match[0].rstrip("-_")
    if is_filler(head[:24]) and is_filler(head[-12:]):
        return True
    has_words = "-" in head or "_" in head
    return has_words and (is_slug(head) or (is_wordy(head) and not compiled(r"[^\W_]{20}").search(head)))


def _starts_word(text: str, start: int) -> bool:
    before = text[start - 1 : start]
    if not (before.isascii() and before.isalnum()):
        return True
    return compiled(r"(?:%[0-9A-Fa-f]{2}|\\u[0-9A-Fa-f]{4}|\[[0-9;]{1,5}m)$").search(text, start - 7, start) is not None


def _marked_inside(text: str, start: int, end: int) -> list[SecretSpan]:
    around = text[max(start - 10, 0) : end]
    return [
        SecretSpan(*match.span(), rule)
        for rule, mark, whole in MARKED_INSIDE
        if mark in around
        for match in compiled(whole).finditer(text, max(start - _PREFIX_REACH, 0), end + 36)
        if match.end() > start and not is_filler(match[0])
    ]


def _inside_base64(text: str, finding: SecretSpan) -> bool:
    """Encoded data, such as an image or a public key, holds any short prefix by chance."""
    if not text[finding.start : finding.end].isalnum():
        return False
    before = compiled(r"[A-Za-z0-9+/]*").match(text[max(finding.start - 60, 0) : finding.start][::-1])
    after = compiled(r"[A-Za-z0-9+/]*").match(text, finding.end, finding.end + 60)
    around = (before[0][::-1] if before else "") + (after[0] if after else "")
    return len(around) >= 20 and len(compiled(r"[A-Z]").findall(around)) > len(around) / 5
