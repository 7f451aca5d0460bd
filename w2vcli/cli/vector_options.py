"""Options shared by the commands that read vectors."""

import os
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from w2vcli.cli.options import DEFAULT_VECTORS
from w2vcli.cli.terminal import TerminalReporter
from w2vcli.errors import UsageError, W2VError
from w2vcli.system.streams import is_stdin

if TYPE_CHECKING:
    from w2vcli.vectors import Vectors
    from w2vcli.vectors.queries import Lookup
    from w2vcli.vectors.rows import Indices

EXAMPLE_NAME = "glove-wiki-gigaword-100"
_VECTORS_HELP = f"A vector file, - for stdin, or a name to download, such as {EXAMPLE_NAME}."

VectorsFile = Annotated[
    str,
    typer.Option(
        "--vectors",
        "-i",
        envvar="W2V_VECTORS",
        metavar="FILE",
        help=_VECTORS_HELP,
        rich_help_panel="Input",
    ),
]
VectorsFileOrFolder = Annotated[
    str,
    typer.Option(
        "--vectors",
        "-i",
        envvar="W2V_VECTORS",
        metavar="FILE",
        help=f"{_VECTORS_HELP} A folder from train --replicates gives intervals.",
        rich_help_panel="Input",
    ),
]
IgnoreCase = Annotated[
    bool,
    typer.Option(
        "--ignore-case",
        help="Let a word match in another case, even if the vocabulary has capitals.",
        rich_help_panel="Input",
    ),
]
TokenizeTexts = Annotated[
    Literal["whitespace", "words"] | None,
    typer.Option(
        help="Split texts at white space only, or also at punctuation, and drop that.",
        show_default="as in training",
        rich_help_panel="Input",
    ),
]
Weighting = Annotated[
    Literal["mean", "sif"],
    typer.Option(
        help="Let a text's words count alike (mean), or frequent ones less (sif).",
        rich_help_panel="Input",
    ),
]
Top = Annotated[
    int,
    typer.Option(
        "--top", "-n", min=1, metavar="N", help="Answers to print.", rich_help_panel="Search"
    ),
]
Restrict = Annotated[
    int,
    typer.Option(
        min=0,
        metavar="N",
        help="Search only the first N words of the file; 0 is all.",
        rich_help_panel="Search",
    ),
]
Among = Annotated[
    str | None,
    typer.Option(
        metavar="FILE",
        help="Take answers only from these words, listed one a line.",
        rich_help_panel="Search",
    ),
]
EveryWord = Annotated[
    bool,
    typer.Option(
        "--all", help="Take each word of the vectors as a query.", rich_help_panel="Input"
    ),
]
AnalogyMethod = Annotated[
    Literal["add", "mul"],
    typer.Option(
        help="Add up the cosines (3CosAdd), or multiply them (3CosMul).", rich_help_panel="Search"
    ),
]
IncludeInputs = Annotated[
    bool,
    typer.Option(
        "--include-inputs",
        help="Let the question's own words be answers.",
        rich_help_panel="Search",
    ),
]


def query_words(metavar: str, help: str) -> Any:
    """The argument that holds a query's words."""
    return typer.Argument(metavar=metavar, help=f"{help} With none, each line of stdin is a query.")


def open_vectors(path: str, quiet: bool) -> "Vectors":
    """Loads the file of `--vectors`, with a progress bar if that takes long."""
    from w2vcli.vectors import load_vectors

    require_vectors(path)
    with TerminalReporter(quiet) as reporter:
        return load_vectors(path, reporter)


def read_among(
    path: str | None, vectors: str, reads_queries: bool
) -> Callable[["Lookup"], "Indices | None"]:
    """Reads the list of --among before the vectors load. The result finds its rows in them."""
    from w2vcli.files.inputs import input_name
    from w2vcli.files.lists import read_list

    if path is None:
        return lambda lookup: None
    allow_one_stdin(path, "-" if reads_queries else vectors)
    words = read_list(path, keep_spaces=True)
    return cache(lambda lookup: lookup.listed_rows(words, input_name(path)))


def require_vectors(path: str) -> None:
    """Tells a newcomer, who has named no file, where vectors come from."""
    if path == DEFAULT_VECTORS and not os.path.exists(path):
        raise W2VError(
            f"there is no {path} here; name a file with --vectors or $W2V_VECTORS, "
            "or make one with `w2v train`\n"
            f"to download published vectors, give their name: --vectors {EXAMPLE_NAME}"
        )


def allow_one_stdin(*inputs: str | None) -> None:
    if sum(map(is_stdin, inputs)) > 1:
        raise UsageError("only one input can come from standard input")
