"""Every command, with its line in `git vault -h`. Each is the module of that name in `commands/`."""

GROUPS = {
    "Set up": {
        "init": "install the hooks that capture each turn",
        "doctor": "check the set-up, and say how to mend it",
        "status": "show what is captured and what needs attention",
        "path": "print the vault's folder",
        "git": "run git in the vault",
        "semantic": "switch search by meaning on or off",
        "completion": "print a completion script for bash, zsh or fish",
        "uninstall": "remove the hooks and notes, and keep the vault",
        "demo": "see a sample session handed off, in a temporary repository",
    },
    "Capture": {
        "import": "read transcripts into the vault, and distil old sessions",
        "add": "write down a decision, constraint, fact, ...",
        "intent": "say what you are after now",
        "scribe": "have a model read turns again, and see what it spends",
        "watch": "capture turns as they finish",
    },
    "Hand off": {
        "sessions": "list the sessions, and how each ended",
        "brief": "print what the next agent would be told",
        "handoff": "start another agent where this one stopped",
        "verify": "check a hand-off's signature",
        "resume": "fetch a teammate's hand-off and carry on from it",
    },
    "Look up": {
        "search": "find nodes and passages of turns",
        "ask": "answer a question, with citations",
        "summarize": "sum up patterns, gotchas, decisions and gaps",
        "list": "list nodes",
        "show": "print a node with its quote and links",
        "why": "show the decisions behind a line, a file or a commit",
        "graph": "walk the links around a node",
    },
    "Curate": {
        "review": "approve, edit or reject pending nodes, and settle conflicts",
        "edit": "change a node",
        "archive": "keep a node out of briefs and searches",
        "forget": "purge a node or some words, from history too",
        "task": "keep tasks that close themselves on evidence",
        "message": "send and read messages between people and agents",
    },
    "Keep healthy": {
        "lint": "find broken links, stale nodes, orphans and contradictions",
        "dedupe": "merge nodes that say the same",
        "eval": "check quotes, links and drift, and refine the Scribe",
        "sync-claude": "keep the durable lessons in CLAUDE.md",
        "schedule": "import and distil every four hours",
    },
    "Share": {
        "sync": "merge your teammates' vaults and push yours",
        "trust": "list, trust and revoke teammates' keys",
        "members": "add and remove the members of a sealed vault",
        "scan": "look for secrets in files or in what is staged",
        "key": "make and revoke agents' keys",
        "vaults": "list and make personal and named vaults",
    },
    "Serve": {
        "ui": "see, fix and confirm in the browser",
        "mcp": "serve the vault to agents over MCP",
        "agent": "answer from the vault in chat, as a Fetch.ai uAgent",
        "worker": "run the model Scribe for the clones that share a Redis",
    },
}
COMMANDS = {name: summary for group in GROUPS.values() for name, summary in group.items()}


def module_of(command: str) -> str:
    name = command.replace("-", "_")
    return f"vaultmind.cli.commands.{name}{'_' * (name == 'import')}"


def overview() -> str:
    lines = [
        "usage: git vault [--vault NAME] COMMAND [OPTIONS]",
        "",
        "Git-native memory and hand-off for coding agents.",
    ]
    for title, group in GROUPS.items():
        lines += ["", title, *(f"  {name:<13}{summary}" for name, summary in group.items())]
    return "\n".join([*lines, "", "`git vault COMMAND -h` shows a command's options."])
