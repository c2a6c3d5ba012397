"""The brief: what the next agent is told, assembled from nodes and turn records."""

from vaultmind.handoff.brief.assemble import assemble
from vaultmind.handoff.brief.shapes import DEFAULT_BUDGET, MINIMUM_BUDGET, Brief, BriefItem, BriefRequest

__all__ = ["DEFAULT_BUDGET", "MINIMUM_BUDGET", "Brief", "BriefItem", "BriefRequest", "assemble"]
