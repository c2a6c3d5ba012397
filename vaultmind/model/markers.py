"""The tags around everything we inject into a session, by which capture knows to leave it out."""

BRIEF_OPEN = "<vaultmind-brief>"
BRIEF_CLOSE = "</vaultmind-brief>"
RECALL_OPEN = "<vaultmind-recall>"
RECALL_CLOSE = "</vaultmind-recall>"
