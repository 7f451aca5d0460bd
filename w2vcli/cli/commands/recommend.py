import sys
from functools import cache
from typing import TYPE_CHECKING, Annotated

import typer

from w2vcli.cli.options import DEFAULT_VECTORS, Json, Quiet
from w2vcli.cli.query_loop import QueryCommand
from w2vcli.cli.results import WORD_AND_SCORE, Results
from w2vcli.cli.vector_options import (
    Among,
    EveryWord,
    IgnoreCase,
    IncludeInputs,
    Top,
    VectorsFile,
    query_words,
    read_among,
)

if TYPE_CHECKING:
    from w2vcli.vectors.queries import Lookup

app = typer.Typer()


@app.command(
    epilog="Example: w2v recommend -i items.safetensors tent lantern",
)
def recommend(
    items: Annotated[
        list[str] | None, query_words("ITEM...", "A session's items, oldest first.")
    ] = None,
    vectors: VectorsFile = DEFAULT_VECTORS,
    ignore_case: IgnoreCase = False,
    every_word: EveryWord = False,
    top: Top = 10,
    among: Among = None,
    include_inputs: IncludeInputs = False,
    json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Find the items that are likely to come next in a session."""
    from w2vcli.vectors.recommendations import Recommender

    allowed_rows = read_among(among, vectors, reads_queries=not (items or every_word))

    @cache
    def recommender(lookup: "Lookup") -> Recommender:
        return Recommender(lookup, allowed_rows(lookup))

    QueryCommand(
        WORD_AND_SCORE,
        "one item or more",
        range(1, sys.maxsize),
        lambda lookup, query: recommender(lookup).question(query),
        lambda lookup, asked: recommender(lookup).answers(asked, top, include_inputs),
        Results.print_scores,
        start=recommender,
    ).run(items, vectors, ignore_case, json, quiet, every_word)
