"""Which commands check the work: tests, linters, type checkers and builds."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, pairwise
from typing import NamedTuple

from vaultmind.handoff.brief.history import Entry
from vaultmind.handoff.brief.page import CUT_MARK
from vaultmind.text.patterns import lazy_regex
from vaultmind.text.plain import one_line
from vaultmind.text.words import word_set

_CHECKERS = word_set("""
    bats biome ctest eslint flake8 golangci-lint jest mocha mypy nox phpunit playwright pre-commit pylint pyright
    pytest rspec rubocop ruff shellcheck staticcheck tox tsc unittest vitest
""")
_TASK_RUNNERS = word_set("""
    bazel bun cargo composer dart deno dotnet flutter go gradle gradlew just make mise mix mvn mvnw node npm nx pnpm
    rake sbt swift task turbo xcodebuild yarn zig
""")
_WRAPPERS = word_set("""
    bash bundle bunx do env npx pipenv poetry python python3 sh then time timeout uv uvx
""")
_TASK = lazy_regex(r"(?:--)?(?:tests?|lint|check|type-?check|build|vet|clippy|verify|e2e)(?:[:-][\w:-]+)?")
_SCRIPT = lazy_regex(r"(?:.*[-_])?(?:tests?|lint|check)(?:[-_].*)?\.sh")
_INSTALLING = ("add", "get", "install", "remove", "uninstall")
_SUBCOMMANDS = ("check", "format", "lint")  # of a checker such as ruff
_FILTERS = ("-k", "-m", "-t", "-run", "--grep", "--testNamePattern")
_HERE_DOCUMENT = lazy_regex(r"<<-?\s*['\"]?(\w+).*?(?:^\s*\1$|\Z)", re.DOTALL | re.MULTILINE)
_QUOTED = lazy_regex(r"\"[^\"]*\"|'[^']*'")
_SEPARATOR = lazy_regex(r"&&|\|\||[;|\n()]")
_PROGRAM_NAME = lazy_regex(r"[\w-]+")
_ASSIGNMENT = lazy_regex(r"\w+=")
_NO_TARGET = lazy_regex(r"-.*|\d*|\d?[<>].*")
_SETS_UP = ("cd ", "export ", "source ", ". ")
_REDIRECTION = lazy_regex(r"\s[\d&]?[<>]")
_NAMED_FILE = lazy_regex(r"\w\.[A-Za-z]\w{0,3}(?:$|:)")
# A path outside the project, or a word that needs the script around it.
_NOT_PORTABLE = lazy_regex(r"[\s=\"'](?:/|~|\.\./)|cd \.\.|[$`]|^[/~]|^(?:do|then) ")
_REWRITES_FILES = lazy_regex(r"(?:--|:)(?:fix|write)\b|\sformat\b(?!.*--check)")
_LONGEST_COMMAND = 400
_LONGEST_PROJECT_CHECK = 120


class Check(NamedTuple):
    """One run of a test runner, linter or build tool."""

    name: str  # its program and task, such as `go test`
    targets: tuple[str, ...]  # none where it checks everything
    filters: tuple[str, ...]  # the patterns that pick tests by name

    def covers(self, other: "Check") -> bool:
        """Whether it checks all that the other does."""
        has_targets = not self.targets or all(target.startswith(self.targets) for target in other.targets or ("",))
        return self.name == other.name and has_targets and self.filters in ((), other.filters)


def checks_in(command: str) -> list[Check]:
    """Return the checks that a shell command runs."""
    if not _may_check(command):
        return []
    command = _HERE_DOCUMENT.sub(" ", command.replace("\\\n", " "))
    command = _QUOTED.sub(lambda quoted: re.sub(r"[\s;|&()]", "_", quoted[0][1:-1]), command)
    return list(filter(None, (_check(words.split()) for words in _SEPARATOR.split(command))))


def is_covered(command: str, by: Sequence[Check]) -> bool:
    """Whether the checks in `by` check everything that the command does."""
    return all(any(later.covers(check) for later in by) for check in checks_in(command))


def latest_checks(entries: Iterable[Entry]) -> list[Entry]:
    """Return the last run of each check, and each failed run that no later one has covered, the latest first."""
    latest: list[Entry] = []
    later: list[Check] = []
    for entry in reversed(list(entries)):
        if entry.step and entry.step.kind == "run" and entry.step.status != "refused":
            checks = checks_in(entry.text)
            is_new = bool({check.name for check in checks} - {check.name for check in later})
            if is_new or (entry.step.status == "failed" and not is_covered(entry.text, later)):
                latest.append(entry)
            later += (check for check in checks if check not in later)
    return latest


def check_command(script: str) -> str:
    """Return the script on one line, with a cut mark in place of the lines that have no part in the check."""
    lines = [line.strip() for line in re.sub(r"\s*\\\n\s*", " ", script).split("\n") if line.strip()]
    kept = [line if checks_in(line) or line.startswith(_SETS_UP) else CUT_MARK for line in lines]
    command = "; ".join(line for line, _ in groupby(kept))
    program = checks_in(script)[-1].name.split()[0]
    if (start := command.rfind(program)) > _LONGEST_COMMAND // 2:
        command = f"{CUT_MARK} {command[start:]}"
    return command if len(command) <= _LONGEST_COMMAND else f"{command[:_LONGEST_COMMAND]} {CUT_MARK}"


def project_checks(entries: Iterable[Entry]) -> list[tuple[str, Entry]]:
    """Return one command for each check that the project uses, the most used first, with a step that ran it.

    Of the ways that a check was run, the one used in the most sessions wins, then the shortest. A run for named
    tests or files belongs to its session's task, and is left out, as is a command that rewrites files.
    """
    runs: dict[str, dict[str, list[Entry]]] = defaultdict(lambda: defaultdict(list))
    for entry in entries:
        if entry.step and entry.step.kind == "run" and entry.step.status == "ok":
            for command, check in _bare_checks(entry.text):
                is_for_one_task = check.filters or any(map(_NAMED_FILE.search, check.targets))
                if not is_for_one_task and not _REWRITES_FILES.search(command):
                    runs[check.name][command].append(entry)

    def sessions(steps: Iterable[Entry]) -> int:
        return len({entry.record.session for entry in steps})

    most_used = sorted(runs.values(), key=lambda ways: -sessions(chain(*ways.values())))
    chosen = (min(ways.items(), key=lambda way: (-sessions(way[1]), len(way[0]))) for ways in most_used)
    return [(command, steps[0]) for command, steps in chosen]


def _bare_checks(script: str) -> Iterator[tuple[str, Check]]:
    """Yield each check in a script as a command to run from the project's top, without its pipes and redirections."""
    if not _may_check(script):
        return
    script = _HERE_DOCUMENT.sub(" ", script.replace("\\\n", " "))
    masked = _QUOTED.sub(lambda quoted: "_" * len(quoted[0]), script)
    folder, start = ".", 0
    for end, next_start in (*(found.span() for found in _SEPARATOR.finditer(masked)), (len(script), 0)):
        redirection = _REDIRECTION.search(masked, start, end)
        command = one_line(script[start : redirection.start() if redirection else end])
        start = next_start
        if command.startswith("cd "):
            folder = posixpath.normpath(posixpath.join(folder, command.removeprefix("cd ").strip("\"'")))
        elif checks := checks_in(command):
            command = command if folder == "." else f"cd {folder} && {command}"
            if len(command) <= _LONGEST_PROJECT_CHECK and not _NOT_PORTABLE.search(command):
                yield command, checks[0]


