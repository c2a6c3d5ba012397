"""Chooses the sessions that get a distilled note, and decides whether a model writes it.

Each note is committed by itself, so an interrupted run loses one at most.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from vaultmind.knowledge import distilled_note, drafts
from vaultmind.knowledge.distilled_note import Draft, Session, is_by_model, note_of, read_session
from vaultmind.llm import Model, ModelError
from vaultmind.nodes.fields import NoteFields, TurnFields
from vaultmind.nodes.record import turn_of
from vaultmind.nodes.turn import Turn
from vaultmind.text.patterns import lazy_regex
from vaultmind.vault.open_vault import OpenVault

_MIN_SIGNAL = 0.4
_SIGNAL_WORDS = lazy_regex(
    r"\b(?:root cause|caused by|turns out|because|instead|workaround|gotcha|trade-?off|decid(?:e|ed)|decision|"
    r"never|always|must|prefer|fix(?:ed)?|bug|fail(?:s|ed)|regression|convention|pattern)\b",
    re.IGNORECASE,
)


@dataclass
class DistilReport:
    notes: int = 0  # written or changed
    low_signal: int = 0  # sessions that `has_signal` left out
    doubted: int = 0  # sessions in which the small model saw no lesson
    problems: list[str] = field(default_factory=list)


def distil(vault: OpenVault, model: Model | None, *, full: bool = False, rewrite: bool = False) -> DistilReport:
    """Write the notes of new and changed sessions.

    `full` does unchanged sessions too. `rewrite` renders their notes again, which needs no model.
    """
    report = DistilReport()
    with vault.writing() as transaction:
        distilled_note.remove_outdated_lines(transaction)
    for session in _own_sessions(vault):
        if not _session_has_signal(session):
            report.low_signal += 1
            continue
        draft = None
        if model and (full or _needs_model(vault, session)):
            try:
                draft = drafts.write_draft(vault.index, session, model, vault.scanner)
            except ModelError as error:
                problem = f"Session {session.id[:8]} got no model's note: {error}"
                report.problems.append(str(vault.scanner.scrub(problem)))
                if error.affects_all_calls:
                    model = None
            else:
                if draft is None:
                    report.doubted += 1
                with vault.writing():
                    vault.index.remember(_doubt_key(session), "" if draft else session.basis)
        draft = draft or _draft_without_model(vault, session, force=full or rewrite)
        if draft:
            with vault.writing() as transaction:
                if distilled_note.store(transaction, session.id, draft):
                    report.notes += 1
    return report


def sessions_for_model(vault: OpenVault, *, full: bool) -> set[str]:
    """Return the ids of the sessions for which `distil` would call a model."""
    passing = filter(_session_has_signal, _own_sessions(vault))
    return {session.id for session in passing if full or _needs_model(vault, session)}


def has_signal(turns: Sequence[Turn]) -> bool:
    """Tell, at no cost, whether a session may have taught something. No one measure is enough alone."""
    text = "\n".join(f"{turn.said_by('user')}\n{turn.final_reply}" for turn in turns)
    measures = (  # each amount, the amount that earns the whole weight, and the weight
        (len(text.encode()), 4_000, 0.3),
        (sum(map(_tool_calls, turns)), 8, 0.2),
        (len({file for turn in turns for file in turn.files}), 3, 0.2),
        (len({word.lower() for word in _SIGNAL_WORDS.findall(text)}), 4, 0.3),
    )
    return round(sum(weight * min(amount / full, 1) for amount, full, weight in measures), 2) >= _MIN_SIGNAL


def _tool_calls(turn: Turn) -> int:
    """Count the steps. Older records keep none, but each message of the agent's before its last was followed by one."""
    messages = sum(segment.label == "agent" for segment in turn.segments)
    return max(len(turn.steps), messages - 1)


def _session_has_signal(session: Session) -> bool:
    return has_signal([turn_of(record) for record in session.records])


def _own_sessions(vault: OpenVault) -> Iterator[Session]:
    """Yield this author's sessions, oldest first, but not those whose note a person has changed or deleted."""
    for name in reversed(vault.index.latest_sessions()):
        note = note_of(vault.index, name)
        if note and not distilled_note.is_distilled(note):
            continue
        session = read_session(vault.index, name)
        deleted = {each for record in session.records for each in TurnFields.of(record).deleted}
        if not note and distilled_note.note_hash(name) in deleted:
            continue
        if session.records and session.records[0].author.casefold() == vault.author.casefold():
            yield session


def _doubt_key(session: Session) -> str:
    return f"doubted:{session.id}"


def _is_doubted(vault: OpenVault, session: Session) -> bool:
    """Return whether the small model has already read the session as it is now, and found no lesson in it."""
    return vault.index.remembered(_doubt_key(session)) == session.basis


def _needs_model(vault: OpenVault, session: Session) -> bool:
    note = note_of(vault.index, session.id)
    has_current_note = note and is_by_model(note) and NoteFields.of(note).basis == session.basis
    return not (has_current_note or _is_doubted(vault, session))


def _draft_without_model(vault: OpenVault, session: Session, *, force: bool) -> Draft | None:
    """Return the draft to store, or None if there is nothing to do. A model's note is never replaced this way."""
    note = note_of(vault.index, session.id)
    if note is None:
        return None if _is_doubted(vault, session) else drafts.assemble_draft(vault.index, session)
    if is_by_model(note):
        return distilled_note.parse_draft(note) if force else None
    is_current = NoteFields.of(note).basis == session.basis and note.scribe == distilled_note.ASSEMBLER
    return drafts.assemble_draft(vault.index, session) if force or not is_current else None
