"""Options that mean the same in every command."""

from typing import Annotated, Any, Literal

import typer

DEFAULT_VECTORS = "vectors.bin"

Json = Annotated[
    bool, typer.Option("--json", help="Print JSON, one object per line.", rich_help_panel="Output")
]
Quiet = Annotated[
    bool,
    typer.Option(
        "--quiet",
        "-q",
        help="Leave stderr empty unless something is wrong.",
        rich_help_panel="Output",
    ),
]
Threads = Annotated[
    int | None,
    typer.Option(
        help="Threads to use.",
        show_default="the CPUs this process may use",
        rich_help_panel="Hardware",
    ),
]

Corpus = Annotated[
    list[str],
    typer.Option(
        metavar="SRC...",
        help="Files, folders, - for stdin, text8 (a download of Wikipedia) or sample (tiny).",
        rich_help_panel="Input",
    ),
]
Include = Annotated[
    list[str] | None,
    typer.Option(
        metavar="GLOB",
        help="Read only these files of a folder, such as '*.txt'. May be repeated.",
        rich_help_panel="Input",
    ),
]


def _column(help: str) -> Any:
    return typer.Option(metavar="COLUMN", help=help, rich_help_panel="Input")


Text = Annotated[str | None, _column("The text column of a CSV, TSV, JSON Lines or Parquet file.")]
Session = Annotated[
    list[str] | None,
    _column("An event log's column of users or sessions. May be repeated."),
]
Item = Annotated[str | None, _column("Its column of items.")]
Time = Annotated[
    list[str] | None,
    _column("Its column of times, if the rows are not in order. May be repeated."),
]
NoHeader = Annotated[
    bool,
    typer.Option(
        "--no-header",
        help="The table's first row is data, and its columns are 1, 2, 3...",
        rich_help_panel="Input",
    ),
]
Sql = Annotated[
    str | None,
    typer.Option(
        metavar="QUERY",
        help="Read the rows of this DuckDB SELECT, in which `corpus` is the table of all files.",
        rich_help_panel="Input",
    ),
]


def _graph(help: str, *names: str, default: object = None, **more: Any) -> Any:
    shown = default is not None and str(default)
    return typer.Option(*names, help=help, rich_help_panel="Graph", show_default=shown, **more)


Graph = Annotated[bool, _graph("The corpus is an edge list; read random walks over it.", "--graph")]
Directed = Annotated[bool, _graph("Walk only from an edge's first node.", "--directed")]
Weight = Annotated[
    str | None,
    _graph("The column of weights, or none.", default="the one called weight", metavar="COLUMN"),
]
Walks = Annotated[int | None, _graph("Walks from each node.", default=10)]
WalkLength = Annotated[int | None, _graph("Nodes in a walk.", default=80)]
P = Annotated[float | None, _graph("node2vec: over 1, walks turn back less.", "--p", default=1)]
Q = Annotated[float | None, _graph("node2vec: over 1, walks stay nearer.", "--q", default=1)]
WalkSeed = Annotated[int | None, _graph("Fixes the walks, as it does in train.", default=0)]
Lowercase = Annotated[
    bool, typer.Option("--lowercase", help="Put the text in lower case.", rich_help_panel="Input")
]
Tokenize = Annotated[
    Literal["whitespace", "words"],
    typer.Option(
        help="Split at white space only, or also at punctuation and symbols, and drop those.",
        rich_help_panel="Input",
    ),
]
Unit = Annotated[
    Literal["line", "paragraph", "file"] | None,
    typer.Option(
        help="What counts as one text in a plain file. Blank lines separate paragraphs.",
        show_default=False,
        rich_help_panel="Input",
    ),
]
Encoding = Annotated[
    str, typer.Option(metavar="NAME", help="The text's encoding.", rich_help_panel="Input")
]
