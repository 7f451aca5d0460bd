import sys
from typing import Annotated

import typer

from w2vcli.cli.options import DEFAULT_VECTORS, Json, Quiet
from w2vcli.cli.query_loop import QueryCommand
from w2vcli.cli.results import WORD_AND_SCORE, Results
from w2vcli.cli.vector_options import (
    IgnoreCase,
    Restrict,
    Top,
    VectorsCommand,
    VectorsFile,
    query_words,
)

app = typer.Typer()


@app.command(
    cls=VectorsCommand, rich_help_panel="Query", epilog="Example: w2v distance paris --top 5"
)
def distance(
    words: Annotated[list[str] | None, query_words("WORD")] = None,
    vectors: VectorsFile = DEFAULT_VECTORS,
    ignore_case: IgnoreCase = False,
    top: Top = 10,
    minus: Annotated[
        list[str] | None,
        typer.Option(
            metavar="WORD", help="Subtract this word; repeatable.", rich_help_panel="Search"
        ),
    ] = None,
    restrict: Restrict = 0,
    json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Find the words nearest to a word, or to the sum of several."""
    QueryCommand(
        WORD_AND_SCORE,
        "one word or more",
        range(1, sys.maxsize),
        lambda lookup, query: lookup.question(lookup.words_or_phrase(query), minus or ()),
        lambda lookup, asked: lookup.neighbours(asked, top, restrict=restrict),
        Results.print_scores,
    ).run(words, vectors, ignore_case, json, quiet)
