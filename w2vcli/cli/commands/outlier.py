import sys
from typing import TYPE_CHECKING, Annotated

import typer

from w2vcli.cli.options import DEFAULT_VECTORS, Json, Quiet
from w2vcli.cli.query_loop import QueryCommand
from w2vcli.cli.results import Column
from w2vcli.cli.vector_options import VectorsFile

if TYPE_CHECKING:
    from w2vcli.vectors.queries import Lookup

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

    def prepare(lookup: "Lookup", query: list[str]) -> list[dict[str, object]]:
        word, score = lookup.outlier(query)
        return [{"word": word, "score": round(score, 6)}]

    command = QueryCommand([Column("word")], "three words or more", range(3, sys.maxsize), prepare)
    command.run(words, vectors, json, quiet)
