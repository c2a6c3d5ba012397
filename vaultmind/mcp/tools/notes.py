"""Notes."""

from collections.abc import Sequence
from typing import Annotated

from mcp.types import CallToolResult

from vaultmind.mcp.caller import Call, caller_of
from vaultmind.mcp.results import receipt, short_list
from vaultmind.mcp.tools.arguments import Images, VaultName, about, loaded


def create_note(
    call: Call,
    title: Annotated[str, about("It names the file, and links to it.")],
    content: Annotated[str, about("Markdown. `[[Page Title]]` links to another note, even one not yet written.")],
    folder: Annotated[str, about("Such as design/auth.", max_length=2000)] = "",
    tags: Sequence[str] = (),
    images: Images = (),
    vault: VaultName = "",
) -> CallToolResult:
    """Write a long-form page, such as a design, an investigation or a runbook. update_memory changes it later."""
    caller = caller_of(call)
    opened = caller.vault(vault, "note:write")
    contents = loaded(caller, opened, images)
    note = opened.notes.create(title, content, folder=folder, tags=tags, images=contents, agent=caller.agent)
    is_told = note.status == "active" and caller.may("note:read")
    pages = opened.notes.links(note.path, agent=caller.agent) if is_told else {}
    return receipt(note, links_to_no_page=short_list(target for target, page in pages.items() if page is None))
