"""Sharing a vault through a git remote: sync, trust, sealing, resuming and forgetting."""
