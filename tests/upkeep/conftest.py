import pytest

from tests.support.hooked import Hooks, hide_clients
from vaultmind.clients.settings.places import HOOK_PLACES


@pytest.fixture
def hooks(home, project, vault, monkeypatch):
    """Every client's hooks, installed. No watcher starts until the test allows it."""
    hide_clients(home, monkeypatch)
    vault.setup.init(clients=list(HOOK_PLACES))
    installed = Hooks(project)
    installed.keep_watcher_away()
    yield installed
    installed.allow_watcher()
