"""The agent's answers, in Markdown. None names a node that is pending or rejected, nor a path of the vault."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from vaultmind import Answer, Brief, HandoffDraft, Node
from vaultmind.nodes.identity import short_id
from vaultmind.text.patterns import lazy_regex
from vaultmind.text.plain import plural, shorten

HELP = """I am the memory of one software project, and I cite the id of each thing that I tell you.

- **state**: where the work stands
- **open questions**: what still needs an answer
- **ready**: whether anything is in the way of a hand-off
- **hand off**: sign a hand-off, once you have seen and confirmed it
- Anything else is a question for the vault."""

_LONGEST_LINE = 1000
_MOST_QUESTIONS = 20
_MARKUP = lazy_regex(r"<(?=[A-Za-z/!?])|(?<=\])[(:]")


def state(brief: Brief) -> str:
    sections = [
        "\n\n".join([f"**{section}**", *(_without_markup(item.text) for item in items)])
        for section, items in groupby(brief.items, key=lambda item: item.section)
    ]
    return "\n\n".join(sections) or "The vault has nothing to tell yet."


def open_questions(questions: Sequence[Node]) -> str:
    if not questions:
        return "No question is open."
    lines = [_cited(node.text, [node.id]) for node in questions[-_MOST_QUESTIONS:]]
    latest = f", of which these are the latest {len(lines)}" if len(lines) < len(questions) else ""
    return "\n".join([f"{plural(len(questions), 'open question')}{latest}:\n", *lines])


def answer(found: Answer) -> str:
    if found.points:
        return "\n".join(_cited(point.text, point.sources) for point in found.points)
    if not found.passages:
        return "Nothing in the vault matches that."
    lines = (_cited(hit.text, [hit.node.id]) for hit in found.passages)
    return "\n".join(["The closest passages in the vault:\n", *lines])


def readiness(draft: HandoffDraft) -> str:
    if draft.secrets:
        return blocked(len(draft.secrets))
    size = plural(len(draft.brief.text.encode()), "byte")
    lines = [
        f"Ready to hand off, at vault commit {draft.vault_commit[:12]}: the gate finds no secret.\n",
        f"- The brief has {size}, and the patch {plural(len(draft.patch.files), 'uncommitted file')}.",
    ]
    left_out = {
        "pending node": draft.pending,
        "conflicted node": draft.conflicted,
        "uncommitted file": len(draft.patch.left_out),
        "unreadable source": len(draft.problems),
    }
    return "\n".join(lines + [f"- Left out: {plural(count, kind)}." for kind, count in left_out.items() if count])


def blocked(secrets: int) -> str:
    return f"Not ready: the gate finds {plural(secrets, 'secret')} in the vault. `git vault handoff` says where."


def proposal(draft: HandoffDraft, code: str) -> str:
    return (
        f"{state(draft.brief)}\n\n{readiness(draft)}\n\n"
        f"Nothing is signed yet. To sign this hand-off, answer **confirm {code}**; anything else drops it."
    )


def _cited(text: str, sources: Iterable[str]) -> str:
    return " ".join(["-", _plain(text), *(f"[{short_id(source)}]" for source in sources if source)])


def _plain(text: str) -> str:
    return _without_markup(shorten(text, _LONGEST_LINE))


def _without_markup(text: str) -> str:
    """Escape stored text, so that it makes no link, image or HTML in the reader's chat."""
    return _MARKUP.sub(r"\\\g<0>", text.replace("\\<", "\\ <"))
