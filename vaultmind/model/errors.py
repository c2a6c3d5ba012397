"""Expected failures. Each message is one sentence that names the cure."""


class VaultError(Exception):
    """A refusal or a finding: nothing was lost, and the message says what to do."""


class UsageError(VaultError):
    """An argument that can never work."""


class NotFoundError(VaultError):
    """No node, tag or vault goes by the given name."""


class StaleEditError(VaultError):
    """The node changed after the copy that was edited had been read."""


class FormatError(VaultError):
    """A file that cannot be read as what it should be."""
