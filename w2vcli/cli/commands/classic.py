from pathlib import Path
from typing import Annotated

import typer

from w2vcli.cli.classic import TOOLS, run_tool
from w2vcli.cli.terminal import print_message
from w2vcli.errors import UsageError

app = typer.Typer()


@app.command(
    rich_help_panel="Word2vec's original tools",
    context_settings={"allow_interspersed_args": False},  # all that follows TOOL is the tool's
    epilog="Example: w2v classic word2vec -train text8 -output vectors.bin -binary 1",
)
def classic(
    tool: Annotated[str, typer.Argument(metavar="TOOL", help=f"{', '.join(TOOLS)}, or install.")],
    arguments: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="ARG...", help="The tool's own flags, which it lists if given none."
        ),
    ] = None,
) -> None:
    """Run one of the five C tools, with its own flags. `install DIR` writes a launcher for each."""
    arguments = arguments or []
    if tool in TOOLS:
        run_tool(tool, arguments)
    elif tool != "install":
        raise UsageError(f"there is no tool {tool!r}; choose from {', '.join(TOOLS)}, or install")
    elif arguments in (["--help"], ["-h"]):
        print(f"Usage: w2v classic install DIR\nWrites launchers named {', '.join(TOOLS)}.")
    elif len(arguments) != 1 or not arguments[0] or arguments[0].startswith("-"):
        raise UsageError("give one folder: w2v classic install DIR")
    else:
        from w2vcli.cli.classic.launchers import install_launchers

        install_launchers(Path(arguments[0]))
        print_message(f"wrote {', '.join(TOOLS)} in {arguments[0]}")
