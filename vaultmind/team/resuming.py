"""Taking up a verified hand-off: how the code has moved since, and its uncommitted work."""

from contextlib import suppress
from dataclasses import dataclass

from vaultmind.handoff.reading import PATCH_FILE, Handoff
from vaultmind.model import markdown
from vaultmind.model.errors import FormatError, VaultError
from vaultmind.model.kinds import CLAIM_TYPES
from vaultmind.model.layout import is_node_path
from vaultmind.model.node import Node
from vaultmind.pipeline.vault import OpenVault
from vaultmind.store import restoring
from vaultmind.store.code import CodeWorktree
from vaultmind.store.history import describe, files_at
from vaultmind.store.objects import differences, read_object, read_objects
from vaultmind.store.repository import Repository

_FILES_NAMED = 5


@dataclass(frozen=True, kw_only=True)
class Drift:
    """How this checkout differs from the one that was handed off. Commits are short id and subject, newest first."""

    is_commit_known: bool  # if not, nothing else can be told until it is fetched
    commits_since: list[str]
    commits_missing: list[str]
    stale_nodes: list[Node]  # live claims about files that differ


def drift_of(repository: Repository, handoff: Handoff) -> Drift:
    git, head = repository.git, CodeWorktree(repository.worktree.path).head
    [(then, kind, _)] = describe(git, [handoff.code_commit if handoff.code_commit.isalnum() else "none"])
    if kind != "commit" or not head:
        return Drift(is_commit_known=not handoff.code_commit, commits_since=[], commits_missing=[], stale_nodes=[])
    changed = {change.path for change in differences(git, then, head)}
    return Drift(
        is_commit_known=True,
        commits_since=restoring.subjects(git, head, without=then),
        commits_missing=restoring.subjects(git, then, without=head),
        stale_nodes=_nodes_about(repository, handoff.commit, changed),
    )


def nodes_lacking(vault: OpenVault, handoff: Handoff) -> int:
    held = set(filter(is_node_path, files_at(vault.branch.git, handoff.commit)))
    return len(held.difference(vault.index.paths()))


def apply_patch(repository: Repository, handoff: Handoff, drift: Drift) -> list[str]:
    """All of it or none. Returns the files that changed."""
    git = repository.git
    patch = read_object(git, f"{handoff.commit}:{PATCH_FILE}")
    if not patch or restoring.is_applied(git, patch):
        return []
    code, branch = CodeWorktree(repository.worktree.path), handoff.code_branch
    # Restored here, the work would also block the switch.
    if drift.commits_missing and branch not in ("", code.branch) and code.has_branch(branch):
        raise VaultError(f"Nothing was applied, because the work is on {branch}; switch to that branch and try again.")
    # The patch itself says what it touches, whatever the manifest lists.
    files = restoring.files_in(git, patch)
    if ours := sorted(set(files) & set(code.uncommitted_files())):
        raise VaultError(
            f"Nothing was applied, because you have changes in {', '.join(ours[:_FILES_NAMED])}; "
            "commit or stash them first."
        )
    if cause := restoring.apply(git, patch):
        commit = handoff.code_commit[:12] or "the commit that it was made on"
        cure = f"switch to {commit}"
        if not drift.is_commit_known:
            cure = f"its code commit {commit} is missing here, so fetch that or have it pushed, switch to it"
        raise VaultError(f"Nothing was applied, because the patch does not fit ({cause}); {cure} and try again.")
    return files


def _nodes_about(repository: Repository, commit: str, files: set[str]) -> list[Node]:
    paths = [path for path in restoring.files_naming(repository.git, commit, files) if is_node_path(path)]
    nodes = []
    for path, content in zip(paths, read_objects(repository.git, [f"{commit}:{p}" for p in paths]), strict=True):
        with suppress(FormatError):
            nodes.append(markdown.parse(markdown.decode(content or b"", path), path))
    stale = (node for node in nodes if node.is_live and node.type in CLAIM_TYPES and not files.isdisjoint(node.files))
    return sorted(stale, key=lambda node: node.created)
