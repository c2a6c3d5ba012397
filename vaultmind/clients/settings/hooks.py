"""The two ways to install our hooks: among the user's own in a JSON file, or as a file that is all ours."""

import json
import re
from dataclasses import dataclass
from typing import Any

from vaultmind.clients.settings.document import Document, KeyPath
from vaultmind.clients.settings.entries import Hooks, SettingsFile
from vaultmind.errors import FormatError
from vaultmind.text.patterns import lazy_regex

_OUR_SCRIPT = "/cc-hooks/hook.py "
_COMMAND_STRING = lazy_regex(rf'"(?:[^"\\\n]|\\.)*{re.escape(_OUR_SCRIPT)}(?:[^"\\\n]|\\.)*"')


def is_our_command(command: object) -> bool:
    return isinstance(command, str) and _OUR_SCRIPT in command and "vaultmind" in command


def commands_in(template: str) -> list[str]:
    """Return the different shell commands that a template runs the hook with."""
    return list(dict.fromkeys(json.loads(string) for string in _COMMAND_STRING.findall(template)))


@dataclass(frozen=True, kw_only=True)
class OwnFile(Hooks):
    """A copy of the template, such as a plugin. It is known as ours by the hook's command in it."""

    def has_ours(self, file: SettingsFile) -> bool:
        return is_our_command(file.text)

    def with_ours(self, file: SettingsFile, template: str) -> str:
        if file.text.strip() and not self.has_ours(file):
            raise FormatError(f"{file.path} was left alone, since it is not VaultMind's; rename it and try again.")
        return template

    def without_ours(self, file: SettingsFile) -> str:
        return "" if self.has_ours(file) else file.text


@dataclass(frozen=True, kw_only=True)
class JsonHooks(Hooks):
    """Entries under `hooks.EVENT` in a JSON file that holds other settings and hooks too."""

    keeps_positions: bool = False  # the client approves a hook by its position, so removing ours must move no other
    off_switch: tuple[tuple[str, ...], bool] | None = None  # the setting, and the value, that turn all hooks off

    def has_ours(self, file: SettingsFile) -> bool:
        document = file.json()
        return any(_our_hooks(document, event) for event in _events(document))

    def with_ours(self, file: SettingsFile, template: str) -> str:
        """Add or update our hooks. One that is right already is not touched, so that its approval holds."""
        document, wanted = file.json(), json.loads(template)
        for key, value in wanted.items():
            if key != "hooks" and document.get([key]) is None:
                document.set([key], value)
        for event in _events(document):
            ours = _our_hooks(document, event)
            self._remove(document, ours[1:] if event in wanted["hooks"] else ours)
        for event, [entry] in wanted["hooks"].items():
            ours = _our_hooks(document, event)
            if not ours:
                document.append(["hooks", event], entry)
            elif _shares_group(document, ours[0]):
                document.replace(ours[0], entry.get("hooks", [entry])[0])
            else:
                document.replace(_entry_of(ours[0]), entry)
        return document.text

    def without_ours(self, file: SettingsFile) -> str:
        if not self.has_ours(file):
            return file.text
        document = file.json()
        for event in _events(document):
            self._remove(document, _our_hooks(document, event))
        document.remove_if_empty(["hooks"])
        return document.text

    def disabling_setting(self, file: SettingsFile) -> str:
        if not self.off_switch:
            return ""
        setting, value = self.off_switch
        return ".".join(setting) if file.json().get(setting) is value else ""

    def _remove(self, document: Document, hooks: list[KeyPath]) -> None:
        for hook in reversed(hooks):
            entry, event = _entry_of(hook), hook[:2]
            is_last = entry[-1] == len(document.get(event)) - 1
            keeps_entry = _shares_group(document, hook) or (self.keeps_positions and not is_last)
            document.remove(hook if keeps_entry else entry)
            document.remove_if_empty(event)


def _entry_of(hook: KeyPath) -> KeyPath:
    """Return the path of the item of `hooks.EVENT` that is this hook, or the group that holds it."""
    return hook[:3]


def _shares_group(document: Document, hook: KeyPath) -> bool:
    return hook != _entry_of(hook) and len(document.get(hook[:-1])) > 1


def _events(document: Document) -> list[str]:
    hooks = document.get(["hooks"])
    return list(hooks) if isinstance(hooks, dict) else []


def _our_hooks(document: Document, event: str) -> list[KeyPath]:
    """Return the paths of our hooks. Some clients list commands under an event, and others groups of commands."""
    found: list[KeyPath] = []
    for number, entry in _objects(document.get(["hooks", event])):
        here = ("hooks", event, number)
        found += [here] if is_our_command(entry.get("command")) else []
        found += [
            (*here, "hooks", n) for n, hook in _objects(entry.get("hooks")) if is_our_command(hook.get("command"))
        ]
    return found


def _objects(value: object) -> list[tuple[int, dict[str, Any]]]:
    return [(n, item) for n, item in enumerate(value) if isinstance(item, dict)] if isinstance(value, list) else []
