import pytest

from tests.support.dialogue import Dialogue


@pytest.fixture
def talk(tmp_path):
    return Dialogue(tmp_path)
