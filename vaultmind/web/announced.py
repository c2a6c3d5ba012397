"""Live events with Redis: a commit that another process announces is looked at without waiting for the next poll."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress

from starlette.concurrency import run_in_threadpool

from vaultmind.api import Vault, VaultError
from vaultmind.web.events import ChangeSource

_RECONNECT_SECONDS = 2


class AnnouncedChanges:
    """`others` goes on beside it: Redis may be down, and neither an editor nor a short command announces anything."""

    def __init__(self, vault: Vault, others: ChangeSource) -> None:
        self._vault, self._others = vault, others

    async def versions(self) -> AsyncIterator[str]:
        found: asyncio.Queue[str] = asyncio.Queue()
        tasks = [asyncio.create_task(source(found.put)) for source in (self._from_redis, self._from_others)]
        try:
            last = None
            while True:
                if (version := await found.get()) != last:
                    last = version
                    yield version
        finally:
            for task in tasks:
                task.cancel()

    async def _from_redis(self, put: Callable[[str], Awaitable[None]]) -> None:
        while True:
            with suppress(VaultError):
                async for _ in self._vault._redis.changes():
                    await put(await run_in_threadpool(self._vault._browse.version))
            await asyncio.sleep(_RECONNECT_SECONDS)

    async def _from_others(self, put: Callable[[str], Awaitable[None]]) -> None:
        async for version in self._others.versions():
            await put(version)
