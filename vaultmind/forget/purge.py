"""Moving the vault to a rewritten history, and deleting every local copy of the old one."""

import json
import shutil
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path

from vaultmind import provenance
from vaultmind.capture.model_scribe import state as model_state
from vaultmind.errors import VaultError
from vaultmind.forget.rewrite import affected_versions
from vaultmind.git import tags
from vaultmind.git.command import Git
from vaultmind.git.files import text_if_present, user_data_dir, write_atomically
from vaultmind.git.history import files_at, refs_under, revisions, versions
from vaultmind.git.maintenance import prune
from vaultmind.git.objects import read_objects
from vaultmind.git.repository import Repository
from vaultmind.handoff.signed import COMMITS_FILE, MANIFEST_FILE, PATCH_FILE
from vaultmind.index import bookmarks
from vaultmind.index.turn_queue import SqliteQueue
from vaultmind.nodes.layout import GENERATED_FILES
from vaultmind.text.patterns import lazy_regex
from vaultmind.text.times import EPOCH
from vaultmind.vault import reindex, tombstones
from vaultmind.vault.open_vault import OpenVault
from vaultmind.vault.paths import state_paths
from vaultmind.vault.project_copies import remove_refs_from_project, vault_commits
from vaultmind.vault.quarantine import Quarantine, quarantined
from vaultmind.vault.team_state import SEALED_COPIES, TeamState, editing_state, save_state
from vaultmind.vault.tombstones import Forgotten

# Git writes these when a person runs it in the vault. They can hold a message or name an old commit.
_GIT_SCRATCH_FILES = ("ORIG_HEAD", "COMMIT_EDITMSG", "MERGE_MSG", "AUTO_MERGE", "FETCH_HEAD")
_LOGS_IN_DATA_FOLDER = ("crash.log", "schedule/*/log")
_ENDS_IN_CLONE_NAME = lazy_regex(r"/[a-z0-9-]+-[0-9a-f]{6}$")


def advance(vault: OpenVault, quarantine: Quarantine, tip: str) -> None:
    """Move the branch, the folder and the index to a commit in quarantine. The caller holds the vault's lock."""
    if tip != (old := vault.tip):
        quarantine.admit([tip], [old])
        vault.move_branch(old, tip)
        with vault.index.transaction():
            reindex.catch_up(vault.index, vault.git, vault.scanner, tip)


def advance_and_purge(vault: OpenVault, quarantine: Quarantine, state: TeamState, tip: str) -> list[str]:
    """Move to a rewritten history and delete the copies of the old one. Returns the hand-offs that were deleted."""
    write_atomically(vault.paths.purge_marker, "")
    advance(vault, quarantine, tip)
    return _delete_copies(vault, state)


def finish_purge(vault: OpenVault) -> None:
    """Finish a purge that was interrupted."""
    with quarantined(vault.repository), editing_state(vault.repository) as state, vault.lock():
        if vault.paths.purge_marker.exists():
            vault.recover()
            _delete_copies(vault, state)


def remove_fetched_branches(repository: Repository) -> None:
    """Delete the vault branches that a plain `git fetch` copied into the project, with their objects."""
    remove_refs_from_project(repository, vault_refs_in_project(repository, "refs/remotes/"))


# Finding the copies


def affected_handoffs(git: Git, forgotten: Forgotten, refs: Mapping[str, str]) -> list[str]:
    """Return the names of the hand-offs that hold something forgotten. `refs` maps each name to its ref or tag."""
    opened = {}
    for name, ref in refs.items():
        try:
            tag = tags.read_tag(git, ref)
        except VaultError:
            continue  # not a hand-off, though named like one
        opened[name] = tag, files_at(git, tag.commit)
    affected = affected_versions(git, forgotten, {file for _, files in opened.values() for file in files.items()})
    return [
        name
        for name, (tag, files) in opened.items()
        if not affected.isdisjoint(files.items()) or _has_words_outside_nodes(git, forgotten, tag)
    ]


def _has_words_outside_nodes(git: Git, forgotten: Forgotten, tag: tags.TagObject) -> bool:
    """Whether a hand-off's message, generated pages, manifest or code has forgotten words."""
    files = [f"{tag.commit}:{name}" for name in (PATCH_FILE, COMMITS_FILE, MANIFEST_FILE, *GENERATED_FILES)]
    contents = (tag.payload, *read_objects(git, files))
    message, patch, commits, manifest, *pages = ((content or b"").decode(errors="replace") for content in contents)
    # The code may go on using words that the vault has forgotten, so only later tombstones apply to it.
    later = forgotten.since(tag.time)
    from_code = (patch, commits, _text_in_json(manifest))
    return any(later.clean_text(text, tag.time) != text for text in from_code) or any(
        forgotten.clean_text(text, tag.time) != text for text in (message, *pages)
    )


def affected_user_refs(vault: OpenVault, forgotten: Forgotten) -> list[str]:
    """Return the refs that a person made in the vault's repository and that hold something forgotten."""
    git = vault.git
    ours = (tags.TAGS_ROOT + tags.PREFIX, SEALED_COPIES)
    theirs = [ref for ref in refs_under(git) if ref != vault.branch_ref and not ref.startswith(ours)]
    return [ref for ref in theirs if affected_versions(git, forgotten, versions(revisions(git, [ref])))]


