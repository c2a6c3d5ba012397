"""Finding nodes by their words."""

from vaultmind.api.access import Area, operation
from vaultmind.index.search import Hit, search
from vaultmind.model.catalogue import NodeFilter


class Lookup(Area):
    @operation
    def search(self, query: str, *, limit: int = 10) -> list[Hit]:
        """Active nodes and passages of turns, best first. Any text is a valid query."""
        vault = self._access.existing()
        return search(vault.index.connection, query, NodeFilter(for_agent=True), limit=limit) if vault else []
