"""Find values that a name gives away: in settings, code, flags, headers, queries and sentences.

No pattern here tells a line break from a space, so joining lines neither hides a secret nor makes one.
"""

import re
from collections.abc import Iterator

from vaultmind.secrets import values
from vaultmind.secrets.finding import SecretSpan
from vaultmind.secrets.names import Holds, what_it_holds
from vaultmind.secrets.view import View, compiled

QUOTE = r"\\*+[\"'`]"
_BARE = r"(?:[^\s\"'`\\]|\\++(?![\"'`\s]|$))"
_HEAD = 128
_FOLLOWING = r"[&;,][A-Za-z_][\w.-]*+=|;[A-Z][a-z]+$|</|&amp;|[^\x00-\u024f•…]"
_NEXT_SETTING = r"[A-Za-z_][\w.-]*+=(?!=|$)"
_ALWAYS_SECRET = r"(?i)(?:api[_-]?key|(?:api|auth|access)[_-]?token|psk)$"
_TYPE = r"(?::\s*+&?(?:'static\s++)?[a-z_\[\]]{3,16}+(?:\s*+\|\s*+none)?|\s++string|\[\d*\])"
_EQUALS = rf"{_TYPE}?\s*+(?::=|=>|[?!=]?==?|<-)|\s*+:(?![:-])"
_WRAPPER = rf"(?:\[|(?:new\s++)?(?:some|string(?:::from)?|secret(?:str|string)?|securestring)\()(?={QUOTE})"
_ASSIGNED = (
    rf"(?:{QUOTE})?\]?\*{{0,2}}(?:{_EQUALS})(?:\*\*(?=\s))?\s*+(?:[|>]-?\s++|{_WRAPPER}|(?:{QUOTE}){{2}}(?={QUOTE}))?"
    rf"|(?:{QUOTE})?,?\s++(?:{QUOTE})?value(?:{QUOTE})?\s*+[:=]\s*+"  # a name, then a field called `value`
    r"|>(?=[^<\s]{4,200}+</)"  # XML
)
_ARGUMENT = rf"(?:\(|{QUOTE}\s*+,\s*+|(?:{QUOTE}[)\]])?\s*+(?:\|\||\?\?|\bor\b)\s*+)(?=b?{QUOTE})|:-"
_WHOSE = r"\s++(?:for|of|on|to|in|i|we|you)(?:\s++[\w.@/'`-]{1,40}+){1,4}?"
_IS = (
    r"(?:\s++(?:has|been|was|is|should|will|must|now|set|reset|changed|updated|rotated)){0,3}"
    r"\s++(?:is|was|are|to|be|as|ist|es|est)(?:\s++(?:now|still|just|currently|actually|always|this))?:?"
)
_SET_OFF = r"(?:(?:`{3,}+|~{3,}+)[a-z]{0,12}+\s++|>\s++)?"  # in a code fence or a quotation
_SAID = rf"[`*]{{0,2}}(?:{_WHOSE}|\s++\(\w{{1,20}}+\))?(?:{_IS}|:|'s|\s++[-=|?]>?)\s++{_SET_OFF}"
_WAYS = rf"(?P<assigned>{_ASSIGNED})|(?P<argument>{_ARGUMENT})|(?P<said>{_SAID})|(?P<next_to>\s++)"


def _after_stem(value_start: str) -> str:
    """The rest of a name and the way to its value. It takes nothing in, so that one name cannot hide the next."""
    return rf"(?=[\w-]{{0,40}}+(?![.;)}}])()(?:{_WAYS})(?={value_start}))"


_CHOSEN = _after_stem(rf"(?:[bru@]?{QUOTE})?{_BARE}{{4}}|{QUOTE}\w++ ")
_GENERATED = _after_stem(rf"[bru@]?{QUOTE}{_BARE}{{8}}|(?<==){_BARE}{{8}}|{_BARE}{{12}}")
_STEMS = (
    *((stem, _CHOSEN) for stem in ("pass", "pw", "secret")),
    *((stem, _GENERATED) for stem in ("key", "token", "auth", "cred", "salt", "psk")),
    ("sess", "(?=(?:ion)?id=)" + _GENERATED),
    ("_pat", r"\b" + _GENERATED),
)


def assignment_findings(view: View) -> Iterator[SecretSpan]:
    for stem, rest in _STEMS:
        if stem not in view.folded:
            continue
        covered = 0
        for match in view.matches(stem, rest):
            if match.start() >= covered and (finding := _judged(view, match)):
                covered = finding.end
                yield finding


def _judged(view: View, match: re.Match[str]) -> SecretSpan | None:
    way = str(match.lastgroup)
    name, word_before = _name_ending_at(view.text, match.end(1))
    holds = what_it_holds(name, word_before)
    # `pass` is also a statement and a verb, and `:secret:` a part of an AWS resource name.
    if (
        holds is None
        or (name == "pass" and match[way].split() in ([], ["to"]))
        or view.text.endswith(":secret:", 0, match.end(way))
    ):
        return None
    start, end, quoted = value_at(view, match.end(way))
    value = values.unescaped(view.text[start:end])
    if way == "next_to" and (name.startswith("-") or name == "requirepass" or word_before == "env"):
        way = "flag"
    if way == "argument" and match[way] == "(" and holds is Holds.PASSWORD and values.is_unusual(value):
        way = "assigned"
    tight = match[way] == "=" if way == "assigned" else way == "flag"
    if not (quoted or tight) and _reads_on(view.text, start, end):
        return None
    if holds is Holds.MAYBE and name == "key" and ":" in match[way] and value.islower():
        return SecretSpan(start, end, holds.value) if _is_hex_key(view.text, start, end) else None
    if not _is_secret(value, holds, name, way, quoted=quoted, tight=tight):
        return None
    return SecretSpan(start, end if quoted else whole_end(view, start, end), holds.value)


