"""Find secrets that a column's heading gives away, in Markdown tables and those that terminals draw.

Cells are counted from the bars alone, so a table reads the same once its lines are joined.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from vaultmind.secrets.assignments import is_said_to_be_secret
from vaultmind.secrets.finding import SecretSpan
from vaultmind.secrets.names import Holds, what_it_holds
from vaultmind.secrets.view import View, compiled

_DRAWN_AS = (("│┃", "|"), ("─━", "-"), ("├┼┤┡╇┩", "+"))
_RULER = r"[|+](?:\s*+:?[-=]++:?\s*+[|+])++"
_BETWEEN_ROWS = " \t\r\n>+=-"  # with rulers, and the margin of a quotation or a diff
_ROW_START = rf"[{re.escape(_BETWEEN_ROWS)}]*+(?!\|\s*+:?-{{3}})\|"
_CELL = r"[^|]*+\|"
# An escaped bar; or backslashes that quoting as JSON would join to the escape of the next character.
_LOOSE_ESCAPE = r"\\(?<!\\\\)\\*+(?:(\|)|(?![!-~]))"
_MARKUP = "\\\"'`*"
_VARIABLE = r"[A-Z][A-Z0-9]*+(?:_[A-Z0-9]++)++"  # a table of secrets mostly lists their names
_LONGEST_JUDGED = 200
_RULER_STARTS = ("|-", "| -", "|:-", "| :-", "+--", "+==")

_Column = tuple[Holds, str]


def table_findings(view: View) -> Iterator[SecretSpan]:
    if "│" not in view.text and not any(start in view.text for start in _RULER_STARTS):
        return
    text = _plainly_drawn(view.text)
    for (start, columns), (limit, _) in pairwise([*_tables(text), (len(text), [])]):
        for column, cell in _cells(text, start, limit, columns):
            if column and (found := _judged(text, cell, column)):
                yield found


def _plainly_drawn(text: str) -> str:
    """Of the same length, in ASCII rules, and with every bar the edge of a cell."""
    if "\\" in text:
        text = compiled(_LOOSE_ESCAPE).sub(lambda found: ("_" if found[1] else " ") * len(found[0]), text)
    for characters, plain in _DRAWN_AS if "│" in text else ():
        for character in characters:
            text = text.replace(character, plain)
    return text


def _tables(text: str) -> Iterator[tuple[int, list[_Column | None]]]:
    """Where the rows begin, of each table that has a column of secrets."""
    last_ruler = 0
    for ruler in compiled(_RULER).finditer(text):
        columns = _columns(text[last_ruler : ruler.start()], width=ruler[0].count("|") + ruler[0].count("+") - 1)
        last_ruler = ruler.end()
        if any(columns):
            yield last_ruler, columns


def _columns(above: str, width: int) -> list[_Column | None]:
    """What each column holds, by the row of headings that ends the text `above` a ruler."""
    pieces = above.rstrip(_BETWEEN_ROWS).rsplit("|", width + 1)
    return [_column(heading) for heading in pieces[1:-1]] if len(pieces) == width + 2 and not pieces[-1] else []


def _column(heading: str) -> _Column | None:
    words = compiled(r"[\w-]++").findall(heading.partition("(")[0])
    if not 0 < len(words) <= 3:
        return None
    name, word_before = words[-1][:80], "".join(words[-2:-1]).lower()[:80]
    holds = what_it_holds(name, word_before)
    return (holds, name) if holds and holds is not Holds.MAYBE else None


def _cells(
    text: str, position: int, limit: int, columns: list[_Column | None]
) -> Iterator[tuple[_Column | None, re.Match[str]]]:
    while row := compiled(_ROW_START).match(text, position, limit):
        position = row.end()
        for column in columns:
            if not (cell := compiled(_CELL).match(text, position, limit)):
                return
            position = cell.end()
            yield column, cell


def _judged(text: str, cell: re.Match[str], column: _Column) -> SecretSpan | None:
    """The cell's one word, which a remark in brackets may follow."""
    word = compiled(r"\s*+(\S++)\s*+(?:\(|$)").match(text, cell.start(), cell.end() - 1)
    if not word:
        return None
    value = word[1].strip(_MARKUP)
    if compiled(_VARIABLE).fullmatch(value) or not is_said_to_be_secret(value[:_LONGEST_JUDGED], *column):
        return None
    first = word.end(1) - len(word[1].lstrip(_MARKUP))
    return SecretSpan(first, first + len(value), column[0].value)
