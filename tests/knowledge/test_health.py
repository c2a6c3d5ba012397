"""`lint`, `dedupe`, and what `status` says of the vault's knowledge."""

import os
import re
from datetime import UTC, datetime, timedelta

from tests.support.knowledge import REFUNDS, RULE, node_saying
from tests.support.model_server import Reply
from vaultmind.cli.commands import knowledge as commands
from vaultmind.git.command import Git
from vaultmind.hook.spawn_watcher import try_lock


def write(project, path, text, **fields):
    file = project.vault_dir / path
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("---\n" + "".join(f"{key}: {value}\n" for key, value in fields.items()) + f"---\n{text}\n")


def flaws(ran):
    return sorted((flaw["kind"], flaw["path"]) for flaw in ran.json["flaws"])


def says(relation):
    def verdicts(call):
        labels = re.findall(r"^p\d+$", call.text, re.MULTILINE)
        return {"verdicts": [{"pair": label, "reason": "So it is.", "relation": relation} for label in labels]}

    return verdicts


def test_lint_passes_a_sound_vault_and_finds_each_kind_of_flaw(project, cli, vault):
    project.clock = datetime.now(UTC) - timedelta(days=2)
    project.session(*REFUNDS)
    cli("import", "--distil")
    cli("add", "constraint", "Stay on Python 3.9")
    assert "No flaws" in cli("lint", "--contradictions").out

    linked = {"related": f'"[[{node_saying(vault, RULE).id}]]"'}
    write(project, "facts/alone.md", "Zebras have stripes.", type="fact")
    write(project, "facts/dangling.md", "Owls hunt.", refines='"[[nowhere]]"')
    write(project, "notes/page.md", "See [[Missing]], [[Handoff]] and `[[code]]`.", **linked)
    write(project, "facts/gone.md", "Moles dig.", files="[removed.py]", **linked)
    write(project, "facts/here.md", "Bees hum.", files="[app.py, removed.py]", **linked)
    write(project, "facts/bad.md", "Cats nap.", tags="[unclosed")
    write(project, "facts/old.md", "Trees grow.", created="2019-01-01", **linked)
    assert flaws(cli("lint", "--json", code=1)) == [
        ("broken-link", "facts/dangling.md"),
        ("broken-link", "notes/page.md"),
        ("front-matter", "facts/bad.md"),
        ("orphan", "facts/alone.md"),
        ("stale", "facts/gone.md"),
    ]
    assert "[[Missing]]" in cli("lint", code=1).out


def commit(project, date, **files):
    for name, text in files.items():
        file = project.path / "src" / f"{name}.py"
        file.parent.mkdir(exist_ok=True)
        file.write_text(text) if text else file.unlink()
    project.git("add", "--all")
    Git(project.path).with_variables(GIT_COMMITTER_DATE=f"{date}T12:00:00Z").run("commit", "-qm", "Change")


def test_a_node_is_stale_only_once_later_commits_remove_what_it_names(project, cli):
    cli("add", "constraint", "Stay on Python 3.9")
    commit(project, "2024-01-01", cache="evict_all = 1", jobs="retry_job = 1", mail="send_now = 1", old="poll_all = 1")
    claims = {
        "renamed": ("`evict_all` is slow.", "cache.py"),
        "deleted": ("Mail is sent inline.", "src/mail.py"),
        "edited": ("`retry_job` waits a minute.", "src/jobs.py"),
        "removed-by-its-own-session": ("Drop `poll_all` from the loop.", "src/old.py"),
        "never-there": ("`my_handler` goes in a file like this.", "src/example.py"),
    }
    for name, (text, file) in claims.items():
        fields = {"files": f"[{file}]", "created": "2024-02-01", "scribe": "builtin/1", "session": "s"}
        write(project, f"constraints/{name}.md", text, **fields)
    commit(project, "2024-02-01", old="push_all = 1")
    assert flaws(cli("lint", "--json")) == []

    commit(project, "2024-03-01", cache="clear = 1", jobs="retry_job = 2", mail="")
    assert flaws(cli("lint", "--json", code=1)) == [
        ("stale", "constraints/deleted.md"),
        ("stale", "constraints/renamed.md"),
    ]
    assert "no longer in the code: evict_all" in cli("lint", code=1).out


def test_brackets_in_a_transcript_are_no_link(project, cli):
    project.session(("Always test with if [[ -f x ]] in bash scripts, and never with [[old]].", "Noted."))
    cli("import")
    assert "[[old]]" in cli("list", "--json").out
    assert flaws(cli("lint", "--json")) == []


