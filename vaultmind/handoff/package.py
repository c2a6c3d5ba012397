"""Making a hand-off: a signed tag on a commit with no parent, which holds what the next agent may see."""

import json
import shlex
import time
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field

from vaultmind.capture.transcripts import problems_of
from vaultmind.errors import StaleEditError, VaultError
from vaultmind.git import tags
from vaultmind.git.code import CodeWorktree
from vaultmind.git.commits import Commit, write_commits
from vaultmind.git.history import describe_objects
from vaultmind.git.objects import differences, read_objects
from vaultmind.handoff.brief import Brief
from vaultmind.handoff.briefs import brief_for
from vaultmind.handoff.code import Patch, UnpushedCommits, uncommitted_work, unpushed_commits
from vaultmind.handoff.sessions import SessionSummary, choose_session, mark_handed_off, session_chain
from vaultmind.handoff.signed import BUNDLE_FILE, COMMITS_FILE, MANIFEST_FILE, PATCH_FILE, Handoff, open_verified
from vaultmind.handoff.views import BRIEF_FILE, overview_pages
from vaultmind.hook import state
from vaultmind.nodes.catalogue import NodeFilter
from vaultmind.nodes.fields import images_of
from vaultmind.nodes.identity import digest
from vaultmind.nodes.kinds import CONFLICTED, WITHHELD_STATUSES
from vaultmind.nodes.layout import FORMAT_VERSION
from vaultmind.secrets import RULES_VERSION, Scanner, SecretHit
from vaultmind.text.plain import ScannedBytes, Scrubbed
from vaultmind.text.times import now
from vaultmind.vault.open_vault import OpenVault
from vaultmind.vault.project_copies import copy_tag_to_project
from vaultmind.vault.signers import sign_tag

_PLACES_NAMED = 5
_HANDOFFS_COMPARED = 3


class SecretFoundError(VaultError):
    """The vault holds a secret, so no hand-off can be signed."""

    hits: list[SecretHit]

    def __init__(self, hits: list[SecretHit]) -> None:
        self.hits = hits
        places = ", ".join(f"{hit.path}:{hit.line} ({hit.rule})" for hit in hits[:_PLACES_NAMED])
        more = f" and {len(hits) - _PLACES_NAMED} more" if len(hits) > _PLACES_NAMED else ""
        files = shlex.join([*dict.fromkeys(hit.path for hit in hits)][:_PLACES_NAMED])
        super().__init__(
            f"The vault holds a secret at {places}{more}; remove it, purge it with `git vault forget {files}`, "
            f"or clear a false alarm with `git config --add vault.allow {hits[0].fingerprint}`."
        )


@dataclass(frozen=True, kw_only=True)
class HandoffDraft:
    """Exactly what a hand-off would hold, for review before it is signed."""

    brief: Brief
    secrets: list[SecretHit]  # any of these blocks it
    patch: Patch
    commits: UnpushedCommits
    pending: int  # nodes left out until they are approved
    conflicted: int  # nodes left out until their merge conflict is resolved
    problems: list[str]  # transcripts and files that could not be read, each with how to fix it
    sessions: tuple[str, ...]  # the one handed off, after those that it continues
    session: SessionSummary | None
    other_sessions: tuple[SessionSummary, ...]  # those that the user may have meant instead
    unread_sessions: int  # older ones, which are read in the background once this is signed
    vault_commit: str
    code_commit: str
    code_branch: str
    _withheld_paths: tuple[str, ...] = field(repr=False)
    _pages: dict[str, str] = field(repr=False)


