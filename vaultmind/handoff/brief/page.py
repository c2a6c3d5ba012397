"""The chosen pieces as text, with their exact size."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache

from vaultmind.handoff.brief.pieces import Piece, Row, Section, size_of
from vaultmind.handoff.brief.shapes import BriefItem
from vaultmind.model.identity import short_id
from vaultmind.pipeline.scribe.sentences import full_stop

_ANNOUNCEMENT = re.compile(r"(?:,| [—–-])(?: [\w']+){1,3}:$")  # ", including:" with no list after it
_NEXT_SPEAKER = "\n  "
_ASIDE = ", later in the turn"
_SHORTEST_PIECE = 20  # bytes
_ORDER = {section: index for index, section in enumerate(Section)}


class Page:
    def __init__(self) -> None:
        self.pieces: dict[Piece, None] = {}  # an ordered set
        self.size = 0
        self._rows: dict[Row, list[Piece]] = {}
        self._sizes: dict[Row, int] = {}
        self._sections: set[Section] = set()

    def missing(self, piece: Piece) -> list[Piece]:
        """The piece and what it needs, less what is here already. A prompt beside an aside needs its answer."""
        wanted = piece.with_needs()
        if piece.answer and piece.answer.row == piece.row and _is_mismatched([*self.held_in(piece.row), *wanted]):
            wanted += piece.answer.with_needs()
        return [each for each in dict.fromkeys(wanted) if each not in self.pieces]

    def cost(self, pieces: Sequence[Piece]) -> int:
        grown = sum(size_of(_line(row, held)) - self._sizes.get(row, 0) for row, held in self._with(pieces).items())
        return grown + sum(size_of(_heading(new)) for new in {piece.row.section for piece in pieces} - self._sections)

    def add(self, pieces: Sequence[Piece]) -> None:
        for row, held in self._with(pieces).items():
            size = size_of(_line(row, held))
            self.size += size - self._sizes.get(row, 0)
            self.size += 0 if row.section in self._sections else size_of(_heading(row.section))
            self._rows[row], self._sizes[row] = held, size
            self._sections.add(row.section)
        self.pieces |= dict.fromkeys(pieces)

    def is_full(self, limit: int) -> bool:
        return limit - self.size <= _SHORTEST_PIECE

    def held_in(self, row: Row) -> Sequence[Piece]:
        return self._rows.get(row, ())

    def items(self) -> list[BriefItem]:
        rows = sorted(self._rows, key=lambda row: (_ORDER[row.section], row.created, row.sequence, row.id))
        return [
            BriefItem(id=row.id, section=row.section.value, text=_text(row, self._rows[row]), size=self._sizes[row])
            for row in rows
        ]

    def render(self) -> str:
        text, section = "", ""
        for item in self.items():
            text += _heading(Section(item.section)) if item.section != section else ""
            text, section = f"{text}- {item.text} [{short_id(item.id)}]\n", item.section
        return text

    def _with(self, pieces: Iterable[Piece]) -> dict[Row, list[Piece]]:
        rows: dict[Row, list[Piece]] = defaultdict(list)
        for piece in pieces:
            rows[piece.row].append(piece)
        return {row: sorted((*self.held_in(row), *new), key=lambda piece: piece.place) for row, new in rows.items()}


def _heading(section: Section) -> str:
    return f"\n## {section.value}\n"


def _line(row: Row, pieces: Sequence[Piece]) -> str:
    return f"- {_text(row, pieces)} [{short_id(row.id)}]\n"


def _text(row: Row, pieces: Sequence[Piece]) -> str:
    parts = []
    for before, piece, after in zip((None, *pieces), pieces, (*pieces[1:], None), strict=False):
        if piece.speaker and (before is None or before.speaker != piece.speaker):
            aside = _ASIDE if before and _is_mismatched(pieces) else ""
            parts.append(f"{_NEXT_SPEAKER if before else ''}{piece.speaker}{aside}:")
        if piece.challenged_in and (after is None or after.challenged_in != piece.challenged_in):
            parts.append(f"{_closed(piece.text)} (questioned in {piece.challenged_in})")
        elif after is not None and after.lead_in is piece and not piece.text.endswith(("?", "!")):
            parts.append(f"{piece.text.rstrip(':：.')}:")
        elif after is not None and _runs_on(piece, after):
            parts.append(f"{piece.text.rstrip(':：,;')};")
        else:
            parts.append(_closed(piece.text))
    text = " ".join(parts).replace(f" {_NEXT_SPEAKER}", _NEXT_SPEAKER)
    return (f"({row.label}) " if row.label else "") + text + (f" ({row.remark})" if row.remark else "")


@lru_cache(maxsize=4096)  # a line is measured again for each piece that might join it
def _closed(text: str) -> str:
    return full_stop(_ANNOUNCEMENT.sub("", text))


def _is_mismatched(pieces: Sequence[Piece]) -> bool:
    """Both sides speak, and the agent's words would pass for an answer that they are not."""
    agents = [piece for piece in pieces if piece.speaker.startswith("Agent")]
    return 0 < len(agents) < len(pieces) and all(piece.is_aside for piece in agents)


def _runs_on(piece: Piece, after: Piece) -> bool:
    """Items of a list, or the halves of a sentence."""
    goes_on = (piece.is_item and after.is_item) or after.text[:1].islower()
    return goes_on and piece.speaker == after.speaker and full_stop(piece.text) != piece.text
