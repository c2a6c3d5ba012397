"""Stores a session's distilled note as a node, and keeps it in step with its sources.

Each line ends in links to what it rests on, so a note can be parsed back into its draft and rendered again.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from vaultmind.capture.redaction import scrub_node
from vaultmind.handoff.views import escaped
from vaultmind.index.nodes import Index
from vaultmind.knowledge.citations import Point
from vaultmind.memory.rules import is_current
from vaultmind.nodes import markdown
from vaultmind.nodes.catalogue import Catalogue, NodeFilter
from vaultmind.nodes.fields import NoteFields
from vaultmind.nodes.identity import digest, node_id, short_id
from vaultmind.nodes.kinds import STATED_TYPES, WITHHELD_STATUSES
from vaultmind.nodes.node import Node
from vaultmind.text.patterns import lazy_regex
from vaultmind.text.plain import plural, shorten
from vaultmind.vault.transaction import Transaction

TAG = "distilled"
ASSEMBLER = "distil/2"  # the `scribe` of a note that no model wrote; raise its version to have such notes made again
KINDS = ("pattern", "gotcha", "decision", "tool")
SECTIONS = {"summary": "Summary", "learned": "What Was Learned", "context": "Context", "related": "Related"}
_MAX_FILES_LISTED = 8
_TITLE_LENGTH = 70
_CITED_LINE = lazy_regex(r"- (.*?)((?: \[\[[^\[\]|]+\|[0-9a-f]{6}\]\])+)")
_LINK_TARGET = lazy_regex(r"\[\[([^\[\]|]+)\|")
_CODE_OR_ESCAPE = lazy_regex(r"(`[^`]+`)|\\([\\<\[\]`])")


@dataclass(frozen=True)
class Session:
    """The part of a session that an agent may see."""

    id: str
    records: list[Node]  # oldest first
    claims: list[Node]
    has_withheld_words: bool  # some of its nodes are pending or rejected

    @property
    def basis(self) -> str:
        """A hash of the content, which changes when the session needs distilling again."""
        return digest(*(node.id + node.type + node.text for node in (*self.records, *self.claims)))

    @property
    def files(self) -> list[str]:
        """The project's files that it edited, the most edited first."""
        edits = Counter(file for record in self.records for file in record.files if not file.startswith(("/", "~")))
        return [file for file, _ in edits.most_common()]


@dataclass(frozen=True, kw_only=True)
class Draft:
    """What a note says, before it is rendered."""

    kind: str
    title: str
    sections: dict[str, list[Point]]  # by the keys of SECTIONS
    basis: str  # of the session, when it was read
    scribe: str = ASSEMBLER
    confidence: int = 0

    def points(self) -> Iterator[Point]:
        for points in self.sections.values():
            yield from points


def read_session(catalogue: Catalogue, session: str) -> Session:
    records = catalogue.nodes(NodeFilter(types=("turn",), sessions=(session,), for_agent=True))
    claims = catalogue.nodes(NodeFilter(types=STATED_TYPES, sessions=(session,), statuses=()))
    withheld = NodeFilter(types=("turn", *STATED_TYPES), sessions=(session,), statuses=WITHHELD_STATUSES)
    return Session(
        session,
        records=list(filter(is_current, records)),
        claims=list(filter(is_current, claims)),
        has_withheld_words=catalogue.count(withheld) > 0,
    )


def note_hash(session: str) -> str:
    return digest(TAG, session)


def note_of(index: Index, session: str) -> Node | None:
    return index.with_hash(note_hash(session))


def is_distilled(node: Node) -> bool:
    """Tell whether this is a distilled note that no person has changed. A hand edit shows only in the checksum."""
    return TAG in node.tags and node.is_machine_made and NoteFields.of(node).checksum == _checksum(node)


def is_by_model(note: Node) -> bool:
    return note.scribe.partition("/")[0] != ASSEMBLER.partition("/")[0]


def is_outdated(index: Index, note: Node) -> bool:
    """Tell whether a line rests on a node that is now rejected, superseded or gone."""
    return not all(_sources_stand(index, point) for point in parse_draft(note).points())


def parse_draft(note: Node) -> Draft:
    sections: dict[str, list[Point]] = {key: [] for key in SECTIONS}
    key_of_heading = {f"## {heading}": key for key, heading in SECTIONS.items()}
    key = "summary"
    for line in note.text.splitlines():
        key = key_of_heading.get(line, key)
        if cited := _CITED_LINE.fullmatch(line):
            text = _CODE_OR_ESCAPE.sub(lambda found: found[1] or found[2], cited[1])
            sections[key].append(Point(text, tuple(_LINK_TARGET.findall(cited[2]))))
    return Draft(
        kind=next((tag for tag in note.tags if tag in KINDS), KINDS[0]),
        title=note.title,
        sections=sections,
        basis=NoteFields.of(note).basis,
        scribe=note.scribe,
        confidence=note.confidence,
    )


