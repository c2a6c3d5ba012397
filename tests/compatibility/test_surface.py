"""What programs may rely on. surface.txt may gain lines, and a released line may never change or go.

`python -m tests.compatibility.test_surface` adds what is new.
"""

import dataclasses
import inspect
from pathlib import Path

from vaultmind import api
from vaultmind.cli import table
from vaultmind.cli.reference import page_of

SNAPSHOT = Path(__file__).with_name("surface.txt")


def command_line():
    for page in (page for command in table.COMMANDS for page in page_of(command).with_subcommands()):
        yield f"git vault {page.name}"
        arguments = [parameter for parameter in page.parameters if not parameter.flags]
        for place, argument in enumerate(arguments):
            yield f"git vault {page.name}: argument {place}{' optional' * argument.value.startswith('[')}"
        for option in page.parameters:
            yield from (f"git vault {page.name}: {flag}{' VALUE' * bool(option.value)}" for flag in option.flags)


def call(name, function):
    parameters = [
        parameter for parameter in inspect.signature(function).parameters.values() if parameter.name != "self"
    ]
    yield f"{name}({', '.join(p.name for p in parameters if p.default is p.empty)})"
    for place, parameter in enumerate(parameters):
        if parameter.default is not parameter.empty:
            position = "by name" if parameter.kind is parameter.KEYWORD_ONLY else f"at {place}"
            yield f"{name}: {parameter.name}={parameter.default!r} {position}"


def python_api():
    yield from call("Vault", api.Vault.__init__)
    for area in (name for name in api.Vault.__annotations__ if not name.startswith("_")):
        for name, function in inspect.getmembers(getattr(api.Vault, area), inspect.isfunction):
            if not name.startswith("_"):
                yield from call(f"Vault.{area}.{name}", function)
    for name in api.__all__:
        value = getattr(api, name)
        fields = [field.name for field in dataclasses.fields(value)] if dataclasses.is_dataclass(value) else []
        yield name
        yield from (f"{name}.{field}" for field in getattr(value, "_fields", fields) if not field.startswith("_"))


def surface():
    return {*command_line(), *python_api()}


def test_nothing_has_gone_and_nothing_is_public_by_accident():
    recorded, current = set(SNAPSHOT.read_text().splitlines()), surface()
    assert recorded - current == set(), "this would break a program written against a release"
    assert current - recorded == set(), "if it is meant to be public for ever, add it to surface.txt"


if __name__ == "__main__":
    SNAPSHOT.touch()
    SNAPSHOT.write_text("".join(f"{line}\n" for line in sorted(surface() | set(SNAPSHOT.read_text().splitlines()))))
