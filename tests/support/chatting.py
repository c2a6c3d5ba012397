"""Someone who writes to the chat agent, with real keys and envelopes."""

import time
import uuid

from uagents_core.contrib.protocols.chat import ChatMessage, TextContent
from uagents_core.envelope import Envelope
from uagents_core.identity import Identity
from uagents_core.models import Model


def words_in(envelope):
    assert envelope.verify()
    return ChatMessage.model_validate_json(envelope.decode_payload()).text()


class Sender:
    def __init__(self, name, agent):
        self.identity, self.agent = Identity.from_seed(name, 0), agent
        self.address = self.identity.address

    def envelope(self, text="help", *, message=None, payload=None, **fields):
        message = message or ChatMessage([TextContent(text)])
        usual = {"version": 1, "sender": self.address, "target": self.agent.address, "session": uuid.uuid4()}
        usual |= {"schema_digest": Model.build_schema_digest(message), "expires": int(time.time()) + 120}
        envelope = Envelope(**usual | fields)
        envelope.encode_payload(payload or message.model_dump_json())
        envelope.sign(self.identity)
        return envelope

    def post(self, envelope):
        return self.agent.receive(envelope.model_dump_json(), is_waiting=True).result()

    def say(self, text):
        return words_in(self.post(self.envelope(text)))
