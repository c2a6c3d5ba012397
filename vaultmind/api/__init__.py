"""The public Python API, which every front door uses. Its submodules are private."""

from vaultmind.api.vault import Vault
from vaultmind.model.errors import FormatError, NotFoundError, StaleEditError, UsageError, VaultError
from vaultmind.model.node import Node

__all__ = ["FormatError", "Node", "NotFoundError", "StaleEditError", "UsageError", "Vault", "VaultError"]
