"""The code that a hand-off includes: a patch of the uncommitted work, and a bundle of the unpushed commits."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from vaultmind.errors import UsageError
from vaultmind.git import bundles, diffs
from vaultmind.git.command import Git, GitError
from vaultmind.git.diffs import Change, State, code_git, scratch_git
from vaultmind.git.history import describe_objects
from vaultmind.git.objects import empty_tree, read_objects
from vaultmind.secrets import Scanner, as_text, fingerprint, scan_for_secrets
from vaultmind.text.patterns import lazy_regex
from vaultmind.text.plain import ScannedBytes, printable, shorten

_MAX_CHANGE_BYTES = 1_000_000  # of one file's patch, and so of a new file
_MAX_FILE_BYTES = 10_000_000
_MAX_PATCH_BYTES = 10_000_000
_MAX_READ_BYTES = 100_000_000
_MAX_FILES = 2000
_MAX_NAMED_IN_FOLDER = 10

_SECRET, _LARGE, _FULL = "holds a secret", "is too large", "does not fit in the patch"
_UNTRACKED, _KEY, _BINARY = "is untracked", "looks like a key file", "is binary"
_NEEDS_CONSENT = (_UNTRACKED, _KEY, _BINARY)


@dataclass(frozen=True)
class Patch:
    """The uncommitted changes in a hand-off, and the files that were left out."""

    content: ScannedBytes
    files: list[str] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)  # path, or folder with a final slash, to reason
    includable: list[str] = field(default_factory=list)  # those of `left_out` that `--include` would add


def included_paths(worktree: Path, names: Iterable[str | os.PathLike[str]]) -> set[str]:
    """Convert the paths given to `--include` to git's form, relative to the top of the worktree."""
    paths = set()
    for name in names:
        full = Path(os.path.normpath(worktree / name))
        full = full.parent.resolve() / full.name
        if not full.is_relative_to(worktree.resolve()):
            raise UsageError(f"{name} is outside this worktree, so it cannot be included; leave it out.")
        paths.add(full.relative_to(worktree.resolve()).as_posix())
    return paths


def uncommitted_work(
    worktree: Path, head: str, scanner: Scanner, *, written: Collection[str], included: Collection[str]
) -> Patch:
    """Return a patch of the tracked edits, and the untracked files that the session has `written` or are `included`."""
    git = code_git(worktree)
    states = diffs.changed_paths(git)
    _require_known(git, included, states)
    left_out: dict[str, str] = {}
    wanted = []
    for path, state in sorted(states.items(), key=lambda item: (item[1] == "untracked", item[0])):
        if state != "deleted" and _is_folder(worktree / path):
            left_out[path] = "is a repository of its own"
        elif state != "deleted" and path not in included and is_key_like(path):
            left_out[path] = _KEY
        elif state == "untracked" and path not in written and not _is_within(path, included):
            left_out[path] = _UNTRACKED
        else:
            wanted.append(path)

    in_lfs = diffs.stored_in_lfs(git, wanted)
    chosen: list[str] = []
    total = 0
    for path in wanted:
        size, reason = _inspect(worktree / path, states[path], is_named=path in included)
        if path in in_lfs and states[path] != "deleted":
            reason = "is stored in Git LFS"
        elif not reason and (len(chosen) == _MAX_FILES or total + size > _MAX_READ_BYTES):
            reason = _FULL
        if reason:
            left_out[path] = reason
        else:
            chosen.append(path)
            total += size

    parts: dict[Change, bytes] = {}
    if chosen:
        with scratch_git(worktree) as scratch:
            parts = _patches(scratch, head or empty_tree(git), scanner, {p: states[p] for p in chosen}, left_out)
    files = sorted({path for change in parts for path in (change.old_path, change.path)})
    named, includable = _summarize_left_out(scanner, left_out)
    content = b"".join(parts[change] for change in sorted(parts, key=lambda change: change.path))
    return Patch(ScannedBytes(content), files, named, includable)


def _require_known(git: Git, included: Collection[str], states: dict[str, State]) -> None:
    for name in included:
        is_uncommitted = any(_is_within(path, [name]) for path in states)
        # A committed file may be named too, since a key file in an unpushed commit needs consent.
        if not is_uncommitted and not git.attempt("rev-list", "-1", "HEAD", "--", f":(literal){name}").stdout:
            raise UsageError(f"{name} cannot be included, since it is missing or git ignores it; check the path.")


