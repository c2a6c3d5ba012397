"""The one secret scanner."""

from vaultmind.secrets.baseline import baseline_fingerprints, fingerprint
from vaultmind.secrets.finding import REDACTION_MARK, SecretSpan
from vaultmind.secrets.scan import scan_for_secrets
from vaultmind.secrets.scanner import Scanner, SecretHit
from vaultmind.secrets.version import RULES_VERSION

__all__ = [
    "REDACTION_MARK",
    "RULES_VERSION",
    "Scanner",
    "SecretHit",
    "SecretSpan",
    "baseline_fingerprints",
    "fingerprint",
    "scan_for_secrets",
]
