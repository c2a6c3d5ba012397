"""Which paths a vault holds."""

from vaultmind.nodes.kinds import TYPE_OF_FOLDER
from vaultmind.text.patterns import lazy_regex

FORMAT_VERSION = 1
FORMAT_FILE = "format"
GENERATED_FILES = ("VaultIndex.md", "IntentLog.md", "SessionState.md", "Handoff.md", "index.md", "log.md")
ATTACHMENT_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg", ".pdf")
MAX_ATTACHMENT_BYTES = 10_000_000
_MAX_NAME_BYTES = 255
_MAX_PATH_BYTES = 700

# The tree of the root commit that all vaults share. Any change here gives new vaults another ancestor.
ROOT_FILES = {
    FORMAT_FILE: f"{FORMAT_VERSION}\n",
    ".gitattributes": "* text=auto eol=lf\n",
    ".gitignore": "".join(f"/{name}\n" for name in GENERATED_FILES) + ".*\n*~\n!/.gitattributes\n!/.gitignore\n",
}

# The files that a client takes for instructions, in whichever folder it finds them.
# The format forbids these in a vault. Do not add to them: a vault that holds such a file would no longer open whole.
_FORBIDDEN_INSTRUCTION_FILES = ("AGENTS.md", "AGENTS.override.md", "CLAUDE.md", "CLAUDE.local.md", "GEMINI.md")
# Add new ones here. No new note is given such a name, but one that exists is still read and synced.
INSTRUCTION_FILES = (*_FORBIDDEN_INSTRUCTION_FILES, "QWEN.md", "copilot-instructions.md", ".cursorrules")

_FORBIDDEN_NAMES = frozenset(map(str.lower, _FORBIDDEN_INSTRUCTION_FILES))
_RECORD_PATH = lazy_regex(r"(?:bindings/[0-9]{4}-[0-9]{2}|forgotten|signers)/[a-z0-9-]+\.json")


def is_plain_path(path: str) -> bool:
    """Whether the path is relative, has no hidden or parent part, and is not a forbidden instruction file."""
    parts = path.split("/")
    return (
        all(part and part.isprintable() and not part.startswith(".") and "\\" not in part for part in parts)
        and parts[-1].lower() not in _FORBIDDEN_NAMES
    )


def may_name_new_note(file_name: str) -> bool:
    """Whether a new note's file may have this name. Letter case is ignored, as some file systems ignore it."""
    return is_plain_path(file_name) and file_name.lower() not in map(str.lower, INSTRUCTION_FILES)


def is_node_path(path: str) -> bool:
    return path.endswith(".md") and path.partition("/")[0] in TYPE_OF_FOLDER and is_plain_path(path)


def is_record_path(path: str) -> bool:
    """Whether the path is one of VaultMind's JSON files: a commit binding, a tombstone or a clone's public key."""
    return bool(_RECORD_PATH.fullmatch(path))


def is_attachment_path(path: str) -> bool:
    return path.startswith("notes/") and path.lower().endswith(ATTACHMENT_SUFFIXES) and is_plain_path(path)


def is_vault_path(path: str) -> bool:
    """Whether a vault may hold a file at this path, on every teammate's file system."""
    parts = path.split("/")
    # A folder named like a file could collide with that file on another branch.
    folders = ("/".join(parts[:depth]) for depth in range(1, len(parts)))
    return (
        (is_node_path(path) or is_attachment_path(path) or is_record_path(path))
        and len(path.encode()) <= _MAX_PATH_BYTES
        and all(len(part.encode()) <= _MAX_NAME_BYTES for part in parts)
        and not any(is_node_path(folder) or is_attachment_path(folder) for folder in folders)
    )
