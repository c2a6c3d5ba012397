"""Words a session's distilled note: assembled from the session's own words and nodes, or written by two models."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from vaultmind.handoff.brief import topics
from vaultmind.handoff.brief.history import ShownTurn, read_history
from vaultmind.handoff.brief.page import Page
from vaultmind.handoff.brief.topics import names_a_topic, prose_of, request_of
from vaultmind.knowledge.citations import POINTS_SCHEMA, Point, Sources, point_of
from vaultmind.knowledge.distilled_note import KINDS, SECTIONS, Draft, Session, read_session
from vaultmind.llm import (
    STRING,
    BadReplyError,
    Model,
    ModelSettings,
    Task,
    enum_schema,
    estimate,
    object_schema,
    packaged_prompt,
)
from vaultmind.memory.rules import is_current
from vaultmind.nodes.catalogue import Catalogue, NodeFilter
from vaultmind.nodes.node import Node
from vaultmind.nodes.spend import Spend, total
from vaultmind.secrets import Scanner
from vaultmind.text.plain import one_line, plural, shorten

_KIND_OF_TYPE = {
    **{kind: kind for kind in KINDS},
    "constraint": "pattern",
    "preference": "pattern",
    "skill": "pattern",
    "correction": "decision",
}
_LESSON_TYPES = (*_KIND_OF_TYPE, "fact")

_MAX_TURNS_SUMMARISED = 5
_MAX_COMMITS = 4  # of one turn
_MAX_LESSONS = 12
_MAX_OPEN_ITEMS = 4
_MAX_RELATED = 3
_MAX_FILES_COMPARED = 30
_MAX_EDITS_READ = 100  # for each file
_MIN_RELATEDNESS = 0.6  # a file that only one earlier session edited, or several commoner ones

_MIN_CONFIDENCE = 0.6
_CONVERSATION_BYTES = 16_000
_MAX_CLAIMS_SENT = 60
_MAX_OTHER_CLAIMS_SENT = 4
_TYPICAL_OUTPUT_TOKENS = (300, 1_500)  # of the two tasks


def assemble_draft(catalogue: Catalogue, session: Session) -> Draft:
    """Put a note together with no model: the main requests and their results, the nodes, and related sessions."""
    turns = _shown_turns(catalogue, session)
    lessons = _most_important(session, _LESSON_TYPES, _MAX_LESSONS)
    kinds = Counter(_KIND_OF_TYPE[node.type] for node in lessons if node.type in _KIND_OF_TYPE)
    sections = {
        "summary": list(_summary(turns)),
        "learned": [_typed_point(node) for node in lessons],
        "context": [_typed_point(node) for node in _most_important(session, ("task", "question"), _MAX_OPEN_ITEMS)],
        "related": list(_related_sessions(catalogue, session).values()),
    }
    return Draft(
        kind=max(kinds, key=kinds.__getitem__, default="decision"),
        title=_title(session, turns).text,
        sections=sections,
        basis=session.basis,
    )


def write_draft(catalogue: Catalogue, session: Session, model: Model, scanner: Scanner) -> Draft | None:
    """Have the small model classify the session, and the large one write its note. Raises a `ModelError`.

    Return None if the small model doubts that the session taught anything.
    """
    claims = _most_important(session, [node.type for node in session.claims], _MAX_CLAIMS_SENT)
    turns = _shown_turns(catalogue, session)
    own = [*map(_typed_point, claims), *_conversation(turns)]
    times = {node.id: node.created for node in (*session.records, *claims)}
    own.sort(key=lambda point: times[point.sources[0]])
    classify, write = _tasks()
    verdict = model.ask(classify, Sources(own, scanner).render()).data
    if not 0 <= verdict["confidence"] <= 1:
        raise BadReplyError("The model's confidence is not between 0 and 1")
    if verdict["confidence"] < _MIN_CONFIDENCE:
        return None

    related = _related_sessions(catalogue, session)
    sources = Sources([*own, *_lessons_from(catalogue, list(related), verdict["topic"])], scanner)
    reply = model.ask(write, sources.render(topic=f"{verdict['kind']}: {verdict['topic']}"))
    sections = sources.cited_points(reply.data, *SECTIONS)
    if not sections["learned"]:
        raise BadReplyError("The model's note cites no lesson")
    sections["related"] += related.values()
    client_title = topics.client_title(turns, has_withheld_words=session.has_withheld_words)
    return Draft(
        kind=verdict["kind"],
        title=client_title.text if client_title else verdict["topic"],
        sections=sections,
        basis=session.basis,
        scribe=f"{reply.model}/{write.prompt.label}",
        confidence=round(5 * verdict["confidence"]),
    )


def expected_spend(settings: ModelSettings, sessions: int) -> Spend:
    """Estimate the cost, as if every session were long and passed the small model."""
    calls = zip(_tasks(), _TYPICAL_OUTPUT_TOKENS, strict=True)
    return total([estimate(settings, task, _CONVERSATION_BYTES, tokens) for task, tokens in calls] * sessions)


def _tasks() -> tuple[Task, Task]:
    verdict = object_schema(kind=enum_schema(KINDS), topic=STRING, confidence={"type": "number"})
    note = object_schema(**dict.fromkeys(SECTIONS, POINTS_SCHEMA))
    return (
        Task(prompt=packaged_prompt("classify", 1), schema=verdict),
        Task(prompt=packaged_prompt("distil", 1), schema=note, tier="large"),
    )


def _shown_turns(catalogue: Catalogue, session: Session) -> list[ShownTurn]:
    """Return the turns as a brief would show them, so that withheld words stay out and reversed ones are marked."""
    citable = {record.id for record in session.records}
    return [turn for turn in read_history(catalogue, (session.id,)).turns if turn.record.id in citable]


def _title(session: Session, turns: Sequence[ShownTurn]) -> Point:
    title = topics.session_title(turns, has_withheld_words=session.has_withheld_words)
    return Point(title.text, (title.record.id,)) if title else Point("", (session.records[0].id,))


def _summary(turns: Sequence[ShownTurn]) -> Iterator[Point]:
    """Yield what was asked and what came of it, for the first request and for the turns in which the most was done."""
    opening = [turn for turn in turns if names_a_topic(request_of(turn))][:1]
    by_work = sorted(turns, key=lambda turn: (len(turn.turn.files), len(turn.turn.steps)), reverse=True)
    substantial = [turn for turn in by_work if _results(turn) and (turn.turn.files or names_a_topic(request_of(turn)))]
    chosen = list(dict.fromkeys([*opening, *substantial]))[:_MAX_TURNS_SUMMARISED]
    for previous, turn in pairwise([None, *turns]):
        if turn and turn in chosen:
            yield from _asked(turn, previous)
            yield from (Point(text, (turn.record.id,)) for text in _results(turn))


def _asked(turn: ShownTurn, previous: ShownTurn | None) -> Iterator[Point]:
    """Yield the turn's request, if it has one. One like "yes please" comes with the question that it answers."""
    request = request_of(turn)
    if request and previous and not names_a_topic(request):
        ending = prose_of(previous.final_reply)[-2:]
        if questions := [sentence.text for sentence in ending if sentence.is_question]:
            yield Point(f'Asked: {request} (in reply to "{questions[0]}")', (turn.record.id, previous.record.id))
            return
    if request:
        yield Point(f"Asked: {request}", (turn.record.id,))


