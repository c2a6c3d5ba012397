"""Two other memory tools, holding the same number of notes with the same words."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks.prose import QUERY
from benchmarks.sandbox import new_repository, run
from benchmarks.vaults import history

_MEM_EVENTS = {"Stop": "stop", "SessionStart": "session-start", "UserPromptSubmit": "prompt"}
_PLACEHOLDER = "Placeholder statement"


@dataclass(frozen=True)
class Tool:
    search: Callable[[], str]
    hook: Callable[[dict[str, str]], str]  # takes a Claude Code payload without its cwd


def cosmos(programs: Path, folder: Path, notes: int) -> Tool:
    project = new_repository(folder / "project")
    variables = {"COSMOS_LLM_PROVIDER": "none", "COSMOS_NO_BACKGROUND": "1", "COSMOS_NO_PUSH": "1", "HOME": str(folder)}

    def call(*arguments: str, stdin: str = "") -> str:
        return run(programs / "cosmos", *arguments, cwd=project, stdin=stdin, variables=variables)

    call("init")
    call("remember", "--category", "decision", _PLACEHOLDER)
    [model] = project.glob(".cosmos/ledger/decision/mem_*.md")
    template, identifier = model.read_text(), model.name.partition("-")[0]
    for number, text in enumerate(_texts(notes)):
        note = template.replace(identifier, f"mem_{number:08x}").replace(_PLACEHOLDER, text)
        model.with_name(f"mem_{number:08x}-note.md").write_text(note)
    return Tool(
        search=lambda: call("search", QUERY),
        hook=lambda payload: call("hook", stdin=json.dumps(payload | {"cwd": str(project)})),
    )


def agent_memory(programs: Path, folder: Path, notes: int) -> Tool:
    project = new_repository(folder / "project")
    (folder / ".gitconfig").write_bytes((Path.home() / ".gitconfig").read_bytes())

    def call(*arguments: object, stdin: str = "") -> str:
        return run(programs / "mem", *arguments, cwd=project, stdin=stdin, variables={"HOME": str(folder)})

    call("init", folder / "data")
    settings = folder / ".config/agent-memory/config.json"
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"check_updates": False}))
    call("add", "--name=template", "--type=project", "--scope=here", f"--description={_PLACEHOLDER}", _PLACEHOLDER)
    call("flush")
    [model] = folder.glob("data/memories/*/*/*.md")
    template = model.read_text()
    for number, text in enumerate(_texts(notes)):
        note = template.replace("template", f"note-{number}").replace(_PLACEHOLDER, text)
        model.with_name(model.name.replace("template", f"note-{number}")).write_text(note)
    for arguments in ("add .", "commit -qm Notes"):
        run("git", *arguments.split(), cwd=folder / "data")

    def hook(payload: dict[str, str]) -> str:
        event = _MEM_EVENTS[payload["hook_event_name"]]
        return call("hook", event, "--tool", "claude-code", stdin=json.dumps(payload | {"cwd": str(project)}))

    return Tool(search=lambda: call("search", QUERY), hook=hook)


PEERS = {"cosmos-dev": cosmos, "agent-memory-git": agent_memory}


def _texts(notes: int) -> Iterator[str]:
    for turn, proposals in history(notes):
        yield turn.said_by("user")
        yield from (proposal.text for proposal in proposals)
