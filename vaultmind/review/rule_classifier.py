"""How likely a sentence of a prompt is to show a lasting rule: a logistic regression on its words and its place.

`python -m benchmarks.scribe train` writes the weights. Train again after any change to `features`.
"""

import json
import math
import re
from collections.abc import Mapping
from functools import cache
from itertools import pairwise
from pathlib import Path

from vaultmind.capture.scribe.prompts import Sentence
from vaultmind.text.patterns import lazy_regex
from vaultmind.text.words import stem, words

WEIGHTS_FILE = Path(__file__).with_name("rule_weights.json")
BIAS = "#bias"
_MOST_WORDS = 60

# Classes of words, so that a rare word shares the weight that its class has learnt.
WORD_CLASSES = {
    name: lazy_regex(pattern, re.IGNORECASE)
    for name, pattern in {
        "remember": r"\b(?:claude|agents|gemini)\.md\b|\bmemor(?:y|i[sz]e)\b|\bremember\b|\bforg[eo]t",
        "general": r"\b(?:always|never|ever|every|each|any|whenever|future|going forward|from now|again|as usual)\b",
        "order": r"\b(?:make sure|ensure|should|shouldn.?t|must|prefer|avoid|stop|keep|follow|stick to)\b",
        "against": r"(?:^|[,;:-] |please |but |and |we |you )(?:don.?t|do not|didn.?t|did not|no)\b"
        r"|\b(?:instead of|rather than|without)\b",
        "complaint": r"\bwhy (?:did|do|are|would|is|were)(?:n.?t)? (?:you|we)\b"
        r"|\b(?:i told you|i said|did you|you keep)\b",
        "process": r"\b(?:commits?|branch(?:es)?|prs?|pull requests?|tests?|review\w*|docs?|documentation|changelog"
        r"|(?:sub)?agents?|workflow|convention|lint\w*|merge|push|issues?|plan)\b",
        "when": r"\b(?:before|after|first|until|as you go)\b",
    }.items()
}


def features(sentence: Sentence) -> dict[str, float]:
    """Return the classifier's inputs for a sentence, by name.

    They are its stems and pairs of stems, scaled to a fixed length, and facts about it, whose names start with `#`.
    """
    said = sentence.statement
    stems = [stem(word) for word in words(said.text) if word.isalpha()][:_MOST_WORDS]
    grams = {*stems, *(f"{a} {b}" for a, b in pairwise(["^", *stems]))}
    facts = {
        "question": said.is_question,
        "after refusal": sentence.after_refusal,
        "code": "`" in said.text,
        "digit": any(map(str.isdigit, said.text)),
        "list item": said.line.kind == "item",
        f"words {min(len(stems), 32).bit_length()}": True,
        f"prompt length {min(len(said.source), 4000).bit_length()}": True,
        **{name: pattern.search(said.text) is not None for name, pattern in WORD_CLASSES.items()},
    }
    scale = 2 / math.sqrt(len(grams) or 1)
    return dict.fromkeys(sorted(grams), scale) | {f"#{name}": 0.5 for name, holds in facts.items() if holds}


def probability(sentence: Sentence, weights: Mapping[str, float] | None = None) -> float:
    weights = _shipped_weights() if weights is None else weights
    total = weights[BIAS] + sum(weights.get(name, 0.0) * value for name, value in features(sentence).items())
    return 1 / (1 + math.exp(-total))


@cache
def _shipped_weights() -> dict[str, float]:
    weights: dict[str, float] = json.loads(WEIGHTS_FILE.read_bytes())
    return weights
