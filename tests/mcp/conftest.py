import pytest

from tests.support.mcp_clients import Transports


@pytest.fixture
def transports(project, vault):
    """Ways to connect a real MCP client to the project's vault."""
    with Transports(project, vault) as made:
        yield made


@pytest.fixture
def agent(transports):
    """Claude Code, with no key, on a server in this process."""
    return transports.in_process()
