"""Our git hooks, beside whatever hooks a repository already has. `docs/git-hooks.md` explains the three routes."""

from vaultmind.store.hooks.checks import needs_mending, problems
from vaultmind.store.hooks.installing import install_gate, install_vault_hooks, remove_all

__all__ = ["install_gate", "install_vault_hooks", "needs_mending", "problems", "remove_all"]
