"""Find values that a name gives away: in settings, code, flags, headers, queries and sentences."""

import re
from collections.abc import Iterator

from vaultmind.secrets import values
from vaultmind.secrets.finding import SecretSpan
from vaultmind.secrets.mentions import Mention
from vaultmind.secrets.names import Holds, fits
from vaultmind.secrets.view import View, compiled

QUOTE = r"\\*+[\"'`]"
_BARE = r"(?:[^\s\"'`\\]|\\++(?![\"'`\s]|$))"
_HEAD = 128
_LONGEST_PHRASE = 300
_FOLLOWING = r"[&;,][A-Za-z_][\w.-]*+=|;[A-Z][a-z]+$|</|\]\]>|&amp;|[^\x00-\u024f•…]"
_ALONE = r"(?<=[=\s])(?:(?!</|[&;][A-Za-z_ ]{3,}+=)[!-~]){10,128}+[ \r]*+(?:\n|$)"
_NEXT_SETTING = r"[A-Za-z_][\w.-]*+=(?!=|$)"
_ALWAYS_SECRET = r"(?i)(?:api[_-]?key|(?:api|auth|access)[_-]?token|psk)$"
_TYPE = r"(?::\s*+&?(?:'static\s++)?[a-z_\[\]]{3,16}+(?:\s*+\|\s*+none)?|\s++string|\[\d*\])"
_EQUALS = rf"{_TYPE}?\s*+(?::=|=>|[?!=]?==?|<-)|\s*+:(?![:-])"
_WRAPPER = (
    rf"(?:\[|(?:new\s++)?(?:some|string(?:::from)?|secret(?:str|string)?|securestring|md5|sha[12]?)\()(?={QUOTE})"
)
_ASSIGNED = (
    rf"(?:{QUOTE})?\]?\*{{0,2}}(?:{_EQUALS})(?:\*\*(?=\s))?\s*+(?:[|>]-?\s++|{_WRAPPER}|(?:{QUOTE}){{2}}(?={QUOTE}))?"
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


_TO_VALUE = rf"(?![.;)}}])(?:{_WAYS})(?=[brune@$]?{QUOTE}{_BARE}|{_BARE}{{4}}|\w++ \w++ \w)"
# The four groups in which Google shows an app password; or words up to the end of a line, a sentence or a clause.
_PHRASE = (
    r"[a-z]{4}(?: [a-z]{4}){3}(?= (?:and|but|for|if|in|so|to)\b| \W)"
    r"|[^\W_][\w'!@$&*-]*+(?: [\w'!@$&*-]++){2,23}?(?=[ \r]*+(?:\n|$|#)|[.,;`\"<]|\\++\"| (?:and|but) (?:it|I|the)\b)"
)


def assignment_findings(view: View, mentions: list[Mention]) -> Iterator[SecretSpan]:
    covered = 0
    for mention in mentions:
        match = compiled(_TO_VALUE).match(view.folded, mention.end) if mention.end > covered else None
        if match and (finding := _phrase(view, mention, match) or _judged(view, mention, match)):
            covered = finding.end
            yield finding


def _phrase(view: View, mention: Mention, match: re.Match[str]) -> SecretSpan | None:
    """A passphrase with spaces in it."""
    way, name = match.lastgroup, mention.name
    if mention.holds not in (Holds.PASSWORD, Holds.SECRET) and not name.lower().endswith("psk"):
        return None
    start, end, quoted = value_at(view, match.end())
    if not quoted:
        # "first pass: …" and "the secret is …" begin many a sentence.
        if way == "next_to" or (name.lower() in ("pass", "secret") and (way == "said" or mention.word_before)):
            return None
        end = phrase_end(view.text, start)
    is_setting = (name.isupper() and "_" in name and (quoted or match[0] == "=")) or name.startswith("--")
    is_expected = is_setting or (quoted and (way == "said" or compiled(r"(?i)phrase|psk").search(name) is not None))
    phrase = view.text[start:end].split()
    if len(phrase) > 1 and not quoted and (values.is_unusual(phrase[0]) or phrase[1] in values.PLAIN):
        is_expected = False  # more likely a password and the rest of a sentence
    is_secret = values.is_phrase(phrase, is_expected=is_expected)
    return SecretSpan(start, end, "password") if is_secret else None


def phrase_end(text: str, start: int) -> int:
    """Where an unquoted passphrase that starts here would end."""
    words = compiled(_PHRASE).match(text, start, start + _LONGEST_PHRASE)
    return words.end() if words else start


def _judged(view: View, mention: Mention, match: re.Match[str]) -> SecretSpan | None:
    way = str(match.lastgroup)
    _, _, name, word_before, holds = mention
    # `pass` is also a statement and a verb, and `:secret:` a part of an AWS resource name.
    if (name == "pass" and match[0].split() in ([], ["to"])) or view.text.endswith(":secret:", 0, match.end()):
        return None
    start, end, quoted = value_at(view, match.end())
    value = values.unescaped(view.text[start:end])
    if way == "next_to" and "\n" in match[0] and _is_row(view.text, mention, value):
        return None
    if (
        way == "next_to"
        and holds is not Holds.COOKIE
        and (name.startswith("-") or name == "requirepass" or word_before == "env")
    ):
        way = "flag"
    if way == "argument" and match[0] == "(" and holds is Holds.PASSWORD and values.is_unusual(value):
        way = "assigned"
    tight = match[0] == "=" if way == "assigned" else way == "flag"
    if not (quoted or tight) and _reads_on(view.text, start, end):
        return None
    if holds is Holds.MAYBE and name == "key" and ":" in match[0] and value.islower():
        return SecretSpan(start, end, holds.value) if _is_hex_key(view.text, start, end) else None
    if not _is_secret(value, holds, name, way, quoted=quoted, tight=tight):
        return None
    return SecretSpan(start, end if quoted else whole_end(view, start, end), holds.value)


def _is_row(text: str, mention: Mention, value: str) -> bool:
    """The name ends a line of headings, and the value is the whole line below: a table, which has its own rule."""
    headings = text[max(mention.start - 40, 0) : mention.start].rpartition("\n")[2]
    return any(separator in headings and separator in value for separator in ",;|:")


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
    opening = compiled(rf"[bruNE@$]?({QUOTE})|\*\*|[“‘«]").match(text, position)
    start = opening.end() if opening else position
    if opening and opening[1]:
        end = text.find(opening[1], start, start + _HEAD)
        # An escaped quote does not close a plain one.
        if end > start and text[end - 1] not in "\\ " and not text[end + len(opening[1]) :][:1].isalnum():
            return start, end, True
    bare = compiled(rf"{_BARE}*+").match(text, start, start + _HEAD)
    assert bare
    # A generated password may hold, or end with, what would otherwise be the punctuation round it.
    if compiled(_ALONE).match(text, start) and values.is_jumbled(bare[0]):
        return start, start + len(bare[0].rstrip(".,")), False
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


def _is_secret(value: str, holds: Holds, name: str, way: str, *, quoted: bool, tight: bool) -> bool:
    if not quoted and (values.is_code(value) or (not tight and compiled(_NEXT_SETTING).match(value))):
        return False
    if holds is Holds.COOKIE:
        return way == "assigned" and _is_session_cookie(name, value, tight=tight)
    if "cookie" in name.lower() and not fits(holds, value):
        return False  # the rule for cookies judges each of a list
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


def _is_session_cookie(name: str, value: str, *, tight: bool) -> bool:
    """Agents and their logs have sessions too, whose ids are no secret."""
    if name.startswith("-") or (name == "session" and not tight):
        return False
    return values.is_generated(value, 20) if name == "session_id" else fits(Holds.COOKIE, value)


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
    return values.is_random(value, 16 if way == "said" else 20) and not (way == "next_to" and values.is_id(value))


def _is_unexplained(value: str, way: str) -> bool:
    """A bare `key` names ids and digests far more often than credentials, and those are rarely of mixed case."""
    if way == "argument" or not compiled(r"[\w+/=-]{20,}").fullmatch(value) or values.is_uuid(value):
        return False
    mixed = value not in (value.lower(), value.upper())
    return (mixed or (len(value) == 32 and way != "next_to")) and values.is_random(value)
