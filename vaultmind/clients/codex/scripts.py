"""The tool calls in the JavaScript that newer Codex models write, such as `tools.exec_command({cmd: "ls"})`.

Only literal arguments are read. Codex's own events, where it writes them, tell the rest.
"""

import re
from collections.abc import Iterator

from vaultmind.clients.parsing.fields import Record
from vaultmind.text.patterns import lazy_regex

_STRING = r""""(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+'|`(?:[^`\\]++|\\.)*+`"""
_CALL_OR_STRING = lazy_regex(rf"\btools\.(\w+)\s*\(|{_STRING}|//[^\n]*", re.DOTALL)
_FIELD = lazy_regex(rf"""(?:\b(\w++)|["'](\w+)["'])\s*:\s*({_STRING}|\d+)|{_STRING}|[(){{}}]""", re.DOTALL)
_ESCAPE = lazy_regex(r"\\(?:u([0-9a-fA-F]{4})|(.))", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}


def calls_in(script: str) -> Iterator[tuple[str, Record]]:
    """Yield each tool's name and arguments, in the form of a direct call."""
    tokens = list(_CALL_OR_STRING.finditer(script))
    patches = (_text_of(token[0]) for token in tokens if token[0][0] in "\"'`" and "*** Begin Patch" in token[0][:40])
    for token in tokens:
        if token[1] == "apply_patch":  # its text is usually in a variable
            yield token[1], {"input": next(patches, "")}
        elif token[1] == "update_plan":
            steps = [found for found in _objects(script, token.end()) if "step" in found]
            steps = steps or [found for found in _objects(script, 0, whole=True) if "step" in found]
            yield token[1], {"plan": steps} if steps else {}
        elif token[1]:
            yield token[1], {key: value for found in _objects(script, token.end()) for key, value in found.items()}


def _objects(script: str, start: int, *, whole: bool = False) -> Iterator[Record]:
    """Yield the literal fields of each object, up to the bracket that closes the call."""
    depth = 1
    fields: Record = {}
    for token in _FIELD.finditer(script, start):
        if (value := token[3]) and not (value.startswith("`") and "${" in value):
            fields[token[1] or token[2]] = value if value.isdigit() else _text_of(value)
        elif token[0] in "{}" and fields:
            yield fields
            fields = {}
        depth += {"(": 1, ")": -1}.get(token[0], 0)
        if not depth and not whole:
            return


def _text_of(literal: str) -> str:
    return _ESCAPE.sub(
        lambda found: chr(int(found[1], 16)) if found[1] else _ESCAPED.get(found[2], found[2]), literal[1:-1]
    )
