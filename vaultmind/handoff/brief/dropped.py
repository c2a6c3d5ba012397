"""The words that a person dropped from a session, and finding their copies in other text."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, get_args

from vaultmind.capture.scribe.commit_messages import commit_messages
from vaultmind.handoff.brief.history import LEFT_OUT, ShownTurn
from vaultmind.handoff.brief.page import escaped, size_of
from vaultmind.nodes.fields import is_placed, placement_of
from vaultmind.nodes.turn import SegmentLabel
from vaultmind.text.parts import split_parts
from vaultmind.text.patterns import lazy_regex
from vaultmind.text.sentences import sentence_spans
from vaultmind.text.tokens import UNSPACED, is_unspaced
from vaultmind.text.words import ROUTINE, STOP_WORDS, terms

# A slash or a dot does not end a word, but a hyphen does. In a script without spaces, each letter is a word.
_WORD = lazy_regex(rf"[{UNSPACED}]|[^\W{UNSPACED}]+(?:[./'’@]+[^\W{UNSPACED}]+)*")
_LONG_TEXT = 20  # bytes; a shorter one, such as "go ahead", is often said twice with two meanings
_SHORTEST_PHRASE = 3  # words
_SHORTEST_UNSPACED_PHRASE = 7  # letters


class _Said(NamedTuple):
    text: str
    is_dropped: bool
    label: str


class DroppedWords:
    """What was dropped from some turns.

    A long sentence of it is a copy wherever it stands. Fewer words are a copy only if they name a subject, and were
    first said in what was dropped: a reply that echoes the request does not take the request's words with it.
    """

    def __init__(self, turns: Sequence[ShownTurn], labels: Collection[str] = get_args(SegmentLabel)) -> None:
        """Only what was dropped from passages with these `labels` counts."""
        placed = [place for place, turn in enumerate(turns) if any(map(is_placed, (turn.record, *turn.claims)))]
        turns = turns[: placed[-1] + 1] if placed else ()
        self._said = [
            said._replace(is_dropped=said.is_dropped and said.label in labels)
            for turn in turns
            for said in _said_in(turn)
            if said.is_dropped or not turn.is_hidden
        ]
        self._texts = [escaped(said.text) for said in self._said if said.is_dropped]
        sentences = {sentence for text in self._texts for sentence in _sentences(text)}
        long_ones = (sentence for sentence in sentences if size_of(sentence) >= _LONG_TEXT)
        self._long_sentences = sorted(long_ones, key=lambda sentence: (-len(sentence), sentence))
        # One word on a line of a longer text is most often a heading.
        self._whole = {words for words in map(_normalised, sentences) if len(words.split()) > 1}
        self._whole |= set(map(_normalised, self._texts))
        self._searched = "\n".join(map(_normalised, sentences))

    def __bool__(self) -> bool:
        return bool(self._texts)

    def includes(self, text: str, *, phrases: bool = True) -> bool:
        """Whether the whole text is a piece of what was dropped, as a title, a to-do or a node's quote may be."""
        text = text.rstrip("…. \n")
        if size_of(text) >= _LONG_TEXT and any(text in dropped for dropped in self._texts):
            return True
        words = _normalised(text)
        is_found = words in self._whole or (phrases and len(words.split()) > 1 and words in self._searched)
        return is_found and _count_subjects(text) > 0 and self._was_first_said_here(words)

    def removed_from(self, text: str, *, phrases: bool = True) -> str:
        """Return the text with a mark for each dropped sentence, and with `phrases` for a few words of one too."""
        if not self:
            return text
        for sentence in self._long_sentences:
            text = text.replace(sentence, LEFT_OUT)
        return LEFT_OUT.join(self._without_copies(piece, phrases) for piece in text.split(LEFT_OUT))

    def _without_copies(self, text: str, phrases: bool) -> str:
        kept, position = "", 0
        for run in self._shared_runs(list(_WORD.finditer(text))):
            if copy := self._copy_in(run, phrases):
                start, end = copy[0].start(), copy[-1].end()
                if start >= position:  # or it overlaps the last copy, and shares its mark
                    kept += text[position:start] + LEFT_OUT
                kept += "\n" * text.count("\n", max(start, position), end)
                position = max(position, end)
        return kept + text[position:]

    def _shared_runs(self, words: list[re.Match[str]]) -> Iterator[list[re.Match[str]]]:
        """Yield each longest run of these words that a dropped sentence has too."""
        end = 0
        for start in range(len(words)):
            known = end = max(end, start)
            while end < len(words) and _joined(words[start : end + 1]) in self._searched:
                end += 1
            if end > known:
                yield words[start:end]

    def _copy_in(self, run: list[re.Match[str]], phrases: bool) -> list[re.Match[str]]:
        """Return the words of a shared run that count as a copy, if any."""
        if _joined(run) in self._whole:
            is_enough = _count_subjects(_span_of(run)) > 0
        else:
            telling = [at for at, word in enumerate(run) if word[0].casefold() not in STOP_WORDS]
            run = run[telling[0] : telling[-1] + 1] if telling and phrases else []
            shortest = _SHORTEST_UNSPACED_PHRASE if run and is_unspaced(run[0][0]) else _SHORTEST_PHRASE
            is_enough = len(run) >= shortest and _count_subjects(_span_of(run)) > 1
        return run if is_enough and self._was_first_said_here(_joined(run)) else []

    def _was_first_said_here(self, words: str) -> bool:
        return next((said.is_dropped for said in self._said_normalised if words in said.text), False)

    @cached_property
    def _said_normalised(self) -> list[_Said]:
        return [said._replace(text=_normalised(escaped(said.text))) for said in self._said]


def _said_in(turn: ShownTurn) -> Iterator[_Said]:
    """Yield the turn's texts in order, each after the quotes of the dropped nodes that were taken from it.

    A dropped to-do list or step mostly repeats what stands elsewhere, such as a path, so of those only a commit's
    message counts as dropped.
    """
    quotes = [node.quote for node in turn.claims if node.quote and placement_of(node) == "drop"]
    for entry in turn.unmarked_entries:
        is_dropped = "drop" in (placement_of(turn.record), placement_of(turn.record, entry.key))
        yield from (_Said(quote, True, entry.label) for quote in quotes if quote in entry.text)
        if entry.step and is_dropped:
            for message in commit_messages(entry.text):
                yield _Said("\n".join([message.subject, *message.paragraphs]), True, "work")
        elif entry.step:
            yield _Said(f"{entry.text}\n{entry.step.output}", False, "work")
        elif not (is_dropped and entry.label == "todo"):
            yield _Said(entry.text, is_dropped, entry.label)
    yield from (_Said(quote, True, "agent") for quote in quotes)  # one may be from the lines of an edit


def _sentences(text: str) -> Iterator[str]:
    for line in (line for part in split_parts(text) for line in part.splitlines()):
        yield from (line[start:end].strip() for start, end in sentence_spans(line))


def _normalised(text: str) -> str:
    """Return the words in lower case, each between spaces, so that `in` finds only whole words."""
    return _joined(_WORD.finditer(text))


def _joined(words: Iterable[re.Match[str]]) -> str:
    return f" {' '.join(word[0] for word in words).casefold()} "


def _span_of(run: Sequence[re.Match[str]]) -> str:
    return run[0].string[run[0].start() : run[-1].end()]


def _count_subjects(text: str) -> int:
    return len(terms(text) - ROUTINE)
