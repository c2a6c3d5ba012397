"""Making the vault and filling it; and putting it away again, with nothing lost."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from vaultmind.index import database
from vaultmind.model.errors import VaultError
from vaultmind.model.text import plural
from vaultmind.pipeline import capture
from vaultmind.pipeline.vault import OpenVault
from vaultmind.store import removal
from vaultmind.store.branch import has_vault
from vaultmind.store.signing import point_git_at_signers
from vaultmind.upkeep.setup.job import Job
from vaultmind.upkeep.spool import SESSIONS_FOLDER, events, failures, followed, handed
from vaultmind.upkeep.spool.place import CLONE_STAMP
from vaultmind.upkeep.spool.waking import try_lock
from vaultmind.upkeep.watcher import rounds

_DISPOSABLE = (events.FOLDER, failures.FOLDER, followed.FILE, handed.FOLDER, SESSIONS_FOLDER, "briefs", "views")
_WATCHER_PATIENCE_SECONDS = 30


def make(job: Job) -> None:
    with closing(OpenVault(job.repository)) as vault:
        vault.refresh()
        removal.bring_back_set_aside(vault.branch.checkout, job.repository)
        point_git_at_signers(job.repository)
        job.report.done.append(f"The vault is in {vault.folder}, on the branch {vault.branch.name}.")


def import_transcripts(job: Job) -> None:
    state_dir = str(job.repository.state_dir)
    with closing(OpenVault(job.repository)) as vault:
        report = rounds.catch_up(vault, job.progress)
    for work in failures.load(state_dir):
        failures.clear(state_dir, work)
    job.report.advice += report.problems
    if report.new_turns:
        turns, transcripts = plural(report.new_turns, "turn"), plural(report.transcripts, "transcript")
        job.report.done.append(f"Captured {turns} from {transcripts}.")


def save_last_changes(job: Job) -> None:
    """Comes first in an uninstall, since it may refuse."""
    if has_vault(job.repository):
        with closing(OpenVault(job.repository)) as vault:
            vault.refresh()
            _refuse_held_edits(vault)
            capture.catch_up(vault, job.progress)


def put_away(job: Job) -> None:
    repository = job.repository
    if not has_vault(repository):
        return
    with closing(OpenVault(repository)) as vault, _without_watcher(vault), vault.branch.lock():
        vault.settle()
        _refuse_held_edits(vault)
        set_aside = removal.remove_checkout(vault.branch.checkout, repository)
        vault.close()
        database.discard(repository.state_dir / database.FILE_NAME)
        for name in _DISPOSABLE:
            _delete(repository.state_dir / name)
    job.report.done.append(f"Removed {vault.folder}.")
    if set_aside:
        job.report.advice.append(f"Files of that folder that git does not hold are now in {set_aside}.")
    job.report.advice.append(
        f"The branch {vault.branch.name} and the hand-offs are kept, and `git vault init` picks them up again. "
        "Until then nothing stops `git push --all` from publishing that branch."
    )


def _refuse_held_edits(vault: OpenVault) -> None:
    if vault.held_edits:
        raise VaultError(f"The vault was not removed, since an edit would be lost: {vault.held_edits[0].reason}")


@contextmanager
def _without_watcher(vault: OpenVault) -> Iterator[None]:
    """Without its clone stamp the hooks pass the repository by, and a watcher leaves. Any command makes a new stamp."""
    state_dir = vault.repository.state_dir
    deadline = time.monotonic() + _WATCHER_PATIENCE_SECONDS
    while True:
        lock = try_lock(str(state_dir))
        (state_dir / CLONE_STAMP).unlink(missing_ok=True)
        if lock is not None:
            break
        if time.monotonic() > deadline:
            raise VaultError("The watcher is still at work; run `git vault uninstall` again in a minute.")
        time.sleep(0.05)
    try:
        yield
    finally:
        os.close(lock)


def _delete(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)
