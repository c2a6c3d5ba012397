import json
import os
import re

import pytest

from tests.support.hooked import hide_clients
from vaultmind.hook import events
from vaultmind.install import launcher

pytestmark = pytest.mark.slow


def found(vault, level="fault"):
    return [finding.message for finding in vault.setup.doctor() if finding.level == level]


def test_a_fresh_set_up_is_sound_and_the_check_leaves_no_ref(hooks, project):
    refs = project.git("for-each-ref")
    findings = project.json("doctor")
    assert {finding["level"] for finding in findings} == {"ok"}
    assert {"vault", "identity", "signing", "client-hooks", "git-hooks", "capture"} <= {f["check"] for f in findings}
    assert project.git("for-each-ref") == refs


def test_without_a_vault_it_says_so_and_makes_none(project):
    assert "no vault yet" in project.cli("doctor").stdout
    assert not project.vault_dir.exists()


def test_having_uninstalled_is_no_fault(hooks, project, home):
    hooks.allow_watcher()
    project.cli("uninstall", "--yes")
    (home / ".claude/settings.json").write_text('{"disableAllHooks": true}')
    findings = project.json("doctor")
    assert [each["check"] for each in findings if each["level"] != "ok"] == ["client-hooks", "git-hooks"]


def test_hooks_that_went_missing_after_init_are_a_fault(home, vault, monkeypatch):
    hide_clients(home, monkeypatch)
    vault.setup.init(clients=["claude"])
    (home / ".claude/settings.json").unlink()
    assert found(vault) == ["Claude Code has no hooks; run `git vault init --client claude`."]


def test_a_missing_identity_is_said_once(hooks, project, vault):
    project.git("config", "--global", "--unset", "user.email")
    assert sum("user.email ADDRESS" in message for message in found(vault)) == 1


def test_a_mistyped_mode_is_found(hooks, project, vault):
    project.git("config", "vault.mode", "reveiw")
    [fault] = found(vault)
    assert "vault.mode must be one of" in fault


def test_a_key_that_cannot_sign(hooks, project, vault):
    project.git("config", "gpg.format", "ssh")
    project.git("config", "user.signingKey", "/nowhere/key")
    [fault] = found(vault)
    assert "could not be signed" in fault


def test_stale_hooks_are_found_and_init_mends_them(hooks, vault, home):
    file = home / ".claude/settings.json"
    settings = json.loads(file.read_text())
    del settings["hooks"]["Stop"]
    file.write_text(json.dumps(settings))
    assert found(vault) == [f"Claude Code's hooks in {file} are out of date or incomplete; run `git vault init`."]
    vault.setup.init()
    assert found(vault) == []


def test_hooks_that_are_turned_off_missing_or_unreadable(hooks, vault, home):
    claude = home / ".claude/settings.json"
    claude.write_text(json.dumps(json.loads(claude.read_text()) | {"disableAllHooks": True}))
    (home / ".gemini/settings.json").write_text("{")
    (home / ".cursor/hooks.json").unlink()
    (home / ".copilot/settings.json").write_text('{"disableAllHooks": true}')
    turned_off, unreadable, copilots = found(vault)
    assert "turns Copilot CLI's hooks off" in copilots
    assert "remove `disableAllHooks`" in turned_off
    assert "not valid JSON at line 1" in unreadable
    assert found(vault, "warning") == ["Cursor has no hooks; run `git vault init --client cursor`."]


def test_a_codex_that_gives_no_answer_is_no_approval(hooks, vault, home):
    (home / "programs/codex").symlink_to(home / "programs/false")
    [warning] = found(vault, "warning")
    assert "Codex did not say" in warning


def test_events_that_no_watcher_took(hooks, vault):
    os.utime(events.put(str(hooks.state_dir), events.TURN), (0, 0))
    [fault] = found(vault)
    assert "No watcher took 1 event" in fault


def test_each_hook_is_run_the_way_its_client_runs_it(hooks, vault, monkeypatch):
    template = launcher.template
    monkeypatch.setattr(launcher, "template", lambda client: re.sub(r'"\{ (.*); \}"', r'"\1"', template(client)))
    vault.setup.init()
    assert found(vault) == ["The hook does not get what Cursor sends it; reinstall, then run `git vault init`."]
    assert hooks.spooled() == []


def test_a_personal_account_in_gemini_is_named(hooks, vault, home, monkeypatch):
    file = home / ".gemini/settings.json"
    login = {"security": {"auth": {"selectedType": "oauth-personal"}}}
    file.write_text(json.dumps(json.loads(file.read_text()) | login))
    [warning] = found(vault, "warning")
    assert "no longer serves personal Google accounts" in warning
    monkeypatch.setenv("GOOGLE_CLOUD_PROJECT", "shop")
    assert found(vault, "warning") == []
