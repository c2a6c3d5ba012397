import pytest

from vaultmind.handoff.brief.checks import check_command, checks_in, is_covered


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
    assert [check.name for check in checks_in(command)] == checks


@pytest.mark.parametrize(
    ("failed", "passed", "is_cured"),
    [
        ("pytest tests/api -x", "pytest 2>&1 | tail -5", True),
        ("pytest tests/api/test_a.py -k ttl", "pytest tests/api tests/web", True),
        ("go test ./store -run 'TestA|TestB' -v", "go test -count=1 ./...", True),
        ("go test ./store", "go test ./store -run TestA", False),
        ("pytest tests/api", "pytest tests/unit/test_x.py", False),
        ("pytest", "pytest tests/api", False),
        ("ruff check .", "ruff format .", False),
        ("go vet ./... && go test ./...", "go vet ./...", False),
    ],
)
def test_only_the_same_or_a_wider_run_cures_a_failure(failed, passed, is_cured):
    assert is_covered(failed, checks_in(passed)) == is_cured


def test_a_script_keeps_what_its_check_needs_and_marks_the_rest():
    script = "cd web\necho one\necho two\nexport CI=1\nnpx vitest run \\\n  src/a.test.ts"
    assert check_command(script) == "cd web; […]; export CI=1; npx vitest run src/a.test.ts"
