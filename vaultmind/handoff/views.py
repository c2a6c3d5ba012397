"""The generated files: the overview pages in the vault's folder, and the ready-made briefs that the hooks serve."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from vaultmind.git.files import locked, text_if_present, write_atomically
from vaultmind.git.repository import Worktree
from vaultmind.handoff.brief import HOOK_BUDGET, START_BUDGET
from vaultmind.handoff.briefs import brief_for, cut_off_session, start_brief_for, waiting_time
from vaultmind.handoff.personal import preferences_for, preferences_stamp, rules_owner
from vaultmind.handoff.sessions import RECENT, SessionSummary, followed_sessions, latest_sessions, session_chain
from vaultmind.hook.state import cut_off_brief_file, session_brief_file, start_brief_file
from vaultmind.index.nodes import Index
from vaultmind.memory.rules import standing_rules
from vaultmind.nodes.catalogue import NodeFilter
from vaultmind.nodes.identity import digest
from vaultmind.nodes.kinds import AI_DETECTED, CLAIM_TYPES, CONFLICTED, NODE_TYPES
from vaultmind.nodes.node import Node
from vaultmind.nodes.record import turn_of
from vaultmind.nodes.turn import Turn
from vaultmind.text.patterns import lazy_regex
from vaultmind.text.plain import one_line, plural, shorten
from vaultmind.text.times import display_time, now
from vaultmind.vault.branch import remove_stale_files
from vaultmind.vault.open_vault import OpenVault

BRIEF_FILE = "Handoff.md"
_PAGES = ("VaultIndex.md", "IntentLog.md", "SessionState.md", BRIEF_FILE)


def refresh_views(vault: OpenVault) -> None:
    """Rewrite the generated files if they are stale. Personal preferences go only into the hooks' briefs."""
    folder, worktrees = vault.paths.briefs, vault.code_worktrees()
    with locked(vault.paths.views_lock, if_abandoned=lambda: remove_stale_files(vault.repository, vault.folder)):
        personal = preferences_for(vault)
        stamp = f"{digest(vault.tip, *sorted(each.name for each in worktrees))} {preferences_stamp(vault, personal)}"
        files = [*(folder / start_brief_file(each.name) for each in worktrees), *(vault.folder / n for n in _PAGES)]
        files.append(vault.paths.standing_rules)
        if text_if_present(vault.paths.views_stamp).startswith(f"{stamp}\n") and all(file.exists() for file in files):
            return
        standing = standing_rules(vault.index, rules_owner(vault))
        _write(vault.paths.standing_rules, " ".join(node.hash for node in standing))
        briefs = {folder / name: text for each in worktrees for name, text in _hook_briefs(vault, each, personal)}
        for file, text in briefs.items():
            _write(file, text)
        for outdated in set(folder.glob("*.md")) - briefs.keys():
            outdated.unlink(missing_ok=True)
        sessions = followed_sessions(vault, vault.worktree.name)
        for name, text in generated_pages(vault, sessions).items():
            _write(vault.folder / name, text)
        write_atomically(vault.paths.views_stamp, f"{stamp}\n" + "\n".join(sessions))


def sessions_in_pages(vault: OpenVault) -> tuple[str, ...]:
    """Return the sessions that the pages were written for. Another worktree, or a later time, may choose others."""
    return tuple(text_if_present(vault.paths.views_stamp).splitlines()[1:])


def generated_pages(vault: OpenVault, sessions: tuple[str, ...]) -> dict[str, str]:
    """Return the name and text of each page. They depend only on the vault, so the brief omits the code's state."""
    pages = {
        name: str(vault.scanner.redact(text))
        for name, text in overview_pages(vault.index, sessions, rules_owner(vault)).items()
    }
    return pages | {BRIEF_FILE: brief_for(vault, sessions, None).text}


def write_session_brief(vault: OpenVault, session: str, worktree: Worktree) -> None:
    """Write the brief for a session that has just been compacted, with the code as it is now."""
    chain = session_chain(vault.index, session)
    brief = brief_for(vault, chain, worktree, budget=HOOK_BUDGET, personal=preferences_for(vault))
    _write(vault.paths.briefs / session_brief_file(session), brief.text)


