"""Telling the person's own words from what they pasted among them. In doubt, text is theirs."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from itertools import accumulate, groupby

from vaultmind.clients.parsing.injected import blocks_in
from vaultmind.nodes.turn import Segment
from vaultmind.text.patterns import lazy_regex
from vaultmind.text.tokens import UNSPACED


class Kind(Enum):
    """What one line of a prompt looks like."""

    BLANK = auto()
    OUTPUT = auto()  # nobody types this
    CODE = auto()  # looks like code or output, but one such line may well be typed
    UNCLEAR = auto()
    PROSE = auto()  # a sentence, which programs print too
    PERSONAL = auto()  # a sentence in which someone asks or tells


_INSPECTED = 400  # characters of a line, which keeps the time linear
_OUTPUT = lazy_regex(
    r"""\s*(?:
        [❯➜⏺⎿│┃├└┌╭╰━─×✗✖✘]|\$\ \S|>>>\ |>\ |PS\ [A-Z]:\\|[\w.-]+@[\w.-]+[:\ ]\S*\ ?[$#%]\   # prompts, quotes, frames
      | \[?(?:\d{4}[-/]\d\d[-/]\d\d[T\ ]|\w{3}\ +\d\d?\ )?\d\d:\d\d:\d\d                       # log times
      | \[?(?:TRACE|DEBUG|INFO|WARN|ERROR|FATAL|FAILED|FAIL|PASSED|PASS)\b(?:[\]:|\t]|\ [\ \[]|\ \S*[/:.]\S|$)
      | npm\ (?:ERR!|WARN|error|warn)|(?:fatal|panic|remote|hint):\ |error\[\w+\]|E\ {3}|exit\ status\ \d+$
      | Traceback\ \(most|File\ ".*",\ line\ \d|at\ (?:\S+\ ){0,3}\(?\S+:\d+(?::\d+)?\)?$|at\ [\w.$<>]+\(.*\)$
      | goroutine\ \d+\ \[|Caused\ by:\ |(?:Uncaught\ )?[\w.]+(?:Error|Exception):[ ]
      | diff\ --git\ |@@\ -\d|index\ [0-9a-f]{7,}\.\.|(?:---|\+\+\+)\ (?:[ab]/|/dev/null|PASS|FAIL)|===+\ \S
      | \{\s*"[^"]*"\s*:|-----BEGIN\ |[\w./-]+\.\w+:\d+:\d+[:\ ]
    )""",
    re.VERBOSE,
)
_CODE = lazy_regex(
    r"""\s*(?:
        (?i:error|warning|usage|tip):|\[[\w:./ -]+\]\ [^(]|"[^"]*"\s*:|[\w./-]+\.\w+:\d+|[-+]\s{2,}\S|[-+]\t|\+\S|//|/\*
      | [\]})]+[;,]?$|(?:export\ )?[A-Z_][A-Z0-9_]+=|[\w.,\ ]{1,60}\ (?::=|\+=)\ |[\w.]+\ =\ \S*[(\["'.]|--?[a-z][\w-]*
      | (?:def|class|func|fn|function)\ [\w.]+[(:<]|(?:const|let|var)\ \w+\ =|import\ [\w.]+$|from\ \S+\ import[ ]
      | \d+\ +[│|]|[✓✔]|</?[a-z]+(?:\ [\w-]+=[^>]*)?>$|[0-9a-f]{7,40}[ ]
    )""",
    re.VERBOSE,
)
_CODE_ANYWHERE = lazy_regex(r"\S(?: {3,}|\t)\S|(?:\{| \\|[)\]'\"];)$|\w=\S+ \w+=\S|, done\.$")
_LIST_MARK = lazy_regex(r"\s*(?:[-*•]|\d+[.)]|#+) (?! )")
_WORD = lazy_regex(r"[(\"'“‘*_]*[^\W\d_]+(?:['’-][^\W\d_]+)*[)\"'”’*_.,:;!?…]*")
_UNSPACED_SCRIPT = lazy_regex(f"[{UNSPACED}]{{4}}")
_PERSONAL = lazy_regex(
    r"\b(?:I|[Ww]e|[Ll]et['’]?s|my|our|me|(?:[Cc]an|[Cc]ould|[Ww]ould) you|please|pls|[Dd]on['’]t)\b(?![/=.-]\w)"
    r"|\bi (?:am|think|want|need|get|got|see|have)\b|\bi['’]\w|[?？]$"
    r"|^(?i:ok|okay|yes|yeah|no|also|but|so|and|now|why|fix|never|always|keep|do not|make sure|remember)[ ,]"
)
_MACHINE = (Kind.OUTPUT, Kind.CODE)
_FENCE = lazy_regex(r"\s*(`{3,}|~{3,})[^`]*$")
_DIFF_HUNK = lazy_regex(r"@@ -\d|diff --git ")
_KEY_BLOCK_LINE = lazy_regex(r"\W*(?:[A-Za-z0-9+/=]*|[\w-]+: .*)\W*")
# A line that names a credential and leaves its value to the next. Apart, the scanner would know neither.
_AWAITS_VALUE = lazy_regex(
    r"(?i)(?:key|token|secret|pass(?:word|wd|phrase)?|pwd|credential|auth(?:orization)?|bearer|basic)[\w-]{0,20}"
    r"(?: (?!error|log|output)[\w.'’-]{1,30}){0,4}[\s\"'`*:=>|\\(\[{-]{0,12}$"
)
_REVIEW_HEADING = lazy_regex(
    r"(?i)\W{0,6}(?:(?:critical|high|medium|low) severity\W*$|potential issue\W*(?:$|\|)|nitpick comments?\b"
    r"|(?:code|pr|pull request) review(?: (?:for|of) (?:pr|pull request) #?\d+|\W*$)|pull request overview\W*$"
    r"|in @?\S+ around lines? \d+|\S+ (?:commented|reviewed) (?:\w+ \w+ ago|on \w+ \d|yesterday|now))"
)
_REVIEW_INTRODUCTION = lazy_regex(
    r"(?i)(?!.*\b(?:my|our)\b)[^:]{0,60}\b(?:(?:pr|reviewer|bot|copilot)(?:['’]s)? (?:feedback|comments?|review)"
    r"|(?:feedback|comments?|review) from [\w -]{1,30}|(?:reviewer|bot|copilot) (?:says|said|wrote)):"
)
_SHORTEST_LISTING = 8
_LONGEST_TITLE = 120
_LONGEST_REMARK = 300


def kind_of(line: str) -> Kind:
    text = line[:_INSPECTED].rstrip()
    if not text:
        return Kind.BLANK
    if _OUTPUT.match(text):
        return Kind.OUTPUT
    listed = _LIST_MARK.match(text)
    words = text[listed.end() if listed else 0 :].split()
    is_word = [word.isalpha() or _WORD.fullmatch(word) is not None for word in words]
    plain = sum(is_word)
    mostly_words = plain >= 0.6 * len(words) or _UNSPACED_SCRIPT.search(text)
    indented = text.startswith(("  ", "\t")) and not listed
    is_personal = bool(_PERSONAL.search(text)) or line.rstrip().endswith("?")
    if is_personal and not indented and (mostly_words or plain >= 4) and not text.endswith(("{", ");")):
        return Kind.PERSONAL
    opens_with_words = sum(is_word[:8]) >= 7 and not indented
    if not listed and (_CODE.match(text) or (_CODE_ANYWHERE.search(text) and not opens_with_words)):
        return Kind.CODE
    if mostly_words and not indented and (listed or plain >= 4 or _UNSPACED_SCRIPT.search(text)):
        return Kind.PROSE
    return Kind.UNCLEAR


def is_only_words(line: str) -> bool:
    return not line[:1].isspace() and all(_WORD.fullmatch(word) for word in line[:_INSPECTED].split())


@dataclass(slots=True)
class _Line:
    text: str
    kind: Kind
    pasted: bool = False


def split_prompt(text: str) -> list[Segment]:
    """Split a prompt into `user` and `pasted` segments. Only the white space between them is dropped."""
    lines = [_Line(line, kind_of(line)) for line in _lines_with_whole_key_blocks(text.strip())]
    _mark_fences(lines)
    _mark_blocks(lines)
    _mark_diffs(lines)
    _mark_listings(lines)
    for first, last in _machine_runs(lines):
        _mark_run(lines, first, last)
    _mark_review(lines)
    _adjust_boundaries(lines)
    runs = ((pasted, "\n".join(line.text for line in run)) for pasted, run in groupby(lines, lambda line: line.pasted))
    return [Segment("pasted" if pasted else "user", run.strip("\n").rstrip()) for pasted, run in runs if run.strip()]


def _lines_with_whole_key_blocks(text: str) -> Iterator[str]:
    last_end = text.rfind("-----END ")
    block: list[str] = []
    offset = 0
    for line in text.split("\n"):
        if block and offset > last_end and not _KEY_BLOCK_LINE.fullmatch(line[:200]):  # it was pasted without its end
            yield "\n".join(block)
            block = []
        offset += len(line) + 1
        block.append(line)
        begins, ends = line.rfind("-----BEGIN "), line.rfind("-----END ")
        if ends > begins or (begins < 0 and len(block) == 1):
            yield "\n".join(block)
            block = []
    if block:
        yield "\n".join(block)


def _mark_fences(lines: list[_Line]) -> None:
    fence, opened = "", 0
    for at, line in enumerate(lines):
        if not fence:
            if found := _FENCE.match(line.text):
                fence, opened = found[1], at
        elif line.text.rstrip().endswith(fence):
            for inside in lines[opened : at + 1]:
                inside.pasted = True
            fence = ""


def _mark_blocks(lines: list[_Line]) -> None:
    """Mark as pasted the blocks between tags on lines of their own, whoever put them there."""
    text = "\n".join(line.text for line in lines)
    if blocks := list(blocks_in(text)):
        starts = list(accumulate((len(line.text) + 1 for line in lines), initial=0))
        for block in blocks:
            if text[block.end : block.end + 1] in ("", "\n"):
                for line in lines[bisect_right(starts, block.start) - 1 : bisect_left(starts, block.end)]:
                    line.pasted = True


def _mark_diffs(lines: list[_Line]) -> None:
    """Class the lines of a diff as output, so that one that starts with a dash is not taken for a list item."""
    in_hunk = False
    for line in lines:
        in_hunk = bool(_DIFF_HUNK.match(line.text)) or (in_hunk and line.text.startswith(("+", "-", " ", "\\")))
        if in_hunk:
            line.kind = Kind.OUTPUT


def _mark_listings(lines: list[_Line]) -> None:
    """Class a long run of lines that are not sentences as code, since nobody types that."""
    for kind, run in groupby(lines[1:], lambda line: line.kind):
        if kind is Kind.UNCLEAR and len(listing := list(run)) >= _SHORTEST_LISTING:
            for line in listing:
                line.kind = line.kind if is_only_words(line.text) else Kind.CODE


def _machine_runs(lines: list[_Line]) -> Iterator[tuple[int, int]]:
    """Yield the first and last lines of each stretch of output or code that the person's words do not interrupt."""
    run: list[int] = []
    for at in range(len(lines) + 1):
        if at == len(lines) or lines[at].pasted or _interrupts(lines, at):
            if len(run) > 1 or (run and lines[run[0]].kind is Kind.OUTPUT and _is_more_than_a_remark(lines)):
                yield run[0], run[-1]
            run = []
        elif lines[at].kind in _MACHINE:
            run.append(at)


def _is_more_than_a_remark(lines: list[_Line]) -> bool:
    """Return whether the prompt is more than one short line.

    One short line is never marked as pasted: it may start like output and go on in the person's words.
    """
    return len(lines) > 1 or len(lines[0].text) > _LONGEST_REMARK


def _interrupts(lines: list[_Line], at: int) -> bool:
    """Return whether this line is the person's own words, and so ends a stretch of pasted output."""
    if lines[at].kind is not Kind.PROSE:
        return lines[at].kind is Kind.PERSONAL
    before, after = (lines[near].kind if 0 <= near < len(lines) else Kind.BLANK for near in (at - 1, at + 1))
    answers_quote = at > 0 and lines[at - 1].text.startswith("> ")
    return answers_quote or (before is Kind.BLANK and after in (Kind.BLANK, Kind.PROSE, Kind.PERSONAL))


def _mark_run(lines: list[_Line], first: int, last: int) -> None:
    """Mark these lines as pasted, with the unclear lines next to them, but not the prompt's first or closing words."""
    while first > 1 and lines[first - 1].kind is Kind.UNCLEAR and not lines[first - 1].text.endswith(":"):
        first -= 1
    for at in range(last + 1, len(lines)):
        if lines[at].kind not in (Kind.UNCLEAR, Kind.BLANK) or (lines[at].text and is_only_words(lines[at].text)):
            break
        if lines[at - 1].kind is Kind.BLANK and lines[at].text[:1].strip():  # a new paragraph, not indented
            break
        last = at
    for line in lines[first : last + 1]:
        line.pasted = True


def _mark_review(lines: list[_Line]) -> None:
    """Mark a code review as pasted, from its heading or its introduction up to the person's own remarks."""
    start = _review_start(lines)
    in_review = True
    for at in range(start, len(lines)):
        line = lines[at]
        if _REVIEW_HEADING.match(line.text[:_LONGEST_TITLE]):
            in_review = True
        elif at > start and lines[at - 1].kind is Kind.BLANK and _is_remark(line, is_last=at == len(lines) - 1):
            in_review = False
        line.pasted |= in_review


def _review_start(lines: list[_Line]) -> int:
    for at, line in enumerate(lines):
        if line.pasted:
            continue
        if _REVIEW_HEADING.match(line.text[:_LONGEST_TITLE]):
            titled = "severity" in line.text.lower() and at >= 2 and lines[at - 1].kind is Kind.BLANK
            return at - 2 if titled and lines[at - 2].kind is Kind.PROSE and lines[at - 2].text[-1] not in ":." else at
        if _REVIEW_INTRODUCTION.match(line.text[:_LONGEST_TITLE]):
            return next((after for after in range(at + 1, len(lines)) if lines[after].text.strip()), len(lines))
    return len(lines)


def _is_remark(line: _Line, *, is_last: bool) -> bool:
    """Return whether a line after a pasted review is the person's own, judged by its being casual or short and last."""
    if line.pasted or line.kind not in (Kind.PERSONAL, Kind.PROSE, Kind.UNCLEAR):
        return False
    casual = line.text[0].islower() and (line.kind is Kind.PERSONAL or is_only_words(line.text))
    return casual or (is_last and len(line.text) <= (_LONGEST_REMARK if line.kind is Kind.PERSONAL else _LONGEST_TITLE))


def _adjust_boundaries(lines: list[_Line]) -> None:
    """Keep each blank line, and each value of a credential named on the line before, in that line's segment."""
    pasted = awaited = False
    for line in lines:
        if line.kind is Kind.BLANK or awaited:
            line.pasted = pasted
        pasted = line.pasted
        if line.kind is not Kind.BLANK and not _FENCE.match(line.text):
            awaited = _awaits_value(line.text.rstrip()[-200:])


def _awaits_value(tail: str) -> bool:
    named = _AWAITS_VALUE.search(tail)
    return bool(named and (" " not in named[0] or not tail[-1].isalnum() or tail.endswith((" is", " to"))))
