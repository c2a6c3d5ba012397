"""Telling a person's words from the text that a program put into a message: our briefs, or a client's blocks.

A block is an element on lines of its own, outside any code fence. It is never the person's own words. It is dropped
if it looks like a program's and stands at the start or the end of the message. Any other is kept as pasted material,
because people paste markup and put logs between tags.
"""

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

from vaultmind.hook.markers import BRIEF_CLOSE, BRIEF_OPEN, CONTINUES, RECALL_CLOSE, RECALL_OPEN
from vaultmind.text.patterns import lazy_regex

_OUR_TAGS = [
    (spell(opening), spell(closing))
    for opening, closing in ((BRIEF_OPEN, BRIEF_CLOSE), (RECALL_OPEN, RECALL_CLOSE))
    for spell in (str, lambda tag: tag.replace("<", "&lt;").replace(">", "&gt;"))  # Gemini escapes angle brackets
]
_HAND_OFF = lazy_regex(rf"(?m)^(?:Request: )?{BRIEF_OPEN}\r?\n{CONTINUES}([^\n]{{1,300}}?)\.\r?$")
_OPENING = lazy_regex(r"<([A-Za-z][\w-]{0,60})((?:\s[^<>]{0,1000})?)(?<!/)>")
_LINE_START = lazy_regex(r"(?m)^[ \t]{0,40}(?:(`{3,}|~{3,})|(?=<))")
_LINE_END = lazy_regex(r"[ \t\r]*(?:\n|\Z)")
_SPACE = lazy_regex(r"\s*")
_SENDER = lazy_regex(r"""\s(?:from|sender|source|(?:teammate|agent)[_-]id)=["']([^"']*)""")
_HOLDS_THE_PROMPT = lazy_regex(r"(?i)user[_-](?:\w+[_-])?(?:query|request|prompt|message|input)")
_MOST_TRIED = 200  # opening tags; each may cost a search to the end of the message
_MOST_NESTED = 1000  # tags of a block's own name within it


def continued_session(prompt: str) -> str:
    """Return the id of the session that this prompt hands off, or "" if it is no hand-off."""
    found = _HAND_OFF.search(prompt) if CONTINUES in prompt else None
    return found[1] if found else ""


def without_injected(text: str, *, may_be_cut: bool = True) -> str:
    """Remove our briefs and recalls. With `may_be_cut`, one whose closing tag is missing runs to the end."""
    for opening, closing in _OUR_TAGS:
        if opening in text:
            text = _without_spans(text, opening, closing, may_be_cut=may_be_cut)
    return text


def without_elements(text: str, names: tuple[str, ...]) -> str:
    """Remove the whole `<name>...</name>` elements that a client added."""
    if "</" in text:
        for name in names:
            if f"</{name}>" in text:
                text = _opening_with_attributes(name).sub(f"<{name}>", text)
                text = _without_spans(text, f"<{name}>", f"</{name}>", may_be_cut=False)
    return text


def element(text: str, name: str) -> str:
    """Return the text inside `<name>...</name>`."""
    inside, closed, _ = text.partition(f"<{name}>")[2].rpartition(f"</{name}>")
    return inside.strip() if closed else ""


@cache
def _opening_with_attributes(name: str) -> re.Pattern[str]:
    return re.compile(rf"<{name} [^<>\n]{{0,1000}}>")


def _without_spans(text: str, opening: str, closing: str, *, may_be_cut: bool) -> str:
    kept, at = [], 0
    last_closing = text.rfind(closing)
    while 0 <= (start := text.find(opening, at)) < last_closing:
        after = start + len(opening)
        if text[start - 1 : start] == "`":  # the tag is being quoted
            kept.append(text[at:after])
            at = after
        else:
            kept.append(text[at:start])
            at = text.find(closing, start) + len(closing)
    rest = text[at:]
    if may_be_cut:
        # Within a sentence, an opening tag that is never closed is only a mention.
        tag = re.escape(opening)
        rest = re.split(rf"(?m)(?:^[ \t]*|(?<=>)){tag}|{tag}\r?\n", rest, maxsplit=1)[0]
    return "".join(kept) + rest


class Block(NamedTuple):
    name: str
    attributes: str
    inside: str
    start: int
    end: int

    @property
    def sender(self) -> str:
        found = _SENDER.search(self.attributes)
        return found[1] if found else ""

    @property
    def looks_generated(self) -> bool:
        """Return whether a program seems to have written the block, judged by a tag like `system_instruction`."""
        child = _OPENING.match(self.inside)
        return bool(re.search("[-_]", self.name) or (child and "_" in child[1]))


