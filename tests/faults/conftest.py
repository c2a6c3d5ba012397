import pytest

from tests.faults.world import World
from tests.support.programs import need


@pytest.fixture
def world(home):
    """With a vault that holds two turns and an edit."""
    need("ssh-keygen")
    made = World(home)
    made.talk(2)
    made.dev.capture.catch_up()
    made.edit()
    made.dev.capture.catch_up()
    return made