def affected_uncommitted_files(vault: OpenVault, forgotten: Forgotten) -> list[Path]:
    """Return the uncommitted edits and editors' own files, such as Obsidian's trash, that hold something forgotten."""

    def is_affected(file: Path) -> bool:
        text = file.read_text(errors="replace")
        return forgotten.is_mentioned_in(_text_in_json(text) if file.suffix == ".json" else text)

    hidden = [entry for entry in vault.folder.glob(".*") if entry.is_dir() and entry.name != ".git"]
    files = [vault.folder / edit.path for edit in vault.held_edits]
    files += [file for folder in hidden for file in folder.rglob("*") if file.suffix in (".md", ".json")]
    return [file for file in files if file.is_file() and is_affected(file)]


def vault_refs_in_project(repository: Repository, root: str) -> list[str]:
    """Return the project's refs under `root` that are copies of a vault's branch, judged by name and content."""
    git = repository.code_git
    return vault_commits(git, [ref for ref in refs_under(git, root) if _ENDS_IN_CLONE_NAME.search(ref)])


def _text_in_json(text: str) -> str:
    """Return the keys and values of a JSON document without its escapes, or the text itself if it is not JSON."""
    try:
        return "\n\n".join(tombstones.strings_in(json.loads(text, object_pairs_hook=list)))
    except (ValueError, RecursionError):
        return text


# Deleting the copies


def _delete_copies(vault: OpenVault, state: TeamState) -> list[str]:
    """Delete or clean all that may hold what is forgotten, and return the deleted hand-offs. Safe to repeat."""
    repository, git = vault.repository, vault.git
    forgotten = tombstones.from_index(vault.index)
    handoffs = tags.handoff_refs(git)
    affected = affected_handoffs(git, forgotten, handoffs)
    # A shared hand-off that is no longer here cannot be checked, so it is withdrawn too.
    state.withdrawn = sorted({*state.withdrawn, *affected, *(name for name in state.shared if name not in handoffs)})
    state.shared = [name for name in state.shared if name not in state.withdrawn]
    save_state(repository, state)
    vault.clean_up()  # a stale lock would keep a reflog from expiring, and a temporary file may hold the words

    copied_tags = [ref for name, ref in tags.handoff_refs(repository.code_git).items() if name in state.withdrawn]
    remove_refs_from_project(repository, [*copied_tags, *vault_refs_in_project(repository, "refs/remotes/")])
    for ref in (*(handoffs[name] for name in affected), *refs_under(git, SEALED_COPIES)):
        git.run("update-ref", "-d", ref)
    _clean_folder(vault, forgotten)
    _clean_logs(repository, forgotten)
    _save_tombstones_outside_clone(vault, state)
    _rebuild_index(vault, forgotten)
    provenance.rebuild_notes(vault)

    for ref in (vault.branch_ref, "HEAD"):
        git.attempt("reflog", "expire", "--expire=all", "--expire-unreachable=all", ref)  # it may have no reflog
    for name in _GIT_SCRATCH_FILES:
        (repository.vault_git_dir / name).unlink(missing_ok=True)
    prune(repository)
    vault.paths.purge_marker.unlink()
    return affected


def _save_tombstones_outside_clone(vault: OpenVault, state: TeamState) -> None:
    """Copy the tombstones to where a fresh clone finds them, so that it neither captures nor fetches the words."""
    repository = vault.repository
    folders = [tombstones.team_folder(repository, url) for url in state.reached]
    contents = tombstones.files_in(vault.git, vault.tip).values()
    tombstones.save_copies([*tombstones.project_folders(repository), *folders], contents)


def _clean_folder(vault: OpenVault, forgotten: Forgotten) -> None:
    """Delete the forgotten files that have uncommitted changes, the generated pages and the ready-made briefs."""
    checkout = vault.checkout
    changed = checkout.worktree_status().changed
    listed = [path for path in changed if forgotten.lists_path(path) and checkout.read(path) is not None]
    for path in listed:
        checkout.write(path, None)
    checkout.restage(listed)
    checkout.purge_index()
    for name in GENERATED_FILES:
        (vault.folder / name).unlink(missing_ok=True)
    shutil.rmtree(vault.paths.briefs, ignore_errors=True)


def _rebuild_index(vault: OpenVault, forgotten: Forgotten) -> None:
    """Replace the index file, since deleted rows stay in SQLite's full-text segments and write-ahead log."""
    marks = bookmarks.load(vault.index)
    vault.renew_index()
    with vault.index.transaction():
        reindex.catch_up(vault.index, vault.git, vault.scanner, vault.branch.tip())
        for path, mark in marks.items():
            bookmarks.save(vault.index, path, tombstones.blanked_bookmark(forgotten, mark))


def _clean_logs(repository: Repository, forgotten: Forgotten) -> None:
    """Take the words out of our logs, traces, saved prompts and the model's queue."""
    clean = partial(forgotten.clean_text, written=EPOCH)  # all of it was written before the tombstones
    for file in _log_files(repository):
        text = text_if_present(file)
        kept = _without_affected_records(text, clean) if file.suffix == ".jsonl" else clean(text)
        if kept != text:
            write_atomically(file, kept, mode=0o600)
    if model_state.has_used_a_model(repository):
        SqliteQueue(state_paths(repository).model_state).reword(clean)


def _without_affected_records(json_lines: str, clean: Callable[[str], str]) -> str:
    """Drop whole lines, since blanking a sentence would break the JSON."""
    return "\n".join(line for line in json_lines.split("\n") if clean(text := _text_in_json(line)) == text)


def _log_files(repository: Repository) -> Iterator[Path]:
    yield from state_paths(repository).free_text_files()
    for pattern in _LOGS_IN_DATA_FOLDER:
        yield from user_data_dir().glob(pattern)
