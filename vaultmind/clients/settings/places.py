"""Where each client looks for its hooks."""

from dataclasses import dataclass
from pathlib import Path

from vaultmind.clients.client import configured_folder


@dataclass(frozen=True, kw_only=True)
class HookPlaces:
    home_variable: str
    home_default: str
    user_file: str  # within the client's home
    project_file: str  # within a checkout
    # Where approval goes by a hook's position, taking ours out must not move those that follow.
    approves_by_position: bool = False
    off_switch: tuple[tuple[str, ...], bool] | None = None  # the setting, and the value, that turn all hooks off

    def for_user(self) -> Path:
        return configured_folder(self.home_variable, self.home_default) / self.user_file


HOOK_PLACES = {
    "claude": HookPlaces(
        home_variable="CLAUDE_CONFIG_DIR",
        home_default=".claude",
        user_file="settings.json",
        project_file=".claude/settings.local.json",
        off_switch=(("disableAllHooks",), True),
    ),
    "codex": HookPlaces(
        home_variable="CODEX_HOME",
        home_default=".codex",
        user_file="hooks.json",
        project_file=".codex/hooks.json",
        approves_by_position=True,
    ),
    "gemini": HookPlaces(
        home_variable="GEMINI_CLI_HOME",
        home_default="",
        user_file=".gemini/settings.json",
        project_file=".gemini/settings.json",
        off_switch=(("hooksConfig", "enabled"), False),
    ),
    "cursor": HookPlaces(
        home_variable="HOME", home_default="", user_file=".cursor/hooks.json", project_file=".cursor/hooks.json"
    ),
}
