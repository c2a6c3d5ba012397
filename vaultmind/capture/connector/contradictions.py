"""Whether one claim goes against another, judged by what each affirms, denies and names as dropped."""

import re
from functools import lru_cache
from typing import NamedTuple

from vaultmind.capture.scribe.mentions import entities_in
from vaultmind.nodes.kinds import ACCEPTED_PROPOSAL, FROM_COMMIT
from vaultmind.nodes.node import Node
from vaultmind.text.patterns import lazy_regex
from vaultmind.text.words import ROUTINE, jaccard, share, terms

_LONGEST_CLAIM = 1000
_REASON = lazy_regex(r"(?:\b(?:because|since|so that|due to)\b|因为|由于)[^.;。]*", re.IGNORECASE)
_END = r"[,;:!?()，。—]|\.(?:\s|$)|$|\s-\s"
_NAME_END = (
    rf"{_END}|\s(?:and|but|for|in|on|as|at|with|to|by|from|instead|now|here|again|anymore|any more|entirely|we|it)\b"
)
_RULE_LIFTED = r"(?:forget|ignore|drop|scrap) (?:the|my|that) rule (?:about|on|against)"
_DROP = lazy_regex(
    r"(?P<denial>(?:\bnot|n['’]t|\bnever) )?"
    rf"(?:\b(?:{_RULE_LIFTED}|drop(?:ping|ped)?(?: support for)?|"
    r"ditch(?:ing)?|scrap(?:ping)?|abandon(?:ing)?|forget(?: about)?|get(?:ting)? rid of|"
    r"stop using|(?:no longer|don['’]t|do not|never|not) (?:use|using|need)|instead of|rather than|no more|"
    r"remove(?= \S+(?:,| and use))|no longer have to|decided against|from(?= \S+ to )|"
    r"(?:switch|move|migrate)(?:e?d|ing)? (?:away )?(?:from|off)|replac(?:e|ed|ing)|roll(?:ed)? back|revert(?:ed)?)\s"
    r"|,\snot\s|不再使用|不再用|不要用|不用|放弃)"
    rf"(?P<name>.{{1,60}}?)(?={_NAME_END}|[了改])",
    re.IGNORECASE,
)
_DENIED_SWAP = lazy_regex(r"(?:\b(?:not|never|stop|avoid)|n['’]t)\s(?:(?!\b(?:and|but|so)\b)[^,;:.!?—])*$", re.I)
_DENIAL = lazy_regex(
    rf"(?:\b(?:not|never|no longer|no|cannot|avoid)|n['’]t)\s(?P<name>.+?)"
    rf"(?={_END}|\s(?:but|instead of|rather than)\b)",
    re.IGNORECASE,
)
_PURPOSE = lazy_regex(rf"\bus(?:e|ing) (?P<tool>.{{1,40}}?) (?:for|as) (?P<purpose>.{{1,60}}?)(?={_NAME_END})", re.I)
_SCOPE = lazy_regex(r"\b(?:for|in|on|as|at|when|during)\s+\S", re.IGNORECASE)
_MOVES_A_PART = lazy_regex(
    r"\b(?:switch|mov|migrat|port|chang)\w* (?!from|away|back|over|everything).{1,80} from ", re.I
)
_NUMBER = lazy_regex(r"\d[\w.]*")
_CHANGE_OF_MIND = lazy_regex(r"\b(?:change of plan|changed my mind|on second thoughts?|scratch that)\b", re.I)
_TEMPORARY = lazy_regex(r"\b(?:for now|this once|this time|temporarily|for this one)\b", re.IGNORECASE)
# Words that introduce a claim and are not its subject.
_LABELS = terms("chose correction decided decision goal keep put recommend said scratch stay store switch todo")
_NO_TERMS = frozenset[str]()


class Position(NamedTuple):
    """What a claim is for and against, as sets of its terms."""

    subject: frozenset[str]  # all that it affirms, drops or denies
    affirmed: frozenset[str]
    affirmed_with_verbs: frozenset[str]  # routine verbs too: not to change a thing is not to be against it
    denied: frozenset[str]  # with its verbs
    dropped: tuple[frozenset[str], ...]  # each thing that it names as given up
    values: frozenset[str]  # its names and numbers
    tool: frozenset[str]  # X and Y of "use X for Y"
    purpose: frozenset[str]
    reason: frozenset[str]
    is_scoped: bool  # it says where, or for what, it holds
    is_change_of_mind: bool
    is_temporary: bool
    lifts_a_rule: bool  # it calls what it drops a rule, which may be a rule against that thing