def _reads_on(text: str, start: int, end: int) -> bool:
    """A plain word with another after it on the line: "DB_PASSWORD: otherwise it fails"."""
    return compiled(r"[A-Za-z][a-z]*+ [a-z]").fullmatch(text, start, end + 2) is not None and end - start < 16


def _is_hex_key(text: str, start: int, end: int) -> bool:
    """Hex of a key's length. In a turn record, where `ordinal` comes next, it is the client's id for the turn."""
    return (
        compiled(r"[0-9a-f]{32}|[0-9a-f]{40}|[0-9a-f]{48}|[0-9a-f]{64}").fullmatch(text, start, end) is not None
        and compiled(rf"(?:{QUOTE})?(?:\s|\\++[nr]|[,+-])*+(?:{QUOTE})?ordinal\b").match(text, end) is None
        and values.is_random(text[start:end])
    )


def _name_ending_at(text: str, end: int) -> tuple[str, str]:
    backwards = compiled(r"([\w-]*+)(?:\s++([A-Za-z]++))?").match(text[max(end - 80, 0) : end][::-1])
    assert backwards
    return backwards[1][::-1], (backwards[2] or "")[::-1].lower()


def value_at(view: View, position: int) -> tuple[int, int, bool]:
    """The span of the value at a position, or of its head if it is long and bare, and whether it is quoted."""
    text = view.text
    opening = compiled(rf"[bru@]?({QUOTE})|\*\*|[“‘«]").match(text, position)
    start = opening.end() if opening else position
    if opening and opening[1]:
        end = text.find(opening[1], start, start + _HEAD)
        # An escaped quote does not close a plain one.
        if end > start and text[end - 1] not in "\\ " and not text[end + len(opening[1]) :][:1].isalnum():
            return start, end, True
    bare = compiled(rf"{_BARE}*+").match(text, start, start + _HEAD)
    assert bare
    return start, start + len(_trimmed(bare[0])), False


def whole_end(view: View, start: int, end: int) -> int:
    """Where a bare value ends, given the end of its head."""
    if end - start < _HEAD - 8:
        return end
    bare = compiled(r"[^\s\"'`&;,<]*+").match(view.text, end)
    assert bare
    return end + len(bare[0].rstrip(".:)]}\\"))


def _trimmed(bare: str) -> str:
    """Without the next parameter, a closing tag or the punctuation of the sentence."""
    if cut := compiled(_FOLLOWING).search(bare):
        bare = bare[: cut.start()]
    return bare if bare.endswith("...") else bare.removesuffix("**").rstrip(".,;:)]}»?\\").removesuffix("**")


def is_said_to_be_secret(value: str, holds: Holds, name: str) -> bool:
    """For a value that prose, rather than code, gives this name."""
    return _is_secret(values.unescaped(value), holds, name, "said", quoted=False, tight=False)


def _is_secret(value: str, holds: Holds, name: str, way: str, *, quoted: bool, tight: bool) -> bool:
    if not quoted and (values.is_code(value) or (not tight and compiled(_NEXT_SETTING).match(value))):
        return False
    if holds is Holds.MAYBE:
        return _is_unexplained(value, way)
    is_setting = (name.isupper() and name != "PASS") or name.startswith("--")
    if way == "argument" and not ((is_setting and "_" in name) or name.lower().startswith("set")):
        return _is_generated(value, way)
    if holds is Holds.PASSWORD:
        return _is_password(value, way, quoted=quoted, is_setting=is_setting and (tight or "_" in name))
    if way == "assigned" and compiled(_ALWAYS_SECRET).search(name) and len(value) >= 8 and values.is_chosen(value):
        return True
    if holds is Holds.CREDENTIAL or way == "next_to" or (name == "PASS" and not tight):
        return _is_generated(value, way)
    if is_setting and way != "said" and (quoted or tight):
        return values.could_be_password(value)
    return values.is_chosen(value)


def _is_password(value: str, way: str, *, quoted: bool, is_setting: bool) -> bool:
    """A plain word counts only where neither a sentence nor code would put one."""
    if way == "next_to" or (way == "said" and not quoted):
        return values.is_unusual(value)
    if way == "said" and "_" in value:
        return values.is_unusual(value)
    if quoted or is_setting or way == "flag" or value.isdigit():
        return values.could_be_password(value)
    return values.is_unusual(value)


def _is_generated(value: str, way: str) -> bool:
    if compiled(r"[()\[\]{}<>]").search(value) and way != "assigned":
        return False
    if way in ("assigned", "flag"):
        return values.is_random(value, 12) and (len(value) >= 16 or any(map(str.isdigit, value)))
    return values.is_random(value, 16 if way == "said" else 20) and not (way == "next_to" and values.is_uuid(value))


def _is_unexplained(value: str, way: str) -> bool:
    """A bare `key` names ids and digests far more often than credentials, and those are rarely of mixed case."""
    if way == "argument" or not compiled(r"[\w+/=-]{20,}").fullmatch(value) or values.is_uuid(value):
        return False
    mixed = value not in (value.lower(), value.upper())
    return (mixed or (len(value) == 32 and way != "next_to")) and values.is_random(value)
