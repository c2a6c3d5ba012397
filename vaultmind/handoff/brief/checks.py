"""Which commands check the work: tests, linters, type checkers and builds."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from vaultmind.handoff.brief.history import Entry

_CHECKERS = frozenset(
    [
        "bats",
        "biome",
        "ctest",
        "eslint",
        "flake8",
        "golangci-lint",
        "jest",
        "mocha",
        "mypy",
        "nox",
        "phpunit",
        "playwright",
        "pre-commit",
        "pylint",
        "pyright",
        "pytest",
        "rspec",
        "rubocop",
        "ruff",
        "shellcheck",
        "staticcheck",
        "tox",
        "tsc",
        "unittest",
        "vitest",
    ]
)
_TASK_RUNNERS = frozenset(
    [
        "bazel",
        "bun",
        "cargo",
        "composer",
        "dart",
        "deno",
        "dotnet",
        "flutter",
        "go",
        "gradle",
        "gradlew",
        "just",
        "make",
        "mise",
        "mix",
        "mvn",
        "mvnw",
        "node",
        "npm",
        "nx",
        "pnpm",
        "rake",
        "sbt",
        "swift",
        "task",
        "turbo",
        "xcodebuild",
        "yarn",
        "zig",
    ]
)
_WRAPPERS = frozenset(
    [
        "bash",
        "bundle",
        "bunx",
        "do",
        "env",
        "npx",
        "pipenv",
        "poetry",
        "python",
        "python3",
        "sh",
        "then",
        "time",
        "timeout",
        "uv",
        "uvx",
    ]
)
_TASK = re.compile(r"(?:--)?(?:tests?|lint|check|type-?check|build|vet|clippy|verify|e2e)(?:[:-][\w:-]+)?")
_SCRIPT = re.compile(r"(?:.*[-_])?(?:tests?|lint|check)(?:[-_].*)?\.sh")
_INSTALLING = ("add", "get", "install", "remove", "uninstall")
_NOT_A_COMMAND = re.compile(r"<<-?\s*['\"]?(\w+).*?(?:^\s*\1$|\Z)|\"[^\"]*\"|'[^']*'", re.DOTALL | re.MULTILINE)
_SEPARATOR = re.compile(r"&&|\|\||[;|\n()]")
_ASSIGNMENT = re.compile(r"\w+=")


def checks_in(command: str) -> list[str]:
    """The checks that a shell command runs, each named by its program and task, such as `go test`."""
    simple_commands = _SEPARATOR.split(_NOT_A_COMMAND.sub(" ", command))
    return list(filter(None, (_check(words.split()) for words in simple_commands)))


def latest_checks(entries: Iterable[Entry]) -> list[Entry]:
    """The last run of each check that came to an end or is still running, the latest first."""
    latest: list[Entry] = []
    seen: set[str] = set()
    for entry in reversed(list(entries)):
        if entry.step and entry.step.kind == "run" and entry.step.status != "refused":
            names = set(checks_in(entry.text))
            latest += [entry] if names - seen else []
            seen |= names
    return latest


def _check(words: list[str]) -> str:
    names = [PurePosixPath(word).name for word in words if not _ASSIGNMENT.match(word)]
    if not names or any(word in _INSTALLING for word in names[1:3]) or {"--version", "--help"} & set(names):
        return ""
    if names[0] in _WRAPPERS:
        names = next((names[at:] for at in range(1, min(len(names), 6)) if _is_known(names[at])), [""])
    program, *arguments = names
    if program in _TASK_RUNNERS:
        task = next((word for word in arguments[:5] if _TASK.fullmatch(word) or word in _CHECKERS), "")
        return task and f"{program} {task}"
    return program if _is_known(program) else ""


def _is_known(program: str) -> bool:
    return program in _CHECKERS or program in _TASK_RUNNERS or bool(_SCRIPT.fullmatch(program))
