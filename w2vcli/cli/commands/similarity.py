from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

import typer

from w2vcli.cli.options import DEFAULT_VECTORS, Json, Quiet
from w2vcli.cli.query_loop import QueryCommand
from w2vcli.cli.results import Column
from w2vcli.cli.vector_options import IgnoreCase, VectorsCommand, VectorsFile, query_words

if TYPE_CHECKING:
    from w2vcli.vectors.queries import Lookup

app = typer.Typer()


@app.command(cls=VectorsCommand, rich_help_panel="Query", epilog="Example: w2v similarity cat dog")
def similarity(
    words: Annotated[list[str] | None, query_words("A B")] = None,
    vectors: VectorsFile = DEFAULT_VECTORS,
    ignore_case: IgnoreCase = False,
    json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Print the cosine of two words."""

    def finish(lookup: "Lookup", asked: list[Any]) -> Iterator[list[dict[str, object]]]:
        scores = lookup.similarities([terms for _, terms in asked])
        for (pair, _), score in zip(asked, scores, strict=True):
            yield [{"words": pair, "score": round(score, 6)}]

    QueryCommand(
        [Column("score", ".6f")],
        "two words",
        range(2, 3),
        lambda lookup, pair: (pair, list(map(lookup.term, pair))),
        finish,
    ).run(words, vectors, ignore_case, json, quiet)
