import pytest

from tests.support.dialogue import START
from vaultmind.capture.connector.contradictions import contradicts
from vaultmind.nodes.node import Node


def decision(text, **fields):
    return Node(id=text, path="", type="decision", title=text, text=text, created=START, **fields)


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("Use Redis for the job queue.", "Use Postgres for the job queue.", True),
        ("Use tabs for indentation.", "Use spaces for indentation.", True),
        ("Store receipts in Redis.", "Store receipts in Postgres.", True),
        ("Set the upload timeout to 30 seconds.", "Set the upload timeout to 60 seconds.", True),
        ("Retry failed uploads.", "Never retry failed uploads.", True),
        ("Use Redis for the job queue.", "Don't use Redis for the job queue.", True),
        ("Use Redis for the job queue.", "Use Redis for the page cache.", False),
        ("Use Redis for the job queue.", "Use Postgres for invoices.", False),
        ("Store receipts in Redis.", "Store sessions in Postgres instead of Redis.", False),
        ("Never retry failed uploads.", "Do not retry failed uploads.", False),
        ("Use Redis for the job queue.", "Use Redis for the job queue, because it is there.", False),
        ("Use Postgres instead of Redis for the queue.", "Use Postgres for the queue.", False),
    ],
)
def test_contradiction_either_way_round(a, b, expected):
    assert contradicts(decision(a), decision(b)) == contradicts(decision(b), decision(a)) == expected


def test_a_link_counts_whatever_the_words():
    assert contradicts(
        decision("Ship weekly."), decision("Hold until spring.", links={"contradicts": ("Ship weekly.",)})
    )
