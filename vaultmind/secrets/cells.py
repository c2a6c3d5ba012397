"""Split a row or a list of arguments into cells."""

from vaultmind.secrets.view import compiled

Cell = tuple[int, int]

_STRING = r"""\\*+"(?:[^"\n]|"")*+"|\\*+'(?:[^'\n]|'')*+'"""
_LONGEST_LIST = 2000


def split_line(text: str, start: int, end: int, separator: str) -> list[Cell]:
    """`separator` is a pattern. It does not count inside a cell in double quotes, as CSV has them."""
    cells = []
    position = start
    while True:
        quoted = compiled(r' *+\\*+"(?:[^"]|"")*+"').match(text, position, end)
        edge = compiled(separator).search(text, quoted.end() if quoted else position, end)
        cells.append((position, edge.start() if edge else end))
        if not edge:
            return cells
        position = edge.end()


def split_brackets(text: str, start: int) -> list[Cell]:
    """The items of the list whose bracket opens at `start`; none if it does not close soon."""
    cells = []
    position, depth = start + 1, 0
    for piece in compiled(rf"{_STRING}|[()\[\]{{}},]").finditer(text, start, start + _LONGEST_LIST):
        mark = piece[0]
        depth += (mark in "([{") - (mark in ")]}")
        if depth == 0 or (depth == 1 and mark == ","):
            cells.append((position, piece.start()))
            position = piece.end()
            if depth == 0:
                return cells
    return []


def string_in(text: str, cell: Cell) -> Cell | None:
    """The contents of a cell that is one quoted string, which a conversion such as `md5(…)` may wrap."""
    string = compiled(rf"\s*+(?:\w++\(|\[\]byte\()?[bruENL@]?({_STRING})").match(text, *cell)
    if not string or not compiled(r"\s*+(?:$|[),.]|::)").match(text, string.end(), cell[1]):
        return None
    quote = len(string[1]) - len(string[1].lstrip("\\")) + 1
    return string.start(1) + quote, max(string.end(1) - quote, string.start(1) + quote)
