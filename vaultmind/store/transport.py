"""Talking to a remote through the git program, and so with the user's own credentials and proxies."""

import re
from collections.abc import Mapping, Sequence

from vaultmind.model.errors import UsageError, VaultError
from vaultmind.store.files import remove_when_stale, text_if_present
from vaultmind.store.git import Git, GitError
from vaultmind.store.history import describe, lines_of
from vaultmind.store.repository import Repository

_CREDENTIALS = re.compile(r"(?<=://)[^/@\s]+@")
_ALL_HISTORY = 2**31 - 2  # one more would deepen the code's branches too
_FETCH = ("--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head", "--recurse-submodules=no", "--refmap=")


class RemoteError(VaultError):
    """The remote cannot be reached, or refuses. Nothing local is lost."""


class Remote:
    def __init__(self, repository: Repository, name: str) -> None:
        """`name` is a remote of the repository, a URL or a path."""
        if name.startswith("-") or not name.isprintable():
            raise UsageError(f"{name!r} is not a remote; give a remote's name, a URL or a path.")
        self._repository = repository
        # A push asks after the remote's old tips, which a partial clone would then fetch back.
        self._git = repository.git.with_variables(GIT_NO_LAZY_FETCH="1")
        self.name = name
        self.shown = _CREDENTIALS.sub("", name)

    @property
    def url(self) -> str:
        config = self._repository.config
        url = config.text(f"remote.{self.name}.pushurl") or config.text(f"remote.{self.name}.url", self.name)
        return _CREDENTIALS.sub("", url)

    def refs(self) -> dict[str, str]:
        """Its branches and hand-offs."""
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
        config = self._repository.config
        is_partial = config.flag(f"remote.{self.name}.promisor")
        checked = git.configured({"fetch.fsckObjects": "true", "fetch.writeCommitGraph": "false"})
        # A partial clone may have a branch's commits without its files, which git would then fetch one by one.
        options = ["--no-filter", *["--refetch"] * self._lacks_files(git, wanted)] if is_partial else []
        done = checked.attempt("fetch", *_FETCH, *options, "--stdin", self.name, stdin=lines_of(wanted))
        if done.returncode == 0:
            found = describe(git, list(wanted.values()))
            return {ref: "it moved during the fetch" for ref, (oid, _, _) in zip(wanted, found, strict=True) if not oid}
        if len(wanted) == 1:
            self.refs()  # tells a lost connection from a bad branch
            return dict.fromkeys(wanted, f"git could not fetch it ({_cause(GitError('fetch', done.stderr))})")
        return {ref: why for one in wanted for ref, why in self.fetch(git, {one: wanted[one]}).items()}

    def deepen(self, refs: Sequence[str]) -> None:
        """Bring the whole history of branches that a shallow clone cut off."""
        self._git.run("fetch", *_FETCH, f"--depth={_ALL_HISTORY}", "--stdin", self.name, stdin=lines_of(refs))

    def push(self, updates: Mapping[str, str], listed: Mapping[str, str]) -> None:
        """Set each ref, or with "" delete it, provided that it is still as `listed`. No project hook runs."""
        if not updates:
            return
        for ref in updates:
            tracking = f"refs/remotes/{self.name}/{ref.removeprefix('refs/heads/')}"
            remove_when_stale(self._repository.common_dir / f"{tracking}.lock")
        options = ["--porcelain", "--no-verify", "--no-follow-tags", "--recurse-submodules=no"]
        options += [f"--force-with-lease={ref}:{listed.get(ref, '')}" for ref in updates]
        done = self._git.attempt("push", *options, self.name, *(f"{o}:{ref}" for ref, o in updates.items()))
        if done.returncode:
            rejected = [line.split(b"\t")[-1] for line in done.stdout.splitlines() if line.startswith(b"!")]
            said = [line for line in done.stderr.splitlines() if line.startswith(b"remote: ")]
            error = GitError("push", b" ".join([*rejected[:1], *said[:3]]) or done.stderr)
            if b"stale info" in b"".join(rejected) and self._repository.config.text(f"remote.{self.name}.pushurl"):
                cure = "give the vault a remote that fetches from where it pushes, or that repository's URL,"
                raise self._failure("pushes to another repository than it fetches from", error, cure)
            if rejected:
                raise self._failure("rejected the push", error, "get leave to push and force-push your vault branch")
            raise self._failure("did not take the push", error, "check the network and your access")

    def _lacks_files(self, git: Git, wanted: Mapping[str, str]) -> bool:
        tracked = [f"refs/remotes/{self.name}/{ref.removeprefix('refs/heads/')}" for ref in wanted]
        options = ("--objects", "--missing=print", "--ignore-missing", "--stdin")
        return "\n?" in git.text("rev-list", *options, stdin=lines_of(tracked))

    def _failure(self, what: str, error: GitError, cure: str) -> RemoteError:
        return RemoteError(f"{self.shown} {what} ({_cause(error)}); nothing is lost, so {cure} and sync again.")


def shallow_commits(repository: Repository) -> list[str]:
    return text_if_present(repository.common_dir / "shallow").split()


def _cause(error: GitError) -> str:
    lines = error.stderr.splitlines() or ["no reason given"]
    line = next((line for line in lines if not line.lower().startswith(("warning:", "hint:"))), lines[0])
    return _CREDENTIALS.sub("", " ".join(line.split()).removeprefix("fatal: ").removeprefix("error: ").rstrip("."))
