"""What the vault does not know."""

from vaultmind.index import figures
from vaultmind.index.nodes import Index
from vaultmind.model.catalogue import NodeFilter
from vaultmind.model.text import shorten
from vaultmind.upkeep.asking.citing import Point, may_be_told

_OF_EACH_KIND = 3


def gaps_of(index: Index) -> list[Point]:
    questions = filter(
        may_be_told, index.nodes(NodeFilter(types=("question",), states=("open",)), newest=_OF_EACH_KIND)
    )
    files = figures.unexplained_files(index.connection, least_turns=3, limit=_OF_EACH_KIND)
    sessions = figures.silent_sessions(index.connection, least_turns=8, limit=_OF_EACH_KIND)
    return [
        *(Point(f"Unanswered: {shorten(node.text, 200)}", (node.id,)) for node in questions),
        *(Point(f"{file} was edited in {turns} turns, and no node says why.", (last,)) for file, turns, last in files),
        *(Point(f"Session {name[:8]} left no lesson in {turns} turns.", (first,)) for name, turns, first in sessions),
    ]
