"""One prompt and everything that answered it, whichever client it came from."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal, NamedTuple

from vaultmind.nodes.work import Step, parse_steps

READER_VERSION = 3  # raise this when a transcript reader's output changes; every transcript is then read again

Speaker = Literal["user", "agent"]
SegmentLabel = Literal[
    "user",  # the person's own words
    "agent",  # a message of the agent's
    "pasted",  # material in a prompt that the person did not write
    "plan",  # the agent's plan, once the person has approved it
    "instructions",  # the text of the command or skill that the turn ran
    "todo",  # the agent's whole to-do list, as it last stood in this turn: see `render_todo`
    "work",  # tool calls that followed one another: see `render_steps`
    "report",  # a subagent's conclusion, after a line that says what it was asked
]
_DIALOGUE: dict[SegmentLabel, SegmentLabel] = {"user": "user", "agent": "agent", "pasted": "pasted", "plan": "agent"}
Ending = Literal["complete", "open", "interrupted", "limit", "error"]


class Segment(NamedTuple):
    """A run of text from one source."""

    label: SegmentLabel
    text: str

    @property
    def is_dialogue(self) -> bool:
        """Whether the person or the agent sent it to the other, unlike tool calls and what programs wrote."""
        return self.label in _DIALOGUE


@dataclass(frozen=True, slots=True, kw_only=True)
class Turn:
    client: str
    session: str
    key: str  # the client's own id for the turn, the same in every copy; else "<session>:<ordinal>"
    started: datetime
    segments: tuple[Segment, ...]  # in the order spoken
    ordinal: int = 0  # position in its transcript, from 0
    previous_key: str = ""  # the turn before it in the transcript
    ended: datetime | None = None
    ending: Ending = "complete"  # "open": the transcript stops before the reply does
    limit_resets_at: datetime | None = None  # if a limit ended it, and the client recorded when that lifts
    files: tuple[str, ...] = ()  # written or edited
    cwd: str = ""
    branch: str = ""
    code_commit: str = ""
    forked_from: str = ""  # the session that this one branched off
    rewinds: str = ""  # the key of the first turn that the person took back before this one
    compacted_at: datetime | None = None  # the latest compaction before the turn's end
    session_title: str = ""  # the client's title for the session, in the turns where it gave one
    continues: str = ""  # the session whose hand-off was this turn's prompt
    is_scripted: bool = False  # a program ran the client, as with `claude -p` or `codex exec`
    # Like `cwd`, these pass from a reader to scrubbing and are not stored.
    first_cwd: str = ""  # where the session began
    has_last_results: bool = False  # it was cut off, and its last steps come with their output

    def said_by(self, label: SegmentLabel) -> str:
        """Return the text of all segments with this label."""
        return "\n\n".join(segment.text for segment in self.segments if segment.label == label)

    @property
    def final_reply(self) -> str:
        """The agent's last message; the earlier ones are mostly narration between tool calls."""
        return next((segment.text for segment in reversed(self.segments) if segment.label == "agent"), "")

    @property
    def steps(self) -> list[Step]:
        return [step for segment in self.segments if segment.label == "work" for step in parse_steps(segment.text)]

    def as_dialogue(self) -> "Turn":
        """Return the turn with only what the person and the agent sent each other. A plan counts as a message."""
        kept = (Segment(_DIALOGUE[each.label], each.text) for each in self.segments if each.is_dialogue)
        return replace(self, segments=tuple(kept))

    def holds_quote(self, quote: str, speaker: Speaker) -> bool:
        """Whether the speaker wrote these words. The agent also wrote its commands and the lines that it added."""
        if not quote.strip():
            return False
        if any(_DIALOGUE.get(segment.label) == speaker and quote in segment.text for segment in self.segments):
            return True
        return speaker == "agent" and any(quote in step.written for step in self.steps)
