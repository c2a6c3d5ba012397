"""Tell a secret from what else stands in its place: a name, some code, a placeholder or a plain word."""

from vaultmind.secrets.view import MASK, compiled

_UUID = r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_PIECE = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+"
_UNSPEAKABLE = r"(?i)^[^aeiouy]{5,}$|[^aeiouy]{6}|.{21}|q[^ul]"
_FILLER = r"(?i)x{6}|^x+$|0{12}|\*{3}|\.{3}|…|•|^[\W_]*$|^(.)\1*$"
_REFERENCE = r"""(?x)
      \$(?: [{(] | [A-Z_][A-Z0-9_]*$ | [a-z_]+\d?$ | \d$ | env: | [A-Z_]{3,}\W )       # shell variables
    | \$[a-z]+(?:[A-Z][a-z]+)*(?:$|->|\[|\.)                                           # PHP variables
    | .*(?: \{\{ | \$\{ | \{[a-zA-Z_.]*+\} | \{[a-z_.]{3,}+[(\[!:] ) | \{[\w.]++$ | \#\{   # templates
    | %[(\w]\w*[)%] | %[sdr]\b | [:@!][A-Za-z_]+$                                      # formats and parameters
    | <.*> | <[A-Za-z_-]+$ | \[.*\] | \[[A-Za-z_:-]+$ | __\w+__$                       # blanks to fill in
    | [a-z]+(?:[|:][a-z0-9]+){2,}$ | \[[uif]\d+; | [A-Z][a-z]+<                          # rules and types
    | --?[a-z][a-z-]*(?:$|=)                                                           # the next flag
    | (?:env|file|vault|secret|ssm|ref|keyring): | arn:aws | ENC[\[(]                  # secret stores
    | \\+[dwsb] | \(+[?\[] | \^[\[(.\\]                                                # patterns
    | (?:~|\.{1,2})[/\\] | /[a-z_.-]{2,}+(?:/|$) | [A-Za-z]:\\ | [a-z][a-z0-9+]*+://   # paths and URLs
    | [\w./-]+\.(?:pem|key|crt|txt|json|ya?ml|env|md|py|[jt]sx?|go|rs|p12|pub|toml|conf|html|sh)(?::\d+)?$
    | [\w.+-]+@[a-z0-9.-]+\.[a-z]{2,}$                                                 # e-mail addresses
"""
_PUBLIC = (
    r"AAAA[BCEGI]\w{2}[zj]|U1NIU0lH|(?i:sha\d{1,3}|md5)[:=-]|(?:ssh|ecdsa|sk-ssh|sk-ecdsa)-|pk[_.]|age1|phc_"
    r"|0x[0-9a-fA-F]{40}$|(?:msg|call|toolu|req|resp)_|[\w.]{0,40}(?:Private|Public|Signing)Key\b"
)
_TECHNICAL = (
    r"(?i)(?:(?:sha|md|aes|rsa|utf|base|argon|pbkdf|oauth|hs|rs|es|ed|x|u?int|[uif]|float|latin|ipv|v|rfc|iso|tls|http"
    r"|python|ntlmv?|bip|fido|auth|scram-sha|hmac-sha|ec|win|pkcs|cp)[-_#]?\d[\d.]*(?:id|[id])?|[\d.]+\+?|2fa)"
    r"(?:[-_/][a-z]+\d*|array)*|\d+(?:[-+]\d+)?-?(?:char|bit|byte|digit|day|hour|min|sec|ms|px|rem)\w*|[\d:.TZ+-]{8,}"
)
_PLAIN_WORDS = """
    a about absent all already also always an and any anything are as at auto available be because been before blank
    bool boolean but by bytes can cannot changed char confirm correct current default defined disabled do does else
    empty enabled encrypted enter error exists expired expires failed false field for forgot from function generated
    given has hashed have here hidden if in include incorrect input int integer into invalid is it its lambda later
    least long mandatory masked may mismatch missing must needed needs never new nil no none not nothing null number
    object of off old omit on only optional or plain plaintext please present prompt provided random removed required
    reset rotated same see sensitive set short should something stored str string strong than that the then this to too
    true type unchanged undefined unknown unset updated used valid value varchar was weak when which will with wrong
    yes you arg args argument arguments final flag flags option options param parameter parameters stdin switch
"""
_STAND_IN_WORDS = """
    bar change changeit changeme dummy example fake fixme foo foobar insert mock my mypassword paste placeholder
    redacted replace replaceme sample some tbd test testing todo xxx xxxx your yourpassword
    api apikey auth credential credentials key pass passphrase passwd password passwords pw pwd secret secrets token
    user username admin guest minio minioadmin mongo mysql postgres rabbitmq redis root
"""
PLAIN = frozenset(_PLAIN_WORDS.split())
_NO_SECRET = PLAIN | frozenset(_STAND_IN_WORDS.split())


def words_of(name: str) -> list[str]:
    """The lower-case words and numbers of a name in any casing."""
    return [piece.lower() for piece in compiled(_PIECE).findall(name)]


def unescaped(value: str) -> str:
    """With single backslashes, so that a value is judged alike inside a JSON string."""
    return compiled(r"\\+").sub(r"\\", value) if "\\" in value else value


def is_uuid(value: str) -> bool:
    return compiled(_UUID).fullmatch(value) is not None


def is_filler(value: str) -> bool:
    return MASK in value or compiled(_FILLER).search(value) is not None


