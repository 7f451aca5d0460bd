from typing import Annotated

import typer

from w2vcli.cli.options import DEFAULT_VECTORS, Json, Quiet
from w2vcli.cli.results import Column, Results
from w2vcli.cli.terminal import TerminalReporter
from w2vcli.cli.vector_options import VectorsCommand, VectorsFile, require_vectors
from w2vcli.errors import W2VError

app = typer.Typer()


@app.command(cls=VectorsCommand, rich_help_panel="Files", epilog="Example: w2v info vectors.bin")
def info(
    file: Annotated[
        str | None, typer.Argument(metavar="FILE", help="The same as --vectors.")
    ] = None,
    vectors: VectorsFile = DEFAULT_VECTORS,
    json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Show a vector file's format, shape and defects."""
    from w2vcli.vectors.description import describe

    path = vectors if file is None else file
    require_vectors(path)
    with TerminalReporter(quiet) as reporter:
        description = describe(path, reporter)
    facts = {key: value for key, value in description.items() if key not in ("defects", "loads")}
    pairs = [*facts.items(), *(("defect", defect) for defect in description["defects"])]
    rows = [{"property": key, "value": _spell(value)} for key, value in pairs if value is not None]
    Results([Column("property"), Column("value")], json).print([description] if json else rows)
    if not description["loads"]:
        raise W2VError(
            f"{description['file']} is damaged; `w2v convert --repair` keeps the sound rows"
        )


def _spell(value: object) -> str:
    return ("yes" if value else "no") if isinstance(value, bool) else str(value)
