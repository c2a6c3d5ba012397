"""The files and the named things that a statement mentions."""

from vaultmind.text.patterns import lazy_regex

_FILE = lazy_regex(
    r"(?<![\w/:.~@-])(?:\./)?((?:[\w.-]+/)*[\w.-]*\w\.(?:c|cc|cfg|cpp|cs|css|csv|ex|go|h|html|ini|java|js|json|jsonl|jsx|"
    r"kt|lock|md|php|proto|py|rb|rs|scss|sh|sql|svelte|swift|tf|toml|ts|tsx|txt|vue|xml|yaml|yml)|Makefile|Dockerfile)"
    r"(?![\w/-]|\.\w)"
)
_PRODUCT = lazy_regex(r"[A-Z]\w+\.js")  # Node.js is not a file
_ENTITY = lazy_regex(
    r"`([^`]{2,40})`"
    r"|(?<![\w/.-])([A-Z]{2,}-\d+|#\d+|[A-Za-z][a-z0-9]*(?:[A-Z_][A-Za-z0-9]*)+(?![\w/]|\.\w))"
    r"|(?<=[\w,] )([A-Z][a-z]{2,}(?:\.js)?(?: [A-Z][a-z]{2,})?(?: \d+(?:\.\d+)*)?)"
)
_NOT_ENTITIES = frozenset({"OK", "NOT", "ONLY", "NEVER", "ALWAYS", "MUST", "TODO", "FYI", "PR", "REDACTED"})
_MOST = 8


def files_in(text: str) -> tuple[str, ...]:
    """Return the paths within the repository that the text mentions, as written."""
    paths = (path for path in _FILE.findall(text) if not path.startswith("../") and not _PRODUCT.fullmatch(path))
    return tuple(dict.fromkeys(paths))[:_MOST]


def entities_in(text: str) -> tuple[str, ...]:
    """Return the code spans, identifiers, tickets and proper names that the text mentions."""
    names = ("".join(groups).removesuffix("()") for groups in _ENTITY.findall(text))
    return tuple(dict.fromkeys(name for name in names if name not in _NOT_ENTITIES and not files_in(name)))[:_MOST]