def _results(turn: ShownTurn) -> list[str]:
    """Return a line for the opening of the agent's report, and one for its commits."""
    lines = []
    # The last message of a turn that was cut off is narration, not a report.
    if turn.turn.ending == "complete":
        reported = [each for each in prose_of(turn.final_reply) if not (each.introduces or each.is_question)]
        if reported:
            lines.append(f"Reported: {topics.excerpt(reported)}")
    if subjects := topics.commit_subjects(turn):
        more = f", and {len(subjects) - _MAX_COMMITS} more" if len(subjects) > _MAX_COMMITS else ""
        lines.append(f"Committed: {'; '.join(subjects[:_MAX_COMMITS])}{more}")
    return lines


def _conversation(turns: Sequence[ShownTurn]) -> list[Point]:
    """Return each prompt and final reply, cut evenly to fit what a model is sent."""
    page = Page([""], _CONVERSATION_BYTES)
    passages = [
        page.quote("", f"{entry.label.capitalize()}:", one_line(entry.text), entry.record, entry.key)
        for turn in turns
        for entry in turn.entries
        if entry.label == "user" or entry is turn.final_reply
    ]
    page.fill(passages, _CONVERSATION_BYTES)
    return [Point(item.text, (item.id,)) for item in page.finish("", "").items]


def _most_important(session: Session, types: Sequence[str], limit: int) -> list[Node]:
    """Return the session's most important nodes of these types, in the order spoken."""
    nodes = sorted((node for node in session.claims if node.type in types), key=lambda node: node.importance)
    return sorted(nodes[-limit:], key=lambda node: node.created)


def _typed_point(node: Node) -> Point:
    """Return the node as a point that starts with its type, as in "Gotcha (agent): …"."""
    label = f"Open {node.type}" if node.state else node.type.capitalize()
    if node.speaker == "agent":
        label += " (agent)"
    point = point_of(node)
    return replace(point, text=f"{label}: {point.text}")


def _related_sessions(catalogue: Catalogue, session: Session) -> dict[str, Point]:
    """Return a line for each of the earlier sessions that most edited the same files, by session id.

    A file counts for less the more sessions edited it, or a changelog would relate them all. Later sessions are left
    out, or each new session would change the old notes.
    """
    scores: dict[str, float] = defaultdict(float)
    shared_files: dict[str, list[tuple[int, str]]] = defaultdict(list)
    for file in session.files[:_MAX_FILES_COMPARED]:
        wanted = NodeFilter(types=("turn",), file=file, until=session.records[0].created, for_agent=True)
        editors = {record.session for record in catalogue.nodes(wanted, newest=_MAX_EDITS_READ)} - {session.id}
        for editor in editors:
            scores[editor] += 1 / len(editors)
            shared_files[editor].append((len(editors), file))
    related = {}
    for name in sorted(scores, key=lambda name: (-scores[name], name))[:_MAX_RELATED]:
        other = read_session(catalogue, name)
        if scores[name] >= _MIN_RELATEDNESS and other.records:
            title = _title(other, _shown_turns(catalogue, other))
            files = [file for _, file in sorted(shared_files[name])]
            more = f" and {plural(len(files) - 1, 'other file')}" if len(files) > 1 else ""
            about = f'"{shorten(title.text, topics.SUBJECT_LENGTH)}" ({other.records[0].created:%Y-%m-%d})'
            text = f"{about} also edited `{files[0]}`{more}."
            related[name] = Point(text, title.sources)
    return related


def _lessons_from(catalogue: Catalogue, sessions: Sequence[str], topic: str) -> list[Point]:
    """Return the lessons of these other sessions that are closest to the topic."""
    if not sessions:
        return []
    found = catalogue.similar(topic, NodeFilter(types=_LESSON_TYPES, sessions=sessions), limit=_MAX_OTHER_CLAIMS_SENT)
    return [Point(f"(another session) {node.text}", (node.id,)) for node in found if is_current(node)]
