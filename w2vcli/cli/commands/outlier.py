import sys
from typing import Annotated

import typer

from w2vcli.cli.options import DEFAULT_VECTORS, Json, Quiet
from w2vcli.cli.query_loop import QueryCommand
from w2vcli.cli.results import Column
from w2vcli.cli.vector_options import VectorsFile

app = typer.Typer()


@app.command(rich_help_panel="Query", epilog="Example: w2v outlier breakfast lunch dinner guitar")
def outlier(
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="WORD", help="With none, each line of stdin is a query."),
    ] = None,
    vectors: VectorsFile = DEFAULT_VECTORS,
    json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Name the word that does not belong."""
    QueryCommand(
        [Column("word")],
        "three words or more",
        range(3, sys.maxsize),
        lambda lookup, query: [lookup.outlier(query)._asdict()],
    ).run(words, vectors, json, quiet)
