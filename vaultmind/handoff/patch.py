"""The uncommitted code that travels with a hand-off."""

from dataclasses import dataclass, field

from vaultmind.model.text import ScannedBytes
from vaultmind.secrets import Scanner
from vaultmind.store.code import CodeWorktree
from vaultmind.store.files import read_if_present

_FILE_LIMIT = 1_000_000
_PATCH_LIMIT = 10_000_000
_FILES_LIMIT = 500
_SECRET, _LARGE, _FULL = "holds a secret", "is too large", "does not fit in the patch"


@dataclass(frozen=True)
class Patch:
    content: ScannedBytes
    files: list[str] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)  # path to reason


def uncommitted_work(code: CodeWorktree, scanner: Scanner) -> Patch:
    left_out: dict[str, str] = {}
    candidates: list[str] = []
    for path in code.uncommitted_files():
        if reason := _FULL if len(candidates) == _FILES_LIMIT else _objection(code, scanner, path):
            left_out[path] = reason
        else:
            candidates.append(path)
    parts: dict[str, bytes] = {}
    size = 0
    for path, patch in code.patches(candidates):
        # The patch also shows the lines that were removed, which the file no longer holds.
        if scanner.certify_bytes(patch) is None:
            left_out[path] = _SECRET
        elif size + len(patch) > _PATCH_LIMIT:
            left_out[path] = _FULL
        else:
            parts[path] = patch
            size += len(patch)
    named = {str(scanner.redact(path)): reason for path, reason in left_out.items()}
    return Patch(ScannedBytes(b"".join(parts.values())), list(parts), named)


def _objection(code: CodeWorktree, scanner: Scanner, path: str) -> str:
    """A binary patch is compressed, where no scan can see; so the file itself is scanned."""
    file = code.path / path
    if not file.is_symlink() and (file / ".git").exists():
        return "is a repository of its own"
    if file.is_symlink() or not file.is_file():
        return ""
    try:
        if file.stat().st_size > _FILE_LIMIT:
            return _LARGE
        return _SECRET if scanner.certify_bytes(read_if_present(file) or b"") is None else ""
    except PermissionError:
        return "cannot be read"
