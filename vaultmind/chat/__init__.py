"""The Orchestrator as a Fetch.ai uAgent that speaks the Agent Chat Protocol. Needs the `chat` extra.

It is built on uagents-core. The full library's `Agent` binds every interface, calls a ledger as it is made, and hides
an envelope's expiry from its handlers.
"""
