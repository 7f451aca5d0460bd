import sys
from typing import Annotated

import typer

from w2vcli.cli.options import DEFAULT_VECTORS, Json, Quiet
from w2vcli.cli.query_loop import QueryCommand, open_lookup
from w2vcli.cli.results import Column, Results
from w2vcli.cli.vector_options import IgnoreCase, VectorsCommand, VectorsFile
from w2vcli.errors import UsageError

app = typer.Typer()


@app.command(
    cls=VectorsCommand, rich_help_panel="Query", epilog="Example: w2v embed king 'the old king'"
)
def embed(
    texts: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="TEXT", help="Each gets a vector. With none, each line of stdin does."
        ),
    ] = None,
    vectors: VectorsFile = DEFAULT_VECTORS,
    ignore_case: IgnoreCase = False,
    skip_unknown: Annotated[
        bool,
        typer.Option(
            "--skip-unknown", help="Leave unknown words out of a mean.", rich_help_panel="Input"
        ),
    ] = False,
    json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Print the vector of a word, or the mean vector of a line."""
    from w2vcli.vectors.formats.text import tabbed_numbers

    command = QueryCommand(
        [Column("vector")],
        "one word or more",
        range(1, sys.maxsize),
        lambda lookup, words: lookup.text(words, skip_unknown),
        lambda lookup, asked: (row for rows in lookup.means(asked) for row in tabbed_numbers(rows)),
        Results.print_vector,
    )
    if not texts:
        command.run(None, vectors, ignore_case, json, quiet)
    elif not all(text.strip(" \t\r\n") for text in texts):
        raise UsageError("a text to embed is empty")
    elif not command.answer(open_lookup(vectors, ignore_case, quiet), texts, json):
        raise typer.Exit(1)
