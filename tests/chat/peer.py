"""A real uAgent, from the full library, that starts `git vault agent` and holds a conversation with it.

Its arguments are the things to say, where CONFIRM stands for the last code that it was given. It prints JSON.
"""

import json
import os
import re
import subprocess
import sys

import uagents.agent
import uagents.asgi
from uagents import Agent, Protocol
from uagents.resolver import RulesBasedResolver
from uagents_core.contrib.protocols.chat import ChatAcknowledgement, ChatMessage, TextContent, chat_protocol_spec
from uagents_core.identity import Identity

SEED, PORT = "the peer", 8001


class Unpublished(Agent):
    async def register(self):
        pass

    async def _update_agent_status(self, active):
        pass


# Left alone, the library listens on every interface and calls its ledger.
uagents.asgi.HOST = "127.0.0.1"
uagents.agent.get_ledger = uagents.agent.get_almanac_contract = lambda *_: None

allowed = f"{Identity.from_seed(SEED, 0).address}=http://127.0.0.1:{PORT}/submit"
served = subprocess.Popen(
    ["git-vault", "agent", "--allow", allowed],
    cwd=os.environ["PROJECT"],
    env=os.environ | {"PYTHONPATH": os.environ["SOCKET_SPY"]},
    stdout=subprocess.PIPE,
    text=True,
)
_, address, _, url = served.stdout.readline().split()

peer = Unpublished(
    seed=SEED,
    port=PORT,
    endpoint=f"http://127.0.0.1:{PORT}/submit",
    resolve=RulesBasedResolver({address: url}),
    registration_policy=object(),
    enable_agent_inspector=False,
    report_events=False,
    log_level="ERROR",
)
chat = Protocol(spec=chat_protocol_spec)
to_say, log = sys.argv[1:], {"sent": [], "acknowledged": [], "answers": [], "sessions": []}


async def say_next(context):
    if not to_say:
        waited_for, _ = await context.send_and_receive(
            address, ChatMessage([TextContent("help")]), ChatMessage, sync=True
        )
        log["waited_for"] = waited_for.text()
        log["links"] = json.loads(subprocess.check_output(["ip", "-json", "link"]))
        log["routes"] = subprocess.check_output(["ip", "route"], text=True)
        print(json.dumps(log), flush=True)
        served.kill()
        os._exit(0)
    text = to_say.pop(0)
    message = ChatMessage(
        [TextContent(re.findall(r"confirm \w+", log["answers"][-1])[-1] if text == "CONFIRM" else text)]
    )
    log["sent"].append(str(message.msg_id))
    await context.send(address, message)


@chat.on_message(ChatMessage)
async def answered(context, sender, message):
    log["answers"].append(message.text())
    log["sessions"].append(str(context.session))
    await context.send(sender, ChatAcknowledgement(acknowledged_msg_id=message.msg_id))
    await say_next(context)


@chat.on_message(ChatAcknowledgement)
async def acknowledged(_context, _sender, message):
    log["acknowledged"].append(str(message.acknowledged_msg_id))


@peer.on_interval(0.2)
async def begin(context):
    if not log["sent"] and peer._server.server and peer._server.server.started:
        await say_next(context)


peer.include(chat)
peer.run()
