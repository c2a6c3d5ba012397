"""Our hooks beside other people's, with the real hook managers."""

import os
import shutil
import sysconfig
from pathlib import Path

import pytest

from tests.support.programs import need
from tests.support.tokens import github_token
from vaultmind.store import hooks

CHECKOUT = Path(__file__).parents[3]


def their_scripts(hooked, folder):
    hooked.script(folder / "pre-commit", f'echo their-commit >>"{hooked.log}"')
    hooked.script(folder / "commit-msg", f'echo their-message >>"{hooked.log}"')
    hooked.script(folder / "pre-push", f'echo their-push "$1" "$(cat)" >>"{hooked.log}"')


def commit_set_up(hooked):
    hooked.project.git("add", "-A")
    hooked.project.git("commit", "-qm", "Set up hooks", "--no-verify")


def plain_hooks(hooked):
    their_scripts(hooked, hooked.project.path / ".git/hooks")


def linked_hooks_folder(hooked):
    their_scripts(hooked, hooked.project.path / "githooks")
    shutil.rmtree(hooked.project.path / ".git/hooks")
    (hooked.project.path / ".git/hooks").symlink_to("../githooks")
    commit_set_up(hooked)


def local_hooks_path(hooked):
    their_scripts(hooked, hooked.project.path / "githooks")
    commit_set_up(hooked)
    hooked.project.git("config", "core.hooksPath", "githooks")


def global_hooks_path(hooked):
    their_scripts(hooked, Path.home() / "my hooks")
    hooked.project.git("config", "--global", "core.hooksPath", "~/my hooks")


def framework(hooked):
    their_scripts(hooked, hooked.project.path / "checks")
    hook = (
        "  - {{id: {0}, name: {0}, entry: checks/{0} origin, stages: [{0}],\n"
        "     language: script, always_run: true, pass_filenames: false}}\n"
    )
    events = ("pre-commit", "commit-msg", "pre-push")
    (hooked.project.path / ".pre-commit-config.yaml").write_text(
        "repos:\n- repo: local\n  hooks:\n" + "".join(map(hook.format, events))
    )
    commit_set_up(hooked)
    hooked.project.run(need("pre-commit"), "install", *(f"--hook-type={event}" for event in events))


def husky(hooked):
    their_scripts(hooked, hooked.project.path / ".husky")
    commit_set_up(hooked)
    hooked.project.run(need("husky"))


def lefthook(hooked):
    their_scripts(hooked, hooked.project.path / "checks")
    (hooked.project.path / "lefthook.yml").write_text(
        "pre-commit:\n  commands:\n    a: {run: checks/pre-commit}\n"
        "commit-msg:\n  commands:\n    a: {run: checks/commit-msg}\n"
        "pre-push:\n  commands:\n    a: {run: 'checks/pre-push {1}', use_stdin: true}\n"
    )
    commit_set_up(hooked)
    hooked.project.run(need("lefthook"), "install")


def hook_state(project):
    folder = project.path / ".git"
    files = {
        path.relative_to(folder): (path.read_bytes(), path.stat().st_mode)
        for top in folder.glob("hooks*")
        for path in top.iterdir()
    }
    settings = [line for line in project.git("config", "--list").splitlines() if not line.startswith("vault.")]
    return files, settings, sorted(folder.glob("hooks*")), project.git("status", "--porcelain")


def assert_theirs_run(hooked, *, reads_stdin=True):
    hooked.logged()
    commit = hooked.project.commit("app.py", os.urandom(4).hex())
    hooked.project.git("push", "origin", "main")
    log = hooked.logged()
    assert [log.count(word) for word in ("their-commit", "their-message", "their-push origin")] == [1, 1, 1]
    assert not reads_stdin or f"refs/heads/main {commit} refs/heads/main" in log


@pytest.mark.parametrize(
    "set_up", [plain_hooks, linked_hooks_folder, local_hooks_path, global_hooks_path, framework, husky, lefthook]
)
def test_ours_and_theirs_both_run_and_ours_leave_no_trace(either_git, hooked, set_up):
    project = hooked.project
    set_up(hooked)
    before = hook_state(project)
    hooked.install()
    hooked.install()

    assert hooked.problems() == []
    assert project.git("status", "--porcelain") == ""
    assert hooked.blocks_secret()
    assert hooked.blocks_vault_push()
    assert hooked.wakes_watcher()
    assert_theirs_run(hooked, reads_stdin=set_up is not framework)

    assert hooked.blocks_secret(project.vault_dir)
    project.git("commit", "--allow-empty", "-m", "By hand", cwd=project.vault_dir)
    assert hooked.logged() == ""

    hooks.remove_all(hooked.repository)
    assert hook_state(project) == before


