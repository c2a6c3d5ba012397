"""The passages of a turn: what a person can pin to a brief or drop from it, each with its key."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from vaultmind.nodes.fields import passage_key
from vaultmind.nodes.turn import Segment, SegmentLabel
from vaultmind.nodes.work import Step, parse_steps


class TurnPassage(NamedTuple):
    key: str
    label: SegmentLabel
    text: str
    step: Step | None = None  # for the label `work`


def passages_of(segments: Iterable[Segment]) -> Iterator[TurnPassage]:
    """Yield each message and each step. A to-do list keeps one key however often it changes."""
    steps = 0
    for segment in segments:
        if segment.label == "work":
            for step in parse_steps(segment.text):
                steps += 1
                yield TurnPassage(passage_key(str(steps), step.subject), "work", step.subject, step)
        else:
            key = passage_key("todo" if segment.label == "todo" else segment.text)
            yield TurnPassage(key, segment.label, segment.text)
