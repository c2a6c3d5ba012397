"""Telling open pages that the vault has changed."""

import asyncio
import time
from collections.abc import AsyncIterator
from typing import Protocol

from sse_starlette import EventSourceResponse
from starlette.concurrency import run_in_threadpool

from vaultmind.api import Vault, VaultError

_GLANCE_SECONDS = 0.05
_SURVEY_SECONDS = 0.75
_REST_PER_SURVEY = 20  # times its cost, so that a large vault is surveyed less often


class ChangeSource(Protocol):
    def versions(self) -> AsyncIterator[str]:
        """A name for the vault's state: one at once, and another after each change. A page then reads afresh."""


class PolledChanges:
    """Commits show in a few `stat` calls. Edits by hand need a survey of the folder, which is made less often."""

    def __init__(self, vault: Vault) -> None:
        self._browse = vault._browse

    async def versions(self) -> AsyncIterator[str]:
        stamp, version, survey_due = "", None, 0.0
        while True:
            if stamp != (stamp := self._browse.stamp()) or time.monotonic() >= survey_due:
                started = time.monotonic()
                current = await run_in_threadpool(self._version)
                cost = min(time.monotonic() - started, 0.25)  # any longer was a wait for another call
                survey_due = time.monotonic() + max(_SURVEY_SECONDS, cost * _REST_PER_SURVEY)
                if current != version:
                    version = current
                    yield version
            await asyncio.sleep(_GLANCE_SECONDS)

    def _version(self) -> str:
        try:
            return self._browse.version()
        except VaultError:  # the page asks again, and is told why
            return "unreadable"


def event_stream(source: ChangeSource) -> EventSourceResponse:
    return EventSourceResponse({"event": "change", "data": v, "retry": 1000} async for v in source.versions())
