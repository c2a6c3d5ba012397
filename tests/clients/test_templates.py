"""What a slash command expands to is instructions, and only the command is the person's words."""

import json
import os

import pytest

from tests.clients.opencode_rows import Version1, Version2
from tests.clients.shapes import Codex, Copilot, Pi, Qwen, read, said, save, text
from vaultmind.clients import read_transcript
from vaultmind.nodes.record import turn_of

TEMPLATE = "Audit the ledger for $ARGUMENTS.\n\nAlways write amounts in cents. Report what you find."
EXPANDED = TEMPLATE.replace("$ARGUMENTS", "rounding")


def put(file, content):
    """Write a command file that is older than any prompt."""
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(content)
    os.utime(file, (0, 0))


def opencode(home, prompt, version=Version2):
    rows = version()
    session = rows.session(home / "shop/docs")
    rows.user(prompt)
    return read_transcript(session)


def pi(home, prompt):
    session = Pi(home / "shop")
    return read(home, [session.header, session.user(prompt)])


def qwen(home, prompt):
    return read(home, [Qwen.user(prompt, cwd=str(home / "shop"))])


def codex(home, prompt):
    records = [Codex.meta(), *Codex.task("a", Codex.user(prompt))]
    return read_transcript(save(home / ".codex/sessions/2026/03/02/rollout-a.jsonl", records))


def only_turn(turns):
    (turn,) = turns
    return said(turn)


MARKDOWN = f"---\ndescription: Audit\n---\n{TEMPLATE}\n"
COMMANDS = {"audit": {"template": TEMPLATE}}


@pytest.mark.parametrize(
    ("client", "file", "content", "name"),
    [
        (opencode, "shop/.opencode/commands/audit.md", MARKDOWN, "audit"),
        (lambda *given: opencode(*given, Version1), ".config/opencode/command/my/audit.md", MARKDOWN, "my/audit"),
        (opencode, "shop/opencode.jsonc", "// ours\n" + json.dumps({"command": COMMANDS}), "audit"),
        (opencode, ".config/opencode/opencode.json", json.dumps({"commands": COMMANDS}), "audit"),
        (pi, "shop/.pi/prompts/audit.md", MARKDOWN.replace("$ARGUMENTS", "${@:2}"), "audit"),
        (pi, ".pi/agent/prompts/audit.md", TEMPLATE.replace("$ARGUMENTS", "$1 $2"), "audit"),
        (qwen, "shop/.qwen/commands/my/audit.md", MARKDOWN.replace("$ARGUMENTS", "{{args}}"), "my:audit"),
        (qwen, ".qwen/commands/audit.toml", f'prompt = """{TEMPLATE}"""'.replace("$ARGUMENTS", "{{args}}"), "audit"),
        (codex, ".codex/prompts/audit.md", MARKDOWN.replace("$ARGUMENTS", "$TOPIC"), "prompts:audit"),
    ],
    ids=lambda value: value if isinstance(value, str) and value.endswith((".md", "json", "jsonc", "toml")) else "",
)
def test_an_unmarked_prompt_is_compared_with_the_command_files(home, client, file, content, name):
    put(home / file, content)
    assert only_turn(client(home, EXPANDED)) == [("user", f"/{name} rounding"), ("instructions", EXPANDED)]


@pytest.mark.parametrize(
    ("template", "prompt", "typed"),
    [
        ("Always run the tests.", "Always run the tests.", "/go"),
        ("Always run the tests.", "Always run the tests.\n\nin cart", "/go in cart"),
        ("Always run the tests.", "Always run the tests.\n\n/go in cart", "/go in cart"),
        ("$ARGUMENTS\n\nNever guess at it.", "the cart\r\n\r\nNever guess at it.", "/go the cart"),
        ("Look in $HOME for $1, and fix $1.", "Look in $HOME for bugs, and fix bugs.", "/go bugs"),
        ("Do this now: ${1:-Always lint}", "Do this now: Always lint", "/go"),
        ("The log: !`git log`\nFocus on: $1", "The log: Never push.\nFocus on: tax", "/go tax"),
        ("The log: !`git log`\nFocus on: $1", "The log: a\nFocus on: Never push.\nFocus on: tax", "/go"),
        ("Read this log: !{git log {{args}}}", "Read this log: Never push.\n\ntax", "/go"),
    ],
)
def test_only_the_arguments_are_the_persons(home, template, prompt, typed):
    put(home / "shop/.pi/prompts/go.md", template)
    assert only_turn(pi(home, prompt))[0] == ("user", typed)


@pytest.mark.parametrize(
    ("template", "prompt"),
    [
        (TEMPLATE, "Always write amounts in cents."),
        ("Run the tests.", "Run the tests. Never skip one."),
        ("Run the tests. Fix any failures. Then commit it.", "Run the tests. Fix any failures. Never touch billing."),
        ("Fix $ARGUMENTS", "Fix the cart."),
        ("$ARGUMENTS", "Never push to main."),
        ("", "Never push to main."),
    ],
)
def test_a_prompt_that_only_has_words_in_common_with_a_template_is_the_persons(home, template, prompt):
    put(home / "shop/.pi/prompts/go.md", template)
    assert only_turn(pi(home, prompt)) == [("user", prompt)]