def is_slug(value: str) -> bool:
    """Lower-case words joined by hyphens, such as a file name or a node's id."""
    return (
        compiled(r"[a-z0-9]{1,20}+(?:[-_./]++[a-z0-9]{1,20}+)+").fullmatch(value) is not None
        and compiled(r"(?:^|[-_./])(?![a-f]+\b)[a-z]{2,}+(?![0-9])|-[0-9a-f]{12}$").search(value) is not None
        and compiled(_UUID).search(value) is None
        and compiled(r"[0-9][g-z]+[0-9]\w*[0-9][a-z]").search(value) is None
    )


def is_wordy(value: str) -> bool:
    """Made of words, as names in code are, rather than by chance."""
    pieces = compiled(_PIECE).findall(value)
    unspeakable = compiled(_UNSPEAKABLE).search
    spoken = sum(len(piece) for piece in pieces if len(piece) > 2 and piece.isalpha() and not unspeakable(piece))
    total = sum(map(len, pieces))
    separators = len(value) - total
    return spoken + 2 * separators >= 0.75 * total and total + separators >= 3.8 * len(pieces)


def stands_for_a_secret(value: str) -> bool:
    """A placeholder, or a reference to where the secret is kept."""
    return is_filler(value) or compiled(_REFERENCE).match(value) is not None


def is_code(value: str) -> bool:
    """An unquoted value that reads as a call, a look-up or a dotted name."""
    match = compiled(r"[*&!(\[{]*+([A-Za-z_$][\w$]*+)((?:(?:\??\.|::|->)[A-Za-z_$][\w$]*+)*+)(!?[(\[{<]|$)?").match(
        value
    )
    if not match or match[3] is None or not (match[2] or match[3] or match.start(1)):
        return False
    name = match[1] + match[2]
    if match[2] and match[3] and name.islower():
        return True
    return (
        is_wordy(name) or compiled(r"[a-z_.]+\d{0,3}[a-z_.]*|[A-Z_]+|[a-z_.]+\.[A-Z0-9_]+").fullmatch(name) is not None
    )


def is_random(value: str, shortest: int = 16) -> bool:
    """Could be a key that a machine made."""
    return (
        len(value) >= shortest
        and compiled(r"[!-~]*[A-Za-z][!-~]*").fullmatch(value[:128]) is not None
        and not (is_slug(value) or is_wordy(value) or stands_for_a_secret(value) or compiled(_PUBLIC).match(value))
        and compiled(r"[\d:.TZ+-]+").fullmatch(value) is None
    )


def is_unusual(value: str) -> bool:
    """Could be a password, and could not be a word of a sentence or a name in code."""
    if len(value) < 6 or " " in value or stands_for_a_secret(value) or is_code(value):
        return False
    if compiled(_TECHNICAL).fullmatch(value) or compiled(_PUBLIC).match(value):
        return False
    words = [word for word in words_of(value) if word.isalpha()]
    if not words or compiled(r"[^\x00-\u024f]").search(value):
        return False
    if compiled(r"[A-Za-z]+(?:-[A-Za-z]+)+").fullmatch(value):
        return _is_passphrase(value.split("-"))
    if compiled(r"[\w./]+").fullmatch(value) and (is_slug(value) or ("_" in value and is_wordy(value))):
        return compiled(r"[A-Za-z]+[_.][A-Za-z_]*\d{2,}").fullmatch(value) is not None
    if is_slug(value):
        return _NO_SECRET.isdisjoint(words) and compiled(r"-[0-9a-f]{12}$").search(value) is None
    if compiled(r"[0-9]|[A-Za-z][@#$%^&*+!~]+[A-Za-z]").search(value):
        return compiled(r"(?:new|old)?(?:pass(?:word|wd)?|pwd?|secret|arg|value)\d").fullmatch(value) is None
    return not is_wordy(value) and compiled(r"[a-z][A-Z]").search(value) is not None and len(value) >= 8


def is_chosen(value: str) -> bool:
    """Unusual, and not the name of something either."""
    return is_unusual(value) and not is_slug(value)


def could_be_password(value: str) -> bool:
    """For a value whose place already says that it is a password, so that a plain word counts too."""
    if len(value) < 4 or stands_for_a_secret(value) or compiled(r"[^\x00-\u024f]").search(value):
        return False
    if " " in value:
        words = value.split()
        spoken = compiled(r"[A-Za-z0-9!@#$&*]+").fullmatch
        return all(map(spoken, words)) and (_is_passphrase(words) or any(map(is_unusual, words[:3])))
    if value.isdigit():
        return len(value) >= 6
    if is_unusual(value):
        return True
    words = [word for word in words_of(value) if word.isalpha()]
    return (
        len(value) >= 5
        and bool(words)
        and _NO_SECRET.isdisjoint(words)
        and not compiled(_TECHNICAL).fullmatch(value)
        and compiled(r"[A-Z]+(?:_[A-Z0-9]+)+|.*[(\[{<|:/.,=].*").fullmatch(value) is None
    )


def _is_passphrase(words: list[str]) -> bool:
    if len(words) < 3:
        return any(len(word) > 5 and not is_wordy(word) and not word[1:].islower() for word in words)
    if not _NO_SECRET.isdisjoint(word.lower() for word in words if word != "correct" and len(word) > 1):
        return False
    return len(words) > 3 or any(not word.islower() for word in words[1:])
