import pytest

from vaultmind.handoff.brief.checks import checks_in


@pytest.mark.parametrize(
    ("command", "checks"),
    [
        ("pytest tests/api -x", ["pytest"]),
        ("cd web && CI=1 pnpm --filter ui run test:unit 2>&1 | tail -20", ["pnpm test:unit"]),
        ("env GOCACHE=/tmp/go go vet ./... ; go test ./...", ["go vet", "go test"]),
        ("uv run --frozen python -m mypy .", ["mypy"]),
        ("timeout 60 ./gradlew check", ["gradlew check"]),
        ("npx tsc --noEmit", ["tsc"]),
        ("bash scripts/run_tests.sh", ["run_tests.sh"]),
        ("pip install pytest", []),
        ("uv add pytest", []),
        ("pytest --version", []),
        ("grep -rn pytest docs", []),
        ('git commit -m "Fix it; pytest passes"', []),
        ("cat > Makefile <<'EOF'\nmake test\nEOF", []),
        ("cat > x <<EOF\nbody\nEOF\nmake lint", ["make lint"]),
        ("go run ./cmd/server", []),
    ],
)
def test_which_commands_check_the_work(command, checks):
    assert checks_in(command) == checks
