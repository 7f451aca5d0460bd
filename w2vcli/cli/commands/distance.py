import sys
from operator import itemgetter
from typing import TYPE_CHECKING, Annotated

import typer

from w2vcli.cli.options import DEFAULT_VECTORS, Json, Quiet
from w2vcli.cli.query_loop import QueryCommand
from w2vcli.cli.results import WORD_AND_SCORE, Results
from w2vcli.cli.vector_lines import parse_vector, split_named_vector
from w2vcli.cli.vector_options import (
    IgnoreCase,
    Restrict,
    Top,
    VectorsCommand,
    VectorsFile,
    query_words,
)
from w2vcli.errors import UsageError

if TYPE_CHECKING:
    from w2vcli.vectors.queries import Lookup

app = typer.Typer()


@app.command(
    cls=VectorsCommand, rich_help_panel="Query", epilog="Example: w2v distance paris --top 5"
)
def distance(
    words: Annotated[list[str] | None, query_words("WORD")] = None,
    vectors: VectorsFile = DEFAULT_VECTORS,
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
    """Find the words nearest to a word, to the sum of several, or to a vector."""
    from w2vcli.vectors.queries import Question

    if by_vector and (words or minus):
        raise UsageError("--by-vector reads its queries from stdin, and takes no words or --minus")

    def prepare(lookup: "Lookup", query: list[str]) -> Question:
        if by_vector:
            return Question((), vector=parse_vector(lookup, query))
        plus = lookup.words_or_phrase(query)
        if skip_unknown:
            return lookup.question(lookup.known(plus) or plus, lookup.known(minus or ()))
        return lookup.question(plus, minus or ())

    QueryCommand(
        WORD_AND_SCORE,
        "a name and a vector" if by_vector else "one word or more",
        range(1, sys.maxsize),
        prepare,
        lambda lookup, asked: lookup.neighbours(asked, top, restrict=restrict),
        Results.print_scores,
        split=split_named_vector if by_vector else None,
        label=itemgetter(0) if by_vector else " ".join,
    ).run(words, vectors, ignore_case, json, quiet)
