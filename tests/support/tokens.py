"""Fake secrets, built at run time so that the repository holds none. The same seed gives the same secret."""

import base64
import json
import random
import string

ALNUM = string.ascii_letters + string.digits
HEX = "0123456789abcdef"


def noise(length, alphabet=ALNUM, seed=0):
    return "".join(random.Random(f"{seed} {length}").choices(alphabet, k=length))


def github_token(seed=0):
    return "ghp_" + noise(36, seed=seed)


def anthropic_key(seed=0):
    return "sk-ant-api03-" + noise(93, ALNUM + "-_", seed) + "AA"


def aws_access_key(seed=0):
    return "AKIA" + noise(16, string.ascii_uppercase + "234567", seed)


def password(seed=0):
    """Has no vendor's shape: it is a secret only where the text around it says so."""
    return "q7" + noise(12, seed=seed) + "Z"


def jwt(seed=0):
    parts = ({"alg": "HS256", "typ": "JWT"}, {"role": "service"})
    encoded = [base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") for part in parts]
    return ".".join([*encoded, noise(43, seed=seed)])


def private_key(seed=0, kind="OPENSSH"):
    body = [noise(64, ALNUM + "+/", f"{seed} {row}") for row in range(4)]
    return "\n".join([f"-----BEGIN {kind} PRIVATE KEY-----", *body, f"-----END {kind} PRIVATE KEY-----"])
