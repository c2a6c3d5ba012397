"""One string or path, given where a call takes a list, is a list of one. Python would split it into characters."""

import os
from collections.abc import Callable, Sequence
from typing import Any, get_args, get_origin


def with_lists(
    method: Callable[..., Any], args: Sequence[Any], kwargs: dict[str, Any]
) -> tuple[list[Any], dict[str, Any]]:
    """The method's arguments, without `self`."""

    def meant(name: str, value: Any) -> Any:
        if not isinstance(value, str | os.PathLike):
            return value
        annotation = method.__annotations__.get(name)
        takes_a_list = any(get_origin(each) is Sequence for each in (annotation, *get_args(annotation)))
        return value if not takes_a_list else [value] if value else []

    names = method.__code__.co_varnames[1 : method.__code__.co_argcount]
    positional = [*map(meant, names, args), *args[len(names) :]]
    return positional, {name: meant(name, value) for name, value in kwargs.items()}
