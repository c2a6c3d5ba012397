"""Find secrets that their place gives away: in URLs, headers, cookies and the arguments of known programs."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from vaultmind.secrets import values
from vaultmind.secrets.assignments import QUOTE, value_at, whole_end
from vaultmind.secrets.finding import SecretSpan
from vaultmind.secrets.view import View, compiled


class Place(NamedTuple):
    """`rest` follows `trigger` in lower-case text. The secret is its group, or else the value after it."""

    rule: str
    trigger: str
    rest: str
    accepts: Callable[[str], bool]


def _is_url_password(value: str) -> bool:
    return values.could_be_password(value) or values.is_random(value, 8)


def _is_header_value(value: str) -> bool:
    return values.is_random(value, 12) and not values.is_code(value)


def _is_long_and_random(value: str) -> bool:
    return values.is_random(value, 20)


def _is_mixed(value: str) -> bool:
    return not value.islower() and values.is_random(value)


_WORDS = r"(?:\s++[^\s|;&]++){0,24}?\s++"
_USER = rf"(?:{QUOTE})?[^\s:\"'`]{{0,80}}+:"
_TOKEN = r"([\w.~+/=%|:-]*[\w+/=-])"
_URL_PASSWORD = r"[^\s:/?#\"'`]{0,100}+:(?!\d{1,5}[/?#,])([^\s\"'`/]{1,2000}|[^\s\"'`@]{1,100})@(?=[\w\[$<{\x01])"

_NEAR = r"(?:\s++|\\*+\S){0,24}?"
_AWS_SECRET = r"([a-z0-9/+]{40})(?![\w/+=])"
_PIPED = (
    rf"\s++(?:-n\s++)?(?:{QUOTE})?(?:\w{{1,32}}:)?([^\s\"'\\]{{6,200}}+)(?:{QUOTE})?\s*+\|\s*+"
    r"(?:sudo\s++-s\b|(?:sudo\s++)?chpasswd|\w++\s++(?:registry\s++)?login\b)"
)
_LOGIN = r"\s++[\w.@-]{2,60}+(?::|\s++/\s++|(?<=admin)/|(?<=root)/)"
# "user deploy, pass X", and not "the user can pass X".
_USER_THEN_PASS = (
    r"(?:name)?:?\s++(?!(?:can|cannot|could|may|might|must|shall|should|will|would|to|and|or|then|also|\w+ly)\s)"
    rf"(?:{QUOTE})?[\w.@-]{{2,60}}+(?:{QUOTE})?(?:,|\s++/)?\s++(?:with\s++)?pass\s++"
)
_AFTER_USER = rf"{QUOTE}[\w.@-]{{1,60}}+{QUOTE},\s*+(?={QUOTE})"
_PGPASS = r"[\w.*/-]{1,100}+:[\w.*@-]{1,100}+:([^\s\"'`:]{6,200}+)(?!:)"
_SCHEME = rf"(?:{QUOTE})?\]?\s*+[:=,]\s*+(?:{QUOTE})?[a-z-]{{3,12}}\s++"

# Places are grouped under a literal that all of the group need, so that few patterns are ever compiled.
_PLACES = {
    "@": (
        Place("url-password", "://", _URL_PASSWORD, _is_url_password),
        Place("url-token", "://", r"([\w-]{20,}+)(?::(?:x-oauth-basic)?)?@", _is_long_and_random),
        Place("url-password", "jdbc:oracle:", r"\w{1,8}+:\w{1,60}+/([^\s@]{1,100}+)@", _is_url_password),
    ),
    "://": (
        Place("url-signature", "sig", r"(?<=[?&;-]sig)(?:nature)?=([\w%+/=-]{20,}+)", _is_long_and_random),
        Place("url-token", "appid=", r"([0-9a-f]{32})\b", _is_long_and_random),
        Place("url-token", "infura.io/", r"(?:ws/)?v3/(\w{32,}+)", _is_long_and_random),
        Place("url-token", "alchemy.com/v2/", r"([\w-]{20,}+)", _is_long_and_random),
        Place("password", "getconnection(", rf"[^\s,]{{1,200}}+,\s*+{_AFTER_USER}", values.could_be_password),
        Place("url-token", "code=", r"(?<=[?&]code=)([\w%/=-]{30,}+)", _is_long_and_random),
        Place("slack-webhook", "hooks.slack.com/", r"[a-z]{8,9}/([\w/-]{20,}+)", _is_long_and_random),
        Place("discord-webhook", "/api/webhooks/", r"\d{10,22}/([\w-]{30,}+)", _is_long_and_random),
        Place("teams-webhook", "/incomingwebhook/", r"([\w/-]{32,}+)", _is_long_and_random),
    ),
    "auth": (
        Place("authorization", "authorization", _SCHEME + _TOKEN, _is_header_value),
        Place("password", "auth", rf"\s*+=?\s*+[(\[]{_AFTER_USER}", values.could_be_password),
    ),
    "aws": (Place("aws-secret-key", "aws", rf"{_NEAR}(?:key|pw|pass|token){_NEAR}[\"']{_AWS_SECRET}", _is_mixed),),
    "akia": (Place("aws-secret-key", "akia", rf"[a-z0-9]{{16}}{_NEAR}[\s,:\"'`]{_AWS_SECRET}", _is_mixed),),
    ":*:": (Place("password", ":*:", _PGPASS, values.is_unusual),),
    ":543": (Place("password", ":543", rf"\d:{_PGPASS}", values.is_unusual),),
    ":6432:": (Place("password", ":6432:", _PGPASS, values.is_unusual),),
    "bearer": (Place("authorization", "bearer", rf"\s++{_TOKEN}", _is_header_value),),
    "login": (
        Place("password", "login", rf"\({_AFTER_USER}", values.could_be_password),
        Place("credential", "login", r"(?<=vault login|wandb login)\s++", _is_long_and_random),
        Place("password", "login", rf"{_WORDS}-p\s++", values.is_unusual),
        Place("password", "login", rf"(?:\s++(?:is|with|as)|:){_LOGIN}", values.is_unusual),
    ),
    "cred": (Place("password", "cred", rf"(?:ential)?s(?:\s++are:?|:){_LOGIN}", values.is_unusual),),
    "pass": (Place("password", "user", _USER_THEN_PASS, values.is_chosen),),
    "curl": (
        Place("password", "curl", rf"{_WORDS}(?:-[a-z]{{0,3}}u\s*+|--(?:proxy-)?user[\s=]++){_USER}", _is_url_password),
        Place("password", "curl", rf"{_WORDS}(?:-u|--user)\s++(?:{QUOTE})?([\w-]{{20,}}+):", _is_long_and_random),
    ),
    "-p": (
        Place("password", "mysql", rf"(?:dump|admin)?{_WORDS}-p(?=\S)", values.is_unusual),
        Place("password", "mariadb", rf"{_WORDS}-p(?=\S)", values.is_unusual),
        Place("password", "mongo", rf"(?:sh|dump|restore)?{_WORDS}-p\s++", values.is_unusual),
        Place("password", "sqlcmd", rf"{_WORDS}-p\s++", values.is_unusual),
        Place(
            "password", "zip", rf"{_WORDS}-p\s++(?!\S*\.(?:zip|jar|whl|war|apk|epub|[a-z]{{3}}x)\b)", values.is_unusual
        ),
        Place("password", "sshpass", r"\s++-p\s*+", values.could_be_password),
    ),
    "passwd": (Place("password", "htpasswd", r"\s++-[a-z]{0,3}b[a-z]{0,3}(?:\s++\S++){2}\s++", values.is_unusual),),
    "-asplaintext": (Place("password", "securestring", r"\s++(?:-string\s++)?", values.could_be_password),),
    "--body": (Place("secret", "secret", r"\s++set\s++\w++\s++--body\s++", values.is_unusual),),
    "ldap": (Place("password", "ldap", rf"[a-z]{{3,6}}{_WORDS}-w\s++", values.is_unusual),),
    "echo": (Place("password", "echo", _PIPED, values.is_unusual),),
    "redis-cli": (Place("password", "redis-cli", rf"{_WORDS}-a\s++", values.could_be_password),),
    "rabbitmqctl": (
        Place("password", "rabbitmqctl", r"\s++(?:add_user|change_password)\s++\S++\s++", values.is_unusual),
    ),
    "smb": (Place("password", "smbclient", rf"{_WORDS}-u\s++(?:{QUOTE})?[^\s%]{{1,80}}+%", values.is_unusual),),
    "lftp": (Place("password", "lftp", rf"{_WORDS}-u\s++(?:{QUOTE})?[^\s,]{{1,80}}+,", values.is_unusual),),
    "sqlplus": (
        Place("password", "sqlplus", r"(?:\s++-\w++){0,3}\s++\w{1,60}+/([^\s@\"'`]{1,100}+)", values.is_unusual),
    ),
    "-a": (Place("password", "http", rf"s?\s++-a\s++{_USER}", values.is_unusual),),
    "7z": (Place("password", "7z", rf"a?\s++[aelx]{_WORDS}-p(?=\S)", values.is_unusual),),
    "snmp": (Place("password", "snmp", rf"[a-z]{{3,8}}{_WORDS}-c\s++", values.is_unusual),),
    "alias": (Place("password", "alias", r"\s++set\s++\S++\s++https?://\S++\s++\S++\s++", values.is_unusual),),
    "unseal": (Place("credential", "unseal", r"(?:\s++key(?:\s++\d++)?:)?\s++", _is_long_and_random),),
    "fernet": (Place("credential", "fernet(", rf"(?=b?{QUOTE})", _is_long_and_random),),
    "identified": (
        Place("password", "identified", rf"\s++(?:with\s++\w++\s++)?by\s++(?!`)(?={QUOTE})", values.could_be_password),
    ),
    "contrase": (
        Place("password", "contrase", rf"[n?]a\w{{0,20}}+(?:{QUOTE})?(?:\s*+[:=]|\s++es\s)\s*+", values.is_unusual),
    ),
}
_COOKIES = rf"(?:{QUOTE})?(?:\s*+[:=]\s*+|\s++)(?:{QUOTE})?((?:[\w.$-]{{1,80}}+=[^\s;\"'`\\]*+(?:;\s*+)?)++)"


def place_findings(view: View) -> Iterator[SecretSpan]:
    for literal, places in _PLACES.items():
        if literal in view.folded:
            for place in places:
                yield from _found_at(place, view)
    yield from _cookies(view)
    yield from _logins_without_scheme(view)


def _found_at(place: Place, view: View) -> Iterator[SecretSpan]:
    covered = 0
    for match in view.matches(place.trigger, place.rest):
        start, end = match.span(1) if match.lastindex else value_at(view, match.end())[:2]
        if start >= covered and place.accepts(values.unescaped(view.text[start:end][:200])):
            covered = end if match.lastindex else whole_end(view, start, end)
            yield SecretSpan(start, covered, place.rule)


def _cookies(view: View) -> Iterator[SecretSpan]:
    for header in view.matches("cookie", _COOKIES):
        for pair in compiled(r"=([^\s;]{16,})").finditer(view.text, *header.span(1)):
            value = pair[1].rstrip(".,)")
            if values.is_random(value[:200]) and not values.is_code(value[:200]):
                yield SecretSpan(pair.start(1), pair.start(1) + len(value), "cookie")


def _logins_without_scheme(view: View) -> Iterator[SecretSpan]:
    """A user and a password before an IP address, or before Go's `tcp(host)`."""
    for host in view.matches("@", r"(?:tcp\(|\d{1,3}(?:\.\d{1,3}){3}\b|localhost\b)"):
        login = compiled(r"([^\s:/\"'`]++):\w").match(view.text[max(host.start() - 100, 0) : host.start()][::-1])
        if login and values.is_unusual(login[1][::-1]):
            yield SecretSpan(host.start() - login.end(1), host.start(), "url-password")
