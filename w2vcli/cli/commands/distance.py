import os
import sys
from dataclasses import replace
from operator import itemgetter
from typing import TYPE_CHECKING, Annotated, cast

import typer

from w2vcli.cli.options import DEFAULT_VECTORS, Json, Quiet
from w2vcli.cli.query_loop import QueryCommand
from w2vcli.cli.results import INTERVAL, WORD_AND_SCORE, Column, Results
from w2vcli.cli.vector_lines import parse_vector, split_named_vector
from w2vcli.cli.vector_options import (
    Among,
    EveryWord,
    IgnoreCase,
    Restrict,
    Top,
    VectorsFileOrFolder,
    query_words,
    read_among,
)
from w2vcli.errors import UsageError

if TYPE_CHECKING:
    from w2vcli.analysis.replicates import Replicates
    from w2vcli.vectors.queries import Lookup

app = typer.Typer()


@app.command(epilog="Example: w2v distance paris --top 5")
def distance(
    words: Annotated[
        list[str] | None, query_words("WORD...", "One word, or several to add up.")
    ] = None,
    vectors: VectorsFileOrFolder = DEFAULT_VECTORS,
    ignore_case: IgnoreCase = False,
    skip_unknown: Annotated[
        bool,
        typer.Option(
            "--skip-unknown", help="Leave unknown words out of a query.", rich_help_panel="Input"
        ),
    ] = False,
    by_vector: Annotated[
        bool,
        typer.Option(
            "--by-vector",
            help="Each line of stdin is a name and a vector, as `embed` prints them.",
            rich_help_panel="Input",
        ),
    ] = False,
    every_word: EveryWord = False,
    top: Top = 10,
    minus: Annotated[
        list[str] | None,
        typer.Option(
            metavar="WORD", help="Subtract this word. May be repeated.", rich_help_panel="Search"
        ),
    ] = None,
    restrict: Restrict = 0,
    among: Among = None,
    json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Find the words nearest to a word, to the sum of several, or to a vector."""
    from w2vcli.vectors.ranking import Question

    if by_vector and (words or minus or every_word):
        raise UsageError("--by-vector reads stdin, and takes no words, --minus or --all")
    allowed_rows = read_among(among, vectors, reads_queries=not (words or every_word))

    def prepare(lookup: "Lookup", query: list[str]) -> Question:
        if by_vector:
            return Question((), vector=parse_vector(lookup, query))
        return lookup.question(
            lookup.words_or_phrase(query), minus or (), skip_unknown=skip_unknown
        )

    command = QueryCommand(
        WORD_AND_SCORE,
        "a name and a vector" if by_vector else "one word or more",
        range(1, sys.maxsize),
        prepare,
        lambda lookup, asked: lookup.neighbours(
            asked, top, restrict=restrict, among=allowed_rows(lookup)
        ),
        Results.print_scores,
        split=split_named_vector if by_vector else None,
        label=itemgetter(0) if by_vector else " ".join,
        start=allowed_rows,
    )
    if os.path.isdir(vectors):
        if by_vector:
            raise UsageError("a vector belongs to one model, so --by-vector cannot take a folder")
        command = replace(
            command,
            columns=[*WORD_AND_SCORE, *INTERVAL, Column("share", ".2f")],
            finish=lambda lookup, asked: cast("Replicates", lookup).neighbour_intervals(
                asked, top, restrict, allowed_rows(lookup)
            ),
            show=Results.print,
            takes_replicates=True,
        )
    command.run(words, vectors, ignore_case, json, quiet, every_word)
