"""Recognising a prompt that a slash command expanded to, where the transcript does not say so.

The prompt is compared with the client's built-in commands, and with the command files that the client would load.
"""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from vaultmind.clients.client import read_small_file
from vaultmind.text.patterns import lazy_regex

# These cover the syntax of every client.
_ARGUMENT = r"\$(?:[A-Z][A-Z0-9_]*|@|\d+)|\$\{(?:\d|@|ARGUMENTS)[^{}]*\}|\{\{args\}\}"
_OUTPUT = r"!`[^`]+`|[!@]\{(?:\{\{args\}\}|[^{}])*+\}"  # a shell command's output, or a file's content
_PLACEHOLDERS = lazy_regex(rf"((?:(?:{_ARGUMENT}|{_OUTPUT})\s*)+)")
_HAS_OUTPUT = lazy_regex(_OUTPUT)
_FRONT_MATTER = lazy_regex(r"(?s)\A---[ \t]*\n(?:.*?\n)??---[ \t]*(?:\n|\Z)")
_SENTENCE_END = lazy_regex(r"[.!?:]\s|\n")
_FEWEST_WORDS = 3  # anyone might type fewer


class Template:
    """The text of one command, split at its placeholders."""

    def __init__(self, name: str, text: str, file: Path) -> None:
        self.name, self._file = name, file
        parts = [part.strip() for part in _PLACEHOLDERS.split(text)]
        self._fixed, self._placeholders = parts[::2], parts[1::2]
        self._sentences = _sentences("\n".join(self._fixed))
        self.is_distinctive = len(" ".join(self._fixed).split()) >= _FEWEST_WORDS

    def arguments_in(self, prompt: str) -> str | None:
        """Return the arguments with which the template expands to `prompt`, or None if it cannot."""
        if (values := self._values_in(prompt)) is None:
            return None
        if any(map(_HAS_OUTPUT.search, self._placeholders)) and any(prompt.count(x) > 1 for x in self._fixed if x):
            return ""  # the output may repeat the template's text, so it is not certain where it ends
        given = (
            value
            for placeholder, value in zip([*self._placeholders, ""], values, strict=False)
            if not (_HAS_OUTPUT.search(placeholder) or value == placeholder or _has_default(placeholder, value))
        )
        return " ".join(dict.fromkeys(filter(None, given)))

    def _values_in(self, prompt: str) -> list[str] | None:
        """Return what stands in `prompt` for each placeholder, and then any arguments that were appended."""
        if not prompt.startswith(self._fixed[0]):
            return None
        values, at = [], len(self._fixed[0])
        for number, fixed in enumerate(self._fixed[1:], 1):
            is_last = number == len(self._placeholders)
            start = prompt.rfind(fixed, at) if is_last else prompt.find(fixed, at)
            if start < 0:
                return None
            values.append(prompt[at:start].strip())
            at = start + len(fixed)
        rest = prompt[at:]
        return [*values, rest.strip()] if not rest or rest.startswith("\n\n") else None

    def has_changed_since(self, time: datetime) -> bool:
        try:
            return os.stat(self._file).st_mtime > time.timestamp()
        except OSError:
            return True

    def resembles(self, sentences: set[str]) -> bool:
        """Return whether a prompt with these sentences seems to come from the template as it was before an edit."""
        shared = len(sentences & self._sentences)
        return shared >= 2 and 2 * shared >= max(len(sentences), len(self._sentences))


class Commands:
    """A client's slash commands, for one reading of a session.

    `templates_for` gives those that are loaded in a folder. `built_in` maps a pattern of a built-in command's text to
    what was typed, in the form that `re.Match.expand` takes. With `only_unchanged`, a file that is newer than a
    prompt is not compared with it.
    """

    def __init__(
        self,
        templates_for: Callable[[Path], Iterable[Template]],
        built_in: Mapping[str, str],
        *,
        only_unchanged: bool = False,
    ) -> None:
        self._templates_for, self._built_in, self._only_unchanged = templates_for, built_in, only_unchanged
        self._loaded: dict[str, list[Template]] = {}  # by folder

    def typed_for(self, prompt: str, cwd: str, time: datetime | None) -> str:
        """Return the command, with its arguments, that expanded to the prompt sent at `time`; "" if none did."""
        prompt = prompt.replace("\r\n", "\n").strip()
        for pattern, typed in self._built_in.items():
            if found := re.match(pattern, prompt, re.DOTALL):
                return found.expand(typed).strip()
        if cwd not in self._loaded:
            self._loaded[cwd] = [each for each in self._templates_for(Path(cwd)) if each.is_distinctive]
        templates = self._loaded[cwd]
        if self._only_unchanged:
            templates = [each for each in templates if time and not each.has_changed_since(time)]
        if not templates:
            return ""
        matches = [(each, words) for each in templates if (words := each.arguments_in(prompt)) is not None]
        if matches:
            # One template may begin with all of another, whose match would take the rest for arguments.
            template, words = min(matches, key=lambda match: len(match[1]))
            if time and template.has_changed_since(time):
                words = ""  # text that was deleted from the template would look like arguments
            is_whole = words.split(maxsplit=1)[:1] == [f"/{template.name}"]  # Qwen Code appends the command too
            return words if is_whole else f"/{template.name} {words}".strip()
        sentences = _sentences(prompt)
        edited = (each for each in templates if time and each.has_changed_since(time))
        return next((f"/{each.name}" for each in edited if each.resembles(sentences)), "")


def command_files(folder: Path, suffix: str, separator: str = "/") -> Iterator[tuple[str, Path]]:
    """Yield the name and path of each command file in a folder. `separator` joins the subfolders in a name."""
    with suppress(OSError, ValueError):
        for file in sorted(folder.rglob(f"*{suffix}")):
            yield separator.join(file.relative_to(folder).with_suffix("").parts), file


def markdown_templates(folder: Path, separator: str = "/", prefix: str = "") -> Iterator[Template]:
    for name, file in command_files(folder, ".md", separator):
        yield Template(prefix + name, _FRONT_MATTER.sub("", read_small_file(file)), file)


def _has_default(placeholder: str, value: str) -> bool:
    """Return whether `value` holds the template's own words from a placeholder such as Pi's `${1:-default}`."""
    return any(default in value for default in re.findall(r":-([^{}]+)\}", placeholder))


def _sentences(text: str) -> set[str]:
    found = (sentence.split() for sentence in _SENTENCE_END.split(f"{text}\n"))
    return {" ".join(words) for words in found if len(words) >= _FEWEST_WORDS}
