"""Fills the budget."""

from vaultmind.handoff.brief.shapes import MINIMUM_BUDGET, Brief, BriefItem, BriefRequest
from vaultmind.model.catalogue import Catalogue, NodeFilter
from vaultmind.model.errors import UsageError
from vaultmind.model.kinds import CLAIM_TYPES
from vaultmind.model.markers import BRIEF_CLOSE, BRIEF_OPEN
from vaultmind.model.text import shorten


def assemble(catalogue: Catalogue, request: BriefRequest) -> Brief:
    if request.budget < MINIMUM_BUDGET:
        raise UsageError(f"A brief needs at least {MINIMUM_BUDGET} bytes; give a larger budget.")
    nodes = catalogue.nodes(NodeFilter(types=(*CLAIM_TYPES, "intent"), for_agent=True), newest=200)
    live = [node for node in nodes if node.is_live]
    room = request.budget - len(f"{BRIEF_OPEN}\n{BRIEF_CLOSE}".encode())
    items: list[BriefItem] = []
    for node in reversed(live):
        text = shorten(node.text, 400).replace(BRIEF_CLOSE, "")
        size = len(f"- {text}\n".encode())
        if size <= room:
            room -= size
            items.insert(0, BriefItem(id=node.id, section=node.type, text=text, size=size))
    lines = [BRIEF_OPEN, *(f"- {item.text}" for item in items), BRIEF_CLOSE]
    return Brief(text="\n".join(lines), items=tuple(items), left_out=len(live) - len(items))
