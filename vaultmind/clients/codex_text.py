"""Whose words a Codex user message holds."""

import re
from typing import NamedTuple

from vaultmind.clients.fields import as_name
from vaultmind.clients.injected import element, without_elements

_CLIENT_ELEMENTS = (
    "environment_context",
    "user_instructions",
    "turn_aborted",
    "user_shell_command",
    "subagent_notification",
    "user_action",
    "hook_prompt",
    "skill",
    "image",
)
_CANNED_PROMPT = re.compile(
    r"Review the (?:current code changes \(staged|code changes against the base branch '"
    r"|code changes introduced by commit )|Generate a file named AGENTS\.md that serves as a contributor guide"
)
_EDITOR_CONTEXT = (
    "# Context from my IDE setup",
    "# Files mentioned by the user",
    "# In app browser",
    "# Selected text",
)
_REQUEST = re.compile(r"(?m)^#+ My request(?: for Codex)?:")
_PLAN = "PLEASE IMPLEMENT THIS PLAN:"


class Prompt(NamedTuple):
    words: str = ""  # the person's; none if they sent only an image, or a command such as `/review`
    plan: str = ""  # the agent's, handed back to it


def parse_prompt(text: str) -> Prompt | None:
    """None for a message that the client sent by itself."""
    words = without_elements(text, _CLIENT_ELEMENTS).strip()
    if (text.strip() and not words) or words.startswith("# AGENTS.md instructions"):
        return None
    if words.startswith(_EDITOR_CONTEXT):
        words = _REQUEST.split(words, maxsplit=1)[-1].strip()
    if words.startswith(_PLAN):
        return Prompt(plan=words.removeprefix(_PLAN))
    return Prompt() if _CANNED_PROMPT.match(words) else Prompt(words)


def environment_cwd(text: str) -> str:
    found = re.search(r"(?:<cwd>|Current working directory: )([^<\n]+)", element(text, "environment_context"))
    return as_name(found[1]) if found else ""
