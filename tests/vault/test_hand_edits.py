import pytest

from tests.support.tokens import github_token
from vaultmind import StaleEditError


@pytest.fixture
def node(vault):
    return vault.nodes.add("fact", "Exports run nightly.")


@pytest.fixture
def file(project, node):
    return project.vault_dir / node.path


def uncommitted(project):
    return project.vault_git("status", "--porcelain")


def test_an_edit_is_committed_as_written_and_credited(project, vault, node, file):
    file.write_text(file.read_text().replace("status:", "# keep\nowner: ops\nstatus:") + "By zeppelin.\n")
    [hit] = vault.lookup.search("zeppelin")
    assert (hit.node.id, hit.node.edited_by, hit.node.extra) == (node.id, "Dev", {"owner": "ops"})
    assert "# keep\nowner: ops\n" in file.read_text()
    assert uncommitted(project) == ""


def test_new_line_ends_are_no_edit(project, vault, node, file):
    file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    assert vault.nodes.get(node.id) == node
    assert uncommitted(project) == ""


def test_new_and_deleted_files_are_taken_in(project, vault, file):
    file.unlink()
    (project.vault_dir / "notes/ops").mkdir(parents=True)
    (project.vault_dir / "notes/ops/Run book.md").write_text("Restart twice.\n")
    assert [(node.type, node.title) for node in vault.nodes.list()] == [("note", "Run book")]
    assert uncommitted(project) == ""


@pytest.mark.parametrize("kind", ["secret", "broken"])
def test_a_bad_edit_is_named_and_left_untouched_while_work_goes_on(project, vault, node, file, kind):
    token = github_token()
    edited = file.read_text() + token if kind == "secret" else file.read_text().replace("status: active", "status: [")
    file.write_text(edited)
    vault.nodes.add("fact", "Imports run weekly.")
    [problem] = vault.capture.status().problems
    assert node.path in problem
    assert file.read_text() == edited
    assert token not in problem + project.git("cat-file", "--batch-all-objects", "--batch")


@pytest.mark.parametrize(
    ("name", "text", "fix"),
    [
        ("Untitled.md", "", "write its text"),
        ("Blank.md", "\r\n", "write its text"),
        ("TABS.MD", "No tabs.", "lower case"),
    ],
)
def test_a_new_file_that_is_empty_or_misnamed_makes_no_rule(project, vault, node, name, text, fix):
    (project.vault_dir / "constraints").mkdir()
    (project.vault_dir / "constraints" / name).write_text(text)
    [problem] = vault.capture.status().problems
    assert name in problem
    assert fix in problem
    assert vault.nodes.list() == [node]


def test_a_new_rule_gets_its_author_and_date(project, vault, node):
    (project.vault_dir / "constraints").mkdir()
    (project.vault_dir / "constraints/tabs.md").write_text("Never use tabs.\n")
    rule = vault.nodes.get("constraints/tabs.md")
    assert (rule.author, rule.created >= node.created) == ("Dev", True)


def test_a_symlink_is_never_followed(project, vault, node, home):
    (home / "private.md").write_text("Zeppelin diary.\n")
    (project.vault_dir / "facts/link.md").symlink_to(home / "private.md")
    assert vault.nodes.list() == [node]


def test_a_commit_by_hand_keeps_our_nodes_and_is_indexed(project, vault, node):
    (project.vault_dir / "facts/mine.md").write_text("Imports run weekly.\n")
    project.vault_git("add", "facts/mine.md")
    project.vault_git("commit", "-qm", "Mine", "--no-verify")
    assert {found.text for found in vault.nodes.list()} == {node.text, "Imports run weekly."}


def test_an_edit_of_a_stale_copy_is_refused(vault, node):
    vault.nodes.update(node.id, text="Exports run hourly.")
    with pytest.raises(StaleEditError):
        vault.nodes.update(node.id, text="Exports run weekly.", revision=vault.nodes.revision(node))
    assert vault.nodes.get(node.short_id).title == "Exports run hourly."


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ('"Exports run nightly."', "Exports run hourly."),
        ("Exports run\n  nightly.", "Exports run hourly."),
        ("Jobs", "Jobs"),
    ],
)
def test_a_title_follows_the_text_unless_it_was_chosen(vault, node, file, title, expected):
    head, _, body = file.read_text().rpartition("---")
    file.write_text(head.replace('"Exports run nightly."', title) + "---" + body.replace("nightly", "hourly"))
    assert vault.nodes.get(node.id).title == expected


def test_a_deleted_node_stays_deleted_when_its_turn_grows(project, vault):
    transcript = project.session(("Never log card numbers. Always use tabs.", None))
    vault.capture.catch_up()
    (project.vault_dir / vault.lookup.search("card", types="constraint")[0].node.path).unlink()
    project.session((None, "Understood."), append_to=transcript)
    assert vault.capture.catch_up().updated_turns == 1
    assert [node.text for node in vault.nodes.list(types="constraint")] == ["Always use tabs."]
    assert uncommitted(project) == ""


def test_a_deleted_turn_record_stays_deleted_when_its_transcript_is_read_again(project):
    transcript = project.session(("Look at the invoices.", "Done."), ("Look at the refunds.", "Done."))
    [record] = [hit for hit in project.json("search", "invoices") if hit["type"] == "turn"]
    (project.vault_dir / record["path"]).unlink()
    project.session(("Look at the taxes.", "Done."), append_to=transcript)
    for _ in range(2):
        project.cli("import")
        titles = sorted(node["title"] for node in project.json("list", "--type", "turn"))
        assert titles == ["Look at the refunds.", "Look at the taxes."]
        for file in (project.path / ".git/vaultmind").glob("index.sqlite*"):
            file.unlink()


def test_a_moved_node_stays_when_its_turn_grows(project, vault):
    transcript = project.session(("Never log card numbers.", None))
    vault.capture.catch_up()
    file = project.vault_dir / vault.nodes.list()[0].path
    file.rename(file.parent.parent / file.name)
    project.session((None, "Understood."), append_to=transcript)
    vault.capture.catch_up()
    assert [node.path for node in vault.nodes.list()] == [f"constraints/{file.name}"]


@pytest.mark.parametrize(
    ("line", "key"), [("state: doing", "state"), ("Priority: hihg", "priority"), ("brief: dorp", "brief")]
)
def test_a_mistyped_keyword_is_named_and_its_file_left_untouched(project, vault, node, line, key):
    file, text = project.vault_dir / "facts/login.md", f"---\ntype: task\n{line}\n---\nFix the login.\n"
    file.write_text(text)

    [problem] = vault.capture.status().problems
    assert f"facts/login.md is not stored, since its {key} is not one of" in problem
    assert file.read_text() == text


def test_a_stored_keyword_that_is_not_known_blocks_no_later_edit(project, vault, node):
    file = project.vault_dir / "facts/login.md"
    file.write_text("---\ntype: task\nstate: doing\n---\nFix the login.\n")
    project.vault_git("add", "facts/login.md")
    project.vault_git("commit", "-qm", "Mine", "--no-verify")
    file.write_text(file.read_text().replace("login", "logout"))

    assert vault.nodes.get("login").text == "Fix the logout."


def test_a_tasks_keys_are_read_in_any_letter_case(project, vault, node):
    text = "---\nType: Task\nPriority: High\nDone when: the tests pass\n---\nFix the login.\n"
    (project.vault_dir / "facts/login.md").write_text(text)

    [task] = vault.tasks.list()
    assert (task.priority, task.done_when) == ("high", "the tests pass")
