"""Reads one turn and proposes the claims whose type is beyond doubt."""

import re

from vaultmind.model.proposal import Extraction, Proposal
from vaultmind.model.turn import Speaker, Turn

NAME = "builtin/1"

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")
_CUES: tuple[tuple[Speaker, str, re.Pattern[str]], ...] = (
    ("user", "goal", re.compile(r"\b(goal|aim) is\b", re.I)),
    ("user", "decision", re.compile(r"\b(instead|let's use|change of plan)\b", re.I)),
    ("user", "constraint", re.compile(r"\b(must|never|always)\b", re.I)),
    ("agent", "decision", re.compile(r"^decision:|\bI (decided|chose)\b", re.I)),
    ("agent", "task", re.compile(r"^next,? I", re.I)),
)


def extract(turn: Turn, previous: Turn | None) -> Extraction:
    proposals: dict[str, Proposal] = {}
    for speaker, node_type, cue in _CUES:
        for sentence in _SENTENCE_END.split(turn.said_by(speaker)):
            if cue.search(sentence):
                proposals.setdefault(sentence, Proposal(type=node_type, text=sentence, quote=sentence, speaker=speaker))
    return Extraction(scribe=NAME, proposals=tuple(proposals.values()))
