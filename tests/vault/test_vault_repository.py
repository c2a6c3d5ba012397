"""The vault is a repository of its own: it leaves the project alone, and works with the project's settings."""

import os
import shutil

import pytest

from tests.support.coder import Coder, watcher_held
from tests.support.programs import need
from tests.support.project import Project
from vaultmind import Vault, VaultError

RULE = ("Never email Quillfeather, they want post.", "Understood.")
ALL_OBJECTS = ("cat-file", "--batch-all-objects", "--batch")


def state_of(project):
    git_dir = project.path / ".git"
    outside = (git_dir / "vault", git_dir / "vaultmind", git_dir / "config")
    files = (p for p in project.path.rglob("*") if p.is_file() and not any(map(p.is_relative_to, outside)))
    return {path: path.read_bytes() for path in files}


@pytest.mark.slow
def test_without_init_no_file_of_the_project_changes_but_its_settings(project, home):
    project.git("init", "-q", "--bare", home / "hub.git")
    project.git("remote", "add", "origin", "../hub.git")
    project.session(RULE)
    (project.path / "app.py").write_text("changed\n")
    before = state_of(project)

    tag = project.json("handoff", "--yes")["tag"]
    project.cli("sync", "origin", "--plain", "--yes", "--share", tag)
    project.cli("why", "app.py")
    project.cli("forget", "--text", "Quillfeather", "--yes")

    assert state_of(project) == before
    assert "refs/heads/vault/dev-" in project.git("ls-remote", "origin")


@pytest.mark.slow
def test_path_and_git(project, home):
    assert project.cli("path").stdout == f"{project.vault_dir}\n"
    assert "no vault yet" in project.cli("git", "log", check=False).stderr
    assert not project.vault_dir.exists()
    project.session(RULE)
    tag = project.json("handoff", "--yes")["tag"]

    assert project.cli("git", "tag", "--list").stdout == f"{tag}\n"
    assert project.cli("git", "-c", "core.abbrev=9", "log", "-1", "--format=%h", "--", "turns").stdout.strip().isalnum()
    assert "Good" in project.cli("git", "verify-tag", tag).stderr
    assert project.cli("git", "rev-parse", "--verify", "nothing", check=False).returncode == 128
    assert project.json("path", cwd=project.vault_dir / "turns") == {"path": str(project.vault_dir)}

    personal = project.cli("path", "--vault", "personal").stdout
    project.cli("add", "--vault", "personal", "fact", "Tabs are wide.")
    assert project.cli("--vault", "personal", "git", "rev-parse", "--show-toplevel").stdout == personal


def test_the_user_is_told_once_that_there_is_no_other_copy(project):
    assert "no other copy" in project.cli("add", "fact", "Exports run nightly.").stderr
    assert project.cli("add", "fact", "Imports run weekly.").stderr == ""
    assert "sync REMOTE --vault personal`" in project.cli("add", "--vault", "personal", "fact", "Tabs are wide.").stderr


