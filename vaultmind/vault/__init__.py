"""Bringing a vault that an earlier release made up to date."""

PLAN_FILE = "upgrade.json"  # in the vault's git directory, while a move is under way
