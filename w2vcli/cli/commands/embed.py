import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from w2vcli.cli.options import (
    DEFAULT_VECTORS,
    Encoding,
    Include,
    Json,
    Lowercase,
    NoHeader,
    Quiet,
    Sql,
    Text,
    Unit,
)
from w2vcli.cli.query_loop import open_lookup, typed_lines
from w2vcli.cli.stdin import leave_stdin_to_queries, waiting_lines
from w2vcli.cli.terminal import TerminalReporter, print_message
from w2vcli.cli.vector_options import (
    IgnoreCase,
    TokenizeTexts,
    VectorsFile,
    Weighting,
)
from w2vcli.errors import UsageError
from w2vcli.system.streams import END_OF_INPUT

if TYPE_CHECKING:
    from w2vcli.analysis.texts.batches import Batch
    from w2vcli.corpus.tokens import TextOptions
    from w2vcli.reporting import Reporter

app = typer.Typer()


@app.command(
    rich_help_panel="More queries",
    epilog="Example: w2v embed --corpus news.csv --text body --id url -o news.bin",
)
def embed(
    texts: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="TEXT...", help="Each gets a vector. With none, each line of stdin does."
        ),
    ] = None,
    vectors: VectorsFile = DEFAULT_VECTORS,
    corpus: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SRC...",
            help="Embed each line of these files or folders, or with --text each row.",
            rich_help_panel="Input",
        ),
    ] = None,
    include: Include = None,
    text: Text = None,
    id: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN", help="The column that names each row.", rich_help_panel="Input"
        ),
    ] = None,
    no_header: NoHeader = False,
    sql: Sql = None,
    unit: Unit = None,
    encoding: Encoding = "utf-8",
    lowercase: Lowercase = False,
    tokenize: TokenizeTexts = None,
    ignore_case: IgnoreCase = False,
    skip_unknown: Annotated[
        bool,
        typer.Option(
            "--skip-unknown",
            help="Exit 0 even if a text has no known word, and so gets zeros.",
            rich_help_panel="Input",
        ),
    ] = False,
    weighting: Weighting = "mean",
    output: Annotated[
        str | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Write a .npy array, or a vector file keyed by --id, file name or number.",
            rich_help_panel="Output",
        ),
    ] = None,
    json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Give each word, sentence or document a vector."""
    from w2vcli.analysis.texts.batches import text_batches
    from w2vcli.analysis.texts.embedder import Embedder
    from w2vcli.analysis.texts.saving import save_texts
    from w2vcli.cli.embedded_texts import EmbedRun
    from w2vcli.corpus.tokens import TextOptions

    reading = TextOptions(
        encoding=encoding, text=text, include=include or (), no_header=no_header, sql=sql, unit=unit
    )
    if not corpus and reading != TextOptions():
        corpus = ["-"]
    if texts and corpus:
        raise UsageError("give texts, or --corpus and its options, but not both")
    if texts and not all(one.strip(" \t\r\n") for one in texts):
        raise UsageError("a text to embed is empty")
    if id is not None and text is None:
        raise UsageError("--id names a column of a table, so it needs --text")
    if output is not None:
        _check_output(output, vectors, id, json)
    with TerminalReporter(quiet, output is None and sys.stdout.isatty()) as reporter:
        # Each group is answered before the next is read, since a program may be waiting.
        groups: Iterable[Iterable[Batch]]
        if corpus:
            groups = [_corpus_batches(corpus, reading, id, output, vectors, reporter)]
        else:
            groups = [text_batches(texts)] if texts else _stdin_groups(vectors, output)
        lookup = open_lookup(vectors, ignore_case, quiet)
        embedder = Embedder(lookup, weighting, lowercase, tokenize)
        if texts and len(texts) == 1:
            lookup.row(texts[0])  # notes another spelling
            trial = Embedder(lookup, weighting, lowercase, tokenize)
            if not skip_unknown and not trial.matrix(texts)[1].any():
                raise embedder.no_known_word(texts[0])
        run = EmbedRun(
            embedder, "text" if texts else "row" if text else unit or "line", skip_unknown
        )
        if output is None:
            for group in groups:
                run.print(group, json)
        else:
            batches = (batch for group in groups for batch in group)
            save_texts(run.embed(batches), lookup.vectors.dim, output, reporter)
        reporter.clear()
        if run.failed:
            print_message(f"error: {run.summary()}")
            raise typer.Exit(1)
        if not texts or embedder.unknown_words:
            reporter.note(run.summary())


def _check_output(output: str, vectors: str, id: str | None, as_json: bool) -> None:
    from w2vcli.analysis.texts.saving import texts_format
    from w2vcli.files.outputs import check_outputs

    if as_json:
        raise UsageError("--json prints the vectors and --output writes them; choose one")
    if texts_format(output) == "npy" and id is not None:
        raise UsageError("a .npy file holds no ids; drop --id, or write .bin or .safetensors")
    check_outputs([output], [vectors])


def _corpus_batches(
    corpus: list[str],
    reading: "TextOptions",
    id: str | None,
    output: str | None,
    vectors: str,
    reporter: "Reporter",
) -> Iterator["Batch"]:
    from w2vcli.analysis.texts.batches import corpus_batches
    from w2vcli.corpus.finding import find_corpus

    sources = find_corpus(corpus, reading, [output], [vectors], reporter, kinds=["text"])
    return corpus_batches(sources, reading, id, reporter)


def _stdin_groups(vectors: str, output: str | None) -> Iterator[Iterable["Batch"]]:
    from w2vcli.analysis.texts.batches import Batch, text_batches
    from w2vcli.files.outputs import check_outputs

    leave_stdin_to_queries(vectors)
    if sys.stdin is None:
        raise UsageError("give a text: standard input is closed")
    if sys.stdin.isatty():
        lines = filter(str.strip, typed_lines(f"a text ({END_OF_INPUT} ends)> "))
        return (text_batches([line]) for line in lines)
    check_outputs([output], ["-"])
    return ([Batch(lines + b"\n", "standard input")] for lines in waiting_lines())
