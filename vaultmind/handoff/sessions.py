"""The sessions in a vault, and which of them the user means to hand off."""

import logging
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import NamedTuple

from vaultmind.errors import NotFoundError
from vaultmind.handoff.brief.history import names_a_subject
from vaultmind.index.nodes import Index
from vaultmind.nodes.catalogue import NodeFilter
from vaultmind.nodes.fields import TurnFields
from vaultmind.nodes.node import Node
from vaultmind.nodes.record import turn_of
from vaultmind.nodes.work import runs_git_commit
from vaultmind.text.plain import shorten
from vaultmind.text.times import format_time
from vaultmind.vault.open_vault import OpenVault

RECENT = timedelta(days=1)  # how long a cut-off session is taken to be waiting for a hand-off
SIMILAR_TIME = timedelta(minutes=30)  # if two sessions were active within this time, the user may mean either

_log = logging.getLogger(__name__)

_TURNS = NodeFilter(types=("turn",), statuses=())
_CANDIDATES = 6
_MOST_SESSIONS_SEARCHED = 500  # scripts may have made hundreds since the user last worked
_MOST_SIDE_TURNS = 3
_MOST_SIDE_STEPS = 12
_LONGEST_CHAIN = 20
_LONGEST_TITLE = 80


@dataclass(frozen=True, kw_only=True)
class SessionSummary:
    id: str
    client: str
    turns: int
    last_turn: datetime  # when it began
    title: str  # the client's, or else the start of the opening request
    last_active: datetime
    ending: str  # of the last turn
    worktree: str  # `main`, or `linked-` and git's name for it
    author: str
    is_scripted: bool  # a program ran the client
    has_worked: bool  # it edited or committed, or took more than a few turns or steps
    is_side_session: bool  # it has not worked, and left nothing half done
    is_handed_off: bool  # from this clone, since it was last active


class SessionChoice(NamedTuple):
    chosen: SessionSummary | None
    alternatives: tuple[SessionSummary, ...] = ()  # others that the user may well mean, the latest first


def latest_sessions(index: Index, limit: int, *, author: str = "", worktree: str = "") -> list[SessionSummary]:
    """Return the sessions by last activity, the latest first."""
    return [summary_of(index, each) for each in index.latest_sessions(limit, author=author, worktree=worktree)]


def summary_of(index: Index, session: str) -> SessionSummary:
    own = replace(_TURNS, sessions=(session,))
    records = index.nodes(own, newest=_MOST_SIDE_TURNS + 1)
    turns = [turn_of(record) for record in records]
    last, first = turns[-1], index.first(own) or records[0]
    last_active = last.ended or last.started
    steps = [step for turn in turns for step in turn.steps]
    # A question that hit the limit before any answer leaves nothing to continue.
    is_finished = last.ending == "complete" or last.is_scripted or not (steps or any(t.final_reply for t in turns))
    has_worked = (
        len(turns) > _MOST_SIDE_TURNS
        or len(steps) > _MOST_SIDE_STEPS
        or any(turn.files or turn.continues for turn in turns)
        or any(map(runs_git_commit, steps))
    )
    return SessionSummary(
        id=session,
        client=last.client,
        turns=index.count(own),
        last_turn=last.started,
        title=shorten(index.session_title(session) or _opening_title(index, first), _LONGEST_TITLE),
        last_active=last_active,
        ending=last.ending,
        worktree=TurnFields.of(records[-1]).worktree,
        author=records[-1].author,
        is_scripted=last.is_scripted,
        has_worked=has_worked,
        is_side_session=is_finished and not has_worked,
        is_handed_off=index.remembered(_handed_off_key(session)) == format_time(last_active),
    )


def choose_session(vault: OpenVault, worktree: str, named: str | None = None) -> SessionChoice:
    """Choose the named session, or else the user's latest in this worktree, in any worktree, or else anyone's."""
    index, author = vault.index, vault.author
    if named:
        session = named_session(index, named)
        _log.debug("Chose session %s: it was named.", session)
        return SessionChoice(summary_of(index, session) if index.first(replace(_TURNS, sessions=(session,))) else None)
    candidates, scope = _candidates(index, author, worktree), "yours in this worktree"
    if not candidates:
        candidates, scope = _candidates(index, author, ""), "yours, none of which is in this worktree"
    if not candidates:
        candidates, scope = latest_sessions(index, 1), "anyone's, since none is yours"
    chosen = _first_not_skipped(candidates)
    if chosen is None:
        return SessionChoice(None)
    _log.debug("Chose session %s: it is the latest remaining of %s.", chosen.id, scope)
    chain = session_chain(index, chosen.id)
    alternatives = [
        other
        for other in candidates
        if other.id not in chain
        and not (other.is_scripted or other.is_handed_off)
        and (other.last_active > chosen.last_active - SIMILAR_TIME or _awaits_handoff(other, chosen))
    ]
    return SessionChoice(chosen, tuple(alternatives))


