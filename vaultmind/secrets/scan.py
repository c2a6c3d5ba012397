"""Find the secrets in a text."""

from vaultmind.secrets.assignments import assignment_findings
from vaultmind.secrets.calls import call_findings
from vaultmind.secrets.encoded import encoded_findings
from vaultmind.secrets.finding import SecretSpan
from vaultmind.secrets.key_blocks import key_block_findings
from vaultmind.secrets.mentions import mentions_in
from vaultmind.secrets.nearby import nearby_findings
from vaultmind.secrets.places import place_findings
from vaultmind.secrets.sentences import foreign_findings, sentence_findings
from vaultmind.secrets.tables import table_findings
from vaultmind.secrets.ties import tied_findings
from vaultmind.secrets.tokens import token_findings
from vaultmind.secrets.view import View

_SHORTEST_TELLING_TEXT = 8
_MOST_ENCODINGS = 2  # one inside another


def scan_for_secrets(content: str) -> list[SecretSpan]:
    """Sorted spans that do not overlap, each a whole secret without its quotes or its name."""
    return _scan(content, _MOST_ENCODINGS)


def _scan(content: str, encodings: int) -> list[SecretSpan]:
    if len(content) < _SHORTEST_TELLING_TEXT:
        return []
    view = View(content)
    found = [*key_block_findings(view), *token_findings(view), *place_findings(view)]
    if mentions := mentions_in(view):
        for rule in (assignment_findings, tied_findings, table_findings, sentence_findings):
            found += rule(view, mentions)
    found += [*foreign_findings(view), *call_findings(view)]
    found += [*nearby_findings(view, mentions, found)]
    if encodings:
        found += encoded_findings(view, lambda decoded: _scan(decoded, encodings - 1))
    if not found:
        return []
    spans: list[SecretSpan] = []
    # The sort is stable: of two rules that start together, the more specific names the secret.
    for finding in sorted(found, key=lambda finding: finding.start):
        if not spans or finding.start >= spans[-1].end:
            spans.append(finding)
        elif finding.end > spans[-1].end:
            spans[-1] = SecretSpan(spans[-1].start, finding.end, spans[-1].rule)
    return [view.in_content(span) for span in spans]
