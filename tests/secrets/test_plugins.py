import string

import pytest
from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class
from detect_secrets.plugins.keyword import DENYLIST

from tests.support import tokens
from tests.support.tokens import HEX, noise
from vaultmind.secrets import Scanner

LOWER = string.ascii_lowercase + string.digits
LEFT_OUT = {"Base64HighEntropyString", "HexHighEntropyString", "IPPublicDetector"}
GITLAB = {"glpat-": 20, "GR1348941": 20, "glcbt-": 20, "glimt-": 25, "glptt-": 40, "glagent-": 50, "gloas-": 64}
KINDS = ["DSA ", "EC ", "OPENSSH ", "", "RSA ", "SSH2 ENCRYPTED "]
BODY = noise(64)

# For each plugin, settings and secrets that between them match every one of its patterns.
SAMPLES = {
    "ArtifactoryDetector": [("use § now", "AKC" + noise(30)), ('x="§"', "AP6" + noise(24))],
    "AWSKeyDetector": [("§", "A3TX" + tokens.aws_access_key()[4:]), ("aws pw for ci '§'", noise(40))],
    "AzureStorageKeyDetector": [("AccountKey=§", noise(86) + "==")],
    "BasicAuthDetector": [("https://app:§@example.com", tokens.password())],
    "CloudantDetector": [
        (setting, secret)
        for setting in ("cl_key §", "https://app:§@app.cloudant.com")
        for secret in (noise(64, HEX), noise(24, string.ascii_lowercase))
    ],
    "DiscordBotTokenDetector": [("§", f"Mx{noise(22)}.{noise(6)}.{noise(27)}")],
    "GitHubTokenDetector": [("glued§", tokens.github_token())],
    "GitLabTokenDetector": [("§", prefix + noise(length)) for prefix, length in GITLAB.items()],
    "IbmCloudIamDetector": [("ibm_key §", noise(44))],
    "IbmCosHmacDetector": [("cos_secret_key §", noise(48, HEX))],
    "JwtTokenDetector": [("§", tokens.jwt()), ("§", tokens.jwt().rpartition(".")[0])],
    "KeywordDetector": [(f'{name.replace("?", "")} = "§"', tokens.password()) for name in DENYLIST],
    "MailchimpDetector": [("§", noise(32, LOWER) + "-us12")],
    "NpmDetector": [("//registry.example.com/:_authToken=§", "npm_" + noise(36))],
    "OpenAIDetector": [("§", f"sk-{noise(20)}T3BlbkFJ{noise(20, seed=1)}")],
    "PrivateKeyDetector": [
        *((f"-----BEGIN {kind}PRIVATE KEY-----\n§", BODY) for kind in KINDS),
        ("-----BEGIN PGP PRIVATE KEY BLOCK-----\n\n§", BODY),
        ("PuTTY-User-Key-File-2: ssh-rsa\nPrivate-Lines: 1\n§", BODY),
    ],
    "PypiTokenDetector": [("§", f"pypi-{index}{noise(70)}") for index in ("AgEIcHlwaS5vcmc", "AgENdGVzdC5weXBpLm9yZw")],
    "SendGridDetector": [("§", f"SG.{noise(22)}.{noise(43)}")],
    "SlackDetector": [("§", "xoxb-12-" + noise(24)), ("https://hooks.slack.com/services/§", f"T01/B02/{noise(24)}")],
    "SoftlayerDetector": [("sl_key §", noise(64, LOWER)), ("https://api.softlayer.com/soap/v3/§", noise(64, LOWER))],
    "SquareOAuthDetector": [("§", "sq0csp-" + noise(43))],
    "StripeDetector": [("§", "rk_live_" + noise(24))],
    "TelegramBotTokenDetector": [("§", "123456789:" + noise(35))],
    "TwilioKeyDetector": [("§", "AC" + noise(32, HEX)), ("§", "SK" + noise(32, LOWER))],
}
PLUGINS = {plugin.__name__: plugin for plugin in get_mapping_from_secret_type_to_class().values()}


def test_every_plugin_has_samples():
    assert set(SAMPLES) == set(PLUGINS) - LEFT_OUT


@pytest.mark.parametrize("name", SAMPLES)
def test_what_a_plugin_finds_is_redacted(name):
    plugin = PLUGINS[name]()
    texts = {setting.replace("§", secret): secret for setting, secret in SAMPLES[name]}
    assert [pattern for pattern in getattr(plugin, "denylist", ()) if not any(map(pattern.search, texts))] == []
    for text, secret in texts.items():
        assert list(plugin.analyze_string(text))
        redacted = Scanner().redact(text)
        assert secret[:6] not in redacted
        assert secret[-6:] not in redacted
