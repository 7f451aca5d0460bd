from typing import Annotated

import typer

from w2vcli.cli.options import DEFAULT_VECTORS, Json, Quiet
from w2vcli.cli.query_loop import QueryCommand
from w2vcli.cli.results import WORD_AND_SCORE, Results
from w2vcli.cli.vector_options import (
    AnalogyMethod,
    IgnoreCase,
    IncludeInputs,
    Restrict,
    Top,
    VectorsFile,
    query_words,
)

app = typer.Typer()


@app.command(epilog="Example: w2v analogy king man woman")
def analogy(
    words: Annotated[list[str] | None, query_words("A B C", "Three words.")] = None,
    vectors: VectorsFile = DEFAULT_VECTORS,
    ignore_case: IgnoreCase = False,
    top: Top = 10,
    method: AnalogyMethod = "add",
    include_inputs: IncludeInputs = False,
    restrict: Restrict = 0,
    json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Find the words nearest to A - B + C."""
    QueryCommand(
        WORD_AND_SCORE,
        "three words for A - B + C",
        range(3, 4),
        lambda lookup, query: lookup.question([query[0], query[2]], [query[1]]),
        lambda lookup, asked: lookup.neighbours(asked, top, method, include_inputs, restrict),
        Results.print_scores,
    ).run(words, vectors, ignore_case, json, quiet)
