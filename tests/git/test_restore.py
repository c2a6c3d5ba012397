import os
import random
import subprocess
from dataclasses import replace

import pytest

from tests.support.project import Project
from tests.support.tokens import github_token
from vaultmind import VaultError
from vaultmind.git import bundles
from vaultmind.git.diffs import code_git
from vaultmind.git.restore import Restored, Work, restore
from vaultmind.handoff.code import uncommitted_work, unpushed_commits
from vaultmind.secrets import Scanner


def clone(project, path, *options):
    project.git("clone", "-q", *options, f"file://{project.path}", path)
    return Project(path)


@pytest.fixture
def ann(project, home):
    """On a new branch, with one unpushed commit, one edit and one new file."""
    project.commit("lib/old.py", "old\n")
    ann = clone(project, home / "ann")
    ann.git("switch", "-qc", "refunds")
    ann.git("rm", "-q", "lib/old.py")
    ann.commit("pay/refunds.py", "pass\n")
    (ann.path / "app.py").write_text("import refunds\n")
    (ann.path / "notes.txt").write_text("to do\n")
    return ann


@pytest.fixture
def bob(project, home, ann):
    return clone(project, home / "bob")


def work_of(person):
    head = person.git("rev-parse", "HEAD")
    return Work(
        branch=person.git("branch", "--show-current"),
        commit=head,
        bundle=unpushed_commits(person.path, head, Scanner(), included=())._bundle or b"",
        patch=uncommitted_work(person.path, head, Scanner(), written=(), included={"."}).content,
    )


def files(person):
    paths = (path for path in person.path.rglob("*") if ".git" not in path.parts and not path.is_dir())
    return {str(path.relative_to(person.path)): path.read_bytes() for path in paths}


def state(person):
    return files(person), person.git("status", "--porcelain=v2", "--branch", "-uall"), person.git("for-each-ref")


def refused(person, work, reason):
    before = state(person)
    with pytest.raises(VaultError, match=reason):
        restore(person.path, work)
    assert state(person) == before


def test_branch_commits_and_patch_arrive_and_a_second_run_changes_nothing(ann, bob):
    work = work_of(ann)
    assert restore(bob.path, work) == Restored(["app.py", "notes.txt"], "refunds")
    assert state(bob)[:2] == state(ann)[:2]
    bob.git("fsck", "--strict")
    assert restore(bob.path, work) == Restored()
    bob.git("add", ".")
    bob.git("commit", "-qm", "Finish")
    before = state(bob)
    assert restore(bob.path, work) == Restored()
    assert state(bob) == before
    bob.git("switch", "-q", "-")
    assert restore(bob.path, work) == Restored([], "refunds")
    assert state(bob) == before


def test_a_patch_as_the_first_release_wrote_it_is_restored(ann, bob):
    ann.git("reset", "-q", "HEAD^")
    (ann.path / "logo.png").write_bytes(b"\x89PNG\0")
    ann.git("add", "-N", ".")
    patch = ann.run("git", "diff", "--binary", "--full-index", "--no-renames", "HEAD").stdout.encode()
    work = replace(work_of(ann), patch=patch)
    restore(bob.path, work)
    assert files(bob) == files(ann)
    assert restore(bob.path, work) == Restored()


def test_a_run_that_stopped_before_the_patch_is_finished_by_the_next(ann, bob):
    restore(bob.path, replace(work_of(ann), patch=b""))
    assert restore(bob.path, work_of(ann)) == Restored(["app.py", "notes.txt"])


def test_the_user_s_other_changes_stay_and_no_hook_runs(ann, bob):
    (bob.path / "mine.txt").write_text("mine\n")
    bob.git("add", "mine.txt")
    hook = bob.path / ".git/hooks/post-checkout"
    hook.write_text("#!/bin/sh\ntouch ran\n")
    hook.chmod(0o755)
    restore(bob.path, work_of(ann))
    assert files(bob) == files(ann) | {"mine.txt": b"mine\n"}
    assert bob.git("diff", "--cached", "--name-only") == "mine.txt"


