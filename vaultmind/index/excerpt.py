"""The text of a hit: a passage with as much of its surroundings as fits."""

from collections.abc import Callable, Collection, Sequence
from itertools import groupby

from vaultmind.index.passages import Passage


def surroundings(
    passages: Sequence[Passage], centre: int, *, score: Callable[[int], float], taken: Collection[int], room: int
) -> range:
    """The passages to show. It grows towards the better match, else evenly, and never into another hit."""
    first = last = centre
    while True:
        options = [
            (score(number), -abs(number - centre), number, span)
            for number, span in ((first - 1, range(first - 1, last + 1)), (last + 1, range(first, last + 2)))
            if 0 <= number < len(passages) and number not in taken and len(render(passages, span)) <= room
        ]
        if not options:
            return range(first, last + 1)
        span = max(options, key=lambda option: option[:3])[3]
        first, last = span[0], span[-1]


def render(passages: Sequence[Passage], span: range) -> str:
    """In a turn, each speaker's part follows their name."""
    parts = []
    for _, group in groupby((passages[number] for number in span), key=lambda passage: id(passage.source)):
        run = list(group)
        text = run[0].source[run[0].start : run[-1].end].strip()
        parts.append(f"{run[0].label}: {text}" if run[0].label else text)
    return "\n\n".join(parts)


def holding(passages: Sequence[Passage], quote: str) -> set[int]:
    """The numbers of the passages that a quote lies in."""
    starts = {source: source.find(quote) for source in {passage.source for passage in passages}} if quote else {}
    return {
        number
        for number, passage in enumerate(passages)
        if (start := starts.get(passage.source, -1)) >= 0 and start < passage.end and passage.start < start + len(quote)
    }
