from difflib import get_close_matches
from typing import Annotated

import typer

from vaultmind.cli.hits import search_and_say
from vaultmind.cli.options import Json, code_file
from vaultmind.cli.output import warn

app = typer.Typer(add_completion=False, rich_markup_mode=None)


# People search for a program's flags too, so an option that we do not know is part of the query.
@app.command(context_settings={"ignore_unknown_options": True})
def main(
    context: typer.Context,
    query: Annotated[list[str], typer.Argument(metavar="QUERY")],
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="The most hits.")] = 10,
    type: Annotated[list[str] | None, typer.Option("--type", help="Only this type. May be repeated.")] = None,
    file: Annotated[str, typer.Option(metavar="PATH", help="Only about this file or folder of the code.")] = "",
    author: Annotated[str, typer.Option(metavar="NAME", help="Only this author's.")] = "",
    session: Annotated[str, typer.Option(metavar="ID", help="Only this session's.")] = "",
    since: Annotated[str, typer.Option(metavar="TIME", help="From a date, or an age such as 12h, 3d or 2w.")] = "",
    until: Annotated[str, typer.Option(metavar="TIME", help="Up to a date or an age.")] = "",
    all: Annotated[bool, typer.Option("--all", help="Every status, not only active.")] = False,
    all_vaults: Annotated[bool, typer.Option("--all-vaults", help="The personal and named vaults too.")] = False,
    json: Json = False,
) -> None:
    """Find nodes, and passages of turns and notes. Any text is a valid query."""
    _mention_typos(query, [name for parameter in context.command.params for name in parameter.opts])
    search_and_say(
        query,
        json=json,
        all_vaults=all_vaults,
        limit=limit,
        types=type or (),
        file=code_file(file),
        author=author,
        session=session,
        since=since,
        until=until,
        statuses=() if all else ("active",),
    )


def _mention_typos(query: list[str], options: list[str]) -> None:
    for word in (word.partition("=")[0] for word in query if word.startswith("--")):
        if word not in options and (meant := get_close_matches(word, options, n=1, cutoff=0.85)):
            warn(f"{word} is taken as a word to search for; did you mean {meant[0]}?")