def withdraw_cut_off_brief(vault: OpenVault, handed_off: SessionSummary | None) -> None:
    """Stop offering a cut-off session to new sessions, once it has been handed off."""
    for worktree in vault.code_worktrees():
        if handed_off and worktree.name == handed_off.worktree and not cut_off_session(vault, worktree):
            (vault.paths.briefs / cut_off_brief_file(worktree.name)).unlink(missing_ok=True)


def _hook_briefs(vault: OpenVault, worktree: Worktree, personal: tuple[Node, ...]) -> Iterator[tuple[str, str]]:
    """Yield the file name and text of each brief that a hook may serve in this worktree."""
    # An empty file tells the hook that there is nothing to say yet.
    start = start_brief_for(vault, worktree, personal, START_BUDGET)
    has_content = bool(personal or vault.index.nodes(NodeFilter(for_agent=True), newest=1))
    yield start_brief_file(worktree.name), start.text if has_content else ""

    @cache  # the cut-off session is mostly the latest too
    def carry_on(session: str) -> str:
        """Return a hand-off brief without the state of the code, which would be stale when a hook serves it."""
        return brief_for(vault, session_chain(vault.index, session), None, budget=HOOK_BUDGET, personal=personal).text

    if cut_off := cut_off_session(vault, worktree):
        since, until = waiting_time(cut_off)
        if now() < until:
            heading = f"{since.timestamp():.0f} {until.timestamp():.0f}"
            yield cut_off_brief_file(worktree.name), f"{heading}\n{carry_on(cut_off.id)}"
    # In case the next compaction cannot wait for `write_session_brief`.
    for session in latest_sessions(vault.index, 1, author=vault.author, worktree=worktree.name):
        if now() - session.last_active < RECENT:
            yield session_brief_file(session.id), carry_on(session.id)


def _write(file: Path, text: str) -> None:
    if not file.exists() or text_if_present(file) != text:
        write_atomically(file, text)


_NOTICE = "Generated from the vault's nodes. Edits here are not kept."
_ENTRY_POINTS = 5
_WALK_LIMIT = 40
_LIST_LIMIT = 15
_ENDINGS = {
    "limit": "A usage limit cut a turn off",
    "interrupted": "The developer interrupted a turn",
    "error": "An error cut a turn off",
}
_AFTER_COMPACTION = "The agent lost detail then, so later nodes are flagged `post-compaction`."
_MARKUP = lazy_regex(r"(`[^`]+`)|([\\<\[\]`])")


def overview_pages(index: Index, sessions: tuple[str, ...], person: str) -> dict[str, str]:
    """Return the name and text of the three pages that summarise the vault. Nodes in a merge conflict are left out."""
    return {
        "VaultIndex.md": _page("Vault index", _vault_index(index)),
        "IntentLog.md": _page("Intent log", _intent_log(index)),
        "SessionState.md": _page("Session state", _session_state(index, sessions, person)),
    }


def _page(title: str, lines: list[str]) -> str:
    return "\n".join([f"# {title}", "", f"_{_NOTICE}_", "", *lines]).rstrip() + "\n"


def _section(title: str, lines: list[str]) -> list[str]:
    return [f"## {title}", "", *lines, ""] if lines else []


def escaped(words: str) -> str:
    """Return people's words on one line, with nothing that a viewer would take for a link, an image or HTML."""
    return _MARKUP.sub(lambda found: found[1] or f"\\{found[2]}", one_line(words))


def _without_conflicts(nodes: Iterable[Node]) -> list[Node]:
    return [node for node in nodes if CONFLICTED not in node.flags]


def _item(node: Node) -> str:
    return f"- {escaped(shorten(node.text, 240))} ([[{node.id}|{node.type}]])"


def _vault_index(index: Index) -> list[str]:
    counts: dict[str, Counter[str]] = {}
    for tally in index.tallies():
        counts.setdefault(tally.type, Counter())[tally.status] = tally.nodes
    table = [
        f"| `{kind.folder}/` | {kind.meaning} | {counts[name]['active']} | {counts[name]['superseded']} |"
        for name, kind in NODE_TYPES.items()
        if name in counts
    ]
    order = [
        "1. [[Handoff]]: the brief.",
        "2. [[SessionState]]: where the work stands.",
        "3. [[IntentLog]]: what the developer is after, in their own words.",
        "4. The entry points below. A node links to the turn that it quotes; one marked `superseded` is history.",
    ]
    header = ["| Folder | Holds | Active | Superseded |", "|---|---|---|---|"] if table else []
    return [
        *_section("Read in this order", order),
        *_section("Entry points", [_item(node) for node in _entry_points(index)]),
        *_section("Map", header + table),
    ]


