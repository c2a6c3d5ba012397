"""Reports and questions that commands of several subjects share."""

import shutil
import sys
import textwrap
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from vaultmind.cli.output import ask, confirm, has_terminal, say, styled, warn
from vaultmind.nodes.identity import short_id
from vaultmind.text.plain import one_line, plural
from vaultmind.text.times import display_time

if TYPE_CHECKING:
    from vaultmind import Flaw, Point, ScribeOffer, ScribeStatus, Teammate
    from vaultmind.sync.trust import Decide

_FLAWS_SHOWN_PER_KIND = 15
_NO_MODEL = "none; decisions and rules are picked out of turns by their wording"


def say_paragraph(text: str, prefix: str = "  ") -> None:
    """Print text after a prefix, wrapped if the output is a terminal."""
    width = min(shutil.get_terminal_size().columns, 110) if sys.stdout.isatty() else 10_000
    wrapper = textwrap.TextWrapper(
        width, prefix, subsequent_indent=" " * len(prefix), break_long_words=False, break_on_hyphens=False
    )
    say(wrapper.fill(one_line(text)))


def say_point(point: "Point", prefix: str = "- ") -> None:
    """Print a statement with the short ids of its sources."""
    say_paragraph(" ".join([point.text, *(f"[{short_id(source)}]" for source in point.sources)]), prefix)


def say_flaws(flaws: Sequence["Flaw"], headings: Mapping[str, str], style: str) -> None:
    """Print flaws under the heading of their kind."""
    for kind, heading in headings.items():
        found = [flaw for flaw in flaws if flaw.kind == kind]
        if found:
            say(styled(f"{heading} ({len(found):,})", style))
        for flaw in found[:_FLAWS_SHOWN_PER_KIND]:
            say(" ", styled(short_id(flaw.ids[0]) if flaw.ids else flaw.path, "yellow"), flaw.message)
        if len(found) > _FLAWS_SHOWN_PER_KIND:
            say(styled(f"  and {len(found) - _FLAWS_SHOWN_PER_KIND:,} more, which --json lists", "dim"))


def scribe_rows(status: "ScribeStatus") -> dict[str, str]:
    """Return the Scribe's status as lines by label. A line with nothing to report is empty."""
    rows = {"Model": _NO_MODEL, "To do": status.lacks, "Waiting": "", "Spend": ""}
    if status.prompt:
        dropped = f", {plural(status.unquoted, 'statement')} dropped for lack of a quote" if status.unquoted else ""
        model = f" ({status.model or 'its usual model'})" if status.daily_cap else ""
        rows["Model"] = f"{status.name}{model}, {plural(status.read, 'turn')} read{dropped}"
    if status.waiting:
        when = f"due at {display_time(status.next_try)}" if status.next_try else "for `git vault scribe run`"
        rows["Waiting"] = f"{plural(status.waiting, 'turn')} {when}. {status.setback}".strip()
    if status.daily_cap or status.last_30_days.calls:
        cap = f" (cap {status.daily_cap})" if status.daily_cap else ""
        rows["Spend"] = f"today {status.today}{cap}; in 30 days {status.last_30_days}"
    return rows


def scribe_advice(status: "ScribeStatus") -> list[str]:
    """Return the next steps for a user who has just chosen a model Scribe."""
    if not status.prompt:
        return []
    history = "Earlier turns stay as they are; `git vault scribe redo` says what reading them would use."
    return [status.lacks, history] if status.lacks else [history]


def choose_scribe(offers: "list[ScribeOffer]") -> str:
    """Ask which Scribe to use, and return its name. An empty answer takes the first offer, which needs no model."""
    warn("A model can read each turn again, for better notes. Hand-offs never wait for it.")
    for offer in offers:
        warn(" ", styled(f"{offer.name:<10}", "bold"), offer.terms)
    names = [offer.name for offer in offers]
    while (name := ask(f"Which Scribe? [{names[0]}]").lower() or names[0]) not in names:
        warn(f"Type one of {', '.join(names)}.")
    return name


def describe_teammate(teammate: "Teammate") -> str:
    return f"{teammate.name} <{teammate.email}> {teammate.key}"


def trust_prompt(*, yes: bool) -> "Decide":
    """Return the function that asks whether to trust a key that is seen for the first time."""

    def decide(teammate: "Teammate") -> bool:
        if yes or not has_terminal():
            return yes
        warn(f"{teammate.clone} is signed with a key that is new here: {describe_teammate(teammate)}")
        warn("`git vault doctor` shows its owner their fingerprint, and you yours.")
        return confirm("Have you checked that key with its owner, and do you trust it?", yes=False, default=False)

    return decide
