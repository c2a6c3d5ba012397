"""OpenCode's slash commands. It records only the text that one expands to."""

import os
from collections.abc import Iterator
from pathlib import Path

from vaultmind.clients.client import configured_folder, read_small_file
from vaultmind.clients.parsing.fields import as_record, as_text
from vaultmind.clients.settings.document import Document
from vaultmind.clients.templates import Template, markdown_templates
from vaultmind.errors import FormatError

BUILT_IN = {
    r"Create or update `AGENTS\.md` for this repository\.\n\nThe goal is "
    r"(?:.*?\(honor these\):\n(.*?)\n\n## How to investigate)?": r"/init \1",
    r"You are a code reviewer\. [^\n]*\n\n---\n\nInput: (.*?)\n\n---\n": r"/review \1",
    r"Manage scheduled prompts for this session\.\n\nRequest: (.*?)\n\nUse the schedule tools": r"/schedule \1",
    r"A goal is now active for this session\."
    r"(?>.*?<untrusted_objective>\n)(.*)\n</untrusted_objective>": r"/goal \1",
    r".*\nBase directory for this skill: [^\n]*/([^\n/]+)\nRelative paths in this skill [^\n]*\s*(.*)": r"/\1 \2",
}


def settings_folder() -> Path:
    return configured_folder("OPENCODE_CONFIG_DIR", str(_default_folder()))


def _default_folder() -> Path:
    return configured_folder("XDG_CONFIG_HOME", ".config") / "opencode"


def templates_for(cwd: Path) -> Iterator[Template]:
    above = [cwd, *cwd.parents]
    own = [*(folder / ".opencode" for folder in (*above, Path.home())), settings_folder(), _default_folder()]
    folders = [folder for folder in dict.fromkeys(own) if os.path.isdir(folder)]
    for folder in folders:
        yield from markdown_templates(folder / "command")
        yield from markdown_templates(folder / "commands")
    for folder in (*above, *folders):
        yield from _templates_in_settings(folder / "opencode.json")
        yield from _templates_in_settings(folder / "opencode.jsonc")
    if chosen := os.environ.get("OPENCODE_CONFIG"):
        yield from _templates_in_settings(Path(chosen))


def _templates_in_settings(file: Path) -> list[Template]:
    if '"template"' not in (text := read_small_file(file)):
        return []
    try:
        settings = Document(text, file.name).get()
    except FormatError:  # OpenCode cannot load it either
        return []
    commands = as_record(settings.get("command")) | as_record(settings.get("commands"))
    return [Template(name, as_text(as_record(each).get("template")), file) for name, each in commands.items()]
