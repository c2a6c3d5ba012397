"""Git-native memory and hand-off for coding agents."""
