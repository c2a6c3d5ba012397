"""Putting our git hooks in, and taking them out."""

import shutil

from vaultmind.store.clone import vault_folder
from vaultmind.store.files import locked, write_atomically
from vaultmind.store.hooks import routes, scripts, settings, slots
from vaultmind.store.hooks.scripts import EVENTS, GATE, GATE_SETTING, RELAY, hooks_home
from vaultmind.store.repository import Repository

STAMP_FILE = "stamp"


def install_vault_hooks(repository: Repository) -> None:
    """Install or mend every hook that this repository should have. Safe to repeat."""
    with locked(repository.state_dir / "hooks.lock"):
        repository.config.reload()
        home, route, events = hooks_home(repository), routes.route_for(repository), scripts.code_events(repository)
        scripts.record_program(repository)
        scripts.fill_folder(home, {name: name for name in scripts.HELPERS})
        scripts.fill_folder(home / settings.VAULT_FOLDER, {name: name for name in (GATE, "pre-push", "post-commit")})

        own = {event: event for event in events if route != "slots"}
        relayed = dict.fromkeys(routes.relayed_hooks(repository), RELAY) if route == "relay" else {}
        scripts.fill_folder(home / f"{settings.CODE_FOLDER}.kept", {hook: RELAY for hook in relayed if hook in own})
        scripts.fill_folder(home / settings.CODE_FOLDER, relayed | own)
        for event in EVENTS:
            place = slots.occupy if route == "slots" and event in events else slots.vacate
            place(routes.default_folder(repository), event)
        settings.write_settings(repository, route)
        write_atomically(home / STAMP_FILE, stamp_of(repository))


def install_gate(repository: Repository) -> None:
    """Block secrets in the code's commits too."""
    repository.config.set(GATE_SETTING, "true")
    install_vault_hooks(repository)


def remove_all(repository: Repository) -> None:
    """Leave the repository's hooks as they would be had we never come."""
    for event in EVENTS:
        slots.vacate(routes.default_folder(repository), event)
    settings.remove_settings(repository)
    repository.config.unset(GATE_SETTING)
    if hooks_home(repository).exists():
        shutil.rmtree(hooks_home(repository))


def stamp_of(repository: Repository) -> str:
    """What the installed files depend on."""
    places = (repository.common_dir, vault_folder(repository), repository.vault_admin_dir())
    return "".join(f"{part}\n" for part in (scripts.shipped_version(), *places))
