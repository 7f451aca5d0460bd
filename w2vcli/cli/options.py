"""Options that mean the same in every command."""

from typing import Annotated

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
