"""The stored format. Nothing here does I/O."""
