"""The brief, the anchor files and the signed hand-off."""
