"""Finds what is unreadable, broken, unlinked, out of date or contradictory in a vault."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

from vaultmind.capture.connector.contradictions import contradicts
from vaultmind.git.code import CodeWorktree
from vaultmind.index import pages
from vaultmind.index.nodes import Index
from vaultmind.knowledge.duplicates import Pair, model_verdicts, similar_pairs
from vaultmind.llm import Model, ModelError
from vaultmind.nodes.catalogue import NodeFilter
from vaultmind.nodes.fields import TurnFields
from vaultmind.nodes.kinds import CLAIM_TYPES, WITHHELD_STATUSES
from vaultmind.nodes.layout import GENERATED_FILES
from vaultmind.nodes.node import Node
from vaultmind.nodes.wikilinks import folded
from vaultmind.text.patterns import lazy_regex
from vaultmind.text.plain import shorten
from vaultmind.vault.open_vault import OpenVault

_GENERATED_PAGES = {folded(name) for name in GENERATED_FILES}
_NEED_NO_LINK = ("constraint", "preference", "goal", "task", "question")  # briefs show these without one
_EXCERPT_LENGTH = 70
_MIN_CONTRADICTION_SIMILARITY = 0.3
_IDENTIFIER = lazy_regex(r"`([A-Za-z_][\w-]{3,})(?:\(\))?`")
_COMMIT_DELAY = timedelta(days=1)  # a session's own changes are often committed after it ends


@dataclass(frozen=True)
class Flaw:
    kind: str
    path: str  # of the node, from the top of the vault
    message: str
    ids: tuple[str, ...] = ()  # the nodes that it concerns


@dataclass
class LintReport:
    nodes: int  # how many were looked at
    flaws: list[Flaw]
    problems: list[str] = field(default_factory=list)  # checks that could not be made


def flaw(kind: str, node: Node, message: str, *others: Node) -> Flaw:
    """Return a flaw in `node` that also concerns `others`."""
    return Flaw(kind, node.path, message, tuple(each.id for each in (node, *others)))


def lint(vault: OpenVault, code: Path | None, *, contradictions: bool, model: Model | None) -> LintReport:
    """Check the vault, and change nothing. `code` is the worktree that the nodes' files should be in, if any."""
    index = vault.index
    nodes = index.nodes(NodeFilter(statuses=()))
    live = [node for node in nodes if node.is_live and node.type in (*CLAIM_TYPES, "note")]
    unreadable = {**index.unreadable(), **{edit.path: edit.reason for edit in vault.held_edits}}
    report = LintReport(len(nodes), [Flaw("front-matter", path, reason) for path, reason in unreadable.items()])
    report.flaws += [*broken_typed_links(index, nodes), *_broken_wikilinks(index, nodes), *_orphans(index, live)]
    if code:
        report.flaws += _stale_nodes(index, live, CodeWorktree(code))
    if contradictions:
        _add_contradictions(report, vault, model)
    return report


def broken_typed_links(index: Index, nodes: Sequence[Node], kind: str = "broken-link") -> Iterator[Flaw]:
    """Yield a flaw for each id in a node's front matter that names nothing."""
    ids = {node.id for node in nodes}
    for node in filter(_has_visible_links, nodes):
        named = {**node.links, "superseded_by": (node.superseded_by,), "turn": (node.turn,)}
        for key, targets in named.items():
            for target in targets:
                if target and target not in ids and not pages.answering_to(index.connection, target):
                    yield flaw(kind, node, f"Its `{key}` names {target}, which is not in the vault.")


def _broken_wikilinks(index: Index, nodes: Sequence[Node]) -> Iterator[Flaw]:
    for node in filter(_has_visible_links, nodes):
        # In a transcript's words, `[[` is a shell test or an array, not a link.
        is_from_transcript = node.type == "turn" or (node.is_machine_made and node.type != "note")
        if "[[" in node.text and not is_from_transcript:
            for target, page in pages.links_from(index.connection, node).items():
                if page is None and folded(target) not in _GENERATED_PAGES:
                    yield flaw("broken-link", node, f"Its text links to [[{target}]], which is not in the vault.")


def _has_visible_links(node: Node) -> bool:
    return node.status not in (*WITHHELD_STATUSES, "archived")


