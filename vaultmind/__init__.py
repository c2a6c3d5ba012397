"""Git-native memory and hand-off for coding agents. `docs/api.md` describes the public names."""

# Nothing is imported until a name is asked for: the hooks and quick commands pass through here.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from vaultmind.api import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        # `from vaultmind import clients` asks here too, and must not load the API.
        if name[:1].isupper() or name in ("__all__", "scan_for_secrets"):
            from importlib import import_module

            api = import_module("vaultmind.api")
            if name == "__all__" or name in api.__all__:
                return getattr(api, name)
        raise AttributeError(f"module 'vaultmind' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*globals(), *__getattr__("__all__")]
