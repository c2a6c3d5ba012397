"""The command line. Only the command that was asked for is imported."""

import sys


def main() -> int:
    if sys.platform == "win32":
        print("VaultMind runs on Linux and macOS; on Windows, install it inside WSL.", file=sys.stderr)
        return 1
    from vaultmind.cli.dispatch import run

    return run(sys.argv[1:])