def prepare(
    vault: OpenVault,
    *,
    session: str | None,
    budget: int,
    note: str = "",
    included: Collection[str] = (),
    unread_sessions: int = 0,
) -> HandoffDraft:
    """Collect what a hand-off would hold, without signing or storing anything."""
    code = CodeWorktree(vault.worktree.path)
    with vault.lock(), ThreadPoolExecutor(1) as background:
        vault.recover()
        worktree = vault.worktree
        choice = choose_session(vault, worktree.name, session)
        sessions = session_chain(vault.index, choice.chosen.id) if choice.chosen else ()
        # Packing the code mostly waits for git, so the brief is built meanwhile.
        packing = background.submit(_packed_code, code, vault.scanner, _files_written(vault, sessions), included)
        unapproved = vault.index.nodes(NodeFilter(statuses=WITHHELD_STATUSES))
        conflicted = vault.index.nodes(NodeFilter(statuses=(), flag=CONFLICTED))
        records = filter(None, map(vault.index.get, {node.turn for node in unapproved}))
        images = {path for node in unapproved for path in images_of(node)}
        brief = brief_for(
            vault, sessions, worktree, budget=budget, note=note, unread_sessions=unread_sessions, names_transcript=False
        )
        pages, secrets = overview_pages(vault.index, sessions, vault.author), find_secrets(vault)
        patch, commits, branch = packing.result()
        return HandoffDraft(
            brief=brief,
            secrets=secrets,
            patch=patch,
            commits=commits,
            pending=sum(node.status == "pending" for node in unapproved),
            conflicted=len(conflicted),
            problems=problems_of(vault),
            sessions=sessions,
            session=choice.chosen,
            other_sessions=choice.alternatives,
            unread_sessions=unread_sessions,
            vault_commit=vault.tip,
            code_commit=code.head,
            code_branch=branch,
            _withheld_paths=tuple(sorted({node.path for node in (*unapproved, *conflicted, *records)} | images)),
            _pages=pages,
        )


def _packed_code(
    code: CodeWorktree, scanner: Scanner, written: Collection[str], included: Collection[str]
) -> tuple[Patch, UnpushedCommits, str]:
    """Return the uncommitted work, the unpushed commits and the branch's name."""
    patch = uncommitted_work(code.path, code.head, scanner, written=written, included=included)
    return patch, unpushed_commits(code.path, code.head, scanner, included=included), code.branch


def sign(vault: OpenVault, draft: HandoffDraft, *, under_tags: bool) -> Handoff:
    """Sign what was reviewed. Turns captured since then are for the next hand-off."""
    repository, git = vault.repository, vault.git
    with vault.lock():
        vault.recover()
        if secrets := draft.secrets or find_secrets(vault):
            raise SecretFoundError(secrets)
        has_moved = draft.vault_commit != vault.tip
        if has_moved and not git.succeeds("merge-base", "--is-ancestor", draft.vault_commit, vault.tip):
            raise StaleEditError("The vault's history changed after this hand-off was prepared; prepare it again.")
        withheld = vault.index.nodes(NodeFilter(statuses=WITHHELD_STATUSES))
        since = [f"{draft.vault_commit}:{node.path}" for node in withheld if node.path not in draft._withheld_paths]
        if any(oid for oid, _, _ in describe_objects(git, since)):
            raise StaleEditError("A node of this hand-off was held back after it was prepared; prepare it again.")
        name = _unused_name(vault)
        brief = draft.brief.text if isinstance(draft.brief.text, Scrubbed) else vault.scanner.redact(draft.brief.text)
        contents = Commit(f"Hand off {name.removeprefix(tags.PREFIX)}", _contents(vault, draft, name, brief))
        commit = write_commits(repository, [contents], base=draft.vault_commit, parents=[])
        message = Scrubbed(f"VaultMind hand-off\n\n{brief.rstrip()}\n")  # this heading can make no secret of it
        tag = sign_tag(repository, name, commit, message)
        handoff = open_verified(repository, name, tag)
        under_tags = under_tags or vault.settings.handoff_refs.get() == "refs/tags"
        tags.create_ref(git, name, tag.id)
        if under_tags:
            copy_tag_to_project(repository, name, tag.id)
        if draft.session:
            mark_handed_off(vault.index, draft.session)
            state.mark_handed_off(str(vault.paths.folder), draft.session.id)
    return handoff


