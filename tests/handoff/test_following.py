"""What the brief says of the vault around it."""

from vaultmind import Vault


def test_a_blocked_task_says_what_blocks_it(vault):
    task = vault.tasks.create("Try the refund flow")
    vault.tasks.update(task.id, state="blocked", progress="No test account.")
    assert "Try the refund flow. Progress: No test account." in vault.handoffs.brief().text


def test_turns_that_await_review_are_counted(project, vault):
    vault.review.set_mode("review")
    project.session(("Never use eval in the importer.", "Understood."))
    text = vault.handoffs.brief().text
    assert "1 awaiting review" in text
    assert "eval" not in text


def test_a_linked_worktree_is_told_where_the_vault_is(project, vault, home):
    vault.nodes.add("fact", "Exports run nightly.")
    assert "The vault is at vault/;" in vault.handoffs.brief().text
    project.git("worktree", "add", "-q", home / "side")
    with Vault(home / "side") as side:
        assert "The vault is at vault/ of the main worktree;" in side.handoffs.brief().text


def test_pull_requests_of_an_earlier_session_are_not_where_this_one_stopped(project, vault):
    project.session(("Open a pull request for the exporter.", "Opened https://example.com/shop/pull/41 for it."))
    assert "See PR #41." in vault.handoffs.brief().text
    project.session(("Rename the login form.", "The login form is now called sign-in."))
    assert "See PR #41." not in vault.handoffs.brief().text
