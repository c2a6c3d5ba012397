"""The checks of `eval` that need no model. A fault is certain; a doubt is only worth a look.

The first half checks nodes against their turns. The second checks the index, the generated files and the hand-offs
against the vault, and must be called with the vault's lock held.
"""

import re
from collections.abc import Iterator, Sequence

from vaultmind.capture.model_scribe.request import previous_record, previous_reply
from vaultmind.capture.scribe import builtin
from vaultmind.errors import FormatError, VaultError
from vaultmind.git import tags
from vaultmind.git.files import text_if_present
from vaultmind.git.history import files_at
from vaultmind.git.objects import differences, read_object, read_objects
from vaultmind.handoff import signed
from vaultmind.handoff.brief.history import claims_of
from vaultmind.handoff.views import BRIEF_FILE, generated_pages, refresh_views, sessions_in_pages
from vaultmind.index.nodes import Index
from vaultmind.knowledge.lint import Flaw, flaw
from vaultmind.nodes import markdown
from vaultmind.nodes.catalogue import NodeFilter
from vaultmind.nodes.kinds import STATED_TYPES
from vaultmind.nodes.layout import is_node_path
from vaultmind.nodes.node import Node
from vaultmind.nodes.record import turn_of
from vaultmind.nodes.tombstone import MARK
from vaultmind.text.compare import quotes_overlap, same_wording
from vaultmind.text.patterns import lazy_regex
from vaultmind.text.plain import plural, shorten
from vaultmind.text.words import ROUTINE, terms
from vaultmind.vault.open_vault import OpenVault

_NUMBER = lazy_regex(r"\d+")
_MIN_TERMS = 3


def is_extracted(node: Node) -> bool:
    """Tell whether a Scribe took the node from a turn."""
    return bool(node.scribe) and node.type in (*STATED_TYPES, "intent")


def quote_faults(index: Index, nodes: Sequence[Node]) -> Iterator[Flaw]:
    """Yield the nodes whose quote is missing, or is not their speaker's words in their turn."""
    for node in nodes:
        record = index.get(node.turn)
        if MARK in node.quote or not (is_extracted(node) or (node.turn and node.quote)):
            continue
        if not node.quote.strip():
            yield flaw("quote", node, "It was extracted, but has no quote.")
        elif record is None:
            yield flaw("quote", node, "The turn that it quotes is not in the vault.")
        elif not turn_of(record).holds_quote(node.quote, "agent" if node.speaker == "agent" else "user"):
            yield flaw("quote", node, f'The {node.speaker or "user"} did not say "{shorten(node.quote, 120)}".', record)


def support_doubts(index: Index, nodes: Sequence[Node]) -> Iterator[Flaw]:
    """Yield the nodes that have a number, or mostly words, that their turn lacks."""
    for node in nodes:
        record = index.get(node.turn)
        if not (record and node.quote and node.is_live) or node.text in node.quote:
            continue
        turn_text = "\n".join([record.text, *record.files, previous_reply(index, record)])
        claim_terms = terms(node.text) - ROUTINE
        if new_numbers := sorted(set(_NUMBER.findall(node.text)) - set(_NUMBER.findall(turn_text))):
            yield flaw("support", node, f"It says {', '.join(new_numbers)}, which its turn does not.", record)
        elif len(claim_terms) >= _MIN_TERMS and len(claim_terms & terms(turn_text)) < len(claim_terms) / 3:
            yield flaw("support", node, "Few of its words are in its turn.", record)


def missed_doubts(index: Index, records: Sequence[Node]) -> Iterator[Flaw]:
    """Yield what the built-in Scribe finds in a turn today, and no node holds."""
    for record in records:
        before = previous_record(index, record)
        nodes = index.nodes(NodeFilter(turn=record.id, statuses=()))
        for found in builtin.extract(turn_of(record), turn_of(before) if before else None).proposals:
            alike = index.similar(found.text, NodeFilter(statuses=()), limit=5)
            if not covers(nodes, found.quote) and not any(same_wording(node.text, found.text) for node in alike):
                yield flaw("missed", record, f'No node holds the {found.type} "{shorten(found.text, 120)}".')


def covers(nodes: Sequence[Node], quote: str) -> bool:
    """Tell whether one of the nodes quotes the same words."""
    return any(quotes_overlap(node.quote, quote) for node in nodes)


def link_faults(index: Index, nodes: Sequence[Node]) -> Iterator[Flaw]:
    """Yield the nodes that link to themselves, or supersede a node that is still active."""
    for node in nodes:
        if any(node.id in targets for targets in node.links.values()):
            yield flaw("link", node, "It links to itself.")
        for old in filter(None, map(index.get, node.links.get("supersedes", ()) if node.is_live else ())):
            if old.is_live and old.is_machine_made and old.id != node.id:
                yield flaw("link", node, f"It supersedes {old.short_id}, which is still active.", old)