def followed_sessions(vault: OpenVault, worktree: str, named: str | None = None) -> tuple[str, ...]:
    """Return the chosen session, preceded by those that it continues."""
    chosen = choose_session(vault, worktree, named).chosen
    return session_chain(vault.index, chosen.id) if chosen else ()


def session_chain(index: Index, session: str) -> tuple[str, ...]:
    """Return the session, preceded by all that it was forked from or handed off from."""
    chain = [session]
    for later in chain:
        if len(chain) < _LONGEST_CHAIN:
            before = [*index.sessions_before(later), *_continued_implicitly(index, later)]
            chain += [earlier for earlier in before if earlier not in chain]
    return tuple(reversed(chain))


def named_session(index: Index, name: str) -> str:
    """Return the id of the one session that starts with `name`."""
    matches = index.sessions(name)
    if name in matches or len(matches) == 1:
        return name if name in matches else matches[0]
    problem = f"{len(matches)} sessions start" if matches else "No session starts"
    raise NotFoundError(f"{problem} with {name!r}; `git vault sessions` lists them.")


def mark_handed_off(index: Index, session: SessionSummary) -> None:
    index.remember(_handed_off_key(session.id), format_time(session.last_active))


def _opening_title(index: Index, first: Node) -> str:
    """A session that began with only a hand-off has no request of its own, so it is named after the work's first."""
    turn = turn_of(first)
    if not turn.continues or any(segment.label == "user" for segment in turn.segments):
        return first.title
    origin = session_chain(index, first.session)[0]
    return index.session_title(origin) or (index.first(replace(_TURNS, sessions=(origin,))) or first).title


def _candidates(index: Index, author: str, worktree: str) -> list[SessionSummary]:
    """Return the latest sessions, going back until a few with real work are found, or one is over a day older."""
    found: list[SessionSummary] = []
    for session in index.latest_sessions(_MOST_SESSIONS_SEARCHED, author=author, worktree=worktree):
        found.append(summary_of(index, session))
        if sum(not (each.is_scripted or each.is_side_session) for each in found) == _CANDIDATES:
            break
        if not found[-1].is_scripted and found[0].last_active - found[-1].last_active > RECENT:
            break
    return found


def _continued_implicitly(index: Index, session: str) -> list[str]:
    """Return the cut-off session that this one resumed with a bare "continue", as after a hook's brief."""
    first = index.first(replace(_TURNS, sessions=(session,)))
    if first is None or names_a_subject(turn := turn_of(first)) or turn.continues or turn.forked_from:
        return []
    worktree = TurnFields.of(first).worktree
    before = replace(_TURNS, author=first.author, worktree=worktree, since=first.created - RECENT, until=first.created)
    earlier = [turn_of(record) for record in index.nodes(before, newest=2) if record.session != session]
    return [each.session for each in earlier[-1:] if each.ending != "complete"]


def _first_not_skipped(latest_first: list[SessionSummary]) -> SessionSummary | None:
    for position, session in enumerate(latest_first):
        reason = _reason_to_skip(session, latest_first[position + 1 :])
        if not reason:
            return session
        _log.debug("Skipped session %s: %s.", session.id, reason)
    return None


def _reason_to_skip(session: SessionSummary, older: list[SessionSummary]) -> str:
    """Return why the user more likely means an older session, or "" if they do not."""
    if session.is_scripted and session.is_side_session and any(not other.is_scripted for other in older):
        return "a script ran it, and it changed nothing"
    # Real work done since then shows that the user has moved on.
    last_work = next((other for other in older if not (other.is_side_session or other.is_scripted)), None)
    if last_work is None or not _awaits_handoff(last_work, session):
        return ""
    if session.is_side_session:
        return f"it is a side question, and {last_work.id} was cut off before it"
    if session.is_scripted and session.turns == 1 and session.ending == "complete":
        return f"it is a script's single call, and {last_work.id} was cut off before it"
    # A limit is the account's, so it also cuts off a question that is asked just after.
    met_the_same_limit = last_work.has_worked and session.last_active - last_work.last_active < SIMILAR_TIME
    if met_the_same_limit and not session.has_worked:
        return f"it did no work, and stopped just after {last_work.id} was cut off"
    return ""


def _awaits_handoff(session: SessionSummary, later: SessionSummary) -> bool:
    """Whether the session was cut off during real work shortly before `later`, and has not been handed off."""
    is_cut_off = session.ending != "complete" and not (session.is_side_session or session.is_handed_off)
    return is_cut_off and later.last_active - session.last_active < RECENT


def _handed_off_key(session: str) -> str:
    return f"handed off:{session}"
