"""The client hook. It keeps to the imports that `vaultmind.upkeep.spool` allows itself."""
