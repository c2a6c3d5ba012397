"""Which open tasks and questions a turn, or a new claim, closes. Tasks with a `done_when` are in `task_closing`."""

from collections.abc import Iterator

from vaultmind.capture.connector.task_evidence import reports_done
from vaultmind.nodes.catalogue import Catalogue, NodeFilter
from vaultmind.nodes.identity import hash_of, turn_hash
from vaultmind.nodes.kinds import UNFINISHED_STATES
from vaultmind.nodes.node import Node
from vaultmind.nodes.turn import Turn
from vaultmind.text.statements import Statement, statements
from vaultmind.text.words import ROUTINE, share, terms

_MOST_OPEN = 40
_WORDS_OF_ASKING = ROUTINE | terms("create decide finish forget left pending question remain remind tbd todo write")
_WORDS_OF_FINISHING = terms("written wrote created resolved landed shipped place")
_TESTS = terms("tests")
_ANSWERING_TYPES = ("decision", "constraint", "fact", "correction", "preference")


def closed_by_turn(turn: Turn, catalogue: Catalogue) -> Iterator[Node]:
    waiting = NodeFilter(types=("task", "question"), states=UNFINISHED_STATES, until=turn.started)
    newest = catalogue.nodes(waiting, newest=_MOST_OPEN)
    if not newest:
        return
    said = statements(turn.said_by("user"))
    reports = [each for each in (*said, *statements(turn.final_reply)) if reports_done(each)]
    if reports and len(newest) == _MOST_OPEN:
        newest += catalogue.similar(" ".join(each.text for each in reports), waiting, limit=_MOST_OPEN)
    for node in newest:
        if hash_of(node.turn) == turn_hash(turn.client, turn.key):
            continue
        if node.type == "task" and any(_is_about(report, node) for report in reports):
            yield node
        if node.type == "question" and _prompt_answers(said, node, turn):
            yield node


def answers(claim: Node, question: Node) -> bool:
    return claim.type in _ANSWERING_TYPES and question.type == "question" and _covers(terms(claim.text), question, 0.6)


def _is_about(report: Statement, task: Node) -> bool:
    """Return whether a report of finished work is about this task, judged by the terms that they share.

    A report with terms that the task lacks must match more closely: the search endpoint is not the signup endpoint.
    """
    asked = terms(task.text)
    if _TESTS & asked - report.terms:  # a feature is not its tests
        return False
    return _covers(report.terms, task, 0.85 if report.content_terms - asked - _WORDS_OF_FINISHING else 0.66)


def _prompt_answers(said: list[Statement], question: Node, turn: Turn) -> bool:
    """Return whether the prompt answers a question that the agent asked in the turn before, by sharing a term."""
    if hash_of(question.turn) != turn_hash(turn.client, turn.previous_key) or question.speaker != "agent":
        return False
    asked = terms(question.text) - _WORDS_OF_ASKING
    return any(each.terms & asked for each in said if not each.is_question)


def _covers(said: frozenset[str], node: Node, enough: float) -> bool:
    asked = terms(node.text)
    return share(asked - _WORDS_OF_ASKING or asked, said) >= enough