def _check(words: list[str]) -> Check | None:
    """Return the check that one simple command runs, if any."""
    words = [word for word in words if not _ASSIGNMENT.match(word)]
    if not words or any(word in _INSTALLING for word in words[1:3]) or {"--version", "--help"} & set(words):
        return None
    if posixpath.basename(words[0]) in _WRAPPERS:
        words = next((words[at:] for at in range(1, min(len(words), 6)) if _is_known(words[at])), [""])
    if not _is_known(words[0]):
        return None
    program, arguments = posixpath.basename(words[0]), words[1:]
    if program in _TASK_RUNNERS:
        task = next((word for word in arguments[:5] if _TASK.fullmatch(word) or word in _CHECKERS), None)
        if task is None:
            return None
    else:
        task = next((word for word in arguments[:1] if word in _SUBCOMMANDS), "")
    filters = [value for option, value in pairwise(arguments) if option in _FILTERS]
    named = (word for word in arguments if word not in (task, "run", *filters) and not _NO_TARGET.fullmatch(word))
    targets = tuple(word.removeprefix("./").rstrip("./") for word in named)
    return Check(f"{program} {task}".strip(), targets, tuple(filters))


def _may_check(script: str) -> bool:
    """Return whether the script might run a check, judged by its words alone.

    This spares most commands a parse, which matters since every write to the vault rebuilds the briefs.
    """
    words = set(_PROGRAM_NAME.findall(script))
    return ".sh" in script or not (words.isdisjoint(_CHECKERS) and words.isdisjoint(_TASK_RUNNERS))


def _is_known(word: str) -> bool:
    program = posixpath.basename(word)
    return program in _CHECKERS or program in _TASK_RUNNERS or bool(_SCRIPT.fullmatch(program))
