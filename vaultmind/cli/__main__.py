"""`python -m vaultmind.cli`, for a scheduled job, which cannot count on finding `git-vault`."""

import sys

from vaultmind.cli import main

if __name__ == "__main__":
    sys.exit(main())
