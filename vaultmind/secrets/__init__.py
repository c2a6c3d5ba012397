"""The one secret scanner."""

from vaultmind.secrets.baseline import baseline_fingerprints, fingerprint
from vaultmind.secrets.finding import REDACTION_MARK, Finding
from vaultmind.secrets.scan import scan_for_secrets
from vaultmind.secrets.scanner import Hit, Scanner
from vaultmind.secrets.version import RULES_VERSION

__all__ = [
    "REDACTION_MARK",
    "RULES_VERSION",
    "Finding",
    "Hit",
    "Scanner",
    "baseline_fingerprints",
    "fingerprint",
    "scan_for_secrets",
]
