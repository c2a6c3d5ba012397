"""Checks each incoming envelope, from the port or the mailbox: its signature, sender, age and id."""

import json
import time
from collections.abc import Iterable
from datetime import UTC
from typing import NamedTuple
from urllib.parse import urlsplit
from uuid import UUID

from uagents_core.contrib.protocols.chat import ChatAcknowledgement, ChatMessage
from uagents_core.envelope import Envelope
from uagents_core.models import Model

from vaultmind import UsageError
from vaultmind.chat.state import AgentState
from vaultmind.text.patterns import lazy_regex
from vaultmind.text.plain import shorten

FRESH_SECONDS = 300  # either way, since clocks differ
_ADDRESS = lazy_regex(r"agent1[a-z0-9]{59}")
_DAY = 24 * 3600


class DroppedError(Exception):
    def __init__(self, why: str, status: int = 400) -> None:
        super().__init__(why)
        self.status = status


class Admitted(NamedTuple):
    sender: str
    session: UUID
    message: ChatMessage
    reply_to: str  # the URL that the allow-list gives, if any


def allow_list(entries: Iterable[str]) -> dict[str, str]:
    """Parse `ADDRESS[=URL]` entries into a URL for each address. The URL may be empty."""
    allowed = {}
    for entry in entries:
        address, _, url = entry.strip().partition("=")
        if not _ADDRESS.fullmatch(address) or (url and not is_web_address(url)):
            raise UsageError(
                f"{shorten(address, 80)!r} cannot be allowed; write agent1… or agent1…=http://HOST:PORT/submit."
            )
        allowed[address] = url
    return allowed


def is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0 and url.isprintable()
    except ValueError:
        return False


class Admission:
    """Decides which envelopes are answered.

    It reads the allow-list for each envelope, so that removing a sender needs no restart.
    """

    def __init__(self, state: AgentState, address: str, also_allowed: Iterable[str]) -> None:
        self._state, self._address, self._also_allowed = state, address, list(also_allowed)

    def allowed(self) -> dict[str, str]:
        return allow_list([*self._state.allowed_senders(), *self._also_allowed])

    def admit(self, raw: str | bytes) -> Admitted | None:
        """Return the message to answer, or None for an acknowledgement. Raise `DroppedError` if it is refused."""
        envelope = _verified_envelope(raw)
        if envelope.target != self._address:
            raise DroppedError("it is for another agent")
        sender, allowed = envelope.sender, self.allowed()
        if sender not in allowed:
            raise DroppedError(f"{shorten(sender, 80)} is not on the allow-list", 403)
        if envelope.schema_digest == Model.build_schema_digest(ChatAcknowledgement):
            return None
        message = _parse_message(envelope)
        written = message.timestamp.replace(tzinfo=message.timestamp.tzinfo or UTC).timestamp()
        if abs(time.time() - written) > FRESH_SECONDS or time.time() > _expiry(envelope, written):
            raise DroppedError("it has expired, or the sender's clock is wrong")
        if not self._state.record_message(f"{sender} {message.msg_id}", keep_until=written + 2 * FRESH_SECONDS):
            raise DroppedError("it is a replay", 409)
        return Admitted(sender, envelope.session, message, allowed[sender])


def _verified_envelope(raw: str | bytes) -> Envelope:
    try:
        envelope = Envelope.model_validate_json(raw)
    except ValueError:
        raise DroppedError("it is not an envelope") from None
    try:
        is_signed = envelope.verify()
    except Exception:  # noqa: BLE001 - the library passes on whatever its codecs and curves raise
        is_signed = False
    if not is_signed:
        raise DroppedError("it is not signed by its sender", 403)
    return envelope


def _parse_message(envelope: Envelope) -> ChatMessage:
    try:
        fields = json.loads(envelope.decode_payload())
        # The library makes up a missing id or time, which would make each replay look new.
        if (
            envelope.schema_digest == Model.build_schema_digest(ChatMessage)
            and fields["msg_id"]
            and fields["timestamp"]
        ):
            return ChatMessage.model_validate(fields)
    except (ValueError, LookupError, TypeError, RecursionError):
        pass
    raise DroppedError("it is not a chat message")


def _expiry(envelope: Envelope, written: float) -> float:
    """Return the Unix time at which the envelope expires, or infinity if it never does.

    A nonce that looks like a time counts as the expiry, since moving the expiry into the nonce keeps the signature
    valid.
    """
    if envelope.expires is not None:
        return float(envelope.expires)
    is_a_time = envelope.nonce is not None and abs(envelope.nonce - written) < _DAY
    return float(envelope.nonce) if is_a_time else float("inf")
