"""Reading when a usage limit lifts from the text of its error."""

import re
from datetime import datetime, timedelta

from vaultmind.clients.parsing.fields import as_time
from vaultmind.text.patterns import lazy_regex

_SECONDS = {"d": 86_400, "h": 3600, "m": 60, "s": 1}
_AMOUNT = r"(\d{1,6}(?:\.\d+)?) ?(d(?:ays?)?|h(?:ours?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)(?![a-z])"
_WAIT = lazy_regex(rf"(?i)\b(?:resets?|try again|retry) (?:in|after) ((?:{_AMOUNT},? ?(?:and )?){{1,4}})")
# Only with its zone, since a provider's own is not known.
_MOMENT = lazy_regex(r"(?i)\bresets? at (\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d)?(?: ?UTC|Z|[+-]\d\d:\d\d))")


def stated_reset(message: str, written: datetime | None) -> datetime | None:
    """Return the time in "resets in 2h5m" or "will reset at 2026-03-02 09:00 UTC"; None if the message gives none."""
    if moment := _MOMENT.search(message):
        return as_time(moment[1])
    if not (written and (wait := _WAIT.search(message))):
        return None
    seconds = sum(float(number) * _SECONDS[unit[0]] for number, unit in re.findall(_AMOUNT, wait[1].lower()))
    return written + timedelta(seconds=seconds) if seconds < 366 * _SECONDS["d"] else None
