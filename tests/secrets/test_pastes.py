import base64
import json
import string
from urllib.parse import quote

import pytest

from tests.secrets import cases, pastes
from tests.support import tokens
from vaultmind.nodes.work import Step, render_steps
from vaultmind.secrets import Scanner, scan_for_secrets

FORMS = {
    "plain": str,
    "in a message": "Look at this.\n\n```\n{}\n```\nWhy does it fail?".format,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "JSON": lambda text: json.dumps(f"Output:\n{text}\n"),
    "a step's output": lambda text: render_steps([Step("run", "cat notes", output=text)]),
}
PHRASES = ["qwrt zxcv bnmk plkj", "correct horse battery staple", "Purple Monkey Dishwasher 42"]


def found(text):
    return [text[span.start : span.end] for span in scan_for_secrets(text)]


def wrong(shapes, secrets, form):
    texts = [(FORMS[form](shape.replace("§", secret)), secret) for shape in shapes for secret in secrets]
    return [(text, found(text)) for text, secret in texts if found(text) != [secret]]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("kind", pastes.PASSWORDS)
def test_a_password_is_found_by_its_tie_to_a_name(kind, form):
    assert wrong(pastes.PASSWORDS[kind], [*cases.passwords(0), *cases.passwords(1)], form) == []


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("kind", pastes.KEYS)
def test_a_key_is_found_by_its_tie_to_a_name(kind, form):
    assert wrong(pastes.KEYS[kind], [*cases.generated(0), *cases.generated(1)], form) == []


@pytest.mark.parametrize("form", FORMS)
def test_a_value_that_could_be_nothing_else_is_found_near_a_name(form):
    assert wrong(pastes.NEARBY, [secret for secret in cases.passwords(0) if "-" not in secret], form) == []


@pytest.mark.parametrize("text", ["Password hash: §", "Reset the password.\nbuild: §", "password: none\nThen see §"])
def test_a_value_that_has_another_explanation_is_left(text):
    assert found(text.replace("§", tokens.password())) == []


def test_every_row_of_a_long_table_is_read():
    secrets = [tokens.password(seed) for seed in range(300)]
    assert found("user,password\n" + "\n".join(f"db_password,{secret}" for secret in secrets)) == secrets


@pytest.mark.parametrize("form", FORMS)
def test_a_passphrase_is_found_whole(form):
    assert wrong(pastes.PHRASES, PHRASES, form) == []


@pytest.mark.parametrize("form", FORMS)
def test_text_that_only_speaks_of_secrets_is_left(form):
    assert [text for text in map(FORMS[form], pastes.HARMLESS) if found(text)] == []


@pytest.mark.parametrize("lead", ["MNEMONIC=", "my recovery phrase is ", "Seed phrase:\n"])
def test_a_wallets_words_are_found(lead):
    words = "tiger also canal ribbon only seed often pulse gravity box woman end"
    assert found(lead + words) == [words]


def test_a_password_full_of_symbols_is_found_whole():
    secrets = [f"E<*{tokens.noise(4, seed=seed)}=#}}{tokens.noise(8, seed=seed)}!?" for seed in range(20)]
    assert wrong(["DB_PASSWORD=§"], secrets, "plain") == []


def in_base64(text):
    return base64.b64encode(text.encode()).decode()


ENCODINGS = {
    "base64": in_base64,
    "base64 twice": lambda text: in_base64(in_base64(text)),
    "base64 in lines": lambda text: base64.encodebytes(f"{'# a comment ' * 9}\n{text}".encode()).decode().strip(),
    "base64 for URLs": lambda text: base64.urlsafe_b64encode(text.encode()).decode().rstrip("="),
    "hex": lambda text: text.encode().hex(),
}


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("seed", range(5))
def test_a_value_that_decodes_to_a_secret_is_found_whole(encoding, seed):
    password = tokens.password(seed)
    for plain in (f"postgres://app:{password}@db/app", json.dumps({"password": password}), tokens.github_token(seed)):
        encoded = ENCODINGS[encoding](plain)
        assert found(f"data:\n  CONFIG: {encoded}\n  other: 1") == [encoded]
    assert found(ENCODINGS[encoding]("postgres://app@db/app?sslmode=require")) == []


def test_an_encoded_login_and_any_value_of_a_kubernetes_secret_are_found():
    login, value = in_base64(f"ann:{tokens.password()}"), in_base64(tokens.password())
    assert found(f"echo {login} | base64 -d") == [login]
    assert found(f"data:\n  smtp: {value}\n  host: {in_base64('mail.example.com')}\nkind: Secret") == [value]
    assert found(f"data:\n  smtp: {value}\nkind: ConfigMap") == []


@pytest.mark.parametrize("password", cases.passwords(0))
def test_a_percent_encoded_secret_goes(password):
    url = "https://example.com/?next=" + quote(f"https://db/?user=ann&password={password}", safe="")
    redacted = Scanner().redact(url + "&page=2")
    assert password[:8] not in redacted
    assert redacted.endswith("[REDACTED:password]&page=2")


def test_a_sealed_value_is_left():
    assert found(f"kind: SealedSecret\npassword: AgB{tokens.noise(400, string.ascii_letters)}") == []