class Unwrapped(NamedTuple):
    text: str  # what is left for the person, with any pasted blocks
    dropped: list[Block]
    continues: str = ""  # the session whose hand-off the message held
    had_brief: bool = False  # it was sent as a prompt, so it opens a turn even if no words are left


def unwrap(text: str, own_tags: tuple[str, ...] = (), *, was_typed: bool = False) -> Unwrapped:
    """Split a message into the person's words and the blocks that a program added.

    `own_tags` are those of the client's that the rule would keep: one plain word, or in the middle of a message.
    `was_typed`: the client says that this came from the keyboard, so it cannot all be a program's.
    """
    session = continued_session(text)
    words, dropped = _without_blocks(without_elements(without_injected(text), own_tags), was_typed=was_typed)[:2]
    return Unwrapped(words, dropped, session, bool(session) or text.lstrip().startswith(BRIEF_OPEN))


def _without_blocks(text: str, *, was_typed: bool) -> Unwrapped:
    found = list(blocks_in(text))
    words = _text_outside(text, found)
    for block in found:
        if _HOLDS_THE_PROMPT.fullmatch(block.name) and not words.strip():
            return Unwrapped(block.inside, [other for other in found if other is not block])
    if not found:
        return Unwrapped(text.strip(), [])
    if (found[0].sender or found[0].name.endswith("notification")) and not was_typed:
        banner = text[: found[0].start].strip()
        if not banner or (found[0].sender and banner.endswith(":") and "\n" not in banner):
            return Unwrapped("", found)  # a message from elsewhere, with the client's remarks round it
    if was_typed and not words.strip():
        return Unwrapped(text.strip(), [])
    dropped = [block for block in _edge_blocks(text, found) if block.looks_generated and block.name not in words]
    return Unwrapped(_text_outside(text, dropped).strip(), dropped)


def blocks_in(text: str) -> Iterator[Block]:
    """Yield the outermost blocks. Those that open the message need no line to themselves."""
    if "</" not in text:
        return
    at, fence, tried, is_leading = 0, "", 0, True
    after_block = 0
    while tried < _MOST_TRIED:
        start = _past_space(text, at)
        if at != after_block or not text.startswith("<", start):
            if not (line := _LINE_START.search(text, at)):
                return
            start, is_leading = line.end(), False
            if line[1] and (not fence or line[1].startswith(fence)):
                fence = "" if fence else line[1]
        opening = None if fence else _OPENING.match(text, start)
        block = _block_from(text, opening) if opening else None
        if opening:
            tried += 1
        if block and (
            _LINE_END.match(text, block.end) or text[block.end] == "<" or (is_leading and block.looks_generated)
        ):
            yield block
            at = after_block = block.end
        else:
            at = start + 1


def _block_from(text: str, opening: re.Match[str]) -> Block | None:
    """Return the block up to the tag that balances `opening`, or else up to the first closing tag."""
    name, depth = opening[1], 1
    first = None
    tags = re.compile(rf"<(/?){name}(?:\s[^<>]{{0,1000}})?(?<!/)>").finditer(text, opening.end())
    for tag in islice(tags, _MOST_NESTED):
        depth += -1 if tag[1] else 1
        first = first or (tag if tag[1] else None)
        if not depth:
            first = tag
            break
    if not first:
        return None
    return Block(name, opening[2], text[opening.end() : first.start()].strip(), opening.start(), first.end())


def _edge_blocks(text: str, found: list[Block]) -> list[Block]:
    """Return the blocks at the start and the end of the message, but not one that a colon introduces."""
    leading, at = 0, 0
    while leading < len(found) and not text[at : found[leading].start].strip():
        at, leading = found[leading].end, leading + 1
    trailing, at = len(found), len(text)
    while trailing > leading and not text[found[trailing - 1].end : at].strip():
        at, trailing = found[trailing - 1].start, trailing - 1
    is_introduced = text[:at].rstrip().endswith(":")
    first_trailing = trailing + 1 if is_introduced else trailing
    return found[:leading] + found[first_trailing:]


def _text_outside(text: str, blocks: list[Block]) -> str:
    starts, ends = [0, *(block.end for block in blocks)], [*(block.start for block in blocks), len(text)]
    return "".join(text[start:end] for start, end in zip(starts, ends, strict=True))


def _past_space(text: str, at: int) -> int:
    space = _SPACE.match(text, at)
    return space.end() if space else at
