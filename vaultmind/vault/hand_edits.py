"""Committing what a person changed in the vault's folder."""

import os
import re
from contextlib import suppress
from typing import Any

from vaultmind.errors import FormatError
from vaultmind.git.commits import as_bytes
from vaultmind.git.history import last_author
from vaultmind.git.objects import read_objects
from vaultmind.nodes import markdown
from vaultmind.nodes.catalogue import NodeFilter
from vaultmind.nodes.fields import placement_of
from vaultmind.nodes.kinds import CONFLICTED, QUESTION_STATES, REWORDED, RULE_TYPES, TASK_STATES
from vaultmind.nodes.layout import ROOT_FILES, is_attachment_path, is_node_path, is_record_path, is_vault_path
from vaultmind.nodes.markdown import Bare
from vaultmind.nodes.merge import Version, merge_files, with_conflict_flag
from vaultmind.nodes.merge_conflicts import has_conflict, has_stray_marker, title_for
from vaultmind.nodes.node import Node
from vaultmind.nodes.record import with_deleted
from vaultmind.nodes.task import PRIORITIES, has_known_priority
from vaultmind.secrets import SecretHit
from vaultmind.text.patterns import lazy_regex
from vaultmind.text.plain import ScannedBytes, Scrubbed, plural
from vaultmind.text.times import EPOCH, format_time, now
from vaultmind.vault import tombstones
from vaultmind.vault.checkout import Checkout, HeldEdit
from vaultmind.vault.transaction import Transaction

_FRONT_MATTER = lazy_regex(r"\A\s*---+[ \t]*\n(.*?)^---+[ \t]*$", re.DOTALL | re.MULTILINE)


def commit_edits(transaction: Transaction, checkout: Checkout, changed: list[str]) -> tuple[list[Node], list[HeldEdit]]:
    """Commit the changed files. Return the nodes that the person added, and the edits that could not be committed."""
    paths = [path for path in changed if is_node_path(path) or is_attachment_path(path)]
    others = sorted({*changed} - {*paths})
    unchanged = _changed_only_in_index(checkout, others)
    held = [HeldEdit(path, _why_refused(checkout, path)) for path in others if path not in unchanged]
    files: dict[str, Scrubbed | ScannedBytes | None] = {}
    added = []
    deleted: list[Node] = []
    for path, committed in zip(
        paths, read_objects(checkout.git, [f"{transaction.base}:{p}" for p in paths]), strict=True
    ):
        try:
            on_disk = checkout.read_edit(path)
            if on_disk == committed:
                unchanged.append(path)
            elif on_disk is None:
                deleted += filter(None, [transaction.index.at(path)])
                transaction.index.remove(path)
                files[path] = None
            elif secrets := _secrets_in(transaction, path, on_disk):
                where = f"{path} holds a secret on line {secrets[0].line}"
                held.append(HeldEdit(path, f"{where}; remove it, or clear it with `git vault scan --allow`.", secrets))
            else:
                content, node = _accept(transaction, checkout, path, on_disk, committed)
                if as_bytes(content) == committed:  # saved with other line ends or a byte order mark, and no more
                    checkout.write(path, committed)
                    unchanged.append(path)
                else:
                    files[path], transaction.committed_edits[path] = content, on_disk
                    if node and committed is None:
                        added.append(node)
        except FormatError as error:
            held.append(HeldEdit(path, str(error)))
    checkout.restage(unchanged)
    records = [record for record in _records_of_deleted(transaction, deleted) if record.path not in changed]
    transaction.commit(f"Take in {plural(len(files), 'hand edit')}", records, files=files)
    return added, held


def _records_of_deleted(transaction: Transaction, deleted: list[Node]) -> list[Node]:
    """Return the turn records of the deleted nodes, updated to list them, so that a re-import does not restore them."""
    records: dict[str, Node] = {}
    for node in deleted:
        if node.scribe and (record := _source_record(transaction, node)):
            records[record.id] = with_deleted(records.get(record.id, record), node.hash)
    return list(records.values())


def _source_record(transaction: Transaction, node: Node) -> Node | None:
    """Return the record of the turn that the node came from. For a distilled note, that is its session's last turn."""
    if node.type != "note" or not node.session:
        return transaction.index.get(node.turn)
    return next(iter(transaction.index.nodes(NodeFilter(types=("turn",), sessions=(node.session,)), newest=1)), None)


def _changed_only_in_index(checkout: Checkout, paths: list[str]) -> list[str]:
    """Return the paths that differ only in git's index, as after damage to it or a `git rm --cached`."""
    found = [path for path in paths if not path.isprintable() and not os.path.lexists(checkout.folder / path)]
    plain = [path for path in paths if path.isprintable()]
    for path, committed in zip(plain, read_objects(checkout.git, [f"HEAD:{path}" for path in plain]), strict=True):
        with suppress(FormatError):
            if checkout.read_edit(path) == committed:
                found.append(path)
    return found