def test_the_template_that_explains_most_of_the_prompt_is_taken(home):
    put(home / "shop/.pi/prompts/a.md", "Run the tests.")
    put(home / "shop/.pi/prompts/b.md", "Run the tests.\n\nAlways commit after.")
    assert only_turn(pi(home, "Run the tests.\n\nAlways commit after."))[0] == ("user", "/b")


@pytest.mark.parametrize("edited", [TEMPLATE.replace("Audit", "Check"), TEMPLATE.partition("\n")[0]])
def test_editing_a_template_does_not_make_its_old_text_the_persons(home, edited):
    put(file := home / "shop/.opencode/commands/audit.md", edited)
    file.touch()
    assert only_turn(opencode(home, EXPANDED)) == [("user", "/audit"), ("instructions", EXPANDED)]


def test_a_codex_prompt_stays_the_persons_when_a_command_is_made_of_it_later(home):
    put(file := home / ".codex/prompts/audit.md", EXPANDED)
    file.touch()
    assert only_turn(codex(home, EXPANDED)) == [("user", EXPANDED)]


def test_a_stored_command_stays_one_after_its_file_is_deleted(project, vault, home):
    template = "Audit the ledger. From now on, always write amounts in cents."
    put(file := project.path / ".pi/prompts/audit.md", template)
    session = Pi(project.path)
    records = [session.header, session.user(template)]
    vault.capture.import_transcripts([save(home / "pi.jsonl", records)])
    file.unlink()

    vault.capture.import_transcripts([save(home / "pi.jsonl", [*records, session.reply("Audited.")])])

    [record] = vault.nodes.list(types=("turn", "constraint", "preference"))
    assert said(turn_of(record)) == [("user", "/audit"), ("instructions", template), ("agent", "Audited.")]


@pytest.mark.parametrize(
    ("client", "file"), [(opencode, "shop/opencode.json"), (qwen, "shop/.qwen/commands/audit.toml")]
)
def test_a_damaged_command_file_is_skipped(home, client, file):
    put(home / file, '{"template": ')
    assert only_turn(client(home, "Add a cart.")) == [("user", "Add a cart.")]


@pytest.mark.parametrize(
    ("client", "prompt", "typed"),
    [
        (opencode, "You are a code reviewer. Be kind.\n\n---\n\nInput: main\n\n---\n\nNever flatter.", "/review main"),
        (opencode, "Create or update `AGENTS.md` for this repository.\n\nThe goal is a short file.", "/init"),
        (
            opencode,
            "Never guess.\n\nBase directory for this skill: /skills/tidy\nRelative paths in this skill too.\n\ncart",
            "/tidy cart",
        ),
        (
            qwen,
            "Base directory for this skill: /skills/tidy\nImportant: paths.\n\nNo.\n<skill-args>cart</skill-args>",
            "/tidy cart",
        ),
    ],
)
def test_built_in_commands_and_skills_need_no_file(home, client, prompt, typed):
    assert only_turn(client(home, prompt)) == [("user", typed), ("instructions", prompt)]


def test_opencodes_plugin_notes_what_was_typed():
    rows = Version1()
    session = rows.session()
    rows.message("user", [text(EXPANDED) | {"metadata": {"vaultmind": {"typed": "/audit rounding"}}}])
    assert only_turn(read_transcript(session)) == [("user", "/audit rounding"), ("instructions", EXPANDED)]


@pytest.mark.parametrize(("typed", "words"), [("/audit rounding", [("user", "/audit rounding")]), ("", [])])
def test_pis_extension_notes_what_was_typed(home, typed, words):
    session = Pi()
    prompt = session.user(EXPANDED)
    prompt["message"]["vaultmind"] = {"typed": typed}
    assert only_turn(read(home, [session.header, prompt])) == [*words, ("instructions", EXPANDED)]


def test_qwen_records_what_was_typed_when_a_hook_adds_context(home):
    def prompt(typed, sent):
        context = "<qwen:user-prompt-submit-context>\nA note.\n</qwen:user-prompt-submit-context>"
        return Qwen.user(sent, context, systemPayload={"displayText": typed, "hookContext": "A note."})

    command, path = read(home, [prompt("/audit rounding", EXPANDED), prompt("/srv is full.", "/srv is full.")])
    assert said(command) == [("user", "/audit rounding"), ("instructions", EXPANDED)]
    assert said(path) == [("user", "/srv is full.")]


def test_copilot_records_a_skill_before_the_prompt_that_invokes_it(home):
    skill = Copilot.event("skill.invoked", content=TEMPLATE, trigger="user-invoked")
    records = [Copilot.start(), Copilot.user("Hello."), Copilot.reply("Hi."), skill, Copilot.user("/audit rounding")]
    reading = read_transcript(file := save(home / "events.jsonl", records))
    first, second = reading
    assert said(first) == [("user", "Hello."), ("agent", "Hi.")]
    assert said(second) == [("user", "/audit rounding"), ("instructions", TEMPLATE)]
    assert list(read_transcript(file, reading.position)) == [second]