def _entry_points(index: Index) -> list[Node]:
    """Return the most important live claims among the latest ones and those linked to them."""
    seeds = index.nodes(NodeFilter(types=CLAIM_TYPES), newest=2 * _ENTRY_POINTS)
    queue: deque[Node] = deque()
    reached: dict[str, Node] = {}
    while (queue or seeds) and len(reached) < _WALK_LIMIT:
        node = queue.popleft() if queue else seeds.pop()
        if node.id not in reached:
            reached[node.id] = node
            queue += filter(None, (index.get(target) for targets in node.links.values() for target in targets))
            queue += (source for _, source in index.backlinks(node.id))
    live = [node for node in _without_conflicts(reached.values()) if node.is_live and node.type in CLAIM_TYPES]
    return sorted(live, key=lambda node: -node.importance)[:_ENTRY_POINTS]


def _intent_log(index: Index) -> list[str]:
    lines = []
    for node in _without_conflicts(index.nodes(NodeFilter(types=("intent",), statuses=("active", "superseded")))):
        source = AI_DETECTED if AI_DETECTED in node.flags else escaped(node.author)
        lines.append(f"- {display_time(node.created)}, {source}: {escaped(node.text)} ([[{node.id}|intent]])")
    return lines or ["No intent yet. Record one with `git vault intent TEXT`."]


def _session_state(index: Index, sessions: tuple[str, ...], person: str) -> list[str]:
    records = index.nodes(NodeFilter(types=("turn",), sessions=sessions, for_agent=True)) if sessions else []
    turns = [turn_of(record) for record in records]

    def listed(wanted: NodeFilter) -> list[str]:
        return [_item(node) for node in _without_conflicts(index.nodes(wanted, newest=_LIST_LIMIT))]

    files = dict.fromkeys(file for turn in reversed(turns) for file in turn.files)
    rules = _without_conflicts(standing_rules(index, person))[:_LIST_LIMIT]
    unfinished = ("open", "todo", "in-progress", "blocked")  # without the backlog
    return [
        *(_last_turn(records[-1], turns) if turns else ["No session has been captured yet.", ""]),
        *_section("Warnings", _warnings(turns)[-_LIST_LIMIT:]),
        *_section("Goals", listed(NodeFilter(types=("goal",), sessions=sessions))),
        *_section("Open", listed(NodeFilter(types=("task", "question"), states=unfinished))),
        *_section("Latest decisions", listed(NodeFilter(types=("decision",), sessions=sessions))),
        *_section("Standing rules and gotchas", [*map(_item, rules), *listed(NodeFilter(types=("gotcha",)))]),
        *_section("Files touched, latest first", [f"- {escaped(file)}" for file in list(files)[:_LIST_LIMIT]]),
    ]


def _last_turn(record: Node, turns: list[Turn]) -> list[str]:
    last = turns[-1]
    code = " at ".join(filter(None, [escaped(last.branch), last.code_commit[:12]]))
    lines = [
        f"- Session: {escaped(last.client)} {escaped(last.session)}, {plural(len(turns), 'turn')}",
        *([f"- Code: {code}"] if code else []),
        f"- Last turn: [[{record.id}|{display_time(last.started)}]], {last.ending}",
    ]
    return [*lines, ""]


def _warnings(turns: list[Turn]) -> list[str]:
    compactions = {turn.compacted_at for turn in turns if turn.compacted_at}
    events = {(time, f"Context compacted at {display_time(time)}. {_AFTER_COMPACTION}") for time in compactions}
    events |= {
        (turn.ended or turn.started, f"{_ENDINGS[turn.ending]} at {display_time(turn.ended or turn.started)}.")
        for turn in turns
        if turn.ending in _ENDINGS
    }
    return [f"- {text}" for _, text in sorted(events)]
