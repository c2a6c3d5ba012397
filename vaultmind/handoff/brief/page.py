"""Laying out a brief within a budget: its passages, how much of each is shown, and the text that they make."""

import heapq
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from vaultmind.errors import UsageError
from vaultmind.git.status import CodeState
from vaultmind.hook.markers import BRIEF_CLOSE, BRIEF_OPEN
from vaultmind.nodes.fields import placement_of
from vaultmind.nodes.node import Node
from vaultmind.text.parts import split_parts
from vaultmind.text.patterns import lazy_regex
from vaultmind.text.plain import printable

CUT_MARK = "[…]"
_OUR_TAG = lazy_regex(r"<(?=\W{0,3}vaultmind)", re.IGNORECASE)
_PARTS_FROM_THE_END = 3  # of a text kept at both ends, every third part is taken from its end

Keep = Literal["start", "end", "both ends"]
Kind = Literal["quote", "lines", "todo", "step", "changes"]  # someone's words, or what we have laid out in lines
# In UTF-8 bytes.
DEFAULT_BUDGET = 32_000
HOOK_BUDGET = 9_500  # clients drop or cut a longer injection
START_BUDGET = 4_000
MINIMUM_BUDGET = 600


@dataclass(frozen=True, slots=True, kw_only=True)
class BriefItem:
    """One passage of the brief."""

    id: str  # of the node or turn record behind it; empty if there is none
    section: str
    text: str  # exactly as the brief shows it
    size: int  # the bytes that it takes in the brief
    passage: str = ""  # which passage of a turn record it is, for `review.place`
    placement: str = ""  # "pin", or empty
    label: str = ""  # the start of `text` that says what follows
    kind: Kind = "lines"


@dataclass(frozen=True, slots=True, kw_only=True)
class Brief:
    text: str
    items: tuple[BriefItem, ...]
    left_out: int  # passages that there was no room for
    session: str = ""  # the one that it carries on
    unfit_pins: tuple[tuple[str, str], ...] = ()  # the `id` and `passage` of each pin that is not shown whole


@dataclass(slots=True, eq=False, kw_only=True)
class Passage:
    """A text under a label, of which whole parts are shown as room allows."""

    section: str
    label: str
    parts: list[str]
    order: list[int]  # the places of its parts, the most wanted first
    kind: Kind
    is_spaced: bool  # an empty line stands before it
    source: Node | None
    key: str
    weight: float = 1.0  # its share of room, against passages that are filled together with it
    shown: int = 0  # how many of `order`
    size: int = field(default=0, init=False)

    @property
    def placement(self) -> str:
        return placement_of(self.source, self.key) if self.source else ""

    def render(self, shown: int) -> str:
        """Return the label and the `shown` most wanted parts, in their own order, with a mark at each cut."""
        body, previous = "", -1
        for place in [*sorted(self.order[:shown]), len(self.parts)]:
            if place > previous + 1:
                body = _with_cut_mark(body, self.parts[place - 1] if place < len(self.parts) else "")
            body += "".join(self.parts[place : place + 1])
            previous = place
        lines = body.rstrip().split("\n")
        if self.kind != "quote":
            return "\n".join([self.label, *lines] if self.label else lines)
        if len(lines) == 1:
            return f"{self.label} {lines[0]}"
        return "\n".join([self.label, *(f"> {line}".rstrip() for line in lines)])

    def size_with(self, shown: int) -> int:
        return size_of(self.render(shown)) + (2 if self.is_spaced else 1) if shown else 0


def _with_cut_mark(body: str, last_part_cut: str) -> str:
    """Append a cut mark, followed by the white space that ended the text which was cut."""
    if not last_part_cut:
        kept = body.rstrip()
        return f"{kept}\n{CUT_MARK}" if "\n" in kept and "\n" in body[len(kept) :] else f"{kept} {CUT_MARK}"
    return body + CUT_MARK + (last_part_cut[len(last_part_cut.rstrip()) :] or " ")


