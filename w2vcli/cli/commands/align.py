from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from w2vcli.cli.options import Json, Quiet
from w2vcli.cli.results import Column, Results, leave_stdout_to_json
from w2vcli.cli.terminal import TerminalReporter
from w2vcli.cli.vector_options import allow_one_stdin
from w2vcli.errors import W2VError
from w2vcli.system.streams import is_stdout

if TYPE_CHECKING:
    from w2vcli.analysis.alignment import Alignment
    from w2vcli.vectors import Vectors

app = typer.Typer()

_COLUMNS = (
    Column("word"),
    Column("drift", "z.4f"),
    Column("distance", ".4f"),
    Column("source"),
    Column("target"),
    Column("vs_usual", "z.2f"),
)


@app.command(
    rich_help_panel="Study vectors",
    epilog="Example: w2v align 1990.bin 2020.bin -o out.bin",
)
def align(
    source: Annotated[str, typer.Argument(metavar="SOURCE", help="The vectors to rotate.")],
    target: Annotated[str, typer.Argument(metavar="TARGET", help="The vectors that stay put.")],
    output: Annotated[
        str | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Write the rotated vectors, in the ending's format; - prints them, not the list.",
            rich_help_panel="Output",
        ),
    ] = None,
    top: Annotated[
        int,
        typer.Option(
            "--top", "-n", min=1, metavar="N", help="Words to list.", rich_help_panel="Output"
        ),
    ] = 20,
    restrict: Annotated[
        int | None,
        typer.Option(
            min=0,
            metavar="N",
            help="List only from the first N shared words; 0 is all.",
            rich_help_panel="Output",
            show_default="half of them, within 1,000 to 10,000",
        ),
    ] = None,
    json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Rotate one set of vectors onto another, and list the words that moved most."""
    from w2vcli.files.outputs import check_outputs
    from w2vcli.vectors import load_vectors
    from w2vcli.vectors.conversion import parts_kept
    from w2vcli.vectors.damage import require_finite
    from w2vcli.vectors.formats import output_format, output_paths, save_vectors

    allow_one_stdin(source, target)
    leave_stdout_to_json(json, output)
    if output is not None:
        check_outputs(output_paths(output, output_format(output, None)), [source, target])
    with TerminalReporter(quiet) as reporter:
        spaces = load_vectors(source, reporter), load_vectors(target, reporter)
        alignment = _fit(*spaces, source, target)
        reporter.note(
            f"{alignment.shared:,} shared words; mean cosine {alignment.mean_cosine:.3f} "
            "after the rotation"
        )
        known = [space.record for space in spaces if space.record]
        if len({(record.lowercase, record.tokenize) for record in known}) > 1:
            reporter.warn(f"{source} and {target} differ in --lowercase or --tokenize")
        moves = []
        if output is None or (not is_stdout(output) and alignment.can_list_moves):
            moves = alignment.moves(top, restrict)
        elif not is_stdout(output):
            reporter.warn("no drift is listed, since both files are sorted by word")
        if moves:
            reporter.note(
                "some words move by chance alone; `w2v compare` tests which changes are real"
            )
        if output is not None:
            format = output_format(output, None, spaces[0].subwords is not None)
            model = parts_kept(spaces[0], format, reporter)
            require_finite(model, source)
            save_vectors(alignment.rotated(model), output, format, reporter)
            reporter.note(f"wrote {len(spaces[0]):,} rotated vectors to {output}")
    if moves:
        records = [asdict(move) for move in moves]
        if not json:
            for record in records:
                record["source"] = " ".join(record["source_neighbours"])
                record["target"] = " ".join(record["target_neighbours"])
        Results(_COLUMNS, json).print(records)


def _fit(source: "Vectors", target: "Vectors", source_name: str, target_name: str) -> "Alignment":
    from w2vcli.analysis.alignment import Alignment

    try:
        return Alignment(source, target)
    except W2VError as error:
        raise W2VError(f"cannot align {source_name} to {target_name}: {error}") from error
