"""Turning what a reader found into the turn that is stored."""
