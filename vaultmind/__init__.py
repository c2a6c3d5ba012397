"""Git-native memory and hand-off for coding agents. `docs/api.md` describes the public names."""

# Nothing is imported until a name is asked for: the hooks and quick commands pass through here.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from vaultmind.api import *  # noqa: F403


def __getattr__(name: str) -> object:
    if name[:1].isupper():
        from importlib import import_module

        api = import_module("vaultmind.api")
        if name in api.__all__:
            return getattr(api, name)
    raise AttributeError(f"module 'vaultmind' has no attribute {name!r}")
