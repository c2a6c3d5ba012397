"""How much of a turn is stored. `texts_of` lists what to scrub, and `fitted` cuts the scrubbed texts to size."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Self
from unicodedata import normalize

from vaultmind.nodes.turn import Segment, SegmentLabel, Turn
from vaultmind.nodes.work import LAST_RESULTS, Step, parse_steps, render_steps
from vaultmind.text.cuts import cut, cut_mark, without_margins
from vaultmind.text.failures import telling_lines
from vaultmind.text.patterns import lazy_regex

# In characters. docs/format.md lists them.
_SEGMENT_LIMITS: dict[SegmentLabel, int] = {
    "user": 200_000,
    "agent": 30_000,
    "plan": 30_000,
    "pasted": 16_000,
    "instructions": 8_000,
    "todo": 8_000,
    "report": 6_000,
}
_TURN_LIMIT = 600_000
_COMMAND = 2_000
_OTHER_SUBJECT = 300
_FAILURE = 1_000
_RESULT = 1_200
_LAST_RESULT = 2_500
_CHANGED_LINES = 6  # of those removed, and of those added
_CHANGED_LINE = 160

_KEPT_LONGEST = ("user", "plan", "todo")

_NEEDLESS_CD = lazy_regex(r"""\Acd (["']?)\./?\1 *(?:&&|;|\n)\s*(?=\S)""")
_FEWEST_PARTS = 3  # the likes of `/` and `/app` also begin much that is no path of the project's


class Folders(NamedTuple):
    cwd: str
    tops: tuple[Path, ...]  # what paths are made relative to

    @classmethod
    def of(cls, turn: Turn, worktree: Path) -> Self:
        """Return the folders that the turn's paths are made relative to.

        They are the worktree and, for a transcript from elsewhere or from before a rename, the folder that it ran in.
        """
        return cls(turn.cwd, _tops(worktree, turn.first_cwd, turn.cwd))

    def relative(self, file: str) -> str:
        return _relative(file if file.startswith("~") else os.path.join(self.cwd, file), self.tops)

    def shortened(self, text: str) -> str:
        """Return a command or its output with the paths in it made relative."""
        for top in self.tops:
            if len(top.parts) >= _FEWEST_PARTS and str(top) in text:
                prefix = rf"(?<![\w./~-]){re.escape(str(top))}(?:/(?=[\w.@*\[(])|(/?)(?![\w/-]|\.\w))"
                text = re.sub(prefix, lambda found: "" if found[1] is None else f".{found[1]}", text)
        return _NEEDLESS_CD.sub("", text)


# These two are cached because pathlib is slow, and a session names the same few paths again and again.
@lru_cache(maxsize=64)
def _tops(worktree: Path, *cwds: str) -> tuple[Path, ...]:
    tops = [Path(normalize(form, str(worktree))) for form in ("NFC", "NFD")] + [worktree]
    for folder in map(Path, filter(os.path.isabs, cwds)):
        if not any(folder.is_relative_to(top) or top.is_relative_to(folder) for top in tops):
            tops.append(folder)
    return tuple(dict.fromkeys(tops))


@lru_cache(maxsize=1024)
def _relative(file: str, tops: tuple[Path, ...]) -> str:
    path = Path(os.path.normpath(file))
    return next((path.relative_to(top) for top in tops if path.is_relative_to(top)), path).as_posix()


def texts_of(turn: Turn, folders: Folders) -> list[str]:
    """Return the turn's texts for scrubbing: the dialogue first, then the commands, their output and the rest.

    The scanner uses each text as context for the next, so an empty text separates those that are unrelated.
    """
    texts = [segment.text for segment in turn.segments if segment.is_dialogue]
    for segment in turn.segments:
        if segment.label == "work":
            for step in parse_steps(segment.text):
                shorten = folders.relative if step.kind in ("read", "edit") else folders.shortened
                texts += ["", shorten(step.subject), folders.shortened(step.output)]
        elif not segment.is_dialogue:
            texts += ["", folders.shortened(segment.text) if segment.label == "report" else segment.text]
    return texts


def fitted(turn: Turn, scrubbed: Sequence[str]) -> tuple[Segment, ...]:
    """Rebuild the turn's segments from `scrubbed`, the scrubbed `texts_of(turn)`, and cut them to size."""
    texts = [without_margins(text) for text in scrubbed]
    spoken = sum(segment.is_dialogue for segment in turn.segments)
    dialogue, rest = iter(texts[:spoken]), iter(texts[spoken:])
    rooms = iter(_output_budgets(turn))
    segments = []
    for segment in turn.segments:
        if segment.label == "work":
            text = render_steps([_fitted_step(step, rest, next(rooms)) for step in parse_steps(segment.text)])
        else:
            text = next(dialogue) if segment.is_dialogue else next(rest) + next(rest)
            text = cut(text.strip(), _SEGMENT_LIMITS[segment.label])
        if text or segment.label == "todo":
            segments.append(Segment(segment.label, text))
    return _within_turn_limit(segments)


def _output_budgets(turn: Turn) -> list[int]:
    """Return how many characters of output to keep whole for each step: 0, but for the last steps of a cut-off turn."""
    steps = turn.steps
    rooms = [0] * len(steps)
    last = [at for at, step in enumerate(steps) if step.output][-LAST_RESULTS:] if turn.has_last_results else []
    for at in last:
        rooms[at] = _LAST_RESULT if at == last[-1] else _RESULT
    return rooms


def _fitted_step(step: Step, texts: Iterator[str], room: int) -> Step:
    _, subject, output = next(texts), next(texts), next(texts)
    if step.status == "failed" and len(output) > room:
        output = telling_lines(output, room or _FAILURE)
    elif step.kind == "edit" and step.status == "ok":
        output = _changed_lines(output)
    else:
        output = cut(output, room or _RESULT)
    return replace(step, subject=cut(subject, _COMMAND if step.kind == "run" else _OTHER_SUBJECT), output=output)


def _changed_lines(diff: str) -> str:
    left = {"-": _CHANGED_LINES, "+": _CHANGED_LINES}
    changed = [line for line in diff.split("\n") if line[:1] in left and line[1:].strip()]
    shown = []
    for line in changed:
        if left[line[0]]:
            left[line[0]] -= 1
            shown.append(line if len(line) <= _CHANGED_LINE else f"{line[:_CHANGED_LINE]}…")
    more = len(changed) - len(shown)
    return "\n".join([*shown, f"[… {more:,} more changed]"] if more else shown)


def _within_turn_limit(segments: list[Segment]) -> tuple[Segment, ...]:
    """Drop segments until the turn fits its size limit, and put a cut mark in their place.

    The earliest narration and work go first, and the person's words last.
    """
    excess = sum(len(segment.text) for segment in segments) - _TURN_LIMIT
    dropped = set()
    for place in sorted(range(len(segments) - 1), key=lambda place: segments[place].label in _KEPT_LONGEST):
        if excess <= 0:
            break
        dropped.add(place)
        excess -= len(segments[place].text)
    if not dropped:
        return tuple(segments)
    mark, first = Segment("work", cut_mark(sum(len(segments[place].text) for place in dropped))), min(dropped)
    return tuple(mark if at == first else each for at, each in enumerate(segments) if at == first or at not in dropped)
