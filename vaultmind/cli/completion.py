"""Completion scripts. They are plain lists, so that pressing Tab starts no Python."""

from collections.abc import Callable, Mapping

Words = Mapping[str, list[str]]  # what may follow "", a command, or "command subcommand"


def _cases(words: Words, template: str) -> str:
    return "".join(template.format(after=after, words=" ".join(found)) for after, found in words.items())


def _posix_lookup(words: Words) -> str:
    return f"__git_vault_words() {{\n  case $1 in\n{_cases(words, _POSIX_CASE)}    *) return 1 ;;\n  esac\n}}\n"


_POSIX_CASE = "    '{after}') echo '{words}' ;;\n"

# Git's completion calls a function of this name, and leaves the closing space to it.
_BASH = """
_git_vault() {
  local typed=" ${COMP_WORDS[*]:0:COMP_CWORD}" words
  set -- ${typed#*[ -]vault}
  words=$(__git_vault_words "$1 $2" || __git_vault_words "$1")
  COMPREPLY=($(compgen -W "$words" -- "${COMP_WORDS[COMP_CWORD]}"))
  COMPREPLY=("${COMPREPLY[@]/%/ }")
}
"""

_ZSH = """
_git-vault() {
  local -a typed=(${words[2,CURRENT-1]})
  compadd -- $(__git_vault_words "$typed[1] $typed[2]" || __git_vault_words "$typed[1]") || _files
}
zstyle ':completion:*:*:git:*' user-commands vault:'memory and hand-off for coding agents'
"""

_FISH = """function __git_vault_words
    switch "$argv"
{cases}        case '*'
            return 1
    end
end

function __git_vault_complete
    set -l typed (commandline -opc)
    set -e typed[1..(contains -i -- vault $typed)]
    set -l words (__git_vault_words $typed[1] $typed[2]; or __git_vault_words $typed[1])
    string split ' ' -- $words
end

complete -c git -n '__fish_seen_subcommand_from vault' -a '(__git_vault_complete)'
"""

SCRIPTS: dict[str, Callable[[Words], str]] = {
    "bash": lambda words: _posix_lookup(words) + _BASH,
    "zsh": lambda words: _posix_lookup(words) + _ZSH,
    "fish": lambda words: _FISH.format(cases=_cases(words, "        case '{after}'\n            echo '{words}'\n")),
}