def store(transaction: Transaction, session_id: str, draft: Draft) -> bool:
    """Write the note without the lines whose sources no longer stand. Return whether anything changed."""
    index = transaction.index
    stored = note_of(index, session_id)
    if stored and not is_distilled(stored):
        return False
    session = read_session(index, session_id)
    sections = {key: [each for each in points if _sources_stand(index, each)] for key, points in draft.sections.items()}
    commits_before = len(transaction.commits)
    if not session.records or not (sections["summary"] or sections["learned"]):
        transaction.commit("Withdraw a distilled note", remove=[stored] if stored else [])
    else:
        note = _render(transaction, session, replace(draft, sections=sections))
        if stored:
            has_new_content = NoteFields.of(stored).basis != draft.basis
            needs_review = transaction.in_review_mode and stored.status == "active" and has_new_content
            note = replace(note, id=stored.id, path=stored.path, status="pending" if needs_review else stored.status)
        note = replace(NoteFields.of(note), checksum=_checksum(note)).applied_to(note)
        transaction.commit(f"Distil a session into note {note.short_id}", [note])
    return len(transaction.commits) > commits_before


def remove_outdated_lines(transaction: Transaction) -> None:
    """Take out of all distilled notes whatever rests on a node that is rejected, superseded or gone."""
    index = transaction.index
    for note in index.nodes(NodeFilter(types=("note",), statuses=("active", "pending"))):
        if is_distilled(note) and is_outdated(index, note):
            draft = parse_draft(note)
            sources = (index.get(source) for point in draft.points() for source in point.sources)
            # The title cites nothing, so it may hold the words that must go.
            if any(node and node.session == note.session and index.is_withheld(node) for node in sources):
                draft = replace(draft, title="")
            store(transaction, note.session, draft)


def _checksum(note: Node) -> str:
    """Hash the note without its status and links, which the vault itself changes when other nodes do."""
    extra = replace(NoteFields.of(note), checksum="").merged_into(note.extra)
    return digest(markdown.render(replace(note, status="active", links={}, extra=extra)))


def _sources_stand(index: Index, point: Point) -> bool:
    return all(node and is_current(node) and not index.is_withheld(node) for node in map(index.get, point.sources))


def _render(transaction: Transaction, session: Session, draft: Draft) -> Node:
    first, last = session.records[0], session.records[-1]
    days = " to ".join(dict.fromkeys(f"{record.created:%Y-%m-%d}" for record in (first, last)))
    about = f"A {first.client} session of {plural(len(session.records), 'turn')}, {days}."
    if files := session.files[:_MAX_FILES_LISTED]:
        about += " Edited most: " + ", ".join(f"`{file}`" for file in files) + "."
    blocks = []
    for key, heading in SECTIONS.items():
        paragraphs = [escaped(about)] if key == "context" else []
        if draft.sections[key]:
            paragraphs.append("\n".join(map(_render_line, draft.sections[key])))
        if paragraphs:
            blocks += [f"## {heading}", *paragraphs]
    # The title is not in the file's name, which never changes: it may hold the words of a node that is later rejected.
    identifier = node_id("note", f"{first.client} session {first.created:%Y-%m-%d}", note_hash(session.id))
    note = Node(
        id=identifier,
        path=f"notes/{TAG}/{first.created:%Y-%m}/{identifier}.md",
        type="note",
        title=shorten(transaction.scanner.scrub(draft.title), _TITLE_LENGTH) or f"Session of {days}",
        text="\n\n".join(blocks),
        created=last.created,
        status="pending" if transaction.in_review_mode else "active",
        author=first.author,
        client=first.client,
        session=session.id,
        confidence=draft.confidence,
        tags=(TAG, draft.kind),
        scribe=draft.scribe,
        extra=NoteFields(basis=draft.basis).merged_into({}),
    )
    note = note.linked("derived_from", *(source for point in draft.points() for source in point.sources))
    return scrub_node(transaction.scanner, note)


def _render_line(point: Point) -> str:
    return " ".join([f"- {escaped(point.text)}", *(f"[[{each}|{short_id(each)}]]" for each in point.sources)])
