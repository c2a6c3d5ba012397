"""The generated files: the anchors in the vault's folder, and a ready-made brief for each worktree's hooks."""

from functools import cache
from pathlib import Path

from vaultmind.handoff.anchors import anchors
from vaultmind.handoff.following import brief_for, followed_sessions
from vaultmind.handoff.personal import preferences_for, preferences_stamp
from vaultmind.model.catalogue import NodeFilter
from vaultmind.model.identity import digest
from vaultmind.pipeline.vault import OpenVault
from vaultmind.store.files import locked, text_if_present, write_atomically
from vaultmind.store.leftovers import clear_leftovers

BRIEFS_FOLDER = "briefs"
BRIEF_FILE = "Handoff.md"
_PAGES = ("VaultIndex.md", "IntentLog.md", "SessionState.md", BRIEF_FILE)


def refresh_views(vault: OpenVault) -> None:
    """Does nothing while they are current. Personal preferences reach the hooks' briefs, never the vault's folder."""
    state = vault.repository.state_dir
    names = [worktree.name for worktree in vault.repository.code_worktrees()]
    briefs = {name: state / BRIEFS_FOLDER / f"{name}.md" for name in names}
    with locked(state / "views.lock", if_abandoned=lambda: clear_leftovers(vault.repository, vault.folder)):
        personal = preferences_for(vault)
        stamp = f"{digest(vault.tip, *sorted(names))} {preferences_stamp(vault, personal)}"
        files = [*briefs.values(), *(vault.folder / name for name in _PAGES)]
        if text_if_present(state / "views") == stamp and all(file.exists() for file in files):
            return

        @cache
        def brief(sessions: tuple[str, ...], preferences: tuple[str, ...]) -> str:
            return brief_for(vault, sessions, personal=personal if preferences else ()).text

        # An empty file tells the hook that there is nothing to say yet.
        has_content = bool(personal or vault.index.nodes(NodeFilter(for_agent=True), newest=1))
        for name, file in briefs.items():
            sessions = followed_sessions(vault, name)
            _write(file, brief(sessions, tuple(node.id for node in personal)) if has_content else "")
        sessions = followed_sessions(vault, vault.repository.worktree.name)
        for name, text in (anchors(vault.index, sessions) | {BRIEF_FILE: brief(sessions, ())}).items():
            _write(vault.folder / name, vault.scanner.redact(text))
        write_atomically(state / "views", stamp)


def _write(file: Path, text: str) -> None:
    if not file.exists() or text_if_present(file) != text:
        write_atomically(file, text)
