"""Find values that stand apart from a secret's name: after a prompt, in a sibling field, or in the next argument."""

import re
from collections.abc import Iterator

from vaultmind.secrets import values
from vaultmind.secrets.assignments import QUOTE, phrase_end, value_at, whole_end
from vaultmind.secrets.finding import SecretSpan
from vaultmind.secrets.mentions import Mention
from vaultmind.secrets.names import Holds, fits
from vaultmind.secrets.view import View, compiled

_REACH = 300  # characters between a name and its value

# "Enter passphrase for key 'id' (empty for none): VALUE", to the end of the line.
_ASIDE = r" ?(?:\[[^\]\n]{0,60}+\]|\([^)\n]{0,80}+\))"
_WHOSE = r" (?:for|of|to|from|on|in|here|again|below|and|or|that|you)(?: [^\s\x01]{1,120}?){0,8}?"
_PROMPT = (
    rf"[\"'`]?(?:{_ASIDE})*+(?:{_WHOSE})?(?:{_ASIDE})*+ ?(?:[:?>›»…·]|\.\.\.)(?:{_ASIDE})?(?: ?[:>›»…])?"
    r"(?:\s++|(?<=[\])]:))(?:[>›] )?(?=\S++(?:(?: \w++){2,12})?[ \r]*+(?:\n|$)|[\"'])"
)

# A record's fields, in JSON, YAML, HCL, XML, a program's flags or keyword arguments.
_VALUE_WORD = (
    r"(?:parameter|string|current|default|initial|plaintext|option)?[_-]?value|default|val|secret-string|data-value"
)
_VALUE_FIELD = (
    rf"(?:(?<![\w.-])(?:{_VALUE_WORD})(?:{QUOTE})?[ \t]*+(?:=>|[:=])\s*+(?:[|>]-?\s++|[\w.]++\((?=\"))?"
    rf"|--(?:{_VALUE_WORD})[ =]++"
    r"|<(?:\w++[:-])?(?:value|string|default(?:value)?)(?: [^<>]{0,60}+)?>\s*+(?:<!\[cdata\[)?)"
)
_NAME_WORD = r"(?:parameter|option|setting|field)?[_-]?(?:name|key)"
_NAME_FIELD = rf"(?<![\w./-])(?:{_NAME_WORD})(?:{QUOTE})?[ \t]*+[:=>]|--name\b"
_RECORD_EDGE = r"[};]|/>|&&|\n[ \t>|+]*+- |<(?:input|entry|property|add|setting|item|param|dict)\b"
_NEW_BLOCK = r"\n[^\n:=]*+(?::[ \r]*+\n|[:=]? ?\{)|\n[ \r]*+\n(?![ \t]*+enter a )"
_HAS_OWN_VALUE = rf"(?:{QUOTE})?[ \t]*+[:=](?![ \t\r]*+[{{\n]|[\w =|.\[\]]{{0,40}}+\()| [a-z]++ [a-z]|[.(]"
_IS_A_VALUE = rf"(?:\b(?:{_NAME_WORD}|id|type|label)(?:{QUOTE})?[ \t]*+[:=>]|--name)\s*+(?:{QUOTE})?[\w/.: -]*+$"

# The name is in a selector, a label or a key, or is a form field's variable.
_FIELD_NOUN = r"(?: (?:field|input|box))?"
_CLOSED = rf"{_FIELD_NOUN}[\]\\\"'`/i*:]{{0,8}}+(?:,\s*+\{{[^{{}}]{{0,40}}+\}})?\s*+\}}?\)*+\]?"
_TYPES = r"(?:fill|type(?:text)?|send_?keys|set_?(?:value|text)|val|press_?sequentially|enter_?text|input_?text|set)"
_TYPED = (
    rf"{_CLOSED}(?:\s*+\.(?:clear|click|first)\(\))*+\s*+(?:\??\.{_TYPES}\(|\.value\s*+=|,\s*+with:)\s*+(?={QUOTE})"
)
_NEXT_ARGUMENT = (
    rf"(?=[^,]{{0,16}}?[\"'`/)])(?:{_CLOSED},\s*+(?:\{{\s*+target:\s*+\{{\s*+value:\s*+)?|{QUOTE} )"
    rf"(?=b?{QUOTE})"
)
# `<entry key="password">VALUE</entry>`, or an element's text on a line of its own.
_ELEMENT_TEXT = rf"(?:{QUOTE})?(?: [^<>]{{0,80}}+)?>\s*+(?:<!\[cdata\[(?=[^\]]{{4,200}}+\]\])|(?=[^<]{{4,200}}+</))"
_AT_ONCE = rf"(?P<typed>{_TYPED})|(?P<argument>{_NEXT_ARGUMENT})|{_ELEMENT_TEXT}|{_PROMPT}"


def tied_findings(view: View, mentions: list[Mention]) -> Iterator[SecretSpan]:
    for mention in mentions:
        if mention.holds is Holds.MAYBE:
            continue
        tie = compiled(_AT_ONCE).match(view.folded, mention.end, mention.end + 2 * _REACH)
        if tie and (tie.lastgroup or mention.holds is not Holds.COOKIE):
            yield from _judged(view, mention, tie.end(), tie.lastgroup or "")
        if field := _value_field(view.folded, mention):
            yield from _judged(view, mention, field.end(), "field")


def _judged(view: View, mention: Mention, position: int, way: str) -> Iterator[SecretSpan]:
    start, end, quoted = value_at(view, position)
    if not quoted and mention.holds is Holds.PASSWORD:
        last = phrase_end(view.text, start)
        end = last if values.is_phrase(view.text[start:last].split()) else end
    value = values.unescaped(view.text[start:end])
    if way == "argument" and values.is_identifier(value.strip("`")):
        return  # a list of names
    if way == "typed" and mention.holds is Holds.PASSWORD:
        is_secret = values.could_be_password(value)
    else:
        is_secret = fits(mention.holds, value) and (quoted or not values.is_code(value))
    if is_secret:
        yield SecretSpan(start, end if quoted else whole_end(view, start, end), mention.holds.value)


def _value_field(folded: str, mention: Mention) -> re.Match[str] | None:
    """The field that holds the value, in the record that this name names."""
    first, last = max(mention.start - _REACH, 0), mention.end + _REACH
    if compiled(_HAS_OWN_VALUE).match(folded, mention.end):
        return None
    if not any(map(folded[first:last].__contains__, ("val", "default", "<string", "-string"))):
        return None
    after = compiled(_VALUE_FIELD).search(folded, mention.end, last)
    if after and _in_one_record(folded, mention.end, after.start()):
        return after
    if not (label := compiled(_IS_A_VALUE).search(folded, max(mention.start - 80, 0), mention.start)):
        return None
    before = [*compiled(_VALUE_FIELD).finditer(folded, first, label.start())][-1:]
    return next((field for field in before if _in_one_record(folded, field.end(), label.start())), None)


def _in_one_record(folded: str, start: int, end: int) -> bool:
    return not any(compiled(edge).search(folded, start, end + 2) for edge in (_RECORD_EDGE, _NAME_FIELD, _NEW_BLOCK))
