import pytest

from tests.support.dialogue import turn
from vaultmind.capture.scribe.builtin import extract
from vaultmind.capture.scribe.rule_forms import is_lasting


def claims(prompt="", *replies, **details):
    said = turn(prompt, *replies, **details)
    proposals = extract(said, None).proposals
    assert all(said.holds_quote(each.quote, each.speaker) for each in proposals)
    return [(each.type, each.text) for each in proposals]


@pytest.mark.parametrize(
    "rule",
    [
        "Never log card numbers.",
        "Always run the tests.",
        "From now on, run the linter before every commit.",
        "please never push to the release branch",
        "Remember to always sign your commits.",
        "Tokens must never reach the browser.",
        "Write the changelog entry yourself going forward.",
        "In this repo we use uv for installs.",
        "Rule: one migration per pull request.",
        "永远不要记录信用卡号。",
        "絶対にカード番号を記録しないでください。",
        "절대 카드 번호를 기록하지 마세요.",
        "Verwende nie globale Variablen.",
        "Nunca registres números de tarjeta.",
        "Ne modifiez jamais les migrations.",
        "Sempre rode os testes antes.",
        "Никогда не логируй номера карт.",
    ],
)
def test_a_lasting_rule(rule):
    assert claims(rule) == [("constraint", rule)]
    assert is_lasting(rule)


@pytest.mark.parametrize("limit", ["Don't touch the golden files.", "We must stay on Python 3.9.", "不要修改接口。"])
def test_a_limit_is_a_rule_that_does_not_last(limit):
    assert claims(limit) == [("constraint", limit)]
    assert not is_lasting(limit)


@pytest.mark.parametrize(
    "said",
    [
        "My train was late, so I must stop at five.",
        "The proxy config must have a typo.",
        "The counter reaches nine and never goes higher",
        "Never mind the logo.",
        "Never seen that error before.",
        "Always fails on the second run.",
        "Login error: the key must never be empty",
        "Should we always retry uploads?",
        "Maybe never cache the avatars.",
        "Don't push the branch yet.",
        "Never do that again.",
        "```\nNever log card numbers.\n```",
        "> Always rebase the feature branch.",
        "Let's use that for the queue.",
        "Let's go with your first suggestion for the parser.",
    ],
)
def test_a_look_alike_makes_no_node(said):
    assert claims(said) == []
    assert not is_lasting(said)


def test_a_pasted_review_makes_no_node_but_the_line_before_it_does():
    review = "## Findings\n\n**Retries** — unbounded.\n\nNever retry inside the handler.\n\nUse tenacity for it."
    assert claims(f"Never edit the vendor folder.\n{review}") == [("constraint", "Never edit the vendor folder.")]


def test_a_scripts_prompt_makes_no_node():
    assert claims("Never modify the sandbox files.", is_scripted=True) == []


@pytest.mark.parametrize(
    ("kind", "said"),
    [
        ("decision", "Let's use Postgres for the job queue."),
        ("decision", "Use Postgres instead of Redis."),
        ("decision", "We chose SQLite for storage. It needs no server."),
        ("decision", "决定用 Redis 存储收据。"),
        ("decision", "Wir verwenden Postgres für die Warteschlange."),
        ("decision", "Мы решили хранить чеки в Postgres."),
        ("goal", "The goal is to halve the import time."),
        ("goal", "El objetivo es reducir la memoria."),
        ("task", "TODO: add rate limiting to the signup endpoint."),
        ("question", "Open question: who owns the refund ledger?"),
        ("correction", "No, the admin port is 8081, not 8080."),
        ("preference", "I prefer small pull requests with one migration."),
        ("gotcha", "Gotcha: the sandbox clock runs in UTC."),
        ("fact", "Note that staging shares the production queue."),
    ],
)
def test_the_persons_plain_forms(kind, said):
    assert claims(said) == [(kind, said)]


def test_only_an_opening_request_is_a_goal():
    request = "I'd like to add CSV export to the monthly invoice report."
    assert claims(request, ordinal=0) == [("goal", request)]
    assert claims(request, ordinal=3) == []


def test_the_agent_is_read_in_its_final_reply_and_makes_no_rule():
    cause = "The root cause is a missing index on the sessions table."
    assert claims("Why?", "Decision: blame the cache layer.", f"{cause} Never drop that index.") == [("gotcha", cause)]


def test_turning_to_another_aim_is_noticed():
    words = "Let's move on to the invoice export queue."
    assert extract(turn(words), None).new_focus == words


def test_a_line_that_only_introduces_a_list_is_no_new_focus():
    assert (
        extract(turn("Let's focus on these client-side speed problems:\n\n- caching\n- retries"), None).new_focus == ""
    )


def test_because_it_is_not_read_as_use_it():
    decision = "Decision: keep prices in cents, because it is simpler."
    assert claims(decision) == [("decision", decision)]