@pytest.mark.parametrize("set_up", [plain_hooks, global_hooks_path, framework, husky, lefthook])
def test_a_manager_installed_later_is_noticed_and_cured(either_git, hooked, set_up):
    hooked.install()
    set_up(hooked)

    if either_git or set_up is framework:
        assert hooked.problems() == []
    else:
        (problem,) = hooked.problems()
        assert "pre-commit, pre-push" in problem
        assert "git vault init" in problem
        hooks.install_vault_hooks(hooked.repository)
        assert hooked.problems() == []
    assert hooked.blocks_secret()
    assert hooked.blocks_vault_push()
    assert_theirs_run(hooked, reads_stdin=set_up is not framework)


def test_husky_may_install_itself_again(hooked):
    husky(hooked)
    hooked.install()
    hooked.project.run("husky")
    assert hooked.blocks_secret()
    assert_theirs_run(hooked)


def test_when_lefthook_installs_itself_again_the_next_command_mends_ours(hooked):
    lefthook(hooked)
    hooked.install()
    for _ in range(2):
        hooked.project.run("lefthook", "install", "--force")
        hooked.vault.nodes.list()
        assert hooked.problems() == []
    assert hooked.blocks_secret()
    assert_theirs_run(hooked)


def test_a_hook_from_before_the_framework_still_runs(hooked):
    hooked.script(hooked.project.path / ".git/hooks/pre-commit", f'echo oldest >>"{hooked.log}"')
    framework(hooked)
    hooked.install()
    hooked.project.commit("app.py", "changed\n")
    assert hooked.logged().split() == ["oldest", "their-commit", "their-message"]


def test_a_kept_hook_keeps_its_name_its_neighbours_and_its_veto(hooked):
    folder = hooked.project.path / ".git/hooks"
    hooked.script(folder / "helper.sh", f'basename "$0" >>"{hooked.log}"; exit 1')
    hooked.script(hooked.project.path / "tools/run", '. "$(dirname "$0")/helper.sh"')
    for event in ("pre-commit", "pre-push"):
        (folder / event).symlink_to("../../tools/run")
    hooked.install()
    assert hooked.project.run("git", "commit", "--allow-empty", "-m", "Empty", check=False).returncode
    assert hooked.project.run("git", "push", "origin", "main", check=False).returncode
    assert hooked.logged().split() == ["pre-commit", "pre-push"]

    hooks.remove_all(hooked.repository)
    assert (folder / "pre-commit").readlink() == Path("../../tools/run")
    assert not folder.with_name("hooks.kept").exists()


def test_their_hooks_path_still_runs_after_the_repository_moves(hooked):
    local_hooks_path(hooked)
    hooked.install()
    hooked.project.path = hooked.project.path.rename(hooked.project.path.with_name("moved [1]"))
    assert_theirs_run(hooked)
    hooked.project.cli("list")
    assert hooked.blocks_secret()
    assert_theirs_run(hooked)


def test_the_frameworks_hook_from_a_clone_of_this_repository(project, home, monkeypatch):
    source = home / "source"
    ignored = shutil.ignore_patterns(".git", ".venv", ".*_cache", ".clients", "node_modules", "__pycache__", "tests")
    shutil.copytree(CHECKOUT, source, ignore=ignored)
    for command in (("init", "-q"), ("add", "-A"), ("commit", "-qm", "Copy")):
        project.git(*command, cwd=source)
    revision = project.git("rev-parse", "HEAD", cwd=source)
    config = f"repos:\n- repo: {source}\n  rev: {revision}\n  hooks: [{{id: vaultmind-scan}}]\n"
    project.commit(".pre-commit-config.yaml", config)
    # The framework builds and installs the package itself; only its dependencies are borrowed.
    monkeypatch.setenv("PYTHONPATH", sysconfig.get_path("purelib"))
    project.run(need("pre-commit"), "install", "--install-hooks")

    (project.path / "settings.py").write_text(f'TOKEN = "{github_token()}"\n')
    project.git("add", "settings.py")
    (project.path / "settings.py").write_text("TOKEN = None\n")
    refused = project.run("git", "commit", "-m", "Add", check=False)
    assert refused.returncode
    assert "settings.py:1" in refused.stderr
    assert github_token() not in refused.stderr
    project.git("commit", "-am", "Add")


def test_a_line_added_to_our_hook_outlives_init_and_uninstall(hooked):
    hooked.install()
    hook = hooked.project.path / ".git/hooks/post-commit"
    hook.write_text(f"{hook.read_text()}echo mine\n")
    hooked.install()
    assert "echo mine" in hook.read_text()
    hooks.remove_all(hooked.repository)
    assert not hook.exists()
    assert "echo mine" in hook.with_suffix(".old").read_text()
