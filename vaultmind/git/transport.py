"""Talking to a remote through the git program, and so with the user's own credentials and proxies."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

from vaultmind.errors import UsageError, VaultError
from vaultmind.git.command import Git, GitError
from vaultmind.git.config import Config
from vaultmind.git.history import describe_objects, lines_of
from vaultmind.git.repository import Repository
from vaultmind.loopback import no_proxy_variables
from vaultmind.text.patterns import lazy_regex

_CREDENTIALS = lazy_regex(r"(?<=://)[^/@\s]+@")
_FETCH = ("--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head", "--recurse-submodules=no", "--refmap=")
_PROGRESS = lazy_regex(r"(?:Enumerating|Counting|Compressing|Resolving) (?:objects|deltas)|Total \d+ ")
_REASON_LENGTH = 2000
# A pattern for the host's reason for a refusal, and the advice for it. The first match is used.
_HINTS = {
    r"\b(?:un)?sign(?:ed|atures?|ing)\b": "set `commit.gpgSign` and `vault.wrap` to true, with a key the host knows,",
    r"stale info": "let the other push to that branch finish",
    r"non-fast-forward|force[- ]push|rewind": "get permission to force-push your vault branch",
}
# Not a remote's refspecs, mirroring or partial-clone filter: those are about the code.
_REMOTE_SETTINGS = lazy_regex(
    r"(credential|http|https|url|ssh|protocol)\..+|core\.(sshcommand|askpass|gitproxy)"
    r"|remote\..+\.(url|pushurl|proxy|proxyauthmethod|receivepack|uploadpack|vcs|serveroption|gcrypt-.+)"
)


class RemoteError(VaultError):
    """The remote cannot be reached, or refuses. Nothing local is lost."""


class Remote:
    def __init__(self, repository: Repository, name: str) -> None:
        """Refer to a remote by `name`, which is a remote of the repository, a URL or a path."""
        if name.startswith("-") or not name.isprintable():
            raise UsageError(f"{name!r} is not a remote; give a remote's name, a URL or a path.")
        self._repository = repository
        self.name = name
        self.shown = _CREDENTIALS.sub("", name)

    @cached_property
    def _variables(self) -> dict[str, str]:
        return remote_variables(self._repository) | no_proxy_variables(self.url)

    @property
    def _git(self) -> Git:
        repository = self._repository
        return (
            self._with_project_settings(repository.vault_git)
            if repository.vault_git_dir.is_dir()
            else repository.code_git
        )

    def _with_project_settings(self, git: Git) -> Git:
        """Give `git` the project's remotes and credentials, and run it in the project, where relative paths start."""
        return replace(git, folder=self._repository.worktree.path).with_variables(**self._variables)

    @property
    def url(self) -> str:
        config = self._repository.config
        url = config.text(f"remote.{self.name}.pushurl") or config.text(f"remote.{self.name}.url", self.name)
        return _CREDENTIALS.sub("", url)

    def refs(self) -> dict[str, str]:
        """Return the object id of each of the remote's branches and hand-offs, by ref."""
        try:
            patterns = ("refs/heads/*", "refs/handoff/*", "refs/tags/handoff/*")
            rows = self._git.text("ls-remote", "--refs", self.name, *patterns)
        except GitError as error:
            raise self._failure("cannot be reached", error, "check the network and your access") from error
        return {ref: oid for oid, ref in (row.split("\t") for row in rows.splitlines())}

    def fetch(self, git: Git, wanted: Mapping[str, str]) -> dict[str, str]:
        """Fetch these refs' objects and move no ref. Returns the reason for each that did not arrive."""
        if not wanted:
            return {}
        checked = self._with_project_settings(git).configured(
            {"fetch.fsckObjects": "true", "fetch.writeCommitGraph": "false"}
        )
        done = checked.attempt("fetch", *_FETCH, "--stdin", self.name, stdin=lines_of(wanted))
        if done.returncode == 0:
            found = describe_objects(git, list(wanted.values()))
            return {ref: "it moved during the fetch" for ref, (oid, _, _) in zip(wanted, found, strict=True) if not oid}
        if len(wanted) == 1:
            self.refs()  # tells a lost connection from a bad branch
            return dict.fromkeys(wanted, f"git could not fetch it ({_cause(GitError('fetch', done.stderr))})")
        return {ref: why for one in wanted for ref, why in self.fetch(git, {one: wanted[one]}).items()}

    def push(self, updates: Mapping[str, str], listed: Mapping[str, str]) -> None:
        """Set each ref, or with "" delete it, provided that it is still as `listed`. No project hook runs."""
        if not updates:
            return
        options = ["--porcelain", "--no-verify", "--no-follow-tags", "--recurse-submodules=no"]
        options += [f"--force-with-lease={ref}:{listed.get(ref, '')}" for ref in updates]
        done = self._git.attempt("push", *options, self.name, *(f"{o}:{ref}" for ref, o in updates.items()))
        if done.returncode:
            rejected = [line.split(b"\t")[-1] for line in done.stdout.splitlines() if line.startswith(b"!")]
            messages = [line for line in done.stderr.splitlines() if line.startswith(b"remote: ")]
            error = GitError("push", b"\n".join([*rejected[:1], *messages]) if rejected else done.stderr)
            if b"stale info" in b"".join(rejected) and self._repository.config.text(f"remote.{self.name}.pushurl"):
                hint = "give the vault a remote that fetches from where it pushes, or that repository's URL,"
                raise self._failure("pushes to another repository than it fetches from", error, hint)
            if rejected:
                hints = (hint for about, hint in _HINTS.items() if re.search(about, error.stderr, re.IGNORECASE))
                hint = next(hints, "meet that rule, or have your vault branch exempted from it,")
                raise self._failure("rejected the push", error, hint)
            raise self._failure("did not take the push", error, "check the network and your access")

    def _failure(self, what: str, error: GitError, hint: str) -> RemoteError:
        return RemoteError(f"{self.shown} {what} ({_cause(error)}); nothing is lost, so {hint} and sync again.")


def _cause(error: GitError) -> str:
    """Return what git and the host printed as one line, without progress reports and decoration."""
    lines = (" ".join(line.split()) for line in error.stderr.splitlines())
    lines = (line for line in lines if not line.lower().startswith(("warning:", "hint:")))
    lines = (re.sub(r"^(?:(?:remote|fatal|error): ?)+", "", line) for line in lines)
    messages = dict.fromkeys(line for line in lines if re.search(r"[^\W_]", line) and not _PROGRESS.match(line))
    return _CREDENTIALS.sub("", " ".join(messages))[:_REASON_LENGTH].rstrip(".") or "no reason given"


def remote_variables(repository: Repository) -> dict[str, str]:
    """Return the environment that gives git in the vault the project's remotes and credentials.

    These can hold tokens, so they are neither copied to a file nor put on a command line.
    """
    seen = Config(repository.vault_git)
    entries = []
    for key, value in _missing_entries(repository.config.entries, seen.entries):
        if _REMOTE_SETTINGS.fullmatch(key):
            entries.append((key, value))
    first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    variables = {"GIT_CONFIG_COUNT": str(first + len(entries))}
    for number, (key, value) in enumerate(entries, first):
        variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return variables


def _missing_entries(wanted: list[tuple[str, str]], seen: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Return the `wanted` entries that are not in `seen`.

    Some keys are lists, so a global value must not be repeated.
    """
    remaining = list(seen)
    missing: list[tuple[str, str]] = []
    for entry in wanted:
        if entry in remaining and all(key != entry[0] for key, _ in missing):
            remaining.remove(entry)
        else:
            missing.append(entry)
    return missing
