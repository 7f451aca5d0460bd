from typing import Annotated

import typer

from w2vcli.cli.options import DEFAULT_VECTORS, Json, Quiet
from w2vcli.cli.query_loop import QueryCommand
from w2vcli.cli.results import Column
from w2vcli.cli.vector_options import VectorsFile

app = typer.Typer()


@app.command(rich_help_panel="Query", epilog="Example: w2v similarity cat dog")
def similarity(
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="A B", help="With none, each line of stdin is a query."),
    ] = None,
    vectors: VectorsFile = DEFAULT_VECTORS,
    json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Print the cosine of two words."""
    QueryCommand(
        [Column("score", ".6f")],
        "two words",
        range(2, 3),
        lambda lookup, pair: [{"words": pair, "score": round(lookup.similarity(*pair), 6)}],
    ).run(words, vectors, json, quiet)
