"""Shortening long text, with a mark that says how much is missing.

A cut made before scrubbing could split a secret so that the scanner knows neither half. So `rough_cut` keeps a margin
on both sides of its gap, and `without_margins` removes the margins once the text is scrubbed.
"""

from vaultmind.text.patterns import lazy_regex

MARGIN = 8_000  # characters: more than the longest private key

_GAP = lazy_regex("\n?\ue000(\\d{1,15})\ue000\n?")
_MARK = lazy_regex(r"\[… ([\d,]{1,20}) characters cut\]")
_LONGEST_MARK = 40


def cut_mark(missing: int) -> str:
    return f"[… {missing:,} characters cut]"


def cut(text: str, limit: int) -> str:
    """Shorten a text to about `limit` characters by replacing its middle with a cut mark.

    The start and the end are where a log says what ran and how it failed.
    """
    if len(text) <= limit + _LONGEST_MARK:
        return text
    start, end = limit * 2 // 3, len(text) + -limit // 3
    cut_before = sum(
        int("0" + mark[1].replace(",", "")) - len(mark[0]) - 2 for mark in _MARK.finditer(text, start, end)
    )
    return f"{text[:start]}\n{cut_mark(end - start + cut_before)}\n{text[end:]}"


def gap(missing: int) -> str:
    """Return the placeholder for text that was left out before scrubbing."""
    return f"\n\ue000{missing}\ue000\n"


def rough_cut(text: str, keep: int) -> str:
    """Keep `keep` characters and a margin at each end, with a placeholder between them."""
    side = keep + MARGIN
    if len(text) <= 2 * side + _LONGEST_MARK:
        return text
    left_out_before = sum(int(found[1]) - len(found[0]) for found in _GAP.finditer(text, side, len(text) - side))
    return text[:side] + gap(len(text) - 2 * side + left_out_before) + text[-side:]


def around_gap(text: str) -> tuple[str, str, str]:
    """Split the text into what precedes the first gap's margin, the gap with its margins, and the rest."""
    if "\ue000" not in text or not (found := _GAP.search(text)):
        return text, "", ""
    start, end = max(0, found.start() - MARGIN), found.end() + MARGIN
    return text[:start], text[start:end], text[end:]


def without_margins(scrubbed: str) -> str:
    before, middle, after = around_gap(scrubbed)
    if not middle:
        return scrubbed
    missing = len(middle) + sum(int(found[1]) - len(found[0]) for found in _GAP.finditer(middle))
    return f"{before}\n{cut_mark(missing)}\n{without_margins(after)}"
