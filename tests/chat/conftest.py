import pytest

from tests.support.chatting import Sender
from vaultmind.chat.agent import ChatAgent


@pytest.fixture
def told():
    return []


@pytest.fixture
def agent(project, vault, told):
    project.session(
        ("Build the invoice exporter. Never touch the billing tables.", "Understood."),
        ("Let's use Parquet for the export, because it is smaller.", "Done."),
    )
    vault.capture.catch_up()
    made = ChatAgent(vault, tell=told.append)
    yield made
    made.close()


@pytest.fixture
def ann(project, agent):
    sender = Sender("ann", agent)
    project.git("config", "--add", "vault.chat.allow", sender.address)
    return sender
