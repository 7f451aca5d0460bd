from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from w2vcli.cli import options
from w2vcli.cli.query_loop import open_lookup
from w2vcli.cli.results import Column, Results, fail_for
from w2vcli.cli.terminal import TerminalReporter
from w2vcli.cli.vector_options import IgnoreCase, TokenizeTexts, VectorsFile, require_vectors
from w2vcli.errors import UsageError
from w2vcli.system.streams import is_stdout

if TYPE_CHECKING:
    from w2vcli.analysis.comparison.job import Comparison

app = typer.Typer()


def _option(panel: str, metavar: str, help: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, rich_help_panel=panel, **more)


@app.command(
    epilog="Example: w2v compare --corpus speeches.csv --text body --by period",
)
def compare(
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="WORD...", help="The words to test. With none, all frequent ones."),
    ] = None,
    *,
    vectors: VectorsFile = options.DEFAULT_VECTORS,
    corpus: Annotated[
        list[str],
        _option("Groups", "SRC...", "A table, with --by; or two files or folders, a group each."),
    ],
    by: Annotated[
        str | None, _option("Groups", "COLUMN", "The column that tells each row's group.")
    ] = None,
    groups: Annotated[
        tuple[str, str] | None, _option("Groups", "A B", "Which two values of that column.")
    ] = None,
    include: options.Include = None,
    text: options.Text = None,
    no_header: options.NoHeader = False,
    sql: options.Sql = None,
    unit: options.Unit = None,
    encoding: options.Encoding = "utf-8",
    lowercase: options.Lowercase = False,
    tokenize: TokenizeTexts = None,
    ignore_case: IgnoreCase = False,
    top: Annotated[
        int | None,
        _option(
            "Output",
            "N",
            "Words to list; 0 is all.",
            "--top",
            "-n",
            min=0,
            show_default="20, or all that are named",
        ),
    ] = None,
    plot: Annotated[
        str | None, _option("Output", "FILE", "Draw the list too, as .png, .svg or .pdf.")
    ] = None,
    json: options.Json = False,
    quiet: options.Quiet = False,
) -> None:
    """List the words that two groups of documents use most differently."""
    from w2vcli.analysis.comparison.groups import find_groups
    from w2vcli.analysis.comparison.job import compare_groups
    from w2vcli.analysis.plot.pictures import picture_format
    from w2vcli.analysis.texts.embedder import Embedder
    from w2vcli.corpus.tokens import TextOptions

    if is_stdout(plot):
        raise UsageError("standard output is for the list; give --plot a file")
    format = None if plot is None else picture_format(plot)
    require_vectors(vectors)
    reading = TextOptions(
        encoding=encoding, text=text, include=include or (), no_header=no_header, sql=sql, unit=unit
    )
    with TerminalReporter(quiet) as reporter:
        found = find_groups(corpus, reading, by, groups, [plot], [vectors], reporter)
        embedder = Embedder(open_lookup(vectors, ignore_case, quiet), "mean", lowercase, tokenize)
        comparison = compare_groups(embedder, found, words or [], top, reporter)
        if plot and format:
            from w2vcli.analysis.comparison.figure import draw_comparison

            draw_comparison(comparison, plot, format, reporter)
            reporter.note(f"wrote {plot}")
    _print(comparison, json)
    fail_for(comparison.failures)


def _print(comparison: "Comparison", as_json: bool) -> None:
    columns = [Column("word"), Column("change", ".4f"), Column("p", ".3f")]
    columns += [Column(f"uses in {group}", "d") for group in comparison.groups]
    columns += [Column(f"near it in {group}") for group in comparison.groups]
    records = list(map(asdict, comparison.changes))
    if not as_json:
        for record in records:
            for group in comparison.groups:
                record[f"uses in {group}"] = record["counts"][group]
                record[f"near it in {group}"] = " ".join(record["contexts"][group])
    Results(columns, as_json).print(records)
