"""Find private key blocks: whole or cut short, on many lines or one, quoted or commented out."""

from collections.abc import Iterator

from vaultmind.secrets.finding import SecretSpan
from vaultmind.secrets.view import View, compiled

_LABEL = r"(?:[A-Z0-9]{1,12}\s++){0,3}PRIVATE\s++KEY(?:\s++BLOCK)?"
_BEGIN = rf"BEGIN\s++{_LABEL}(?: ?-{{1,5}})?"
_END = rf"(?:-{{1,5}} ?)?END\s++{_LABEL}(?: ?-{{1,5}})?"
_PUTTY = r"PuTTY-User-Key-File-\d:(?s:(?!PuTTY-User).){0,3000}?Private-Lines:\s++\d+"
# What may part two lines of a key: string syntax, comment leaders, a diff's signs, an editor's line numbers.
_GAP = (
    r"(?:[\s\"'`,;#>*|\\→]|[+.-](?![A-Za-z0-9+/-])|-(?=[A-Za-z0-9+/]{16}|-----END)"
    r"|//(?=\s)|\d{1,6}(?=[\s→|])|b(?=[\"']))*+"
)
_FIELD = r"(?:Proc-Type|DEK-Info|Version|Comment|Hash):(?s:.{1,120}?)(?=\s++(?:[A-Za-z-]{1,12}:|[A-Za-z0-9+/]{32}))"
_HEADERS = rf"(?:{_GAP}(?>{_FIELD})){{0,4}}"
_DATA = r"(?:[A-Za-z0-9+/=]|\\+/)"
_LINE = rf"{_GAP}{_DATA}{{16,}}+"
_BODY = rf"{_HEADERS}(?:{_LINE})++"
_CLOSE = rf"(?:{_GAP}(?!END\s)[A-Za-z0-9+/=.…]{{1,15}}+){{0,3}}?{_GAP}{_END}"
_LAST_LINE = r"\s++[A-Za-z0-9+/]{1,15}+={1,2}"
_MAC = r"(?:\s++[A-Za-z0-9+/=]{1,15}+(?=\s))?\s++Private-MAC:\s++[0-9a-f]++"


def key_block_findings(view: View) -> Iterator[SecretSpan]:
    text = view.text
    if "PRIVATE" in text:
        yield from _blocks(text)
    if "PuTTY-User-Key-File-" in text:
        for match in compiled(rf"{_PUTTY}(?:{_LINE})++(?:{_MAC})?").finditer(text):
            yield SecretSpan(*match.span(), "private-key")


def _blocks(text: str) -> Iterator[SecretSpan]:
    """A header alone is no secret: code and prose name it often."""
    position = 0
    for match in compiled(rf"{_BEGIN}({_BODY})(?:{_CLOSE}|{_LAST_LINE})?").finditer(text):
        if compiled(r"[a-z][A-Z0-9]|[A-Z]{2}[a-z0-9]").search(match[1]):
            dashes = text[max(match.start() - 6, position) : match.start()]
            lead = compiled(r"-{1,5} ?$").search(dashes)
            yield SecretSpan(match.start() - (len(lead[0]) if lead else 0), match.end(), "private-key")
            position = match.end()
    # The end of a key whose beginning was cut off.
    for match in compiled(rf"(?<![A-Za-z0-9+/])(?:[A-Za-z0-9+/]{{60,76}}+\s++)++(?P<end>{_CLOSE})?").finditer(text):
        if match["end"]:
            yield SecretSpan(*match.span(), "private-key")