def _is_within(path: str, folders: Collection[str]) -> bool:
    return bool(folders) and (path in folders or any(str(parent) in folders for parent in PurePosixPath(path).parents))


def _is_folder(file: Path) -> bool:
    return os.path.isdir(file) and not os.path.islink(file)


def _inspect(file: Path, state: State, *, is_named: bool) -> tuple[int, str]:
    """Return the file's size, and the reason to leave it out, if any."""
    if state == "deleted" or os.path.islink(file):
        return 0, ""
    try:
        if not file.is_file():
            return 0, "cannot be read"
        size = file.stat().st_size
        with file.open("rb") as opened:
            start = opened.read(8000)
    except OSError:
        return 0, "cannot be read"
    if size > (_MAX_FILE_BYTES if state == "tracked" else _MAX_CHANGE_BYTES):
        return size, _LARGE
    return size, _BINARY if state != "tracked" and not is_named and is_binary(start) else ""


def _patches(
    scratch: Git, base: str, scanner: Scanner, states: dict[str, State], left_out: dict[str, str]
) -> dict[Change, bytes]:
    """Return the patches that are safe and fit, in the order of `states`. The others are added to `left_out`."""
    present = [path for path, state in states.items() if state != "deleted"]
    diffs.stage(scratch, base, present=present, deleted=[path for path in states if states[path] == "deleted"])
    rank = {path: place for place, path in enumerate(states)}
    # A file that replaces a folder also removes the files in it, which may not have been chosen.
    patches = sorted(diffs.staged_patches(scratch, base), key=lambda pair: rank.get(pair[0].path, 0))
    blobs = sorted({blob for change, _ in patches if change.new for blob in (change.old, change.new) if blob})
    readable = [blob for blob, _, size in describe_objects(scratch, blobs) if blob and size <= _MAX_FILE_BYTES]
    contents = dict(zip(readable, read_objects(scratch, readable), strict=True))
    parts = {}
    size = 0
    for change, patch in patches:
        safe = _without_secrets(
            scanner, change, patch, contents.get(change.old) or b"", contents.get(change.new) or b""
        )
        if safe is None:
            left_out[change.path] = _SECRET
        elif len(safe) > _MAX_CHANGE_BYTES:
            left_out[change.path] = _LARGE
        elif size + len(safe) > _MAX_PATCH_BYTES:
            left_out[change.path] = _FULL
        else:
            parts[change] = safe
            size += len(safe)
    return parts


def _without_secrets(scanner: Scanner, change: Change, patch: bytes, old: bytes, new: bytes) -> bytes | None:
    """Return the patch in a form that holds no secret, or None if the change itself adds one."""
    if adds_secret(scanner, old, new):
        return None
    # Removed and context lines may hold a secret that was never pushed, so they must not be sent either.
    quotes_key = change.old not in ("", change.new) and is_key_like(change.old_path)
    is_usable = len(patch) <= _MAX_CHANGE_BYTES and not diffs.lacks_content(patch)
    if is_usable and not quotes_key and scanner.certify_bytes(patch) is not None:
        return patch
    if change.changes_type or change.old == change.new:
        return None
    # `git apply` skips these comments. They let a person, the secret scan and `forget` read what the delta adds.
    comments = "".join(f"# +{line}\n" for line in scanner.redact(added_text(old, new)).splitlines())
    return scanner.certify_bytes(diffs.as_delta(patch, old, new) + comments.encode())


def _summarize_left_out(scanner: Scanner, left_out: dict[str, str]) -> tuple[dict[str, str], list[str]]:
    """Return `Patch.left_out` and `Patch.includable`. Many files with one folder and reason get one entry."""
    groups: dict[tuple[str, str], list[str]] = defaultdict(list)
    for path, reason in left_out.items():
        groups[path.partition("/")[0], reason].append(path)
    named: dict[str, str] = {}
    includable = []
    # Files that the user would expect to be included come first, since a report shows only the first few.
    for (_, reason), paths in sorted(groups.items(), key=lambda group: (group[0][1] in _NEEDS_CONSENT, group[0])):
        if len(paths) > _MAX_NAMED_IN_FOLDER:
            folder = str(scanner.redact(f"{posixpath.commonpath(paths)}/"))
            words = f"has {len(paths):,} files, each of which {reason}"
            named[folder] = f"{named[folder]}, and {words}" if folder in named else words
            includable += [folder] if reason == _UNTRACKED else []
            continue
        for path in paths:
            shown = str(scanner.redact(path))
            named[shown] = reason
            includable += [path] if reason in _NEEDS_CONSENT and shown == path else []
    return named, includable


