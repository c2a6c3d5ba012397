"""Find the secrets in a text."""

from vaultmind.secrets import assignments, places, sentences, tables
from vaultmind.secrets.finding import SecretSpan
from vaultmind.secrets.key_blocks import key_block_findings
from vaultmind.secrets.tokens import token_findings
from vaultmind.secrets.view import View

_SHORTEST_TELLING_TEXT = 8


def scan_for_secrets(content: str) -> list[SecretSpan]:
    """Sorted spans that do not overlap, each a whole secret without its quotes or its name."""
    if len(content) < _SHORTEST_TELLING_TEXT:
        return []
    view = View(content)
    found = [
        *key_block_findings(view),
        *token_findings(view),
        *places.place_findings(view),
        *assignments.assignment_findings(view),
        *sentences.sentence_findings(view),
        *tables.table_findings(view),
    ]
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
