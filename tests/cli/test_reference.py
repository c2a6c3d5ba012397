import subprocess
from pathlib import Path

import pytest

from docs import generate
from tests.support.programs import need
from vaultmind.cli.dispatch import run


@pytest.mark.parametrize("path", generate.FILES, ids=lambda path: path.name)
def test_the_generated_manual_is_current(path):
    assert path.read_text() == generate.FILES[path](), "run `make docs`"


def test_man_shows_the_page_without_a_warning():
    done = subprocess.run([need("man"), "--warnings", "-l", generate.TOP / "man/git-vault.1"], capture_output=True)
    assert done.stderr == b""
    assert b"git vault handoff [OPTIONS]" in done.stdout


def test_help_speaks_of_values_not_of_python_types(capsys):
    assert run(["task", "add", "-h"]) == run(["add", "-h"]) == 0
    shown = capsys.readouterr().out
    assert "usage: git vault add [OPTIONS] TYPE TEXT..." in shown
    assert "usage: git vault task add" in shown
    assert "<" not in shown


ASK = {
    "bash": 'source /usr/share/bash-completion/completions/git; source "$1"; COMP_WORDS=($2); '
    'COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); __git_wrap__git_main; echo "${COMPREPLY[@]}"',
    "zsh": "source $1; words=(${${=2}[2,-1]}); CURRENT=$#words; compadd() { echo ${(M)@:#$words[-1]*} }; _git-vault",
    "fish": "source $argv[1]; complete -C $argv[2]",
}


@pytest.mark.parametrize("shell", ASK)
def test_each_shell_completes_commands_subcommands_and_options(shell, home, capsys):
    program = need(shell)
    if shell == "bash" and not Path("/usr/share/bash-completion/completions/git").exists():
        need("git's bash completion")
    assert run(["completion", shell]) == 0
    (home / "script").write_text(capsys.readouterr().out)
    for typed, wanted in {
        "hand": "handoff",
        "handoff --ta": "--tag",
        "handoff --to gem": "gemini",
        "task do": "done",
        "task add --pr": "--priority",
    }.items():
        own_name = [] if shell == "fish" else [shell]
        command = [program, "-c", ASK[shell], *own_name, home / "script", f"git vault {typed}"]
        assert subprocess.run(command, capture_output=True, text=True).stdout.split()[:1] == [wanted]
