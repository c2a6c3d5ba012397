"""The lines by which compilers, test runners and other programs report a failure."""

import re

from vaultmind.text.cuts import cut
from vaultmind.text.patterns import lazy_regex

_LONGEST_LINE = 300
_LINES_AFTER = 4  # that may explain a report
_LAST_LINES = 3
_SKIPPED = "…"

# These lines mean failure even with an exit status of 0.
# Task runners put a label such as `[test]` or `api:build:` in front.
_REPORT = lazy_regex(
    r"""^[ \t]{0,12}(?:\[[\w:./@ -]{1,40}\]\ |[\w@/-]{1,40}:[\w-]{1,20}:\ )?[ \t]{0,12}(?:
        (?:---\ )?FAIL(?:ED)?(?:[:\t ]|$) | Traceback\ \(most\ recent | (?:panic|fatal|FATAL):\ | BUILD\ FAIL
      | (?:error|Error|ERROR)(?:\[\w+\]|\ TS\d+)?:\ | [\w.]{1,60}(?:Error|Exception)(?:\ \[\w+\])?:[ ]
      | npm\ (?:ERR!|error)\ | \W{0,3}(?:ELIFECYCLE|ERR_PNPM_\w+) | g?make(?:\[\d+\])?:\ \*\*\* | ERROR\ task\ failed
      | [^\s:]{1,200}(?::\d+:\d+:?|\(\d+,\d+\):)\ (?:-\ )?(?:fatal\ )?error\b | [^\s:]{1,200}:\d+:\ error:
      | (?:vet:\ )?[^\s:]{1,200}\.go:\d+:\d+:\ \w | ✖\ \d+\ problems?\ \([1-9] | Found\ [1-9]\d*\ errors?\b
      | (?:=+\ |Tests?(?:\ Suites|\ Files)?:?\ +)?(?:\d+\ \w+,\ )*[1-9]\d*\ (?:failed|failing|errors?\ in)\b
      | test\ result:\ FAILED | \d+\ examples?,\ [1-9]\d*\ failures? | not\ ok\ \d | CONFLICT\ \(
      | [^\n]{0,80}:\ command\ not\ found
    )""",
    re.VERBOSE | re.MULTILINE,
)
# Weaker signs, used only in output that is already known to be a failure.
_HINT = lazy_regex(
    r"(?i)(?<![\w/.-])(?<!\b0 )(?:errors?|fail(?:s|ed|ures?)?|fatal|denied|refused|rejected|cannot|can't|could not|"
    r"couldn't|unable to|not found|no such|undefined|invalid|unknown|unexpected|expected|assert(?:ion)?|timed out|"
    r"not permitted|does not exist)(?![\w/-])|^E {2,}\S|^\s*[✗✘✕×●] |^\s*[^\s:]+_test\.go:\d+: "
)
_PASSED = lazy_regex(
    r"\s*(?:\[[^\]]*\] *)?(?:ok\s|--- (?:PASS|SKIP)|=== [A-Z]+ |PASS\b|[✓✔√] |\?\s)|.* (?:PASSED|\.\.\. ok)\b"
)
_WARNING = lazy_regex(r"(?i)(?:^|[\s\[])warn(?:ing)?\b")


def reports_failure(output: str) -> bool:
    return any(not _WARNING.search(_line_at(output, found.start())) for found in _REPORT.finditer(output))


def telling_lines(output: str, limit: int) -> str:
    """Return the lines of a failure's output that say what went wrong, in order, in about `limit` characters."""
    lines = [line.rstrip() for line in output.split("\n") if line.strip()]
    chosen: set[int] = set()
    seen: set[str] = set()
    for number in _most_telling_first(lines):
        size = min(len(lines[number]), _LONGEST_LINE) + 1
        if lines[number] not in seen and size <= limit:
            chosen.add(number)
            seen.add(lines[number])
            limit -= size
    shown: list[str] = []
    for number in sorted(chosen):
        if shown and number - 1 not in chosen:
            shown.append(_SKIPPED)
        shown.append(cut(lines[number], _LONGEST_LINE).replace("\n", " "))
    return "\n".join(shown)


def _most_telling_first(lines: list[str]) -> list[int]:
    """Order the line numbers: the last report (usually a summary), each report with its explanation, then hints."""
    starts = [line[:_LONGEST_LINE] for line in lines]
    reports = [number for number, line in enumerate(starts) if _REPORT.match(line)]
    hints = [
        number
        for number, line in enumerate(starts)
        if _HINT.search(line) and not _PASSED.match(line) and not _WARNING.search(line)
    ]
    if not reports and not hints:
        return list(range(len(lines)))[: -_LAST_LINES - 1 : -1]
    order = reports[-1:]
    for number in [*reports, *hints]:
        order += [number, *_explanation(lines, number)]
    return order


def _explanation(lines: list[str], report: int) -> list[int]:
    """Return the lines indented under a report. For a Python traceback, return the last frame and the exception."""
    depth, is_traceback = _indent(lines[report]), "Traceback (most" in lines[report]
    end = report + 1
    reach = len(lines) if is_traceback else min(len(lines), end + _LINES_AFTER)
    while end < reach and _indent(lines[end]) > depth and not _PASSED.match(lines[end][:_LONGEST_LINE]):
        end += 1
    if is_traceback:
        return list(range(min(end, len(lines) - 1), max(report, end - _LINES_AFTER), -1))
    return list(range(report + 1, end))


def _indent(line: str) -> int:
    text = re.sub(r"^\[[\w:./@ -]{1,40}\] ", "", line[:_LONGEST_LINE])
    return len(text) - len(text.lstrip())


def _line_at(text: str, start: int) -> str:
    return text[start : start + _LONGEST_LINE].partition("\n")[0]
