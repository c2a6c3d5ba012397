"""The hand-off page's two calls. What is signed is exactly what was shown."""

import hashlib
import json
import shlex
from typing import Any

from vaultmind.api import StaleEditError, Vault
from vaultmind.api.plain import plain
from vaultmind.handoff.brief import DEFAULT_BUDGET
from vaultmind.handoff.package import HandoffDraft
from vaultmind.web.calls import Arguments

_NEXT_CLIENTS = ("codex", "claude", "gemini", "cursor")


def show_draft(vault: Vault, given: Arguments) -> dict[str, Any]:
    draft = _prepared(vault, given)
    shown = ("brief", "secrets", "pending", "conflicted", "problems", "vault_commit", "code_commit", "code_branch")
    return {name: getattr(draft, name) for name in shown} | {
        "fingerprint": _fingerprint(draft),
        "bytes": len(draft.brief.text.encode()),
        "budget": _budget(given),
        "patch": {"files": draft.patch.files, "left_out": draft.patch.left_out},
        "placed": [
            {"id": node.id, "title": node.title, "placement": node.extra["brief"]} for node in vault.review.placed()
        ],
        "intent": vault.review.current_intent(),
    }


def sign_draft(vault: Vault, given: Arguments) -> dict[str, Any]:
    draft = _prepared(vault, given)
    if _fingerprint(draft) != given.text("fingerprint"):
        raise StaleEditError("The vault or the code changed after this hand-off was shown; read it again and sign.")
    handoff = vault.handoffs.sign(draft)
    commands = {name: shlex.join(["git", "vault", "resume", handoff.tag, "--to", name]) for name in _NEXT_CLIENTS}
    return {**plain(handoff), "commands": commands}


def _budget(given: Arguments) -> int:
    budget = given.number("budget")
    return DEFAULT_BUDGET if budget is None else budget


def _prepared(vault: Vault, given: Arguments) -> HandoffDraft:
    return vault.handoffs.prepare(budget=_budget(given), session=given.optional("session") or "")


def _fingerprint(draft: HandoffDraft) -> str:
    parts = [draft.brief.text, draft.sessions, draft.vault_commit, draft.code_commit, draft.code_branch]
    return hashlib.sha256(json.dumps([*parts, draft.patch.left_out]).encode() + draft.patch.content).hexdigest()
