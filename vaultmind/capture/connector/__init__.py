"""The post-commit step: links new nodes, supersedes what they reverse and closes what they finish or answer."""