def _orphans(index: Index, nodes: Sequence[Node]) -> Iterator[Flaw]:
    for node in nodes:
        if node.type in _NEED_NO_LINK or node.turn or node.links:
            continue
        if not (index.backlinks(node.id) or pages.mentioned_by(index.connection, node)):
            yield flaw("orphan", node, shorten(node.title, _EXCERPT_LENGTH))


def _stale_nodes(index: Index, nodes: Sequence[Node], code: CodeWorktree) -> Iterator[Flaw]:
    """Yield the nodes whose files have gone, or have lost all that the node names.

    Age is no sign, and nor is a mere edit to a file: most nodes outlive many of those.
    """
    # A claim often names a file by the end of its path.
    paths = [file.split("/") for file in code.files() if (code.path / file).exists()]
    endings = {"/".join(parts[start:]) for parts in paths for start in range(len(parts))}
    for node in nodes:
        is_history = node.type == "episodic" or (node.type == "note" and node.scribe)
        files = [file.strip("/") for file in node.files if not file.startswith(("/", "~", ".."))]
        if is_history or not files:
            continue
        title = shorten(node.title, _EXCERPT_LENGTH)
        if any(file in endings or (code.path / file).exists() for file in files):
            if names := _removed_identifiers(index, node, files, code):
                yield flaw(
                    "stale", node, f"{title} (no longer in the code: {shorten(', '.join(names), _EXCERPT_LENGTH)})"
                )
        # A path in a transcript may be an example, or belong to another branch or project, so git must confirm it.
        elif not node.is_machine_made or code.has_changed(files, since=_last_known_true(index, node)):
            yield flaw("stale", node, f"{title} (gone: {shorten(', '.join(files), _EXCERPT_LENGTH)})")


def _removed_identifiers(index: Index, node: Node, files: Sequence[str], code: CodeWorktree) -> list[str]:
    """Return the identifiers that later commits took out of the node's files, if none that it names is left."""
    names = list(dict.fromkeys(_IDENTIFIER.findall(node.text)))
    if not names or code.contains_any(names):
        return []
    since = _last_known_true(index, node)
    return [name for name in names if code.has_changed(files, since=since, text=name)]


def _last_known_true(index: Index, node: Node) -> datetime:
    """Return when the node was last edited, or else when its session's own work had been committed."""
    if not (node.session and node.is_machine_made):
        return node.updated or node.created
    last_turns = index.nodes(NodeFilter(types=("turn",), sessions=(node.session,), statuses=()), newest=1)
    return max([node.created, *(TurnFields.of(turn).ended or turn.created for turn in last_turns)]) + _COMMIT_DELAY


def _add_contradictions(report: LintReport, vault: OpenVault, model: Model | None) -> None:
    undecided = []
    for pair in similar_pairs(vault.index):
        if _person_kept_both(pair):
            continue
        if _is_evident_contradiction(pair):
            report.flaws.append(_contradiction(pair))
        else:
            undecided.append(pair)
    if model is None:
        return
    try:
        for pair, reason in model_verdicts(undecided, "opposed", model, vault.scanner):
            report.flaws.append(_contradiction(pair, f" The model says: {reason}"))
    except ModelError as error:
        report.problems.append(f"Contradictions were sought by wording only: {vault.scanner.scrub(str(error))}")


def _is_evident_contradiction(pair: Pair) -> bool:
    if pair.older.id in pair.newer.links.get("contradicts", ()):
        return True
    # Long claims on different subjects can each deny some word of the other, so they must be similar too.
    return pair.similarity >= _MIN_CONTRADICTION_SIMILARITY and contradicts(pair.older, pair.newer)


def _person_kept_both(pair: Pair) -> bool:
    return bool(pair.newer.edited_by) and pair.older.id in pair.newer.links.get("related", ())


def _contradiction(pair: Pair, remark: str = "") -> Flaw:
    newer, older = (shorten(node.text, 2 * _EXCERPT_LENGTH) for node in (pair.newer, pair.older))
    return flaw("contradiction", pair.newer, f'"{newer}" against {pair.older.short_id} "{older}".{remark}', pair.older)
