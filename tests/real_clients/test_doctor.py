import pytest

from tests.real_clients.harness import READY, until

pytestmark = pytest.mark.real_clients


def faults(project):
    return [finding["message"] for finding in project.json("doctor", check=False) if finding["level"] == "fault"]


def test_doctor_sees_that_codex_awaits_approval_and_that_it_outlives_init(clients, home):
    project = clients.project
    [fault] = faults(project)
    assert "Codex skips 5 hooks for want of your approval" in fault
    assert project.cli("doctor", check=False).returncode == 1

    terminal = clients.terminal("codex")
    terminal.approve_codex_hooks()
    terminal.wait_for(READY["codex"])
    until(lambda: (home / ".codex/config.toml").read_text().count("trusted_hash") == 5, terminal.screen)
    project.cli("init", "--yes")

    assert faults(project) == []
    assert "Codex has your approval" in project.cli("doctor").stdout