class Page:
    """The passages of a brief and the bytes still free. They appear by section, in the order that they were added."""

    def __init__(self, sections: Sequence[str], room: int) -> None:
        self.room = room  # bytes still free
        self._sections: dict[str, list[Passage]] = {section: [] for section in sections}
        self._budget = room
        self._shown_in: Counter[str] = Counter()  # how many passages each section shows
        self._grown: list[Passage] = []  # for each part that was given room, its passage; the least wanted is last

    @property
    def passages(self) -> list[Passage]:
        return [passage for passages in self._sections.values() for passage in passages]

    def quote(
        self,
        section: str,
        label: str,
        words: str,
        source: Node | None = None,
        key: str = "",
        *,
        keep: Keep = "start",
        spaced: bool = True,
    ) -> Passage:
        """Add someone's words. They are shown once `fill` or `take` gives them room."""
        parts = split_parts(escaped(words).strip("\n").rstrip())
        passage = Passage(
            section=section,
            label=escaped(label),
            parts=parts,
            order=_order(len(parts), keep),
            kind="quote",
            is_spaced=spaced,
            source=source,
            key=key,
        )
        return self._add(passage)

    def lines(
        self,
        section: str,
        label: str,
        lines: Iterable[str],
        source: Node | None = None,
        key: str = "",
        *,
        kind: Kind = "lines",
        spaced: bool = True,
    ) -> Passage:
        """Add lines that the caller has laid out, so that none of them can pass for a heading or a label."""
        parts = [f"{escaped(line)}\n" for line in lines]
        passage = Passage(
            section=section,
            label=escaped(label),
            parts=parts,
            order=list(range(len(parts))),
            kind=kind,
            is_spaced=spaced,
            source=source,
            key=key,
        )
        return self._add(passage)

    def fill(self, passages: Iterable[Passage], share: float, *, each: float = float("inf")) -> None:
        """Show more of the passages, in proportion to their weights, until together they take `share` bytes."""
        passages = list(passages)
        free = share - sum(passage.size for passage in passages)
        queue: list[tuple[float, int, int]] = []

        def enqueue(number: int) -> None:
            passage = passages[number]
            if passage.shown < len(passage.order) and (size := passage.size_with(passage.shown + 1)) <= each:
                heapq.heappush(queue, (size / passage.weight, -number, size))

        for number in range(len(passages)):
            enqueue(number)
        while queue:
            _, number, size = heapq.heappop(queue)
            passage = passages[-number]
            growth = size - passage.size
            if growth <= free and self._grow(passage, size):
                free -= growth
                enqueue(-number)

    def take(self, passages: Iterable[Passage], share: float, *, each: float = float("inf")) -> None:
        """Fill the passages one after another within `share` bytes, and stop at the first that does not fit."""
        for passage in passages:
            self.fill([passage], min(share, each))
            if passage.order and not passage.shown:
                return
            share -= passage.size

    def remove(self, passage: Passage) -> None:
        """Take a passage off the page. If it led a group, the next one takes over its empty line and its label."""
        section = self._sections[passage.section]
        following = section[section.index(passage) + 1 :]
        if passage.shown and following and not following[0].is_spaced:
            heir = following[0]
            heir.is_spaced, heir.label = passage.is_spaced, heir.label or passage.label
            self._show(heir, heir.shown)
        passage.order = []
        self._show(passage, 0)

    def reword(self, passage: Passage, change: Callable[[str], str]) -> None:
        """Change the text of the parts that are shown. If they grow, `show_whole` makes the room."""
        for place in passage.order[: passage.shown]:
            passage.parts[place] = change(passage.parts[place])
        self._show(passage, passage.shown)

    def those_that_fit(self, passages: Iterable[Passage], *, spare: int) -> list[Passage]:
        """Return as many of the passages as an empty page could show whole, with `spare` bytes left."""
        sizes = {passage: passage.size_with(len(passage.order)) for passage in passages}
        fitting: list[Passage] = []
        room = self._budget - spare
        for passage in sorted(sizes, key=sizes.__getitem__):
            is_headed = any(other.section == passage.section for other in fitting)
            cost = sizes[passage] + (0 if is_headed else size_of(_heading(passage.section)))
            if cost <= room:
                fitting.append(passage)
                room -= cost
        return fitting

    def show_whole(self, passages: Sequence[Passage], *, spare: int) -> None:
        """Show the passages whole. Until `spare` bytes are free, others lose the parts that were given room last."""
        for passage in passages:
            self._show(passage, len(passage.order))
        while self.room < spare and self._grown:
            if (last := self._grown.pop()).shown and last not in passages:
                self._show(last, last.shown - 1)

    def finish(self, opening: str, closing: str, session: str = "") -> Brief:
        """Return the brief, made of the passages that were given room."""
        text = f"{BRIEF_OPEN}\n{opening}\n"
        items = []
        for section, passages in self._sections.items():
            text += _heading(section) if self._shown_in[section] else ""
            for passage in (each for each in passages if each.shown):
                shown = passage.render(passage.shown)
                text += f"\n{shown}\n" if passage.is_spaced else f"{shown}\n"
                item = BriefItem(
                    id=passage.source.id if passage.source else "",
                    section=section,
                    text=shown,
                    size=passage.size,
                    passage=passage.key,
                    placement=passage.placement,
                    label=passage.label,
                    kind=passage.kind,
                )
                items.append(item)
        text += "" if items else "\nThere is nothing to tell yet.\n"
        left_out = sum(1 for passage in self.passages if passage.order and not passage.shown)
        cut = (each for each in self.passages if each.shown < len(each.order))
        return Brief(
            text=f"{text}\n{closing}\n{BRIEF_CLOSE}",
            items=tuple(items),
            left_out=left_out,
            session=session,
            unfit_pins=tuple((each.source.id, each.key) for each in cut if each.source and each.placement == "pin"),
        )

    def _add(self, passage: Passage) -> Passage:
        self._sections[passage.section].append(passage)
        return passage

    def _grow(self, passage: Passage, size: int) -> bool:
        """Show one more part, which brings the passage to `size` bytes, if there is room."""
        heading = 0 if self._shown_in[passage.section] else size_of(_heading(passage.section))
        if size - passage.size + heading > self.room:
            return False
        self._resize(passage, passage.shown + 1, size)
        self._grown.append(passage)
        return True

    def _show(self, passage: Passage, shown: int) -> None:
        self._resize(passage, shown, passage.size_with(shown))

    def _resize(self, passage: Passage, shown: int, size: int) -> None:
        before = self._shown_in[passage.section]
        self._shown_in[passage.section] = after = before + bool(shown) - bool(passage.shown)
        self.room -= size - passage.size
        if not (before and after):
            self.room -= (after - before) * size_of(_heading(passage.section))
        passage.shown, passage.size = shown, size


