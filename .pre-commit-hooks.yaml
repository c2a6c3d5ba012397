# The framework sets unstaged changes aside first, so the files that it names hold the staged bytes.
- id: vaultmind-scan
  name: Look for secrets
  description: Blocks a commit that holds a key, token or password. Honours .secrets.baseline.
  entry: git-vault scan --
  language: python
  require_serial: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"