def contradicts(a: Node, b: Node) -> bool:
    """Return whether two nodes are linked as contradicting, or their wording shows that both cannot hold."""
    if b.id in a.links.get("contradicts", ()) or a.id in b.links.get("contradicts", ()):
        return True
    first, second = position_of(a), position_of(b)
    if first.subject.isdisjoint(second.subject):
        return False
    return clash(first, second) or drops_for_same_use(first, second) or drops_for_same_use(second, first)


def names_as_dropped(new: Position, old: Position) -> bool:
    """Return whether `new` gives up or forbids something that `old` is in favour of."""
    return _forbids(new, old) or any(name <= _droppable(new, old) or name == old.subject for name in new.dropped)


def drops_for_same_use(new: Position, old: Position) -> bool:
    """Return whether `new` gives up what `old` chose, and for the same purpose.

    This is stricter than `names_as_dropped`: giving up Redis for sessions says nothing of Redis for the queue.
    """
    use = new.affirmed.difference(*new.dropped)
    drops_all_of_it = any(share(_droppable(new, old), name) > 0.5 for name in new.dropped)
    return _forbids(new, old) or (names_as_dropped(new, old) and (bool(use & old.affirmed) or drops_all_of_it))


def clash(a: Position, b: Position) -> bool:
    """Return whether one claim denies what the other affirms, or they give one thing two values."""
    return _denies(a, b) or _denies(b, a) or _differ_in_value(a, b)


def _droppable(new: Position, old: Position) -> frozenset[str]:
    return old.subject if new.lifts_a_rule else old.affirmed


def _forbids(new: Position, old: Position) -> bool:
    return len(new.denied) > 1 and new.denied <= old.affirmed_with_verbs


def _denies(a: Position, b: Position) -> bool:
    is_opposite = bool(a.denied) and not b.denied and a.denied <= b.affirmed_with_verbs
    return is_opposite and jaccard(a.subject, b.subject) >= 0.6


def _differ_in_value(a: Position, b: Position) -> bool:
    if a.denied or b.denied:
        return False
    if a.purpose and b.purpose:
        return a.purpose == b.purpose and bool(a.tool and b.tool) and not (a.tool <= b.tool or b.tool <= a.tool)
    rest_of_a, rest_of_b = a.affirmed - (a.values - b.values), b.affirmed - (b.values - a.values)
    return bool(a.values - b.affirmed and b.values - a.affirmed) and jaccard(rest_of_a, rest_of_b) >= 0.6


def position_of(node: Node) -> Position:
    """Work out what the node is for and against.

    Only the title of a commit or a plan is read, since its reasons describe the former state too.
    """
    has_reasons = FROM_COMMIT in node.tags or ACCEPTED_PROPOSAL in node.tags
    return _position(node.title if has_reasons else node.text[:_LONGEST_CLAIM])


@lru_cache(maxsize=4096)
def _position(text: str) -> Position:
    claim = _REASON.sub("", text)
    drops = [drop for drop in _DROP.finditer(claim) if _really_drops(drop)]
    rest = claim
    for drop in drops:
        rest = rest.replace(drop[0], " , ")
    use = _PURPOSE.search(rest)
    with_verbs = terms(_DENIAL.sub(" ", rest)) - _LABELS
    denied = terms(" ".join(_DENIAL.findall(rest))) - _LABELS
    dropped = tuple(filter(None, (_content_terms(drop["name"]) for drop in drops)))
    return Position(
        subject=((with_verbs | denied) - ROUTINE).union(*dropped),
        affirmed=with_verbs - ROUTINE,
        affirmed_with_verbs=with_verbs,
        denied=denied,
        dropped=dropped,
        values=_content_terms(" ".join((*entities_in(rest), *_NUMBER.findall(rest)))),
        tool=_content_terms(use["tool"]) if use else _NO_TERMS,
        purpose=_content_terms(use["purpose"]) if use else _NO_TERMS,
        reason=_content_terms(" ".join(_REASON.findall(text))),
        is_scoped=bool(_SCOPE.search(rest) or _MOVES_A_PART.search(claim)),
        is_change_of_mind=_CHANGE_OF_MIND.search(text) is not None,
        is_temporary=_TEMPORARY.search(text) is not None,
        lifts_a_rule=re.search(_RULE_LIFTED, claim, re.IGNORECASE) is not None,
    )


def _really_drops(drop: re.Match[str]) -> bool:
    """Return whether a matched phrase such as "drop X" or "instead of X" really gives X up.

    It does not if it is negated: "never drop the table" drops nothing, and "never Y instead of X" is in favour of X.
    """
    is_a_swap = drop[0].lower().startswith(("instead of", "rather than"))
    return not (drop["denial"] or (is_a_swap and _DENIED_SWAP.search(drop.string, 0, drop.start())))


def _content_terms(text: str) -> frozenset[str]:
    return terms(text) - _LABELS - ROUTINE if text else _NO_TERMS