@pytest.mark.parametrize("ignored", [False, True])
@pytest.mark.parametrize("path", ["app.py", "notes.txt", "notes.txt/x", "pay/refunds.py", "pay", "lib/old.py"])
def test_a_file_of_the_user_s_in_the_way_stops_everything(ann, bob, path, ignored):
    (bob.path / path).parent.mkdir(exist_ok=True)
    (bob.path / path).write_text("mine\n")
    (bob.path / ".git/info/exclude").write_text("*\n" if ignored else "")
    refused(bob, work_of(ann), f"you have changes in {path};")
    assert bob.run("git", "cat-file", "-e", work_of(ann).commit, check=False).returncode


def test_a_branch_with_other_commits_is_never_moved_and_the_advice_works(ann, bob):
    bob.git("switch", "-qc", "refunds")
    bob.commit("mine.py", "mine\n")
    refused(bob, work_of(ann), "`git branch -m refunds refunds-mine`")
    bob.git("branch", "-m", "refunds", "refunds-mine")
    restore(bob.path, work_of(ann))
    assert files(bob) == files(ann)


def test_a_patch_that_does_not_fit_later_commits_leaves_the_branch_unswitched(ann, bob):
    restore(bob.path, replace(work_of(ann), patch=b""))
    bob.commit("app.py", "other\n")
    bob.git("switch", "-q", "-")
    refused(bob, work_of(ann), "does not fit")


@pytest.mark.parametrize("failing", ["pay/refunds.py", "notes.txt"])
@pytest.mark.parametrize("has_branch", [False, True])
def test_a_failure_while_writing_is_undone(ann, bob, failing, has_branch):
    if has_branch:
        bob.git("branch", "refunds")
    (bob.path / "mine.txt").write_text("mine\n")
    (bob.path / ".git/info/attributes").write_text(f"{failing} filter=broken\n")
    for key, value in (("smudge", "false"), ("clean", "cat"), ("required", "true")):
        bob.git("config", f"filter.broken.{key}", value)
    refused(bob, work_of(ann), "git could not write it")
    bob.git("config", "filter.broken.smudge", "cat")
    assert restore(bob.path, work_of(ann)).switched_to == "refunds"


@pytest.mark.parametrize("committed", [True, False])
def test_a_file_that_cannot_be_removed_is_noticed(ann, bob, committed):
    if not committed:
        ann.git("reset", "-q", "HEAD^")
    (bob.path / "lib").chmod(0o555)
    if os.access(bob.path / "lib", os.W_OK):
        pytest.skip("root can write anywhere")
    refused(bob, work_of(ann), "git could not write it")
    (bob.path / "lib").chmod(0o755)


def test_commits_on_no_branch_and_a_merge_under_way_are_not_left(ann, bob):
    bob.git("switch", "-q", "--detach")
    mine = bob.commit("mine.py", "mine\n")
    refused(bob, work_of(ann), "commits on no branch")
    bob.git("switch", "-q", "-")
    bob.git("merge", "--no-ff", "--no-commit", mine)
    refused(bob, work_of(ann), "a merge is under way")


def test_a_branch_that_is_checked_out_elsewhere_is_not_moved(ann, bob, home):
    bob.git("worktree", "add", "-q", "-b", "refunds", home / "side")
    refused(bob, work_of(ann), "is checked out in")
    restore(home / "side", work_of(ann))
    assert files(Project(home / "side")) == files(ann)


def test_a_clone_that_is_behind_is_told_to_fetch(project, ann, bob):
    project.commit("more.py", "more\n")
    ann.git("fetch", "-q")
    ann.git("merge", "-q", "--no-edit", "origin/HEAD")
    refused(bob, work_of(ann), "run `git fetch`")
    bob.git("fetch", "-q")
    restore(bob.path, work_of(ann))
    assert files(bob) == files(ann)


def test_a_pushed_branch_is_checked_out_with_its_upstream(ann, bob):
    ann.git("push", "-q", "origin", "refunds")
    bob.git("fetch", "-q")
    assert work_of(ann).bundle == b""
    restore(bob.path, work_of(ann))
    assert bob.git("rev-parse", "--abbrev-ref", "@{upstream}") == "origin/refunds"


def test_a_detached_head_stays_detached(ann, bob):
    ann.git("switch", "-q", "--detach")
    restore(bob.path, work_of(ann))
    assert state(bob)[:2] == state(ann)[:2]


