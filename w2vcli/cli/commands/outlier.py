import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

import typer

from w2vcli.cli.options import DEFAULT_VECTORS, Json, Quiet
from w2vcli.cli.query_loop import QueryCommand
from w2vcli.cli.results import Column
from w2vcli.cli.vector_options import IgnoreCase, VectorsFile, query_words

if TYPE_CHECKING:
    from w2vcli.vectors.queries import Lookup

app = typer.Typer()


@app.command(
    rich_help_panel="More queries",
    epilog="Example: w2v outlier breakfast lunch dinner guitar",
)
def outlier(
    words: Annotated[list[str] | None, query_words("WORD...", "Three words or more.")] = None,
    vectors: VectorsFile = DEFAULT_VECTORS,
    ignore_case: IgnoreCase = False,
    json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Name the word that does not belong."""

    def finish(lookup: "Lookup", asked: list[Any]) -> Iterator[list[dict[str, object]]]:
        outliers = lookup.outliers([terms for _, terms in asked])
        for (query, _), (place, score) in zip(asked, outliers, strict=True):
            yield [{"word": query[place], "score": round(score, 6)}]

    QueryCommand(
        [Column("word")],
        "three words or more",
        range(3, sys.maxsize),
        lambda lookup, query: (query, list(map(lookup.term, query))),
        finish,
    ).run(words, vectors, ignore_case, json, quiet)