NO_REMOTE = "the repository has no remote"
_COMMITS_TOO_LARGE = "they are too large"
_MAX_TEXT_BYTES = 10_000_000


@dataclass(frozen=True)
class UnpushedCommits:
    """The unpushed commits in a hand-off."""

    subjects: list[str] = field(default_factory=list)  # short id and subject, newest first
    left_out: str = ""  # why the unpushed commits are not included, in words that follow "because"
    _bundle: ScannedBytes | None = field(default=None, repr=False)
    _text: str = field(default="", repr=False)  # their messages and added lines, since a bundle cannot be searched


class _LeftOutError(Exception):
    pass


def unpushed_commits(worktree: Path, head: str, scanner: Scanner, *, included: Collection[str]) -> UnpushedCommits:
    """Bundle the commits that no remote has, or say why they are left out."""
    if not head:
        return UnpushedCommits()
    with scratch_git(worktree) as git:
        try:
            return _bundle_commits(git, head, scanner, included)
        except _LeftOutError as reason:
            return UnpushedCommits(left_out=scanner.redact(str(reason)))
        except GitError:
            return UnpushedCommits(left_out="git could not read all of their objects")


def _bundle_commits(git: Git, head: str, scanner: Scanner, included: Collection[str]) -> UnpushedCommits:
    # With no remote, the whole history would count as unpushed, and its owner has chosen to keep it here.
    if not git.text("remote"):
        raise _LeftOutError(NO_REMOTE)
    commits, bases = bundles.unpushed(git, head)
    if not commits:
        return UnpushedCommits()
    if len(commits) > bundles.MAX_COMMITS:
        raise _LeftOutError(f"there are more than {bundles.MAX_COMMITS}")
    sizes = bundles.object_sizes(git, head, bases)
    if sum(sizes.values()) > bundles.MAX_UNPACKED_BYTES:
        raise _LeftOutError(_COMMITS_TOO_LARGE)
    bundle = bundles.create(git, head, bases)
    if len(bundle) > bundles.MAX_BUNDLE_BYTES:
        raise _LeftOutError(_COMMITS_TOO_LARGE)

    subjects, texts = [], []
    for commit, content in zip(commits, read_objects(git, commits), strict=True):
        message = as_text((content or b"").partition(b"\n\n")[2])
        if scanner.certify(message) is None:
            raise _LeftOutError(f"the message of {commit[:12]} holds a secret")
        subject = printable(message.partition("\n")[0])
        subjects.append(f"{commit[:12]} {shorten(subject, 200)}")
        texts.append(f"commit {commit}\n{message}")
    texts += _check_files(git, commits, sizes, scanner, included)
    # Sharing scans the bundle's bytes for secrets, and a hit there would block the whole hand-off.
    if (scanned := scanner.certify_bytes(bundle)) is None:
        raise _LeftOutError("their bundle seems to hold a secret")
    return UnpushedCommits(subjects, "", scanned, "\n".join(texts))


def _check_files(
    git: Git, commits: list[str], new_objects: Collection[str], scanner: Scanner, included: Collection[str]
) -> list[str]:
    """Check every file version in the commits, even one that was removed again. Returns the lines that each adds."""
    changes = [change for change in bundles.changes_in(git, commits) if change.new]
    for path in dict.fromkeys(change.path for change in changes if not change.old or change.path != change.old_path):
        if scanner.certify(path) is None:
            raise _LeftOutError(f"the name of {path} holds a secret")
    earlier: dict[tuple[str, str], set[str]] = defaultdict(set)  # a merge gives a version more than one
    for change in changes:
        if change.new in new_objects:  # a merge also shows what it took from pushed commits
            earlier[change.path, change.new].update(filter(None, [change.old]))
    for path, _ in earlier:
        if is_key_like(path) and path not in included:
            raise _LeftOutError(f"{path} looks like a key file, and was not named with --include")
    if in_lfs := diffs.stored_in_lfs(git, {path for path, _ in earlier}):
        raise _LeftOutError(f"{min(in_lfs)} is stored in Git LFS")

    blobs = sorted({blob for (_, new), old in earlier.items() for blob in (new, *old)})
    if sum(size for _, _, size in describe_objects(git, blobs)) > 2 * bundles.MAX_UNPACKED_BYTES:
        raise _LeftOutError(_COMMITS_TOO_LARGE)
    contents = {blob: content or b"" for blob, content in zip(blobs, read_objects(git, blobs), strict=True)}
    texts = []
    size = 0
    for (path, blob), old_blobs in earlier.items():
        old = b"\n".join(contents[old_blob] for old_blob in old_blobs)
        texts.append(f"file {printable(path)}\n{added_text(old, contents[blob])}")
        size += len(texts[-1])
        if size > _MAX_TEXT_BYTES:
            raise _LeftOutError(_COMMITS_TOO_LARGE)
        if adds_secret(scanner, old, contents[blob]):
            raise _LeftOutError(f"one of them adds a secret to {path}")
    return texts


