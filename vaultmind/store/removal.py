"""Taking the vault's folder and settings out of a repository, while its branch and hand-offs stay."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from vaultmind.model.layout import FORMAT_FILE, GENERATED_FILES
from vaultmind.store import clone
from vaultmind.store.checkout import Checkout, exclusion
from vaultmind.store.files import text_if_present, write_atomically
from vaultmind.store.repository import Repository
from vaultmind.store.signing import ALLOWED_SIGNERS_SETTING, allowed_signers_file

_SET_ASIDE = "set-aside"


def is_tracked(repository: Repository, path: str) -> bool:
    return bool(repository.git.fields("ls-files", "-z", "--", f":(literal){path}"))


def unexclude(repository: Repository, path: str) -> bool:
    """Undo `checkout.exclude`. Returns whether there was anything to undo."""
    file = repository.common_dir / "info/exclude"
    lines = text_if_present(file).splitlines(keepends=True)
    kept = [line for line in lines if line.rstrip("\r\n") != exclusion(path)]
    if kept != lines:
        write_atomically(file, "".join(kept))
    return kept != lines


def remove_checkout(checkout: Checkout, repository: Repository) -> Path | None:
    """Returns where the files went that the branch does not hold, such as an editor's settings; None without any."""
    folder = checkout.folder
    changed = checkout.survey().changed
    held = [path for path in checkout.git.fields("ls-files", "-z") if path not in changed]
    admin = repository.vault_admin_dir()
    # The format file goes first: without it, a command after a crash takes no missing file for a person's deletion.
    (folder / FORMAT_FILE).unlink(missing_ok=True)
    _forget_settings(repository)
    if admin:
        shutil.rmtree(admin)
    for path in (*held, *GENERATED_FILES, ".git"):
        (folder / path).unlink(missing_ok=True)
    for inner, _, _ in os.walk(folder, topdown=False):
        with suppress(OSError):
            os.rmdir(inner)
    aside = None
    if folder.is_dir() and any(folder.iterdir()):
        aside = repository.state_dir / _SET_ASIDE
        shutil.copytree(folder, aside, symlinks=True, dirs_exist_ok=True, copy_function=shutil.move)
        shutil.rmtree(folder.resolve())
    if folder.is_relative_to(repository.main_path):
        unexclude(repository, folder.relative_to(repository.main_path).as_posix())
    return aside


def bring_back_set_aside(checkout: Checkout, repository: Repository) -> None:
    aside = repository.state_dir / _SET_ASIDE
    for entry in list(aside.iterdir()) if aside.is_dir() else []:
        if not os.path.lexists(checkout.folder / entry.name):
            shutil.move(entry, checkout.folder / entry.name)
    with suppress(OSError):
        aside.rmdir()


def _forget_settings(repository: Repository) -> None:
    config = repository.config
    config.unset(clone.BRANCH_SETTING)
    if config.text(clone.FOLDER_SETTING) in ("vault", ".vault", ".vaultmind"):  # else the person chose it
        config.unset(clone.FOLDER_SETTING)
    if config.text(ALLOWED_SIGNERS_SETTING) == str(allowed_signers_file(repository)):
        config.unset(ALLOWED_SIGNERS_SETTING)
