"""Turns, nodes, links and their Markdown form. No I/O."""