_CONTEXT_LINES = 40  # a value is often a secret only because of a name or heading above it
_KEY_NAME = lazy_regex(
    r"""
    .*\.(?:key|pem|p8|p12|pfx|pk8|pkcs12|ppk|der|jks|keystore|keytab|kdbx|gpg|pgp|asc|age|ovpn|env|secrets?|token)
    | .*\.(?:tfvars(?:\.json)?|tfstate(?:\.backup)?|kubeconfig)
    | \.env(?:rc|[._-].*)? | \.dev\.vars
    | id_(?:rsa|dsa|ecdsa|ed25519)[^.]* | .*_(?:rsa|ed25519)
    | [._](?:netrc|npmrc|pypirc|pgpass|my\.cnf|htpasswd|git-credentials|s3cfg|vault[_-]pass.*) | \..*_history
    | kubeconfig
    | \.?(?:(?:.*[._-])?(?:credentials?|secrets?|passwords?|(?:api|private|signing|master)[_-]?keys?)
          | token | client_secret.* | service[_-]?account.*)
      (?:\.(?:json|ya?ml|toml|ini|txt|csv|properties))?
    """,
    re.VERBOSE,
)
_KEY_FOLDERS = frozenset({".ssh", ".gnupg", ".aws", ".kube", ".secrets"})
_HARMLESS_SUFFIXES = (".example", ".sample", ".template", ".dist", ".pub")


def is_key_like(path: str) -> bool:
    """Whether the path looks like a key or credentials file. The content is often random bytes, so it is not read."""
    file = PurePosixPath(path.lower())
    if file.name.endswith(_HARMLESS_SUFFIXES):
        return False
    name = re.sub(r"(?:\.(?:bak|old|orig|backup)|~)$", "", file.name)
    return bool(_KEY_NAME.fullmatch(name)) or not _KEY_FOLDERS.isdisjoint(file.parts[:-1])


def is_binary(content: bytes) -> bool:
    """Whether the content has a NUL or many control characters. Text in an old encoding has neither."""
    start = content[:8000]
    return b"\0" in start or len(re.findall(rb"[\x01-\x08\x0e-\x1a\x1c-\x1f]", start)) * 50 > len(start)


def added_text(old: bytes, new: bytes) -> str:
    """Return the lines of `new` that `old` lacks, or "" for a binary file."""
    if is_binary(new):
        return ""
    known = set(old.splitlines())
    return as_text(b"".join(line + b"\n" for line in new.splitlines() if line not in known))


def adds_secret(scanner: Scanner, old: bytes, new: bytes) -> bool:
    """Whether a secret lies on a line of `new` that `old` lacks."""
    known = set(as_text(old).replace("\r\n", "\n").split("\n"))
    for text in _around_new_lines(as_text(new).replace("\r\n", "\n").split("\n"), known):
        for span in scan_for_secrets(text):
            end = text.find("\n", span.end - 1)
            lines = text[text.rfind("\n", 0, span.start) + 1 : end if end >= 0 else None].split("\n")
            if not known.issuperset(lines) and fingerprint(text[span.start : span.end]) not in scanner.allowed:
                return True
    return False


def _around_new_lines(lines: list[str], known: set[str]) -> Iterator[str]:
    """Yield each run of new lines with its context, and the file's first line, which may be a table's header."""
    runs: list[list[int]] = []
    for number in (number for number, line in enumerate(lines) if line not in known):
        if runs and number - _CONTEXT_LINES <= runs[-1][1]:
            runs[-1][1] = number + _CONTEXT_LINES
        else:
            runs.append([max(1, number - _CONTEXT_LINES), number + _CONTEXT_LINES])
    return ("\n".join([lines[0], *lines[start:end]]) for start, end in runs)