def _why_refused(checkout: Checkout, path: str) -> str:
    if path in ROOT_FILES or is_record_path(path):
        return f"{path} is not edited by hand; undo the change, which `git -C {checkout.folder} status` shows."
    if path.lower().endswith(".md") and not path.endswith(".md"):
        return f"{path} is not stored; rename it so that it ends in .md, in lower case."
    return f"{path} is not stored; move it into notes/, which holds your own Markdown (.md) and images."


def _secrets_in(transaction: Transaction, path: str, content: bytes) -> tuple[SecretHit, ...]:
    return tuple(
        transaction.scanner.locate(content, path) or transaction.scanner.locate(path, transaction.scanner.redact(path))
    )


def _accept(
    transaction: Transaction, checkout: Checkout, path: str, content: bytes, committed: bytes | None
) -> tuple[Scrubbed | ScannedBytes, Node | None]:
    """Check one edited file, and return the content to commit and its node. Raise a `FormatError` to hold it back."""
    if not is_vault_path(path):
        raise FormatError(f"{path} is not stored, since it is too long or a folder is named like a file; rename it.")
    forgotten = tombstones.from_index(transaction.index)
    if forgotten and (forgotten.is_file_forgotten(path, content) or forgotten.clean_file(path, content) != content):
        raise FormatError(f"{path} holds words, a link or a name that this vault has forgotten; take them out.")
    if is_attachment_path(path):
        return ScannedBytes(content), None
    # A full disk or a power cut leaves such a file, and so does an editor in the middle of saving.
    if not content.strip(b"\0 \t\r\n") and not path.startswith("notes/"):
        other_fix = f"run `git -C {checkout.folder} restore {path}`" if committed else "write its text"
        raise FormatError(f"{path} is empty; delete it, or {other_fix}.")
    text = markdown.decode(content, path)
    node = markdown.parse(text, path)
    old = transaction.index.at(path)
    _check_keywords(node, old)
    if old and CONFLICTED in old.flags and has_stray_marker(node.text, old.text):
        raise FormatError(f"{path} still holds a conflict marker; remove it, and keep the lines you want.")
    if CONFLICTED in node.flags and not has_conflict(node.text):
        text = markdown.render(with_conflict_flag(node))
    # A file that was only saved again, with other line ends or quotes, does not count as edited.
    if node.type != "note" and committed is not None and node != old:
        title = title_for(old, node.text) if old and old.title == node.title else node.title
        stamp: dict[str, Any] = {"title": title} if title != node.title else {}
        if old and old.is_from_machine and old.text != node.text and not {REWORDED, CONFLICTED} & set(old.flags):
            stamp["flags"] = [Bare(flag) for flag in node.flagged(REWORDED).flags]
        text = _with_fields(text, stamp | {"updated": Bare(format_time(now())), "edited_by": transaction.author})
    if committed is None and node.type in RULE_TYPES and not node.author:  # or it would stand for every teammate too
        date = {"created": Bare(format_time(now()))} if node.created == EPOCH else {}
        text = _with_fields(text, {"author": transaction.author, **date})
    if committed is not None and checkout.changed_during_edit(path):
        edit_base = checkout.edit_base(path)
        base = None if edit_base is None else markdown.decode(edit_base, path)
        newer = Version(markdown.decode(committed, path), last_author(checkout.git, transaction.base, path))
        text = merge_files(path, base, Version(text, transaction.author), newer)
    scanned = transaction.scanner.redact(text)
    node = markdown.parse(scanned, path)
    transaction.index.put(node)
    return scanned, node


def _check_keywords(node: Node, old: Node | None) -> None:
    """Refuse a mistyped state, priority or placement, which would otherwise be ignored without a word.

    Parsing accepts these, and so does this check if the edit did not bring them, because stored files may hold them.
    """
    before = _unknown_keywords(old) if old else {}
    for key, choices in _unknown_keywords(node).items():
        if key not in before:
            raise FormatError(f"{node.path} is not stored, since its {key} is not one of {choices}; mend the file.")


def _unknown_keywords(node: Node) -> dict[str, str]:
    """Return each key whose value is none of its choices, with those choices. A note may use any key in its own way."""
    unknown = {}
    states = {"task": TASK_STATES, "question": QUESTION_STATES}.get(node.type)
    if states and node.state not in states:
        unknown["state"] = ", ".join(states)
    if node.type == "task" and not has_known_priority(node):
        unknown["priority"] = ", ".join(PRIORITIES)
    if node.type != "note" and node.extra.get("brief") and placement_of(node) not in ("pin", "drop"):
        unknown["brief"] = "pin, drop"
    return unknown


def _with_fields(text: str, fields: dict[str, Any]) -> str:
    """Set these front matter fields, and leave every other line as the person wrote it."""
    block = _FRONT_MATTER.match(text)
    stamp = markdown.dump_front_matter(fields, "")
    if not block:
        return f"{stamp}\n{text}"
    lines = stamp.removeprefix("---\n").removesuffix("---\n")
    # An editor may fold a long value onto indented lines, and a list may have a line for each item.
    others = re.sub(rf"(?im)^(?:{'|'.join(fields)}):.*\n(?:(?:[ \t]+\S|- ).*\n)*", "", block[1])
    return text[: block.start(1)] + others + lines + text[block.end(1) :]
