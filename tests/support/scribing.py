"""What a scripted model answers as the Scribe."""

import re


def claim(quote, text=None, *, type="decision", speaker="user", links=(), **fields):
    """`links` are pairs of a kind and a label."""
    usual = {"rejected": False, "title": "", "importance": 4, "confidence": 5, "entities": [], "files": []}
    linked = [{"kind": kind, "target": target} for kind, target in links]
    return {"speaker": speaker, "quote": quote, "type": type, "text": text or quote, "links": linked} | usual | fields


def answer(*claims, closes=(), new_focus=""):
    return {"claims": list(claims), "closes": list(closes), "new_focus": new_focus}


def label_of(shown, words):
    """The label under which the model was shown the known node with these words."""
    [label] = re.findall(rf"^(n\d+) .*{re.escape(words)}", shown.text, re.MULTILINE)
    return label
