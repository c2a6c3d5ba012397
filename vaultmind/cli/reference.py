"""Each command described as data: the one source of `-h`, the man page, docs/commands.md and shell completion."""

import inspect
import shutil
import textwrap
from collections.abc import Iterator
from importlib import import_module
from typing import Any, NamedTuple

from vaultmind.cli import table


class Parameter(NamedTuple):
    flags: tuple[str, ...]  # empty for an argument
    value: str  # the name of the value that it takes, if any
    help: str

    @property
    def label(self) -> str:
        return " ".join(filter(None, [", ".join(self.flags), self.value]))


class Page(NamedTuple):
    name: str  # such as "task add"
    help: str
    parameters: list[Parameter]
    subcommands: list["Page"]

    @property
    def usage(self) -> str:
        options = ["[OPTIONS]"] if any(parameter.flags for parameter in self.parameters) else []
        arguments = [parameter.value for parameter in self.parameters if not parameter.flags]
        return " ".join(["git vault", self.name, *(["[SUBCOMMAND]"] if self.subcommands else []), *options, *arguments])

    def with_subcommands(self) -> Iterator["Page"]:
        yield self
        yield from self.subcommands


def command_for(name: str) -> Any:
    """A command's module has either a function `main`, or a Typer `app`."""
    import typer

    module = import_module(table.module_of(name))
    app = getattr(module, "app", None)
    if app is None:
        app = typer.Typer(add_completion=False, rich_markup_mode=None)
        app.command()(module.main)
    command = typer.main.get_command(app)
    command.context_settings["help_option_names"] = ["-h", "--help"]
    _use_our_help(name, command)
    return command


def page_of(name: str) -> Page:
    return _page(name, command_for(name))


def _use_our_help(name: str, command: Any) -> None:
    """Typer's own shows Python's types."""
    command.get_help = lambda _: _help_text(_page(name, command))
    command.get_usage = lambda _: f"usage: {_page(name, command).usage}"
    for word, subcommand in getattr(command, "commands", {}).items():
        _use_our_help(f"{name} {word}", subcommand)


def _page(name: str, command: Any) -> Page:
    parameters = [_parameter(parameter) for parameter in command.params if not getattr(parameter, "hidden", False)]
    subcommands = [_page(f"{name} {word}", found) for word, found in getattr(command, "commands", {}).items()]
    return Page(name, inspect.cleandoc(command.help or ""), parameters, subcommands)


def _parameter(parameter: Any) -> Parameter:
    flags = tuple(sorted((flag for flag in (*parameter.opts, *parameter.secondary_opts) if flag[0] == "-"), key=len))
    value = "" if getattr(parameter, "is_flag", False) else (parameter.metavar or parameter.name.strip("_").upper())
    if not flags:
        value = value.strip("[].")
        value = (value if parameter.required else f"[{value}]") + "..." * (parameter.nargs == -1)
    default = f"Default: {parameter.default}." if value and parameter.default else ""
    return Parameter(flags, value, " ".join(filter(None, [parameter.help, default])))


def _help_text(page: Page) -> str:
    width = min(100, max(60, shutil.get_terminal_size().columns - 1))
    blocks = [f"usage: {page.usage}", *(textwrap.fill(paragraph, width) for paragraph in page.help.split("\n\n"))]
    tables = (
        [(below.name.rpartition(" ")[2], below.help.partition("\n")[0]) for below in page.subcommands],
        [(parameter.label, parameter.help) for parameter in page.parameters if parameter.flags or parameter.help],
    )
    for rows in filter(None, tables):
        column = max(len(label) for label, _ in rows) + 4
        lines = (
            textwrap.fill(f"  {label}".ljust(column) + text, width, subsequent_indent=" " * column)
            for label, text in rows
        )
        blocks.append("\n".join(lines))
    return "\n\n".join(blocks)
