"""The one secret scanner."""

from vaultmind.secrets.baseline import baseline_fingerprints, fingerprint
from vaultmind.secrets.finding import REDACTION_MARK, Finding
from vaultmind.secrets.scan import scan_for_secrets
from vaultmind.secrets.scanner import Hit, Scanner
from vaultmind.secrets.version import RULES_VERSION

# Their public names, since a search has hits too, and the doctor findings.
SecretHit = Hit
SecretSpan = Finding

__all__ = [
    "REDACTION_MARK",
    "RULES_VERSION",
    "Finding",
    "Hit",
    "Scanner",
    "SecretHit",
    "SecretSpan",
    "baseline_fingerprints",
    "fingerprint",
    "scan_for_secrets",
]
