import os
import sys

from vaultmind.api.pushes import check_push


def main(remote: str, url: str) -> None:
    """For the pre-push hook: exit 1 if the ref updates on standard input would publish the vault."""
    check_push(remote, url, os.fsdecode(sys.stdin.buffer.read()))
