"""Works out what a chat message asks for, does it, and returns the text of the answer."""

import re
import secrets
import time
from typing import NamedTuple

from vaultmind import HandoffDraft, SecretFoundError, StaleEditError, Vault
from vaultmind.chat import wording
from vaultmind.handoff.brief import HOOK_BUDGET
from vaultmind.nodes.kinds import CONFLICTED
from vaultmind.text.patterns import lazy_regex

CONFIRM_SECONDS = 600
_LONGEST_QUESTION = 2000

_MENTION = lazy_regex(r"^\s*@\S+")  # ASI:One starts a message with the agent's handle
_HANDOFF = r"hand ?(?:off|over)"
# Each must match the whole message, so that "why did the state machine change?" stays a question.
_GREETING = lazy_regex(r"|help|hi|hello|hey|what can you do")
_STATE = lazy_regex(
    r"(?:(?:whats|what is|show|show me|give me|tell me) )?(?:the )?(?:current )?(?:projects? )?(?:state|status|brief)"
    r"(?: of (?:the|this|my|our) project)?|where (?:are we|do we stand|did we leave off)|what are we working on"
)
_QUESTIONS = lazy_regex(
    r"(?:(?:what are|are there|list|show|show me) )?(?:the |any |our )?(?:open )?questions"
    r"|(?:what|which) questions are (?:still )?open|(?:whats|what is) (?:still )?open"
)
_READY = lazy_regex(
    rf"(?:(?:are we|am i|is (?:it|the vault|the project)) )?ready(?: (?:to|for|for a|for the) {_HANDOFF})?"
    rf"|(?:{_HANDOFF} )?readiness|can (?:we|i) {_HANDOFF}"
)
_HAND_OFF = lazy_regex(rf"(?:(?:make|create|sign|start|prepare|trigger|do) (?:a |the )?|lets )?{_HANDOFF}(?: now)?")
_CONFIRM = lazy_regex(r"confirm(?: (\w+))?")
_BARE_REPLY = lazy_regex(r"yes|y|ok|okay|no|n|cancel|stop")


class _Proposal(NamedTuple):
    draft: HandoffDraft
    code: str
    expires: float


class Conversation:
    """Answers chat messages, and remembers each sender's hand-off until they confirm it. Not thread-safe."""

    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self._proposals: dict[str, _Proposal] = {}  # by sender

    def answer(self, sender: str, text: str) -> str:
        """Do what the message asks, and return the answer.

        The caller must not pass a `VaultError` on to the sender: it may name paths and withheld nodes.
        """
        text = _MENTION.sub("", text[:_LONGEST_QUESTION]).strip()
        words = " ".join(word for word in re.findall(r"\w+", re.sub("['’]", "", text.lower())) if word != "please")
        proposal = self._proposals.pop(sender, None)
        if confirmed := _CONFIRM.fullmatch(words):
            return self._sign(proposal, confirmed[1])
        if proposal and _BARE_REPLY.fullmatch(words):
            return self._sign(proposal, None)
        if _GREETING.fullmatch(words):
            return wording.HELP
        self._vault.capture.catch_up()
        if _STATE.fullmatch(words):
            draft = self._vault.handoffs.prepare(budget=HOOK_BUDGET)  # `brief` would add personal preferences
            return wording.state(draft.brief)
        if _READY.fullmatch(words):
            return wording.readiness(self._vault.handoffs.prepare())
        if _HAND_OFF.fullmatch(words):
            return self._propose(sender)
        if _QUESTIONS.fullmatch(words):
            questions = self._vault.nodes.list(types=["question"])
            return wording.open_questions([node for node in questions if node.is_live and CONFLICTED not in node.flags])
        return wording.answer(self._vault.knowledge.ask(text))

    def end(self, sender: str) -> None:
        self._proposals.pop(sender, None)

    def _propose(self, sender: str) -> str:
        draft = self._vault.handoffs.prepare()
        if draft.secrets:
            return wording.readiness(draft)
        code = secrets.token_hex(3)
        self._proposals[sender] = _Proposal(draft, code, time.monotonic() + CONFIRM_SECONDS)
        return wording.proposal(draft, code)

    def _sign(self, proposal: _Proposal | None, code: str | None) -> str:
        again = "Say **hand off** for a new one, and answer it with **confirm** and its code."
        if proposal is None or proposal.code != code or time.monotonic() > proposal.expires:
            return f"No hand-off was signed. {again}"
        try:
            return f"Signed and verified `{self._vault.handoffs.sign(proposal.draft).tag}`."
        except SecretFoundError as error:
            return wording.blocked(len(error.hits))
        except StaleEditError:
            return f"The vault's history has changed, so no hand-off was signed. {again}"