def link_doubts(index: Index, nodes: Sequence[Node]) -> Iterator[Flaw]:
    """Yield the links between nodes that share no word or file."""
    for node in nodes:
        for kind, other in links_of(index, node) if node.is_live and is_extracted(node) else ():
            if _subject(node).isdisjoint(_subject(other)):
                yield flaw(
                    "link", node, f"It has no word or file in common with {other.short_id}, its `{kind}`.", other
                )


def _subject(node: Node) -> frozenset[str]:
    return terms(f"{node.text} {node.quote}") | {*node.files, *node.entities}


def links_of(index: Index, node: Node) -> list[tuple[str, Node]]:
    """Return the kind and target of each link to a claim that an agent may see."""
    linked = ((kind, index.get(target)) for kind, targets in node.links.items() for target in targets)
    return [(kind, other) for kind, other in linked if other and other.type != "turn" and not index.is_withheld(other)]


_HANDOFFS_CHECKED = 5
_CITED = lazy_regex(r"^[^>\n]*? \[([0-9a-f]{6})\]:", re.MULTILINE)
_VAULT_COMMIT = lazy_regex(rb'"vault_commit": "([0-9a-f]{40,64})"')


def index_faults(vault: OpenVault) -> Iterator[Flaw]:
    """Yield the nodes on which the index and git differ."""
    git, scanner = vault.git, vault.scanner
    hint = f"delete {vault.paths.index}, which is then rebuilt"
    files = [each for each in differences(git, "", vault.tip) if each.is_file and is_node_path(each.path)]
    for file, content in zip(files, read_objects(git, [file.new for file in files]), strict=True):
        indexed = vault.index.at(file.path)
        if indexed and markdown.render(indexed).encode() == content:
            continue
        try:
            node = markdown.parse(scanner.redact(markdown.decode(content or b"", file.path)), file.path)
        except FormatError:
            continue  # `lint` reports it
        if indexed is None or markdown.render(indexed) != markdown.render(node):
            yield Flaw("index", file.path, f"The index {'differs from' if indexed else 'lacks'} this file; {hint}.")
    for path in sorted(set(vault.index.paths()) - {file.path for file in files}):
        yield Flaw("index", path, f"The index holds a node that git does not; {hint}.")


def anchor_faults(vault: OpenVault) -> Iterator[Flaw]:
    """Yield the generated files that differ from what would be generated now."""
    refresh_views(vault)  # it does nothing if they claim to be current, and that claim is what is tested
    for name, text in generated_pages(vault, sessions_in_pages(vault)).items():
        if text_if_present(vault.folder / name) != text:
            yield Flaw("anchor", name, "It differs from what the vault gives; delete it, and it is made again.")


def handoff_faults(vault: OpenVault) -> Iterator[Flaw]:
    """Yield this clone's latest hand-offs that do not verify, or hold other nodes than the commit that they name."""
    git = vault.git
    for name in _own_handoffs(vault)[-_HANDOFFS_CHECKED:]:
        try:
            handoff = signed.verify(vault.repository, name)
        except VaultError as error:
            yield Flaw("hand-off", name, str(error))
            continue
        source = _VAULT_COMMIT.search(read_object(git, f"{handoff.commit}:{signed.MANIFEST_FILE}") or b"")
        if source and (commit := git.resolve(f"{source[1].decode()}^{{commit}}")):  # `forget` may have purged it
            held, made_from = files_at(git, handoff.commit), files_at(git, commit)
            if foreign := [path for path, blob in held.items() if is_node_path(path) and made_from.get(path) != blob]:
                yield Flaw("hand-off", name, f"Its {foreign[0]} is not that of the vault commit that it names.")


def handoff_doubts(vault: OpenVault) -> Iterator[Flaw]:
    """Yield the latest hand-off if its brief cites nodes that no longer stand, which matters only if it is resumed."""
    for name in _own_handoffs(vault)[-1:]:
        tag = tags.read_tag(vault.git, tags.handoff_refs(vault.git)[name])
        brief = (read_object(vault.git, f"{tag.commit}:{BRIEF_FILE}") or b"").decode(errors="replace")
        named = {short: vault.index.named(short, limit=1) for short in _CITED.findall(brief)}
        cited = [node for nodes in named.values() for node in nodes]
        quoted = [
            claim
            for record in cited
            for claim in claims_of(vault.index, record)
            if claim.quote and claim.quote in brief and f"{claim.quote} [reversed later" not in brief
        ]
        changed = (node.short_id for node in (*cited, *quoted) if node.status != "active")
        if outdated := sorted({*changed, *(short for short, nodes in named.items() if not nodes)}):
            verb = "stands" if len(outdated) == 1 else "stand"
            told = f"{plural(len(outdated), 'node')} that no longer {verb} ({', '.join(outdated[:5])})"
            yield Flaw("hand-off", name, f"Its brief tells of {told}; make a new one.")


def _own_handoffs(vault: OpenVault) -> list[str]:
    return [name for name in tags.handoff_refs(vault.git) if name.endswith(f"-{vault.clone_id}")]
