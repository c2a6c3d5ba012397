"""Tools for text. Nothing here does I/O."""
