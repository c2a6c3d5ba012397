"""`search WORDS [--limit N] [--json]` without typer, whose import takes longer than the search."""


def search(arguments: list[str]) -> bool:
    """False, having done nothing, if the arguments need the full command."""
    words, json, options = [], False, {}
    rest = iter(arguments)
    for argument in rest:
        if argument == "--json":
            json = True
        elif argument == "--limit":
            number = next(rest, "")
            if not (number.isdecimal() and len(number) < 10 and int(number)):
                return False
            options["limit"] = int(number)
        elif argument.startswith("-"):
            return False
        else:
            words.append(argument)
    if words:
        from vaultmind.cli.hits import search_and_say

        search_and_say(words, json=json, all_vaults=False, **options)
    return bool(words)
