"""Whose words a Codex user message holds."""

import re
from typing import NamedTuple

from vaultmind.clients.fields import as_name
from vaultmind.clients.injected import element
from vaultmind.clients.wrapped import unwrap

_OWN_TAGS = ("skill", "image", "heartbeat")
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
_PLAN_IN_A_NEW_SESSION = "A previous agent produced the plan below to accomplish the user's task."
ACCEPTS_THE_PLAN = "Implement the plan."  # what the terminal sends for "Yes, implement this plan"


class Prompt(NamedTuple):
    words: str = ""  # the person's; none if they sent only an image, or a command such as `/review`
    plan: str = ""  # the agent's, handed back to it
    continues: str = ""


def parse_prompt(text: str) -> Prompt | None:
    """None for a message that the client sent by itself."""
    words, _, continues, had_brief = unwrap(text, _OWN_TAGS)
    if (text.strip() and not words and not had_brief) or words.startswith("# AGENTS.md instructions"):
        return None
    if words.startswith(_EDITOR_CONTEXT):
        words = _REQUEST.split(words, maxsplit=1)[-1].strip()
    if words.startswith(_PLAN):
        return Prompt(plan=words.removeprefix(_PLAN))
    if words.startswith(_PLAN_IN_A_NEW_SESSION):
        return Prompt(plan=words.partition("\n\n")[2])
    return Prompt() if _CANNED_PROMPT.match(words) else Prompt(words, continues=continues)


def environment_cwd(text: str) -> str:
    found = re.search(r"(?:<cwd>|Current working directory: )([^<\n]+)", element(text, "environment_context"))
    return as_name(found[1]) if found else ""