def frame_size(opening: str, closing: str) -> int:
    """Return the bytes of a brief that has no passage."""
    return size_of(Page((), 0).finish(opening, closing).text)


def escaped(text: str) -> str:
    """Return the text so that it can neither close the brief nor control a terminal."""
    return _OUR_TAG.sub("‹", printable(text))


def size_of(text: str) -> int:
    return len(text.encode())


def _heading(section: str) -> str:
    return f"\n## {section}\n"


def _order(count: int, keep: Keep) -> list[int]:
    """Return the places of a text's parts, the most wanted first."""
    places = list(range(count))
    if keep == "both ends":
        return [places.pop(-1 if taken % _PARTS_FROM_THE_END == 1 else 0) for taken in range(count)]
    return places[::-1] if keep == "end" else places


@dataclass(frozen=True, slots=True, kw_only=True)
class BriefRequest:
    """What a brief is made from, besides the vault's nodes."""

    sessions: tuple[str, ...] = ()  # the session to carry on comes last, after those that it continues
    author: str = ""  # whose brief it is; other authors are named
    budget: int = DEFAULT_BUDGET
    note: str = ""  # from the developer to the next agent
    personal: tuple[Node, ...] = ()  # preferences from the personal vault
    code: CodeState | None = None
    worktree: str = ""  # the folder that `code` describes
    other_worktree: str = ""  # the folder that the session ran in, if that is another
    transcript: str = ""
    vault_folder: str = "vault"
    unread_sessions: int = 0
    since: datetime | None = None  # leave out the turns that began before this, which the reader knows

    def __post_init__(self) -> None:
        if self.budget < MINIMUM_BUDGET:
            raise UsageError(f"A brief needs at least {MINIMUM_BUDGET} bytes; give a larger budget.")
