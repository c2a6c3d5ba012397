"""Comparing this checkout with a hand-off, and restoring the hand-off's work in it."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from vaultmind.errors import FormatError
from vaultmind.git.command import Git
from vaultmind.git.diffs import code_git
from vaultmind.git.history import describe_objects, files_at, lines_of
from vaultmind.git.objects import differences, read_objects
from vaultmind.git.restore import MissingCommitError, Restored, Work, restore
from vaultmind.handoff.signed import BUNDLE_FILE, PATCH_FILE, Handoff
from vaultmind.nodes import markdown
from vaultmind.nodes.kinds import CLAIM_TYPES
from vaultmind.nodes.layout import is_node_path
from vaultmind.nodes.node import Node
from vaultmind.text.plain import printable
from vaultmind.vault.open_vault import OpenVault


@dataclass(frozen=True, kw_only=True)
class Drift:
    """How this checkout differs from the one that was handed off. Commits are short id and subject, newest first."""

    is_commit_known: bool  # if not, the other fields are empty until it is fetched
    commits_since: list[str]
    commits_missing: list[str]
    stale_nodes: list[Node]  # live claims about files that differ


def drift_of(worktree: Path, vault_git: Git, handoff: Handoff) -> Drift:
    """Compare the worktree's commit with the one that was handed off."""
    git = code_git(worktree)
    head = git.resolve("HEAD")
    [(then, kind, _)] = describe_objects(git, [handoff.code_commit if handoff.code_commit.isalnum() else "none"])
    if kind != "commit" or not head:
        return Drift(is_commit_known=not handoff.code_commit, commits_since=[], commits_missing=[], stale_nodes=[])
    changed = {change.path for change in differences(git, then, head)}
    return Drift(
        is_commit_known=True,
        commits_since=_subjects(git, head, without=then),
        commits_missing=_subjects(git, then, without=head),
        stale_nodes=_nodes_about(vault_git, handoff.commit, changed),
    )


def nodes_lacking(vault: OpenVault, handoff: Handoff) -> int:
    """Count the hand-off's nodes that this vault does not have."""
    held = set(filter(is_node_path, files_at(vault.git, handoff.commit)))
    return len(held.difference(vault.index.paths()))


def restore_work(worktree: Path, vault_git: Git, handoff: Handoff) -> Restored:
    """Apply the hand-off's branch, commits and patch to the worktree: all of them, or none."""
    bundle, patch = read_objects(vault_git, [f"{handoff.commit}:{file}" for file in (BUNDLE_FILE, PATCH_FILE)])
    work = Work(branch=handoff.code_branch, commit=handoff.code_commit, bundle=bundle or b"", patch=patch or b"")
    try:
        return restore(worktree, work)
    except MissingCommitError:
        raise MissingCommitError(work.commit, left_out=handoff.commits_left_out) from None


def _subjects(git: Git, tip: str, *, without: str) -> list[str]:
    rows = git.text("rev-list", "--format=%h %s", tip, f"^{without}", "--").split("\n")
    return [printable(row) for row in rows[1::2]]


def _nodes_about(git: Git, commit: str, files: set[str]) -> list[Node]:
    """Return the live claims in that commit that concern any of these files of the code."""
    if not files:
        return []
    found = git.attempt("grep", "-lzF", "--no-color", "-f", "-", commit, "--", "*.md", stdin=lines_of(files)).stdout
    paths = list(filter(is_node_path, (entry.partition(":")[2] for entry in os.fsdecode(found).split("\0")[:-1])))
    nodes = []
    for path, content in zip(paths, read_objects(git, [f"{commit}:{p}" for p in paths]), strict=True):
        with suppress(FormatError):
            nodes.append(markdown.parse(markdown.decode(content or b"", path), path))
    stale = (node for node in nodes if node.is_live and node.type in CLAIM_TYPES and not files.isdisjoint(node.files))
    return sorted(stale, key=lambda node: node.created)
