"""`sync-claude`: updating the block of lessons in each instruction file."""

import os
import re
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from vaultmind.clients import CLIENTS
from vaultmind.errors import FormatError, UsageError, VaultError
from vaultmind.git.files import read_if_present, write_atomically
from vaultmind.handoff.personal import rules_owner
from vaultmind.knowledge.lessons import block, selection
from vaultmind.nodes.identity import short_id
from vaultmind.nodes.node import Node
from vaultmind.text.patterns import lazy_regex
from vaultmind.vault.open_vault import OpenVault

DEFAULT_BUDGET = 4_000
DEFAULT_CLIENT = "claude"  # whose file `sync-claude` always writes
_LEAST_BUDGET = 400
_LESSON = lazy_regex(r"^- .* \[([0-9a-f]{6})\]$", re.MULTILINE)
_CLIENTS = {name: client for name, client in CLIENTS.items() if client.instruction_file}


@dataclass(frozen=True, kw_only=True)
class LessonSync:
    file: Path
    changed: bool  # or in a dry run, would be
    added: list[str]
    upgraded: list[str]  # reworded, or in the place of a lesson that they supersede
    removed: list[str]
    left_out: int  # too long, said twice, or beyond the budget


def sync(
    vault: OpenVault | None, top: Path | None, clients: Sequence[str], *, budget: int, dry_run: bool
) -> list[LessonSync]:
    """Update the files of the project at `top`, or with none the user's own. With no vault, remove the block."""
    if budget < _LEAST_BUDGET:
        raise UsageError(f"The block needs at least {_LEAST_BUDGET} bytes; give a larger budget.")
    lessons = selection.lessons_of(vault.index, rules_owner(vault), personal=top is None) if vault else []
    chosen = selection.fitted(lessons, vault.scanner, budget - len(f"{block.START}\n\n{block.END}")) if vault else {}
    body = selection.rendered(list(chosen.values()))
    results = []
    writes: dict[Path, bytes] = {}
    for file in dict.fromkeys(_file_of(client, top) for client in clients):
        content = read_if_present(file) or b""
        try:
            old, new = block.block_in(content), block.with_block(content, body)
        except FormatError as error:
            raise FormatError(f"{file} was left alone, since {error}.") from None
        results.append(_compared(file, old, chosen, changed=new != content, left_out=len(lessons) - len(chosen)))
        if new != content:
            writes[file] = new
    if not dry_run:
        for file, new in writes.items():
            _write(file, new)
    return results


def _file_of(client: str, top: Path | None) -> Path:
    """Return the client's instruction file. A symlink may not lead out of the project, nor the user's into one."""
    if client not in _CLIENTS:
        raise UsageError(f"{client!r} has no instruction file; use one of {', '.join(_CLIENTS)}.")
    link = (top or _CLIENTS[client].home()) / _CLIENTS[client].instruction_file
    file = Path(os.path.realpath(link))
    if top and (not file.is_relative_to(top.resolve()) or ".git" in file.relative_to(top.resolve()).parts):
        raise VaultError(f"{link} leads out of the project's files, to {file}; make it a file of the project.")
    if not top and _leads_into_project(file, link):
        raise VaultError(f"{link} is also a project's file, {file}; make it a file of its own.")
    return file


def _leads_into_project(file: Path, link: Path) -> bool:
    """Return whether a user-level instruction file is a symlink to a project's, at its top or in `.claude/`."""
    folder = file.parent.parent if file.parent.name == ".claude" else file.parent
    return (link.is_symlink() or link.parent.is_symlink()) and (folder / ".git").exists()


def _compared(file: Path, old: str, chosen: dict[str, tuple[Node, str]], *, changed: bool, left_out: int) -> LessonSync:
    """Report which lessons the new block adds, upgrades and removes."""
    before = {found[1]: found[0] for found in _LESSON.finditer(old)}
    added: list[str] = []
    upgraded: list[str] = []
    replaced = set()
    for key, (node, line) in chosen.items():
        superseded = set(map(short_id, node.links.get("supersedes", ()))) & before.keys()
        replaced |= superseded
        if before.get(key) != line:
            (upgraded if key in before or superseded else added).append(line[2:])
    removed = [line[2:] for key, line in before.items() if key not in chosen and key not in replaced]
    return LessonSync(file=file, changed=changed, added=added, upgraded=upgraded, removed=removed, left_out=left_out)


def _write(file: Path, content: bytes) -> None:
    status = file.stat() if file.exists() else None
    if status and status.st_nlink > 1:  # replacing the file would break its hard links
        file.write_bytes(content)
    else:
        write_atomically(file, content)
        if status:
            file.chmod(stat.S_IMODE(status.st_mode))


def copies_of(paths: Iterable[str], top: Path | None) -> Iterator[str]:
    """Yield a warning for each instruction file whose block cites these nodes, since `forget` does not rewrite it.

    The files are those of the project at `top`, or with none the user's own.
    """
    citations = tuple(f"[{short_id(PurePosixPath(path).stem)}]" for path in paths)
    reported = set()  # several clients read the same AGENTS.md
    for client in _CLIENTS:
        with suppress(VaultError):  # a file that `sync-claude` would not write to
            [emptied] = sync(None, top, [client], budget=DEFAULT_BUDGET, dry_run=True)
            if emptied.file not in reported and any(lesson.endswith(citations) for lesson in emptied.removed):
                reported.add(emptied.file)
                option = "" if client == DEFAULT_CLIENT else f" --client {client}"
                command = f"git vault sync-claude{option}{'' if top else ' --personal'}"
                yield f"{emptied.file} keeps the words, and agents read it; run `{command}` after forgetting."
