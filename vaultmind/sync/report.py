"""What the user is shown about a sync: a preview of what it would send, and a report of what it did."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from vaultmind.capture.connector.contradictions import contradicts
from vaultmind.git.history import describe_objects, files_at, revisions
from vaultmind.git.objects import Difference
from vaultmind.git.repository import Repository
from vaultmind.git.transport import Remote
from vaultmind.index.nodes import Index
from vaultmind.nodes.catalogue import NodeFilter
from vaultmind.nodes.kinds import CONFLICTED
from vaultmind.nodes.layout import is_attachment_path, is_node_path
from vaultmind.nodes.node import Node
from vaultmind.sync.branches import Mode, remembered_mode
from vaultmind.sync.channel import Refusal
from vaultmind.sync.members import Member
from vaultmind.sync.trust import Teammate
from vaultmind.vault.open_vault import OpenVault


@dataclass(frozen=True, kw_only=True)
class SyncPreview:
    """What a sync would send."""

    remote: str
    url: str
    mode: Mode | None  # None until it is chosen for this remote
    branch: str = ""  # empty where there is no vault yet
    nodes: dict[str, int] = field(default_factory=dict)  # by type, of every status
    rejected: int = 0  # how many of those nodes are rejected
    attachments: int = 0
    bytes: int = 0
    commits: int = 0


def preview_without_vault(repository: Repository, remote: Remote) -> SyncPreview:
    return SyncPreview(remote=remote.shown, url=remote.url, mode=remembered_mode(repository, remote))


def preview(vault: OpenVault, remote: Remote) -> SyncPreview:
    """Count what a sync would send, without contacting the remote."""
    git = vault.git
    files = files_at(git, vault.tip)
    tallies = vault.index.tallies()
    nodes: Counter[str] = Counter()
    for tally in tallies:
        nodes[tally.type] += tally.nodes
    return SyncPreview(
        remote=remote.shown,
        url=remote.url,
        mode=remembered_mode(vault.repository, remote),
        branch=vault.branch_name,
        nodes=dict(nodes),
        rejected=sum(tally.nodes for tally in tallies if tally.status == "rejected"),
        attachments=sum(map(is_attachment_path, files)),
        bytes=sum(size for _, _, size in describe_objects(git, list(files.values()))),
        commits=len(revisions(git, [vault.tip])),
    )


_DECISIONS = NodeFilter(types=("decision",))
_NEIGHBOURS = 16
_NEWEST_COMPARED = 500


@dataclass(frozen=True, kw_only=True)
class News:
    """What a sync changed in this vault."""

    added: int  # nodes
    changed: int
    removed: int
    conflicts: list[Node]  # all that are unresolved, also from earlier syncs
    contradictions: list[tuple[Node, Node]]  # live decisions of two authors, of which one has just arrived


def summarize_changes(index: Index, changes: Sequence[Difference]) -> News:
    """Count the changed nodes, and find the conflicts and the decisions that contradict another author's."""
    nodes = [change for change in changes if is_node_path(change.path)]
    arrived = {change.path for change in nodes}
    decisions = [node for node in index.nodes(_DECISIONS) if node.path in arrived] if arrived else []
    pairs = {}
    for node in decisions[-_NEWEST_COMPARED:]:
        for other in index.similar(node.text, _DECISIONS, limit=_NEIGHBOURS):
            if other.author != node.author and contradicts(node, other):
                older, newer = sorted((node, other), key=lambda decision: (decision.created, decision.id))
                pairs[older.id, newer.id] = older, newer
    return News(
        added=sum(not change.old for change in nodes),
        changed=sum(bool(change.old and change.new) for change in nodes),
        removed=sum(not change.new for change in nodes),
        conflicts=index.nodes(NodeFilter(statuses=(), flag=CONFLICTED)),
        contradictions=list(pairs.values()),
    )


@dataclass(frozen=True, kw_only=True)
class SyncReport:
    """What a sync did."""

    remote: str
    mode: str
    pushed: bool
    merged: list[str]  # the clones whose branches had changes
    news: News
    trusted: list[Teammate]  # keys that were trusted for the first time
    refused: list[Refusal]
    locked: list[str]  # sealed branches that do not include your key yet
    members_added: list[Member]
    members_removed: list[Member]
    purged: bool  # a teammate's `forget` was applied here
    renamed: list[str]  # your own files, which had the path of one that a teammate forgot
    unpurged: list[str]  # branches that hold something forgotten until their owners sync
    unwrapped_for: list[str]  # clones too old to read a wrapped branch, so ours was pushed unwrapped
