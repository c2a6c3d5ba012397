"""The node types, statuses, states, link kinds, tags and flags.

The prompt hook imports this for recall, so it does without `typing` and `dataclasses`, which are slow to import.
"""

from vaultmind.errors import UsageError


class NodeType:
    def __init__(
        self,
        name: str,
        folder: str,
        meaning: str,
        *,
        key: str = "",
        standing: bool = False,
        first_state: str = "",
        is_claim: bool = True,
    ) -> None:
        self.name = name
        self.folder = folder
        self.meaning = meaning
        self.key = key  # the key that chooses a claim's type in `git vault review`
        self.standing = standing  # may apply in later sessions too
        self.first_state = first_state
        self.is_claim = is_claim  # False for the kinds that are not statements: turn, intent, note, message


NODE_TYPES = {
    node_type.name: node_type
    for node_type in (
        NodeType("goal", "goals", "what the work is for", key="g"),
        NodeType("decision", "decisions", "a choice that was made, with its reason", key="d"),
        NodeType("constraint", "constraints", "a rule that the work must keep", key="c", standing=True),
        NodeType("question", "questions", "something that needs an answer", key="?", first_state="open"),
        NodeType("task", "tasks", "something left to do", key="t", first_state="todo"),
        NodeType("correction", "corrections", "an earlier belief put right", key="x"),
        NodeType("gotcha", "gotchas", "a trap, or an approach that failed", key="!", standing=True),
        NodeType("pattern", "patterns", "a way of doing things that works here", key="n"),
        NodeType("tool", "tools", "a command or library, and how to use it", key="o"),
        NodeType("fact", "facts", "something true of the project", key="f"),
        NodeType("skill", "skills", "the steps of a procedure", key="s"),
        NodeType("preference", "preferences", "how the developer likes to work", key="p", standing=True),
        NodeType("episodic", "episodes", "what happened in a session", key="e"),
        NodeType("turn", "turns", "one prompt and its reply", is_claim=False),
        NodeType("intent", "intents", "the developer's current aim, in their own words", is_claim=False),
        NodeType("note", "notes", "a long-form page", is_claim=False),
        NodeType("message", "messages", "a message to an agent or a person", is_claim=False),
    )
}
CLAIM_TYPES = tuple(name for name, node_type in NODE_TYPES.items() if node_type.is_claim)
STATED_TYPES = tuple(name for name in CLAIM_TYPES if name != "episodic")  # an episode only summarises other nodes
STANDING_TYPES = tuple(name for name, node_type in NODE_TYPES.items() if node_type.standing)
RULE_TYPES = ("constraint", "preference")  # `memory/rules.py` says which of these stand
TYPE_OF_FOLDER = {node_type.folder: name for name, node_type in NODE_TYPES.items()}

STATUSES = ("active", "pending", "superseded", "rejected", "archived")
WITHHELD_STATUSES = ("pending", "rejected")  # never shown to an agent, not even by way of the turn record
TASK_STATES = ("backlog", "todo", "in-progress", "blocked", "done")
OPEN_STATES = ("in-progress", "todo", "blocked", "backlog")  # of a task, in the order listed
QUESTION_STATES = ("open", "answered")
UNFINISHED_STATES = (*OPEN_STATES, "open")  # of a task or a question
CLOSED_STATE_OF = {"task": "done", "question": "answered"}
CLOSED_STATES = tuple(CLOSED_STATE_OF.values())
LINK_KINDS = ("derived_from", "refines", "supports", "contradicts", "supersedes", "related")

# Tags
ACCEPTED_PROPOSAL = "accepted-proposal"
REJECTED_APPROACH = "rejected-approach"
FROM_COMMIT = "commit"

# Flags
POST_COMPACTION = "post-compaction"
SECRET_REDACTED = "secret-redacted"
CUT_OFF = "cut-off"
AI_DETECTED = "ai-detected"
CONFLICTED = "conflicted"
UNEXTRACTED = "unextracted"
REWORDED = "reworded"  # a person changed the text that an agent wrote or a Scribe extracted


def parse_type(name: str, among: tuple[str, ...] = tuple(NODE_TYPES)) -> str:
    """Return the type that `name` stands for, in any letter case, singular or plural."""
    wanted = name.strip().lower()
    wanted = TYPE_OF_FOLDER.get(wanted, wanted)
    if wanted not in among:
        raise UsageError(f"{name!r} is not a type here; use one of {', '.join(among)}.")
    return wanted
