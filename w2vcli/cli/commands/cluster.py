import sys
from collections.abc import Iterable, Iterator
from typing import Annotated, Any

import typer

from w2vcli.cli.options import DEFAULT_VECTORS, Json, Quiet
from w2vcli.cli.results import Column, Results
from w2vcli.cli.terminal import TerminalReporter
from w2vcli.cli.vector_options import VectorsFile, open_vectors

app = typer.Typer()

_DEFAULT_CLASSES = 100
_WORDS_SHOWN = 8


@app.command(
    rich_help_panel="Study vectors",
    epilog="Example: w2v cluster -k 500 > classes.tsv",
)
def cluster(
    vectors: VectorsFile = DEFAULT_VECTORS,
    classes: Annotated[
        int | None,
        typer.Option(
            "--classes",
            "-k",
            min=1,
            metavar="N",
            help="Classes to make.",
            rich_help_panel="Classes",
            show_default=f"{_DEFAULT_CLASSES}, or a tenth of the words if fewer",
        ),
    ] = None,
    seed: Annotated[
        int, typer.Option(min=0, metavar="N", help="Fixes the result.", rich_help_panel="Classes")
    ] = 0,
    json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Sort the words into classes, by k-means.

    A terminal shows a few words of each class, and a pipe or a file gets them all.
    """
    from w2vcli.analysis.clusters import cluster_words

    loaded = open_vectors(vectors, quiet)
    classes = classes or max(1, min(_DEFAULT_CLASSES, len(loaded) // 10))
    with TerminalReporter(quiet) as reporter:
        labels = cluster_words(loaded, classes, seed, reporter)
    labelled = zip(loaded.words, labels.tolist(), strict=True)
    if sys.stdout.isatty() and not json:
        columns = Column("class", "d"), Column("size", ",d"), Column("most frequent words")
        Results(columns, json).print(_summaries(labelled))
    else:
        records = ({"word": word, "class": label} for word, label in labelled)
        Results((Column("word"), Column("class", "d")), json).print(records)


def _summaries(labelled: Iterable[tuple[str, int]]) -> Iterator[dict[str, Any]]:
    members: dict[int, list[str]] = {}
    for word, label in labelled:
        members.setdefault(label, []).append(word)
    for label, words in members.items():
        shown = " ".join(words[:_WORDS_SHOWN])
        yield {"class": label, "size": len(words), "most frequent words": shown}
