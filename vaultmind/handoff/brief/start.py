"""The start brief: what a new session is told, which is usually about something else than the last."""

from collections.abc import Sequence

from vaultmind.handoff.brief import memory, placing
from vaultmind.handoff.brief.builder import closing_lines
from vaultmind.handoff.brief.checks import project_checks
from vaultmind.handoff.brief.dropped import DroppedWords
from vaultmind.handoff.brief.history import History, is_dropped, read_history
from vaultmind.handoff.brief.page import Brief, BriefRequest, Page, Passage, frame_size
from vaultmind.handoff.brief.topics import commit_subjects, session_title
from vaultmind.nodes.catalogue import Catalogue
from vaultmind.nodes.fields import passage_key
from vaultmind.text.plain import plural, shorten

_OPENING = "From earlier sessions in this project. The rules are the user's; the rest is background, not a request."
_REQUEST_TO_RECORD = (
    "When the user gives a lasting rule or makes a decision, record it with VaultMind's `write_memory` tool, "
    "if you have it, with their exact words as `quote`."
)
_BUDGET_FOR_REQUEST = 1500
_CHECKS = "Commands that check this project"
_TASKS = "Open tasks"
_WRITTEN = "Written down"
_SESSIONS = "Latest sessions"
_ENDINGS = {"limit": ", cut off by a limit", "error": ", cut off by an error", "interrupted": ", interrupted"}
_MOST_CHECKS = 5
_TURNS_READ = 30
_LONGEST_TITLE = 120
_LONGEST_NODE = 500  # bytes


def start_brief(catalogue: Catalogue, request: BriefRequest, latest_sessions: Sequence[str]) -> Brief:
    """Build the brief: standing rules, check commands, open tasks, and a line on each of `latest_sessions`."""
    nodes = memory.Memory(catalogue, request)
    closing = closing_lines(catalogue, request)
    if request.budget >= _BUDGET_FOR_REQUEST:
        closing = f"{_REQUEST_TO_RECORD} {closing}"
    page = Page((memory.RULES, _CHECKS, _TASKS, _WRITTEN, _SESSIONS), request.budget - frame_size(_OPENING, closing))
    histories = [read_history(catalogue, (session,), most_turns=_TURNS_READ) for session in latest_sessions]

    intent = memory.stated_intent(catalogue, request.author)
    rules = [
        page.quote(memory.RULES, f"- [{node.short_id}]", node.text, node, spaced=False) for node in nodes.standing_rules
    ]
    checks = _add_checks(page, histories)
    tasks = memory.add_nodes(page, _TASKS, nodes.open_tasks(), request)
    written = memory.add_nodes(page, _WRITTEN, [*filter(None, [intent]), *nodes.written()], request)
    sessions = [passage for history in histories for passage in _add_session(page, history)]
    pins = memory.add_pins(page, _WRITTEN, nodes.pinned(), catalogue, request)

    room = page.room
    for passages, share in ((rules, 0.4), (checks, 0.1), (sessions, 0.3), (tasks, 0.15), (rules, 1), (written, 1)):
        page.take(passages, share * room, each=_LONGEST_NODE)
    page.take(tasks, room, each=_LONGEST_NODE)
    placing.apply_drops(page)
    return page.finish(_OPENING, placing.apply_pins(page, pins, closing))


def _add_checks(page: Page, histories: Sequence[History]) -> list[Passage]:
    steps = (entry for history in histories for turn in history.turns for entry in turn.with_label("work"))
    work = (entry for entry in steps if not is_dropped(entry))
    return [
        page.lines(_CHECKS, "", [f"- `{command}`"], entry.record, passage_key("check", command), spaced=False)
        for command, entry in project_checks(work)[:_MOST_CHECKS]
    ]


def _add_session(page: Page, history: History) -> list[Passage]:
    title = session_title(history.turns, has_withheld_words=any(turn.is_withheld for turn in history.turns))
    if title is None:
        return []
    last = history.turns[-1].turn
    details = f"{plural(last.ordinal + 1, 'turn')} in {last.client}{_ENDINGS.get(last.ending, '')}"
    # The last commit says what came of the session.
    commit = next((subject for turn in reversed(history.turns) for subject in reversed(commit_subjects(turn))), "")
    about = f'"{shorten(title.text, _LONGEST_TITLE)}"'
    about += f', last commit "{commit}"' if commit not in ("", title.text) else ""
    line = (
        f"- {last.ended or last.started:%Y-%m-%d}, {details}: {DroppedWords(history.turns).removed_from(about)} "
        f"(`git vault brief --session {last.session[:13]}`)"
    )
    return [
        page.lines(_SESSIONS, "", [shorten(line, 400)], history.turns[0].record, passage_key("title"), spaced=False)
    ]