def test_the_projects_own_identity_and_key_sign_in_the_vault(project, home):
    project.run(need("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", home / "work")
    settings = {"user.email": "work@example.com", "gpg.format": "ssh", "user.signingKey": "../work"}
    for key, value in (settings | {"commit.gpgSign": "true"}).items():
        project.git("config", key, value)
    project.session(RULE)
    tag = project.json("handoff", "--yes")["tag"]
    project.vault_git("commit", "--allow-empty", "-m", "By hand")

    key = project.run("ssh-keygen", "-lf", home / "work").stdout.split()[1]
    assert project.vault_git("log", "-1", "--format=%ae %GK") == f"work@example.com {key}"
    assert key in project.cli("git", "verify-tag", tag).stderr
    assert set(project.vault_git("log", "--format=%ae").split()) == {"work@example.com", "nobody@vaultmind.invalid"}


def test_the_projects_own_remotes_and_credentials_are_used_and_not_copied(project, home, vault):
    project.git("init", "-q", "--bare", home / "hub.git")
    ssh = project.path / "tools/ssh"
    ssh.parent.mkdir()
    ssh.write_text('#!/bin/sh\n[ "$1" = opensesame ] || exit 255\nfor last; do :; done\nexec sh -c "$last"\n')
    ssh.chmod(0o755)
    project.git("config", "core.sshCommand", "tools/ssh opensesame")
    project.git("config", "ssh.variant", "simple")
    project.git("config", f"url.work.invalid:{home}/.insteadOf", "work:")
    project.git("remote", "add", "--mirror=push", "Work", "work:hub.git")
    project.git("config", "--global", "http.extraHeader", "First: 1")
    project.git("config", "http.extraHeader", "Second: opensesame")
    vault.nodes.add("fact", "Exports run nightly.")

    vault.team.sync(remote="Work", mode="plain")

    assert "Exports run nightly." in Project(home / "hub.git").git("log", "--all", "--patch")
    assert project.cli("git", "config", "--get-all", "http.extraHeader").stdout == "First: 1\nSecond: opensesame\n"
    assert not [path for path in project.vault_dir.rglob("*") if path.is_file() and b"opensesame" in path.read_bytes()]


def test_vault_dir_moves_the_files_there_and_back(project, vault, home):
    node = vault.nodes.add("fact", "Exports run nightly.")
    (project.vault_dir / ".obsidian").mkdir()
    folders = [project.vault_dir]
    for setting, folder in (("memory", project.path / "memory"), ("~/notes", home / "notes"), ("", project.vault_dir)):
        project.git("config", "vault.dir", setting)
        assert vault.nodes.list() == [node]
        assert vault.vaults.path() == folder
        assert (folder / ".obsidian").is_dir()
        assert not (folders[-1] / node.path).exists()
        assert project.git("status", "--porcelain") == project.git("status", "--porcelain", cwd=folder) == ""
        assert project.json("list", cwd=folder)[0]["id"] == node.id
        folders.append(folder)
    assert "memory" not in (project.path / ".git/info/exclude").read_text()


@pytest.mark.parametrize("deletion", ["git clean -qxffd", "rm -r memory/.git memory/facts", "rm -r memory/*"])
def test_a_deleted_vault_dir_comes_back(project, deletion):
    project.git("config", "vault.dir", "memory")
    node = Vault().nodes.add("fact", "Exports run nightly.")
    project.run("sh", "-c", deletion)
    assert Vault().nodes.list() == [node]
    assert (project.path / "memory" / node.path).exists()


def test_a_folder_with_other_files_is_not_taken(project, vault):
    vault.nodes.add("fact", "Exports run nightly.")
    project.commit("docs/guide.md", "Guide\n")
    project.git("config", "vault.dir", "docs")
    with pytest.raises(VaultError, match="holds other files"):
        vault.nodes.list()
    assert os.listdir(project.path / "docs") == ["guide.md"]


def test_a_project_that_is_called_vault_is_no_vault(home):
    project = Project.create(home / "vault")
    assert project.cli("path").stdout.strip() == str(home / "vault/.git/vault")


def test_notes_need_init_and_hold_words_only_when_asked(project, vault, monkeypatch):
    with watcher_held(project):
        coder = Coder(project, vault, monkeypatch)
        coder.decide("bill Quillfeather by post", {"mail.py": "POST = True\n"})
        coder.commit()
        [node] = vault.nodes.list(types=["decision"])
        assert coder.note() == ""
        assert vault.provenance.why("mail.py").reasons[0].nodes == [node]

        vault.setup.init()
        assert coder.note() == f"- decision ({node.short_id})"
        assert "Quillfeather" not in project.git(*ALL_OBJECTS)

        vault.setup.init(note_words=True)
        assert "bill Quillfeather by post" in coder.note()

        project.git("config", "vault.noteWords", "false")
        assert coder.note() == f"- decision ({node.short_id})"
        assert "Quillfeather" not in project.git(*ALL_OBJECTS)
    vault.setup.uninstall()
    assert project.git("for-each-ref", "refs/notes") == ""


def test_forget_reaches_a_hand_off_that_was_copied_to_the_projects_tags(project, vault):
    project.session(RULE)
    tag = vault.handoffs.sign(vault.handoffs.prepare(), under_tags=True).tag
    project.git("verify-tag", tag)
    vault.team.forget(text="Quillfeather")
    assert project.git("tag") == ""
    assert "Quillfeather" not in project.stored_text()


@pytest.mark.parametrize("is_global", [True, False])
def test_a_mistake_in_git_config_is_named_by_its_file_and_line(project, home, is_global):
    file = home / ".gitconfig" if is_global else project.path / ".git/config"
    file.write_text("[vault]\nmode review\n")
    refused = project.run("git-vault", "status", check=False)
    assert (refused.returncode, "bad config line 2 in file" in refused.stderr) == (1, True)


def test_an_old_git_is_refused_before_anything_is_made(project, home, monkeypatch):
    (home / "bin").mkdir()
    old = f'#!/bin/sh\ncase "$*" in *version) echo git version 2.33.8;; *) exec {shutil.which("git")} "$@";; esac\n'
    (home / "bin/git").write_text(old)
    (home / "bin/git").chmod(0o755)
    monkeypatch.setenv("PATH", str(home / "bin"), prepend=os.pathsep)
    refused = project.run("git-vault", "add", "fact", "Exports run nightly.", check=False)
    assert refused.stderr == "VaultMind needs git 2.34 or newer, and this is git 2.33; upgrade git.\n"
    assert not project.vault_dir.exists()


def test_a_locale_that_is_not_utf8(project, monkeypatch):
    project.session(("Never rename the caf\u00e9 module \u2014 ever.", "Understood."))
    with monkeypatch.context() as in_ascii:
        for name, value in {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}.items():
            in_ascii.setenv(name, value)
        assert "caf\u00e9 module \u2014 ever" in project.json("handoff", "--yes")["brief"]
    assert "caf\u00e9 module" in (project.vault_dir / "Handoff.md").read_text()
    assert project.json("status")["problems"] == []