def already_signed(vault: OpenVault, draft: HandoffDraft) -> Handoff | None:
    """Return the one of this clone's latest hand-offs that has the draft's brief, manifest and patch, verified."""
    git, files = vault.git, (BRIEF_FILE, MANIFEST_FILE, PATCH_FILE)
    own = [(name, ref) for name, ref in tags.handoff_refs(git).items() if name.endswith(f"-{vault.clone_id}")]
    for name, ref in reversed(own[-_HANDOFFS_COMPARED:]):
        brief, manifest, patch = (content or b"" for content in read_objects(git, [f"{ref}:{file}" for file in files]))
        texts = (vault.scanner.redact(text).encode() for text in (draft.brief.text, _manifest(draft, name)))
        if (brief, manifest, patch) == (*texts, draft.patch.content):
            with suppress(VaultError):  # one that does not verify can be signed anew
                return open_verified(vault.repository, name, tags.read_tag(git, ref))
    return None


def _files_written(vault: OpenVault, sessions: tuple[str, ...]) -> set[str]:
    turns = vault.index.nodes(NodeFilter(types=("turn",), statuses=(), sessions=sessions)) if sessions else []
    return {file for turn in turns for file in turn.files}


def _unused_name(vault: OpenVault) -> str:
    taken = tags.handoff_refs(vault.git)
    while True:
        moment = now()
        name = f"{tags.PREFIX}{moment:%Y%m%dT%H%M%S}.{moment.microsecond // 1000:03}Z-{vault.clone_id}"
        if name not in taken:
            return name
        time.sleep(0.001)


def _manifest(draft: HandoffDraft, name: str) -> str:
    manifest = {
        "format": FORMAT_VERSION,
        "tag": name,
        "vault_commit": draft.vault_commit,
        "code_commit": draft.code_commit,
        "code_branch": draft.code_branch,
        "sessions": draft.sessions,
        "commits": draft.commits.subjects,
        "commits_left_out": draft.commits.left_out,
        "patch_files": draft.patch.files,
        "patch_left_out": [{"path": path, "reason": reason} for path, reason in draft.patch.left_out.items()],
        "pending_left_out": draft.pending,
        "conflicted_left_out": draft.conflicted,
    }
    return json.dumps(manifest, indent=2) + "\n"


def _contents(
    vault: OpenVault, draft: HandoffDraft, name: str, brief: Scrubbed
) -> dict[str, Scrubbed | ScannedBytes | None]:
    """Return the hand-off's changes to the vault's tree: its own files added, and the withheld nodes removed."""
    texts = {**draft._pages, MANIFEST_FILE: _manifest(draft, name)}
    contents: dict[str, Scrubbed | ScannedBytes | None] = dict.fromkeys(draft._withheld_paths)
    contents |= {path: vault.scanner.redact(text) for path, text in texts.items()} | {BRIEF_FILE: brief}
    if draft.commits._bundle:
        contents |= {BUNDLE_FILE: draft.commits._bundle, COMMITS_FILE: vault.scanner.redact(draft.commits._text)}
    return contents | ({PATCH_FILE: draft.patch.content} if draft.patch.content else {})


_LAST_CLEAN_SCAN_KEY = "gate"


def find_secrets(vault: OpenVault) -> list[SecretHit]:
    """Return the secrets in the vault's files, committed or not. Files found clean under the same rules are skipped."""
    git, scanner, tip = vault.git, vault.scanner, vault.tip
    rules = digest(RULES_VERSION, *sorted(vault.scanner.allowed))
    scanned_with, _, clean = vault.index.remembered(_LAST_CLEAN_SCAN_KEY).partition(" ")
    since = clean if scanned_with == rules and (clean == tip or git.resolve(f"{clean}^{{commit}}")) else ""
    files = [change for change in differences(git, since, tip) if change.is_file] if since != tip else []
    contents = read_objects(git, [file.new for file in files])
    hits = []
    for file, content in zip(files, contents, strict=True):
        hits += scanner.locate_in_name(file.path) + scanner.locate(content or b"", file.path)
    if not hits and since != tip:
        vault.index.remember(_LAST_CLEAN_SCAN_KEY, f"{rules} {tip}")
    return list(dict.fromkeys([*(hit for edit in vault.held_edits for hit in edit.secrets), *hits]))
