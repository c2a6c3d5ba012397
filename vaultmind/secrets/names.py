"""What a name says of the value that it is given."""

from enum import Enum
from functools import lru_cache

from vaultmind.secrets import values
from vaultmind.secrets.view import compiled


class Holds(Enum):
    """The values are the names of the rules."""

    PASSWORD = "password"  # whatever a person may choose
    SECRET = "secret"  # chosen or generated, but often the name of a stored secret
    CREDENTIAL = "credential"  # generated
    COOKIE = "cookie"  # generated; most things called "session" are not cookies, so only a close tie counts
    MAYBE = "key"  # a credential only if nothing else explains the value


_PASSWORD = (
    r"[a-z]*(?:password|passwd|passphrase|passcode|passwort)|passe|(?:db|store|key|ssh|require|root|admin|user)pass"
)
_CREDENTIAL = (
    r"(?:api|access|secret|private|priv|auth|account|app|master|license|client|service|db)key"
    r"|(?:api|access|auth|refresh|bot|id)?token|credentials?|creds|auth|authorization|masterauth|pat|psk"
    r"|salt|cookies?|aspxauth"
)
_SESSION_COOKIE = (
    r"(?:[\w-]*[_-])?(?:sid|SID|sess|session|SESSION|sessionid|sessid)"
    r"|jsessionid|phpsessid|[A-Z]*SESS(?:ION)?ID|NET_SessionId|session_id"
)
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
    again b backup base box bytes confirm confirmation current data default dev development hex input live local new old
    plain plaintext primary prod production raw secondary stage staging stdin str string test text v val value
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
        return Holds.COOKIE
    words = [word for word in values.words_of(name) if word.isalpha()]
    while len(words) > 1 and words[-1] in _VARIANT:
        words.pop()
    if words[-2:] in (["password", "field"], ["password", "textbox"]):
        return Holds.PASSWORD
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


def is_about_something(word: str) -> bool:
    """A word such as "id" or "hash", which names a fact about a thing and not its secret."""
    return word in _ABOUT_IT or word in ("account", "client", "commit", "nonce", "user", "username")


def fits(holds: Holds, value: str) -> bool:
    """Whether a value that a prompt, a record or a table gives such a name is the secret itself."""
    if holds is Holds.PASSWORD:
        return values.is_unusual(value) or (" " in value and values.is_phrase(value.split()))
    if holds is Holds.SECRET:
        return values.is_chosen(value)
    if compiled(r"[\w.-]++=[^=]").match(value) or (holds is Holds.COOKIE and values.holds_id(value)):
        return False
    return values.is_random(value) and not values.is_code(value)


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
