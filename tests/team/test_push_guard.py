import pytest

from tests.support.coder import Coder, watcher_held
from tests.support.tokens import github_token


@pytest.fixture
def branch(project, vault, home, monkeypatch):
    """The vault's branch, in a project that has notes and two remotes."""
    for remote in ("origin", "private"):
        project.git("init", "-q", "--bare", home / f"{remote}.git")
        project.git("remote", "add", remote, home / f"{remote}.git")
    with watcher_held(project):
        coder = Coder(project, vault, monkeypatch)
        coder.decide("store the keys in Postgres", {"keys.py": "TABLE = 'keys'\n"})
        coder.commit()
        assert coder.note()
        yield project.git("config", "vault.branch")


def refusal(project, *arguments):
    done = project.run("git", "push", *arguments, check=False)
    return done.stderr if done.returncode else ""


def choose(project, remote, mode):
    project.git("config", "vault.remote", remote)
    project.git("config", "vault.syncMode", mode)


def test_nothing_of_the_vault_reaches_a_remote_that_was_not_chosen(project, branch):
    tag = project.json("handoff", "--yes")["tag"]
    choose(project, "private", "plain")
    project.git("branch", "harmless", f"{branch}~1")
    for refspec in (
        "--all",
        "--mirror",
        branch,
        "harmless",
        f"{project.git('rev-parse', branch)}:refs/heads/other",
        f"refs/{tag}:refs/tags/v1",
        f"{tag}^{{commit}}:refs/heads/other",
        "refs/notes/*",
        f"{project.git('rev-parse', 'refs/notes/vault')}:refs/heads/other",
    ):
        assert "not chosen" in refusal(project, "origin", refspec), refspec
    assert project.git("ls-remote", "origin") == ""


def test_an_ordinary_push_starts_no_python(project, branch):
    project.git("tag", "v1")
    (project.path / ".git/vaultmind/hooks/launch").write_text("#!/bin/sh\nexit 1\n")
    assert refusal(project, "origin", "main", "main:other", "--tags") == ""
    assert refusal(project, "origin", ":other") == ""
    assert refusal(project, "origin", branch)


def test_code_that_looks_a_little_like_a_vault_is_pushed(project, branch):
    project.commit("format", "1\n")
    assert refusal(project, "origin", "main:vault/hashicorp") == ""


@pytest.mark.parametrize("by_url", [False, True])
def test_the_plain_remote_takes_the_vault_but_no_secret(project, branch, home, by_url):
    choose(project, "private", "plain")
    remote = home / "private.git" if by_url else "private"
    assert refusal(project, remote, branch) == ""
    (project.vault_dir / "keys.md").write_text(f"token: {github_token()}\n")
    project.git("add", "keys.md", cwd=project.vault_dir)
    project.git("commit", "--no-verify", "-m", "Add", cwd=project.vault_dir)
    assert "keys.md:1" in refusal(project, remote, branch)


def test_the_sealed_remote_takes_nothing_plain_and_others_take_a_public_hand_off(project, branch):
    tag = project.json("handoff", "--yes", "--tag")["tag"]
    choose(project, "private", "sealed")
    assert "unsealed" in refusal(project, "private", branch)
    assert "unsealed" in refusal(project, "private", "--tags")
    assert refusal(project, "origin", "--tags") == ""
    assert tag in project.git("ls-remote", "origin")


def test_the_chosen_remote_is_no_longer_so_at_a_new_address(project, branch):
    choose(project, "origin", "plain")
    project.git("config", "vault.syncUrl", "https://example.com/private.git")
    assert "not chosen" in refusal(project, "origin", branch)
