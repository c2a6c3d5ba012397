import stat

import pytest

from tests.support.tokens import github_token
from vaultmind import KeyRefusedError, NotFoundError, UsageError, VaultError
from vaultmind.secrets import scan_for_secrets


def test_a_key_is_shown_once_and_kept_hashed_outside_git(project, vault, home):
    secret = project.cli("key", "create", "nightly", "--type", "ci", "--scope", "note:read,task:manage").stdout.strip()
    key = vault.keys.check(secret)
    assert (key.label, key.type, key.vaults) == ("nightly", "ci", ("project",))
    assert key.scopes == ("note:read", "task:read", "task:manage")
    file = home / ".local/share/vaultmind/keys.json"
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert secret[4:] not in file.read_text() + project.stored_text() + project.cli("key", cwd=home).stdout
    assert [finding.rule for finding in scan_for_secrets(f"try {secret} here")] == ["vaultmind-key"]
    assert project.json("key", "revoke", key.id)["state"] == "revoked"
    with pytest.raises(KeyRefusedError, match="revoked"):
        vault.keys.check(secret)


@pytest.mark.parametrize(
    "options",
    [{"scopes": ["memory:all"]}, {"expires": "2020-01-01"}, {"expires": "soon"}, {"type": "a b"}, {"label": "a/b"}],
)
def test_a_bad_option_makes_no_key(vault, options):
    with pytest.raises(UsageError):
        vault.keys.create(**{"label": "bot"} | options)
    assert vault.keys.list() == []


def test_unknown_vaults_and_shared_labels_are_refused(vault):
    with pytest.raises(NotFoundError, match="vaults create"):
        vault.keys.create("bot", vaults=["reserch"])
    first, _ = (vault.keys.create("bot", expires="90d").key for _ in range(2))
    assert (first.expires - first.created).days == 90
    with pytest.raises(NotFoundError, match="Several"):
        vault.keys.revoke("bot")


def test_a_damaged_file_lets_no_key_in(vault, home):
    secret = vault.keys.create("bot").secret
    (home / ".local/share/vaultmind/keys.json").write_text("[1")
    with pytest.raises(VaultError, match="damaged"):
        vault.keys.check(secret)


@pytest.mark.parametrize("field", ["label", "type"])
def test_a_secret_cannot_name_a_key(vault, field):
    with pytest.raises(UsageError, match="holds a secret"):
        vault.keys.create(**{"label": "bot", field: github_token()})
    assert vault.keys.list() == []


def test_a_removed_vaults_keys_do_not_open_a_later_one_of_its_name(vault):
    vault.vaults.create("acme")
    vault.keys.create("only", vaults=["acme"])
    vault.keys.create("both", vaults=["acme", "project"])
    vault.vaults.remove("acme")
    assert [(key.state, key.vaults) for key in vault.keys.list()] == [("revoked", ()), ("active", ("project",))]
