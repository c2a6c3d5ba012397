"""Our hooks among other people's, in one settings file."""

from typing import Any

from vaultmind.clients.settings.document import Document, KeyPath

Template = dict[str, Any]  # a client's file in cc-hooks/

_OUR_SCRIPT = "/cc-hooks/hook.py "


def is_our_command(command: object) -> bool:
    return isinstance(command, str) and _OUR_SCRIPT in command and "vaultmind" in command


def has_hooks(document: Document) -> bool:
    return any(_ours(document, event) for event in _events(document))


def install(document: Document, template: Template, *, keep_positions: bool) -> None:
    """A hook that is right already is not touched, so that a client's approval of it holds."""
    for key, value in template.items():
        if key != "hooks" and document.get([key]) is None:
            document.set([key], value)
    for event in _events(document):
        _take_out(document, event, keep=event in template["hooks"], keep_positions=keep_positions)
    for event, [entry] in template["hooks"].items():
        found = _ours(document, event)
        if not found:
            document.append(["hooks", event], entry)
        elif len(found[0]) > 3 and len(document.get(found[0][:-1])) > 1:  # moved into a group of the user's
            document.replace(found[0], entry.get("hooks", [entry])[0])
        else:
            document.replace(found[0][:3], entry)


def remove(document: Document, *, keep_positions: bool) -> None:
    if has_hooks(document):
        for event in _events(document):
            _take_out(document, event, keep=False, keep_positions=keep_positions)
        document.remove_if_empty(["hooks"])


def _take_out(document: Document, event: str, *, keep: bool, keep_positions: bool) -> None:
    for path in reversed(_ours(document, event)[keep:]):
        group = path[:3]
        is_last = group[-1] == len(document.get(group[:-1])) - 1
        is_alone = path == group or len(document.get(path[:-1])) == 1
        document.remove(group if is_alone and (is_last or not keep_positions) else path)
        document.remove_if_empty(["hooks", event])


def _events(document: Document) -> list[str]:
    hooks = document.get(["hooks"])
    return list(hooks) if isinstance(hooks, dict) else []


def _ours(document: Document, event: str) -> list[KeyPath]:
    """Cursor lists commands under an event, and the others list groups of commands."""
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
