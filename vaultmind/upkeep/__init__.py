"""Set-up, the watcher and the vault's health."""
