"""Bindings, which record the turns behind a code commit, and this clone's table of them.

A binding is a file in the vault's `bindings/` folder. It is named after its content and never changes, so clones
cannot conflict over it.
"""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime

from vaultmind.errors import FormatError
from vaultmind.git.code_history import Header, History
from vaultmind.git.objects import OBJECT_ID, Difference, differences, read_objects
from vaultmind.git.repository import Repository
from vaultmind.index.bindings import Marks
from vaultmind.index.nodes import Index
from vaultmind.nodes import markdown
from vaultmind.nodes.identity import digest, hash_of
from vaultmind.nodes.layout import is_node_path
from vaultmind.nodes.node import Node
from vaultmind.text.patterns import lazy_regex
from vaultmind.vault.clone import branch_prefixes

FOLDER = "bindings/"
_HEX = lazy_regex(r"[0-9a-f]{12,64}")
_KEY = "provenance"  # under which the index keeps `Progress`
_SEARCH_LIMIT = 5000  # commits, in one search for copies


@dataclass(frozen=True, kw_only=True)
class Binding:
    commit: str
    time: int  # when it was committed, so no copy of it is older
    patch_id: str = ""
    origin: str = ""  # see `origin_of`
    turns: tuple[str, ...] = ()  # their hashes, since an id would hold words of the turn
    branch_patch_id: str = ""  # of the branch that ends in this commit
    branch_turns: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return json.dumps({key: value for key, value in asdict(self).items() if value}, indent=1) + "\n"

    @property
    def path(self) -> str:
        return f"{FOLDER}{datetime.fromtimestamp(self.time, UTC):%Y-%m}/{self.commit}-{digest(self.text)}.json"


def origin_of(header: Header) -> str:
    """Return a hash of what a rebase or cherry-pick keeps even when a conflict changes the patch."""
    return digest("origin", header.author_email, str(header.authored), header.subject)


def parse_binding(content: bytes) -> Binding | None:
    """Parse a binding file, or return None if it is not a valid one: it may come from anyone's clone."""
    try:
        values = json.loads(content)
        ids = {key: values.get(key, "") for key in ("patch_id", "origin", "branch_patch_id")}
        turns, branch_turns = (tuple(values.get(key, ())) for key in ("turns", "branch_turns"))
        binding = Binding(commit=values["commit"], time=values["time"], turns=turns, branch_turns=branch_turns, **ids)
        is_valid = (
            OBJECT_ID.fullmatch(binding.commit)
            and type(binding.time) is int
            and binding.time > 0
            and all(map(_HEX.fullmatch, (*turns, *branch_turns, *(value for value in ids.values() if value != ""))))
        )
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return None
    return binding if is_valid else None


@dataclass
class Progress:
    """How far this clone has read the vault and the code."""

    vault_tip: str = ""
    notes_tip: str = ""
    code_tips: list[str] = field(default_factory=list)  # what they reach is marked, back to the oldest binding
    oldest_binding: int = 0  # its time
    checked: float = 0  # when commits were last looked for
    email: str = ""  # the user's git address at that time
    unread: list[str] = field(default_factory=list)  # new or grown turns that edited files
    waiting: dict[str, list[str]] = field(default_factory=dict)  # turns, each with its files not yet committed


def progress_of(index: Index) -> Progress:
    return Progress(**json.loads(index.remembered(_KEY) or "{}"))


