import pytest

from tests.support.dialogue import Dialogue


@pytest.fixture
def talk(tmp_path):
    dialogue = Dialogue(tmp_path)
    yield dialogue
    dialogue.index.close()