def test_contradictions_by_wording_and_by_a_model(project, cli, vault, model):
    vault.nodes.add("fact", "The request timeout is 30 seconds.")
    write(project, "facts/other.md", "The request timeout is 60 seconds.", author="Someone")
    vault.nodes.add("decision", "Deploy releases on Friday evenings.")
    vault.nodes.add("decision", "Deploy releases early in the week.")

    def found(*options):
        ran = cli("lint", "--json", *options, code=1)
        return [flaw["message"] for flaw in ran.json["flaws"] if flaw["kind"] == "contradiction"], ran.json["problems"]

    assert found() == ([], [])
    [by_wording], _ = found("--contradictions", "--no-model")
    assert "60 seconds" in by_wording
    assert model.calls == []
    model.script(says("opposed"), Reply(status=500), {"verdicts": []})
    assert "Friday" in found("--contradictions")[0][1]
    for cause in ("500", "no verdict"):
        messages, [problem] = found("--contradictions")
        assert (messages, cause in problem) == ([by_wording], True)


def duplicates(project, vault):
    first = vault.nodes.add("constraint", "Run the database migrations before every staging deploy.")
    write(project, "constraints/same.md", "run the database migrations before every staging deploy", tags="[db]")
    write(project, "constraints/near.md", "Run the pending database migrations before every staging deploy.")
    write(project, "constraints/five.md", "Keep 5 nightly database backups in cold storage for the auditors.")
    write(project, "constraints/nine.md", "Keep 9 nightly database backups in cold storage for the auditors.")
    write(project, "constraints/not.md", "Never run the database migrations before every staging deploy.", author="Al")
    return first


def test_dedupe_merges_only_what_is_confirmed_and_deletes_nothing(project, cli, vault):
    first = duplicates(project, vault)
    proposed = cli("dedupe", "--json").json
    assert [(each["keep"]["id"], each["duplicate"]["id"]) for each in proposed["merges"]] == [
        *((first.id, "same"), (first.id, "near"))
    ]
    assert proposed["archived"] == []
    assert cli("dedupe", "--yes", "--json").json["archived"] == ["same"]
    assert (vault.nodes.get("same").status, vault.nodes.get("same").superseded_by) == ("archived", first.id)
    assert vault.nodes.get(first.id).tags == ("db",)
    assert vault.nodes.get("near").status == "active"
    cli("dedupe", first.short_id, "near")
    assert "No duplicates" in cli("dedupe").out
    assert "two active claims" in cli("dedupe", first.short_id, "near", code=2).err


def test_dedupe_asks_about_each_merge(project, cli, vault, monkeypatch):
    duplicates(project, vault)
    answers = iter([False, True])
    monkeypatch.setattr(commands, "has_terminal", lambda: True)
    monkeypatch.setattr(commands, "confirm", lambda *_, **__: next(answers))
    cli("dedupe")
    assert [vault.nodes.get(name).status for name in ("same", "near")] == ["active", "archived"]


def test_a_models_duplicate_is_only_proposed(cli, vault, model):
    vault.nodes.add("gotcha", "The staging cache goes stale after a deploy.")
    vault.nodes.add("gotcha", "A deploy leaves old entries in the staging cache.")
    model.script(says("same"), Reply(status=500))
    found = cli("dedupe", "--yes", "--json").json
    assert ([each["reason"] for each in found["merges"]], found["archived"]) == (["the model says: So it is."], [])
    assert "No duplicates" not in cli("dedupe", code=1).out


def test_status_shows_the_knowledge_and_the_watcher(project, cli, vault):
    project.session(*REFUNDS)
    project.session(*[(f"What about part {number}?", "It is fine.") for number in range(8)])
    vault.nodes.add("question", "How long must keys be kept?")
    status = cli("status", "--json").json
    assert status["heat_map"] == {"project": status["nodes"]}
    assert sum(status["confidence"].values()) == sum(status["nodes"].values())
    assert status["confidence"]["5"] == sum(node.confidence == 5 for node in vault.nodes.list()) > 0
    assert [gap["text"].split()[0] for gap in status["gaps"]] == ["Unanswered:", "Session"]
    shown = cli("status").out
    assert "Background  idle" in shown
    assert not re.search(
        "scribe|confidence|watcher|node|auto mode", shown.replace(str(project.path), ""), re.IGNORECASE
    )
    lock = try_lock(str(project.path / ".git/vaultmind"))
    assert "Background  capturing turns" in cli("status").out
    os.close(lock)


def test_the_catalogue_is_made_by_status_and_by_no_turn(project, cli, vault):
    project.session(*REFUNDS)
    cli("import")
    cli("brief")
    index, log = project.vault_dir / "index.md", project.vault_dir / "log.md"
    assert not index.exists()
    cli("status")
    rule = node_saying(vault, RULE)
    assert f"## Constraints (1)\n\n- {RULE} ([[{rule.id}|" in index.read_text()
    assert "## 2026-03-02" in log.read_text()
    assert "session]] of 3 turns" in log.read_text()
    vault.review.reject(rule.id)
    cli("status")
    assert "card" not in index.read_text() + log.read_text()
    assert project.vault_git("status", "--porcelain") == ""