@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
def test_a_history_that_was_never_pushed_reaches_an_empty_clone(home, object_format):
    first = Project.create(home / "first", f"--object-format={object_format}")
    first.git("remote", "add", "origin", home / "hub.git")
    first.git("init", "-q", f"--object-format={object_format}", home / "empty")
    (first.path / "app.py").write_text("more\n")
    restore(home / "empty", work_of(first))
    assert state(Project(home / "empty")) == state(first)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_every_kind_of_change_beside_a_secret_arrives_exactly(project, home, newline):
    token = github_token()
    lines = [f"line {n}" for n in range(300)]
    lines.insert(150, f"T = '{token}'")
    for name in ("edited", "moved", "deleted", "shortened"):
        (project.path / name).write_bytes(newline.join([name * 4000, *lines]).encode())
    (project.path / "image").write_bytes(b"\0" + random.Random(109).randbytes(5000))
    project.run("sh", "-c", "echo a > script; echo b > link; git add .")
    project.git("commit", "-qm", "Fixtures")
    ann, bob = clone(project, home / "ann"), clone(project, home / "bob")
    for name, changed in (("edited", [*lines[:151], "é" * 200, *lines[151:], ""]), ("shortened", lines[:151])):
        (ann.path / name).write_bytes(newline.join([name * 4000, *changed]).encode())
    ann.run("sh", "-c", "mv moved renamed; sed -i.bak 's/line 149/x/' renamed; rm deleted *.bak; chmod +x script")
    ann.run("sh", "-c", "ln -sf app.py link; echo more >> image")
    work = work_of(ann)

    restore(bob.path, work)

    assert token.encode() not in work.patch
    assert f"# +{'é' * 200}".encode() in work.patch
    assert state(bob)[:2] == state(ann)[:2]
    assert restore(bob.path, work) == Restored()


def test_a_large_binary_file_is_not_taken_for_a_secret(ann, bob):
    (ann.path / "logo.png").write_bytes(b"\x89PNG\0" + bytes(random.Random(1).choices(range(128, 256), k=100_000)))
    head = ann.git("rev-parse", "HEAD")
    patch = uncommitted_work(ann.path, head, Scanner(), written=(), included={".", "logo.png"})
    assert patch.left_out == {}
    assert Scanner().certify_bytes(patch.content + f"+T = '{github_token()}'\n".encode()) is None
    restore(bob.path, replace(work_of(ann), patch=patch.content))
    assert files(bob) == files(ann)


@pytest.mark.parametrize("branch", ["--force", "a..b", "HEAD", "refs/tags/v1", "origin/HEAD", "@{-1}"])
def test_an_unsafe_branch_name_is_refused(ann, bob, branch):
    refused(bob, replace(work_of(ann), branch=branch), "not a safe name")


@pytest.mark.parametrize("path", ["../outside", ".git/hooks/post-commit"])
def test_a_patch_that_leaves_the_worktree_is_refused(ann, bob, path):
    patch = f"diff --git a/{path} b/{path}\nnew file mode 100755\n--- /dev/null\n+++ b/{path}\n@@ -0,0 +1 @@\n+x\n"
    refused(bob, replace(work_of(ann), patch=patch.encode()), "damaged or unsafe")
    assert not (bob.path / path).exists()


def test_a_bad_bundle_is_refused_and_leaves_no_object(ann, bob):
    work, git = work_of(ann), code_git(ann.path)
    base = ann.git("rev-parse", "HEAD^")
    tree = ann.git("mktree", stdin=f"040000 tree {ann.git('rev-parse', 'HEAD:pay')}\t.git\n")
    into_git = ann.git("commit-tree", "-p", base, "-m", "Bad", tree)
    commit_alone = subprocess.run(
        ["git", "pack-objects", "--stdout"], cwd=ann.path, input=f"{work.commit}\n".encode(), capture_output=True
    ).stdout
    objects = bob.git("count-objects", "-v")
    for bad in (
        replace(work, bundle=b"not a bundle"),
        replace(work, bundle=work.bundle[:-30]),
        replace(work, bundle=work.bundle + bytes(bundles.MAX_BUNDLE_BYTES)),
        replace(work, bundle=work.bundle.partition(b"\n\n")[0] + b"\n\n" + commit_alone),
        replace(work, commit=into_git),
        replace(work, commit=into_git, bundle=bundles.create(git, into_git, [base])),
    ):
        refused(bob, bad, "commits were refused")
    assert bob.git("count-objects", "-v") == objects
