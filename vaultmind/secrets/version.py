"""A name for today's rules, so that a clean verdict is not trusted once they change."""

import hashlib
from importlib.util import find_spec
from pathlib import Path


def _digest() -> str:
    """Of this package's source and of detect-secrets' version, which is read without the cost of importing it."""
    sources = sorted(Path(__file__).parent.glob("*.py"))
    spec = find_spec("detect_secrets")
    if spec and spec.origin:
        sources += Path(spec.origin).parent.glob("__version__.py")
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()[:16]


RULES_VERSION = _digest()
