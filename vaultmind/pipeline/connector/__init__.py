"""The post-commit step: links new nodes, supersedes what they reverse and closes what they settle."""

from vaultmind.pipeline.connector.claims import contradicts, same_claim
from vaultmind.pipeline.connector.connect import connect

__all__ = ["connect", "contradicts", "same_claim"]
