from vaultmind.cli import main

raise SystemExit(main())
