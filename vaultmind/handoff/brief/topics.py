"""What a turn or a session was about, in a line. The start brief and distilled notes both use it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from vaultmind.capture.scribe.commit_messages import commit_messages
from vaultmind.handoff.brief.history import Entry, ShownTurn, is_dropped
from vaultmind.memory.rules import is_current
from vaultmind.nodes.node import Node
from vaultmind.text.plain import shorten
from vaultmind.text.sentences import full_stop
from vaultmind.text.statements import Statement, statements
from vaultmind.text.words import ROUTINE, terms

SUBJECT_LENGTH = 80
_EXCERPT_LENGTH = 280
_TERMS_OF_A_TOPIC = 3


class Title(NamedTuple):
    text: str
    record: Node  # of the turn that it was taken from


def session_title(turns: Sequence[ShownTurn], *, has_withheld_words: bool) -> Title | None:
    """Return the client's title, or else a plan's heading, the main commit's subject or the first request."""
    return client_title(turns, has_withheld_words=has_withheld_words) or next(_own_titles(turns), None)


def client_title(turns: Sequence[ShownTurn], *, has_withheld_words: bool) -> Title | None:
    """Return the client's last title. It may repeat any turn's words, so there is none if some are withheld."""
    titles = (Title(turn.turn.session_title, turn.record) for turn in reversed(turns) if not turn.is_hidden)
    return None if has_withheld_words else next((title for title in titles if title.text), None)


def _own_titles(turns: Sequence[ShownTurn]) -> Iterator[Title]:
    """Yield the lines of a session that could be its title, the best first."""
    for turn in turns:
        for plan in turn.with_label("plan"):
            yield from (Title(heading.text, turn.record) for heading in prose_of(plan)[:1])
    for turn in sorted(turns, key=lambda turn: len(turn.turn.files), reverse=True):
        if len(turn.turn.files) > 1:
            yield from (Title(subject, turn.record) for subject in commit_subjects(turn))
    opening = None
    for turn in turns:
        # A later request that led to no work may be an aside.
        if (opening is None or turn.turn.steps) and not turn.only_says_go_on and (request := request_of(turn)):
            opening = opening or Title(request, turn.record)
            if names_a_topic(request):
                yield Title(request, turn.record)
    if opening:
        yield opening


def names_a_topic(request: str) -> bool:
    """Whether the request says enough to be understood alone. Commands and addresses do not count."""
    words = " ".join(word for word in request.split() if not word.startswith(("/", "http")))
    return len(terms(words) - ROUTINE) >= _TERMS_OF_A_TOPIC


def commit_subjects(turn: ShownTurn) -> list[str]:
    """Return the subjects of the turn's commits, but not of those that were dropped or whose node no longer stands."""
    outdated = {node.quote for node in turn.claims if not is_current(node)}
    runs = (entry for entry in turn.entries if entry.step and (entry.step.kind, entry.step.status) == ("run", "ok"))
    subjects = (message.subject for entry in runs if not is_dropped(entry) for message in commit_messages(entry.text))
    return [shorten(subject, SUBJECT_LENGTH) for subject in dict.fromkeys(subjects) if subject not in outdated]


def request_of(turn: ShownTurn) -> str:
    """Return the opening of what the person asked, or of the plan with which the turn began."""
    sentences = prose_of(next(iter(turn.with_label("user", "plan")), None))
    return excerpt(sentences[:1] + [each for each in sentences[1:] if each.line.kind != "heading"])


def prose_of(entry: Entry | None) -> list[Statement]:
    """Return the sentences of a message, without its code, tables and logs."""
    return [] if entry is None or is_dropped(entry) else statements(entry.text)


def excerpt(sentences: Sequence[Statement]) -> str:
    """Join as many of the first sentences as fit in an excerpt."""
    text = ""
    for sentence in sentences:
        longer = f"{full_stop(text)} {sentence.text}" if text else sentence.text
        if len(longer) > _EXCERPT_LENGTH and len(text) > _EXCERPT_LENGTH // 3:
            break
        text = longer
    return shorten(text, _EXCERPT_LENGTH)
