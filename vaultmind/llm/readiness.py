"""What a backend lacks, as far as can be told without calling it."""

import os
import shutil

from vaultmind.llm.settings import ModelSettings


def lacking(settings: ModelSettings) -> str:
    """The next step for the user; empty if none is seen."""
    backend = settings.backend
    if backend == "anthropic" and not (settings.key_command or os.environ.get("ANTHROPIC_API_KEY")):
        return "Export ANTHROPIC_API_KEY, or set vault.anthropic.keyCommand to a command that prints the key."
    if backend == "openai" and not (
        (settings.url or os.environ.get("OPENAI_BASE_URL")) and settings.models["small"].name
    ):
        return "Name the server and the model with `git config vault.openai.url URL` and `vault.openai.smallModel`."
    if backend in ("claude", "codex") and not shutil.which(backend):
        return f"Install `{backend}`, put it on the PATH and log in."
    return ""