class BindingTable:
    """This clone's table of bindings and commits. It lives in the index, and is updated from what is new.

    Use it within one transaction of the index, and call `save` at the end. `index/bindings.py` explains marks.
    """

    def __init__(self, repository: Repository, index: Index) -> None:
        self.repository = repository
        self.index = index
        self.history = History(repository, branch_prefixes(repository))
        self.marks = Marks(index.connection)
        self.progress = progress_of(index)
        self.stale: set[str] = set()  # commits whose note may have changed

    def save(self) -> None:
        self.index.remember(_KEY, json.dumps(asdict(self.progress)))

    def read_vault(self, tip: str) -> None:
        """Read the bindings, turns and nodes that changed up to this vault commit."""
        git, known = self.repository.vault_git, self.progress.vault_tip
        if known == tip:
            return
        if known and not git.resolve(f"{known}^{{commit}}"):
            known = ""
        changes = differences(git, known, tip)
        if not known:
            self.marks.clear_turns()
            self.progress.notes_tip = ""
        files = [change.new for change in changes if change.path.startswith(FOLDER) and change.is_file]
        for content in read_objects(git, files):
            if binding := parse_binding(content or b""):
                self.add(binding)
        self._read_nodes([change for change in changes if is_node_path(change.path)])
        self.progress.vault_tip = tip

    def add(self, binding: Binding) -> None:
        # A commit's id is a mark too, so its note is ready before this clone has fetched it.
        self.marks.mark_commit(binding.commit, [binding.commit])
        for mark in filter(None, (binding.commit, binding.patch_id, binding.origin)):
            self.marks.mark_turns(mark, binding.turns)
        for mark in filter(None, (binding.branch_patch_id, _tip_mark(binding.commit))):
            self.marks.mark_turns(mark, binding.branch_turns)
        self._mark_notes_stale({*binding.turns, *binding.branch_turns})
        if not self.progress.oldest_binding or binding.time < self.progress.oldest_binding:
            self.progress.oldest_binding, self.progress.code_tips = binding.time, []

    def branch_turns_at(self, tip: str) -> set[str]:
        """Return the turns already bound to the whole branch that ends in this commit."""
        return self.marks.turns_marked(_tip_mark(tip))

    def read_code(self, tips: Iterable[str]) -> None:
        """Mark the commits that are new under these tips, since any of them may be a copy of a bound one."""
        progress, current = self.progress, sorted(set(tips))
        if progress.oldest_binding and current != progress.code_tips:
            self.mark(
                self.history.walk(current, seen=progress.code_tips, since=progress.oldest_binding, limit=_SEARCH_LIMIT)
            )
            progress.code_tips = current

    def mark(self, headers: Iterable[Header]) -> None:
        """Give commits the marks by which a copy is matched to its original."""
        unread = [header for header in headers if _read_mark(header.id) not in self.marks.marks_of(header.id)]
        patch_ids = self.history.patch_ids([header.id for header in unread])
        for header in unread:
            # Only a commit that was made again later can be a copy; a script's commits may share all else.
            origin = origin_of(header) if header.committed != header.authored else ""
            self.marks.mark_commit(header.id, filter(None, (_read_mark(header.id), patch_ids.get(header.id), origin)))
            if self.marks.turns_of(header.id):
                self.stale.add(header.id)

    def _read_nodes(self, changes: list[Difference]) -> None:
        turns = set()
        for change in changes:
            node = self.index.at(change.path)
            if node and node.type == "turn" and self._may_need_binding(node, is_new=not change.old):
                self.progress.unread.append(node.hash)
            elif node and node.turn:
                turns.add(hash_of(node.turn))
        gone = [change for change in changes if change.old and not self.index.at(change.path)]
        for change, content in zip(gone, read_objects(self.repository.vault_git, [c.old for c in gone]), strict=True):
            try:
                former = markdown.parse(markdown.decode(content or b"", change.path), change.path)
            except FormatError:
                continue
            turns.add(hash_of(former.turn or former.id))
        self._mark_notes_stale(turns)

    def _may_need_binding(self, record: Node, *, is_new: bool) -> bool:
        """Whether it is this user's turn, edited files, and did not arrive together with its binding."""
        is_ours = record.author == self.repository.author
        return bool(record.files) and is_ours and not (is_new and self.marks.commits_of(record.hash))

    def _mark_notes_stale(self, turns: Iterable[str]) -> None:
        for turn in turns:
            self.stale |= self.marks.commits_of(turn)


def _tip_mark(commit: str) -> str:
    return f"tip {commit}"


def _read_mark(commit: str) -> str:
    return f"read {commit}"
