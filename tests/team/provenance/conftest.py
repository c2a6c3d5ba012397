import pytest

from tests.support.coder import Coder, watcher_held


@pytest.fixture
def coder(project, vault, monkeypatch):
    with watcher_held(project):
        yield Coder(project, vault, monkeypatch)
