"""The disposable SQLite view of the vault. The only package that speaks SQL."""
