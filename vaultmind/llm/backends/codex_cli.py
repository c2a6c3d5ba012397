"""Calls a model through the user's own Codex login."""

import json
import os
import tomllib
from pathlib import Path
from tempfile import TemporaryDirectory

from vaultmind.llm.backends import Call, Reply, count_tokens, cut_off_error, error_for_status, refusal_error
from vaultmind.llm.backends.program import describe_failure, run
from vaultmind.llm.failures import BadKeyError, ModelError, OutageError, RateLimitError
from vaultmind.text.patterns import lazy_regex

# Codex has no switch for "no tools", and an unknown feature is an error, so those that it lists are turned off.
_UNWANTED_FEATURES = frozenset(
    """apps browser_use computer_use goals image_generation memories multi_agent plugins shell_snapshot shell_tool
    sleep_tool unbounded_connection_retries unified_exec view_image""".split()  # noqa: SIM905
)
_STATUS = lazy_regex(r"\bstatus:? (\d{3})\b")
_LOG_IN = "run `codex login`"
_USAGE_LIMIT_WAIT = 3600.0  # Codex gives the time of the reset only in prose


def complete(call: Call) -> Reply:
    with TemporaryDirectory(prefix="vaultmind-") as folder:
        prompt, schema = Path(folder, "prompt.md"), Path(folder, "schema.json")
        prompt.write_text(call.task.prompt.text, encoding="utf-8")
        schema.write_text(json.dumps(call.task.schema))
        command = ["codex", "exec", "--ephemeral", "--json", "--skip-git-repo-check", "--sandbox", "read-only"]
        command += ["--disable", "hooks", f"--output-schema={schema}"]
        if call.model:
            command.append(f"--model={call.model}")
        overrides = [
            f"model_instructions_file={json.dumps(str(prompt), ensure_ascii=False)}",
            *_isolating_overrides(call),
        ]
        output = run(call, [*command, *(f"--config={each}" for each in overrides), "-"], stdin=call.text)
    for event in output.events("turn.failed"):
        raise _error_of(str(event.get("error", {}).get("message")))
    if not (completed := output.events("turn.completed")):
        raise output.no_result_error("codex")
    items = [event.get("item", {}) for event in output.events("item.completed")]
    messages = [str(item.get("text")) for item in items if item.get("type") == "agent_message"]
    usage = completed[-1].get("usage")
    return Reply(
        messages[-1] if messages else "", count_tokens(usage, "input_tokens"), count_tokens(usage, "output_tokens")
    )


def _isolating_overrides(call: Call) -> list[str]:
    """Return the overrides that turn off tools, MCP servers and notifications.

    The rest of the user's configuration is kept, since it may name their provider.
    """
    lines = run(call, ["codex", "features", "list"]).stdout.splitlines()
    listed = {line.split()[0] for line in lines if line.strip()}
    servers = ",".join(f"{json.dumps(name, ensure_ascii=False)}={{enabled=false}}" for name in _mcp_servers())
    features = [f"features.{name}=false" for name in sorted(listed & _UNWANTED_FEATURES)]
    return ["notify=[]", 'web_search="disabled"', 'approval_policy="never"', f"mcp_servers={{{servers}}}", *features]


def _mcp_servers() -> list[str]:
    config = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex") / "config.toml"
    try:
        return list(tomllib.loads(config.read_text(encoding="utf-8")).get("mcp_servers", ()))
    except (OSError, ValueError):
        return []


def _error_of(message: str) -> ModelError:
    what = describe_failure("codex", message)
    if "content_filter" in message:
        return refusal_error()
    if "max_output_tokens" in message or "context window" in message:
        return cut_off_error()
    if "usage limit" in message:
        return RateLimitError("Codex's usage limit is reached", retry_after=_USAGE_LIMIT_WAIT)
    if not (status := _STATUS.search(message)):
        return OutageError(what)
    if status[1] == "401":  # its message may repeat part of a key
        return BadKeyError("`codex` is not logged in", _LOG_IN)
    return error_for_status(int(status[1]), what, key_hint=_LOG_IN)
