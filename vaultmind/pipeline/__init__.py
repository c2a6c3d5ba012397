"""The way a turn travels: scrub, Scribe, Note Creator, commit, Connector."""
