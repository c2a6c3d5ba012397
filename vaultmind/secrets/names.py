"""What a name says of the value that it is given."""

from enum import Enum
from functools import lru_cache

from vaultmind.secrets.values import words_of
from vaultmind.secrets.view import compiled


class Holds(Enum):
    """The values are the names of the rules."""

    PASSWORD = "password"  # whatever a person may choose
    SECRET = "secret"  # chosen or generated, but often the name of a stored secret
    CREDENTIAL = "credential"  # generated
    MAYBE = "key"  # a credential only if nothing else explains the value


_PASSWORD = (
    r"[a-z]*(?:password|passwd|passphrase|passcode|passwort)|passe|(?:db|store|key|ssh|require|root|admin|user)pass"
)
_CREDENTIAL = (
    r"(?:api|access|secret|private|priv|auth|account|app|master|license|client|service|db)key"
    r"|(?:api|access|auth|refresh|bot|id)?token|credentials?|creds|auth|authorization|masterauth|pat|psk"
    r"|salt"
)
_SESSION_COOKIE = r"sessionid|JSESSIONID|PHPSESSID"
_KEY_KINDS = """
    access account admin api app application auth aes client consumer crypto database db decryption deploy developer
    enc encrypt encryption fernet functions hmac ingest jwt licence license master preshared priv private role secret
    server service session shared sign signing storage subscription webhook write
"""
_OPEN_KINDS = """
    cache cancellation commit continuation dedup dedupe foreign gpg host idempotency lock lookup map next object page
    pagination partition pgp previous primary pub public publishable row site sort sync turn unique
"""
_VARIANTS = """
    b backup base bytes current data default dev development hex live local new old plain primary prod production raw
    secondary stage staging str string test text v val value
"""
_ABOUT = """
    address alg algo algorithm alias arn at chars class count digest dir endpoint env error expiry field file filename
    fingerprint format hash header hint id ids index kind label len length limit message method mode name names param
    path pattern policy prefix prompt provider re ref regex sha size source suffix template time ttl type uri url usage
    var version
"""
_KEY_KIND, _OPEN_KIND, _VARIANT, _ABOUT_IT = (
    frozenset(words.split()) for words in (_KEY_KINDS, _OPEN_KINDS, _VARIANTS, _ABOUT)
)


@lru_cache(maxsize=4096)
def what_it_holds(name: str, word_before: str) -> Holds | None:
    """`word_before` qualifies a name of one word, as in "API key" and "public key"."""
    if compiled(_SESSION_COOKIE).fullmatch(name):
        return Holds.CREDENTIAL
    words = [word for word in words_of(name) if word.isalpha()]
    while len(words) > 1 and words[-1] in _VARIANT:
        words.pop()
    if not words or words[-1] in _ABOUT_IT:
        return None
    qualifier = words[-2] if len(words) > 1 else word_before
    if qualifier in _OPEN_KIND and words[-1] in ("key", "keys", "token"):
        return None
    if holds := _by_last_word(words[-1], qualifier, name):
        return holds
    # API_KEY_STRIPE, DB_PASSWORD_REPLICA
    earlier = (_by_last_word(word, before, name) for before, word in zip(["", *words], words[:-1], strict=False))
    return Holds.CREDENTIAL if any(holds not in (None, Holds.MAYBE) for holds in earlier) and name.isupper() else None


def _by_last_word(word: str, qualifier: str, name: str) -> Holds | None:
    if word in ("pwd", "pw") or compiled(_PASSWORD).fullmatch(word):
        return Holds.PASSWORD
    if word == "pass":
        return Holds.PASSWORD if name.isupper() and name != "PASS" else Holds.SECRET
    if word.endswith("secret") or (word == "key" and qualifier == "secret"):
        return Holds.SECRET
    if word in ("key", "keys"):
        is_setting = name.isupper() and "_" in name
        return Holds.CREDENTIAL if qualifier in _KEY_KIND or is_setting else Holds.MAYBE
    return Holds.CREDENTIAL if compiled(_CREDENTIAL).fullmatch(word) else None
