from collections.abc import Iterator
from typing import Annotated, Any

import typer

from w2vcli.cli.options import DEFAULT_VECTORS, Json, Quiet
from w2vcli.cli.results import Column, Results
from w2vcli.cli.terminal import TerminalReporter
from w2vcli.cli.vector_options import VectorsFile, require_vectors
from w2vcli.errors import W2VError
from w2vcli.system.streams import is_stored_file

app = typer.Typer()


@app.command(rich_help_panel="Vector files", epilog="Example: w2v info vectors.bin")
def info(
    file: Annotated[
        str | None, typer.Argument(metavar="FILE", help="The same as --vectors.")
    ] = None,
    vectors: VectorsFile = DEFAULT_VECTORS,
    json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Show a vector file's or a checkpoint's format, shape, training and defects."""
    from w2vcli.training.checkpoint import describe_checkpoint, is_checkpoint
    from w2vcli.vectors.description import describe

    path = vectors if file is None else file
    require_vectors(path)
    with TerminalReporter(quiet) as reporter:
        if is_stored_file(path) and is_checkpoint(path):
            description = describe_checkpoint(path)
        else:
            description = describe(path, reporter)
    pairs = _properties(description)
    rows = [{"property": key, "value": _spell(value)} for key, value in pairs if value is not None]
    Results([Column("property"), Column("value")], json).print([description] if json else rows)
    if not description["loads"]:
        raise W2VError(
            f"{description['file']} is damaged; `w2v convert --repair` keeps the sound rows"
        )


def _properties(description: dict[str, Any]) -> Iterator[tuple[str, object]]:
    for key, value in description.items():
        if key == "settings":
            yield from ((f"settings.{name}", setting) for name, setting in value.items())
        elif key == "defects":
            yield from (("defect", defect) for defect in value)
        elif key != "loads":
            yield key, value


def _spell(value: object) -> str:
    if isinstance(value, list | tuple):
        return " ".join(map(str, value))
    return ("yes" if value else "no") if isinstance(value, bool) else str(value)
