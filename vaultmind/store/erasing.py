"""Taking our own unreachable objects out of the repository, packed ones too.

`git gc --prune=now` would do it, but would also take the code's unreachable objects, which may be someone's only way
back to lost work.
"""

import shutil
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from vaultmind.store.files import text_if_present, write_atomically
from vaultmind.store.git import Git
from vaultmind.store.history import lines_of
from vaultmind.store.objects import read_objects
from vaultmind.store.repository import Repository

_LARGEST_LOOKED_AT = 10_000_000


def drop_refs(repository: Repository, refs: Iterable[str]) -> None:
    """Their reflogs go with them."""
    for ref in refs:
        repository.git.run("update-ref", "--no-deref", "-d", ref)


def expire_reflogs(git: Git, refs: Iterable[str]) -> None:
    for ref in refs:
        git.attempt("reflog", "expire", "--expire=all", "--expire-unreachable=all", ref)  # it may have no reflog


def reflog_of(git: Git, ref: str) -> list[str]:
    return git.attempt("rev-list", "--walk-reflogs", ref, "--").stdout.decode().split()


def vault_commits(git: Git, commits: Sequence[str], sample: str) -> list[str]:
    """Those that are a vault's or a hand-off's, as `sample` is: no code has this very .gitignore."""
    entry = b" .gitignore\0" + bytes.fromhex(git.resolve(f"{sample}:.gitignore") or "00" * 20)
    trees = read_objects(git, [f"{commit}^{{tree}}" for commit in commits])
    return [commit for commit, tree in zip(commits, trees, strict=True) if entry in (tree or b"")]


def erase_strays(repository: Repository, tip: str, is_ours: Callable[[str, bytes], bool]) -> None:
    """Erase the unreachable vault commits, and other unreachable objects that `is_ours` knows by type and content.

    Whatever a ref, a reflog, an index or an unreachable commit of the code holds stays. Safe to repeat after a crash.
    """
    git = repository.git
    journal = repository.state_dir / "erasing"
    # Listed first, so that an object written meanwhile is not taken for unreachable.
    listing = git.text("cat-file", "--batch-all-objects", "--batch-check", "--unordered").splitlines()
    kept = _objects(git, "--all", "--reflog", "--indexed-objects")
    strays = {oid: (kind, int(size)) for oid, kind, size in map(str.split, listing) if oid not in kept}
    roots = [oid for oid, (kind, _) in strays.items() if kind in ("commit", "tag")]
    ours = set(vault_commits(git, roots, tip)) | _chosen(git, roots, strays, is_ours)
    lost_code = [oid for oid in roots if oid not in ours and strays[oid][0] == "commit"]
    kept |= _objects(git, "--no-walk", roots=lost_code)
    doomed = _objects(git, "--no-walk", roots=ours) | set(text_if_present(journal).split())
    orphans = [oid for oid, (_, size) in strays.items() if oid not in doomed and size <= _LARGEST_LOOKED_AT]
    doomed = ((doomed | _chosen(git, orphans, strays, is_ours)) & strays.keys()) - kept
    if doomed:
        write_atomically(journal, lines_of(doomed))
        _erase(repository, doomed)
    journal.unlink(missing_ok=True)


def _chosen(
    git: Git, oids: list[str], strays: dict[str, tuple[str, int]], is_ours: Callable[[str, bytes], bool]
) -> set[str]:
    contents = read_objects(git, oids)
    return {oid for oid, content in zip(oids, contents, strict=True) if is_ours(strays[oid][0], content or b"")}


def _objects(git: Git, *options: str, roots: Iterable[str] = ()) -> set[str]:
    fixed = ("--objects", "--no-object-names", "--missing=allow-any", "--ignore-missing", "--stdin")
    plain = git.with_variables(GIT_NO_REPLACE_OBJECTS="1")
    return set(plain.text("rev-list", *options, *fixed, stdin=lines_of(roots)).split())


def _erase(repository: Repository, doomed: set[str]) -> None:
    git, objects = repository.git, repository.common_dir / "objects"
    # These list objects, and would name missing ones. Git makes them again at its next upkeep.
    (objects / "info/commit-graph").unlink(missing_ok=True)
    shutil.rmtree(objects / "info/commit-graphs", ignore_errors=True)
    for index in sorted(objects.glob("pack/*.idx")):
        rows = git.text("show-index", stdin=index.read_bytes()).splitlines()
        held = [oid for _, oid in sorted((int(row.split()[0]), row.split()[1]) for row in rows)]
        if not doomed.isdisjoint(held):
            _replace_pack(git, index, [oid for oid in held if oid not in doomed])
    for oid in doomed:
        (objects / oid[:2] / oid[2:]).unlink(missing_ok=True)


def _replace_pack(git: Git, index: Path, survivors: list[str]) -> None:
    folder = index.parent
    if survivors:
        options = ("-q", "--delta-base-offset", "--missing=allow-any")
        for name in git.text("pack-objects", *options, str(folder / "pack"), stdin=lines_of(survivors)).split():
            for marker in (index.with_suffix(".keep"), index.with_suffix(".promisor")):
                if marker.exists():
                    shutil.copy(marker, folder / f"pack-{name}{marker.suffix}")
    for listing in folder.glob("multi-pack-index*"):
        shutil.rmtree(listing) if listing.is_dir() else listing.unlink()
    # The index goes last: after a crash, it is what leads us back to the pack.
    for file in sorted(folder.glob(f"{index.stem}.*"), key=lambda file: file == index):
        file.unlink()
