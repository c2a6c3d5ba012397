"""Bringing the bindings and the notes up to date."""

from vaultmind.model.node import Node
from vaultmind.model.text import Scrubbed, plural, shorten
from vaultmind.pipeline.vault import OpenVault
from vaultmind.secrets import Scanner
from vaultmind.store.notes import NOTES_REF, drop_notes, write_notes
from vaultmind.store.reflog import rewritten_commits
from vaultmind.team.provenance.binder import bind
from vaultmind.team.provenance.ledger import Ledger
from vaultmind.team.provenance.reasons import nodes_of, records_of

_LINE_LENGTH = 300


def update(vault: OpenVault) -> None:
    """Bind the turns that have been committed since, and refresh the notes. It takes the branch's lock."""
    with vault.branch.lock():
        vault.settle()
        if not vault.branch.is_writable():
            return
        with rewritten_commits(vault.repository) as rewritten, vault.batch() as batch:
            ledger = Ledger(vault.repository, vault.index)
            ledger.read_vault(batch.base)
            bindings = bind(ledger, rewritten)
            files = {binding.path: batch.scanner.redact(binding.text) for binding in bindings}
            batch.commit(f"Bind turns to {plural(len(bindings), 'code commit')}", files=files)
            _refresh_notes(ledger, batch.scanner)
            ledger.save()


def rebuild_notes(vault: OpenVault) -> None:
    """Write the notes anew, with no history and no reflog. The caller may hold the branch's lock."""
    with vault.index.transaction():
        drop_notes(vault.repository)
        ledger = Ledger(vault.repository, vault.index)
        ledger.read_vault(vault.tip)
        ledger.read_code([*ledger.history.branches().values(), *ledger.progress.code_tips])
        _refresh_notes(ledger, vault.scanner)
        ledger.save()


def _refresh_notes(ledger: Ledger, scanner: Scanner) -> None:
    tip = ledger.repository.git.resolve(NOTES_REF)
    # Notes that we did not write, fetched or edited by hand, are replaced whole.
    replace_all = not tip or tip != ledger.progress.notes_tip
    commits = ledger.marks.bound_commits() if replace_all else ledger.stale
    notes = {commit: _note(ledger, scanner, commit) for commit in sorted(commits)}
    ledger.progress.notes_tip = write_notes(ledger.repository, notes, tip=tip, replace_all=replace_all)


def _note(ledger: Ledger, scanner: Scanner, commit: str) -> Scrubbed | None:
    nodes = nodes_of(ledger.index, records_of(ledger.index, ledger.marks.turns_of(commit)))
    return scanner.redact("".join(map(_line, nodes))) if nodes else None


def _line(node: Node) -> str:
    mark = ", superseded" if node.status == "superseded" else ""
    text = node.text.removeprefix(f"{node.type.capitalize()}: ")
    return f"- {node.type}{mark}: {shorten(text, _LINE_LENGTH)} ({node.short_id})\n"
