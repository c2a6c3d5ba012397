from typing import Annotated

import typer

from vaultmind.api.plain import plain
from vaultmind.cli.options import Json, open_vault
from vaultmind.cli.output import say, say_json, styled, warn
from vaultmind.model.text import one_line
from vaultmind.model.times import EPOCH

app = typer.Typer(add_completion=False, rich_markup_mode=None)


# People search for a program's flags too, so an option that we do not know is part of the query.
@app.command(context_settings={"ignore_unknown_options": True})
def main(
    query: Annotated[list[str], typer.Argument(metavar="QUERY")],
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="The most hits.")] = 10,
    type: Annotated[list[str] | None, typer.Option("--type", help="Only this type. May be repeated.")] = None,
    file: Annotated[str, typer.Option(metavar="PATH", help="Only about this file or folder of the code.")] = "",
    author: Annotated[str, typer.Option(metavar="NAME", help="Only this author's.")] = "",
    session: Annotated[str, typer.Option(metavar="ID", help="Only this session's.")] = "",
    since: Annotated[str, typer.Option(metavar="TIME", help="From a date, or an age such as 12h, 3d or 2w.")] = "",
    until: Annotated[str, typer.Option(metavar="TIME", help="Up to a date or an age.")] = "",
    all: Annotated[bool, typer.Option("--all", help="Every status, not only active.")] = False,
    json: Json = False,
) -> None:
    """Find nodes, and passages of turns and notes. Any text is a valid query."""
    hits = open_vault().lookup.search(
        " ".join(query),
        limit=limit,
        types=type or (),
        file=file,
        author=author,
        session=session,
        since=since,
        until=until,
        statuses=() if all else ("active",),
    )
    if json:
        say_json([plain(hit.node) | {"text": hit.text} for hit in hits])
        return
    for place, (node, text, _) in enumerate(hits):
        details = (
            "" if node.created == EPOCH else f"{node.created:%Y-%m-%d}",
            "" if node.status == "active" else node.status,
            node.state,
            node.title if node.type == "note" else "",
        )
        if place:
            say()
        say(styled(node.short_id, "yellow"), styled(node.type, "cyan"), styled(", ".join(filter(None, details)), "dim"))
        say("   ", one_line(text))
    if not hits:
        warn("Nothing matches.")
