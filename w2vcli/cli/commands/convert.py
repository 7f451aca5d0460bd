from typing import Annotated

import typer

from w2vcli.cli.options import Json, Quiet
from w2vcli.cli.results import Results, leave_stdout_to_json
from w2vcli.cli.terminal import TerminalReporter

app = typer.Typer()


@app.command(
    rich_help_panel="Vector files", epilog="Example: w2v convert vectors.bin vectors.txt.gz"
)
def convert(
    source: Annotated[
        str, typer.Argument(metavar="IN", help="A vector file, - for stdin, or a published name.")
    ],
    target: Annotated[str, typer.Argument(metavar="OUT", help="The file to write; - is stdout.")],
    source_format: Annotated[
        str | None,
        typer.Option(
            "--from",
            metavar="FORMAT",
            help="binary, text, glove, csv, fasttext, safetensors or parquet.",
            rich_help_panel="Input",
            show_default="from the content",
        ),
    ] = None,
    target_format: Annotated[
        str | None,
        typer.Option(
            "--to",
            metavar="FORMAT",
            help="binary, text, glove, fasttext, safetensors, parquet or projector.",
            rich_help_panel="Output",
            show_default="from the ending",
        ),
    ] = None,
    limit: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=1 << 40,
            metavar="N",
            help="Read only the first N rows.",
            rich_help_panel="Input",
        ),
    ] = None,
    words: Annotated[
        str | None,
        typer.Option(
            metavar="FILE",
            help="Keep only these words, listed one a line.",
            rich_help_panel="Input",
        ),
    ] = None,
    normalize: Annotated[
        bool,
        typer.Option(
            "--normalize", help="Scale each vector to length 1.", rich_help_panel="Output"
        ),
    ] = False,
    dtype: Annotated[
        str,
        typer.Option(
            metavar="TYPE",
            help="float32, or float16 for a safetensors file of half the size.",
            rich_help_panel="Output",
        ),
    ] = "float32",
    repair: Annotated[
        bool,
        typer.Option(
            "--repair",
            help="Mend a wrong header and leave out damaged rows.",
            rich_help_panel="Input",
        ),
    ] = False,
    no_header: Annotated[
        bool,
        typer.Option(
            "--no-header", help="A table's first row is a vector too.", rich_help_panel="Input"
        ),
    ] = False,
    json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Rewrite a vector file in another format."""
    from w2vcli.vectors import conversion

    leave_stdout_to_json(json, target)
    with TerminalReporter(quiet) as reporter:
        done = conversion.convert(
            source,
            target,
            source_format=source_format,
            target_format=target_format,
            limit=limit,
            words=words,
            normalize=normalize,
            repair=repair,
            no_header=no_header,
            dtype=dtype,
            reporter=reporter,
        )
        where = "standard output" if target == "-" else " and ".join(done.files)
        reporter.note(f"wrote {done.words:,} words x {done.dim} as {done.format} to {where}")
    if json:
        Results((), json).print([done._asdict()])
