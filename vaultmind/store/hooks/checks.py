"""Whether git would really run our hooks."""

from pathlib import Path

from vaultmind.store.clone import BRANCH_SETTING, vault_folder
from vaultmind.store.files import text_if_present
from vaultmind.store.git import Git
from vaultmind.store.hooks import routes, scripts, settings, slots
from vaultmind.store.hooks.installing import STAMP_FILE, stamp_of
from vaultmind.store.hooks.scripts import EVENTS, GATE, hooks_home
from vaultmind.store.repository import Repository

_CURE = "run `git vault init`"
_LOSSES = {
    GATE: "commits are not checked for secrets",
    "pre-push": "a push could publish the vault",
    **dict.fromkeys(("post-commit", "post-merge", "post-rewrite"), "notes lag behind commits"),
}


def needs_mending(repository: Repository) -> bool:
    """True in a new vault, and after a move, a copy, an upgrade or a reinstalled Python. It runs no program."""
    return (
        text_if_present(hooks_home(repository) / STAMP_FILE) != stamp_of(repository)
        or not scripts.is_program_there(repository)
        or any(slots.was_retaken_by_lefthook(routes.default_folder(repository), event) for event in EVENTS)
    )


def problems(repository: Repository) -> list[str]:
    """One sentence for each fault, with its cure."""
    repository.config.reload()
    if not repository.config.text(BRANCH_SETTING) and not repository.config.flag(scripts.GATE_SETTING):
        return []
    if not hooks_home(repository).is_dir():
        return [f"VaultMind's git hooks are not installed; {_CURE}."]
    found = []
    if not scripts.is_program_there(repository) or not scripts.is_runnable(hooks_home(repository) / "launch"):
        found.append(f"The git hooks cannot find the Python that VaultMind was installed with; {_CURE}.")
    code = Git(repository.worktree.path)
    folder = _folder_in_use(code)
    named = _named_events(repository, code)
    if lost := [e for e in scripts.code_events(repository) if e not in named and not _runs(folder, e)]:
        losses = " and ".join(dict.fromkeys(_LOSSES[event] for event in lost))
        found.append(f"Git no longer runs VaultMind's {', '.join(lost)} from {folder}, so {losses}; {_CURE}.")
    vault = vault_folder(repository)
    if Git(vault).resolve("HEAD") and (vault / ".git").is_file() and not _runs(_folder_in_use(Git(vault)), GATE):
        found.append(f"Commits made by hand in {vault} are not checked for secrets; {_CURE}.")
    return found


def _folder_in_use(git: Git) -> Path:
    return Path(git.text("rev-parse", "--path-format=absolute", "--git-path", "hooks"))


def _runs(folder: Path, event: str) -> bool:
    return scripts.is_runnable(slots.slot(folder, event))


def _named_events(repository: Repository, git: Git) -> list[str]:
    if not routes.runs_named_hooks(repository):
        return []
    return [
        event
        for event in EVENTS
        if settings.hook_name(event) in git.attempt("hook", "list", event).stdout.decode(errors="replace").splitlines()
        and scripts.is_runnable(hooks_home(repository) / settings.CODE_FOLDER / event)
    ]
