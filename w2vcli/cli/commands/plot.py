import io
from typing import Annotated, Literal

import typer

from w2vcli.cli.options import DEFAULT_VECTORS, Json, Quiet
from w2vcli.cli.query_loop import open_lookup
from w2vcli.cli.results import Results, leave_stdout_to_json
from w2vcli.cli.terminal import TerminalReporter
from w2vcli.cli.vector_options import IgnoreCase, VectorsFile, require_vectors
from w2vcli.errors import UsageError

app = typer.Typer()

_FREQUENT_WORDS, _NEIGHBOURS = 300, 10


@app.command(
    rich_help_panel="Study vectors",
    epilog="Example: w2v plot --pairs france:paris italy:rome",
)
def plot(
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="WORD...",
            help="Drawn with their neighbours. With none, the most frequent words, by cluster.",
        ),
    ] = None,
    vectors: VectorsFile = DEFAULT_VECTORS,
    ignore_case: IgnoreCase = False,
    output: Annotated[
        str,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="A .png, .svg or .pdf file; - prints SVG.",
            rich_help_panel="Output",
        ),
    ] = "map.png",
    pairs: Annotated[
        bool,
        typer.Option(
            "--pairs", help="Draw each WORD of the form A:B as an arrow.", rich_help_panel="Map"
        ),
    ] = False,
    method: Annotated[
        Literal["pca", "tsne"] | None,
        typer.Option(
            help="PCA keeps directions; t-SNE keeps neighbours together.",
            rich_help_panel="Map",
            show_default="pca for pairs or up to 30 words, else tsne",
        ),
    ] = None,
    top: Annotated[
        int | None,
        typer.Option(
            "--top",
            "-n",
            min=0,
            metavar="N",
            help="Neighbours to draw for each WORD or, if none is given, frequent words to draw.",
            rich_help_panel="Map",
            show_default=f"{_NEIGHBOURS}; 0 with --pairs; {_FREQUENT_WORDS} with no WORD",
        ),
    ] = None,
    classes: Annotated[
        int | None,
        typer.Option(
            "--classes",
            "-k",
            min=1,
            metavar="N",
            help="With no WORD: how many clusters to colour.",
            rich_help_panel="Map",
            show_default="10",
        ),
    ] = None,
    seed: Annotated[
        int,
        typer.Option(min=0, metavar="N", help="For t-SNE and the clusters.", rich_help_panel="Map"),
    ] = 0,
    json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Draw words on a 2-D map."""
    from w2vcli.analysis.plot import maps
    from w2vcli.analysis.plot.pictures import picture_format
    from w2vcli.analysis.word_lists import split_pair
    from w2vcli.files.outputs import check_outputs, open_output, output_name

    words = words or []
    arrows = [word for word in words if pairs and ":" in word]
    if pairs and not arrows:
        raise UsageError("--pairs needs pairs of words, such as france:paris italy:rome")
    if words and classes is not None:
        raise UsageError("--classes applies only to a map of the most frequent words")
    if not words and top == 0:
        raise UsageError("--top 0 leaves nothing to draw; raise it, or give words")
    leave_stdout_to_json(json, output)
    format, reporter = picture_format(output), TerminalReporter(quiet)
    require_vectors(vectors)
    check_outputs([output], [vectors])
    from w2vcli.analysis.plot.drawing import draw_map

    lookup = open_lookup(vectors, ignore_case, quiet)
    if words:
        selection = maps.neighbourhoods(
            lookup,
            [word for word in words if word not in arrows],
            [split_pair(lookup, pair) for pair in arrows],
            (0 if pairs else _NEIGHBOURS) if top is None else top,
        )
    else:
        selection = maps.frequent_words(
            lookup.vectors, top or _FREQUENT_WORDS, classes, seed, reporter
        )
    with reporter:
        reporter.progress("projecting", 0, None, "words")  # t-SNE tells nothing of its steps
        word_map = maps.make_map(lookup, selection, method, seed)
        picture = io.BytesIO()  # so that `-o -` prints only once the bar is gone
        draw_map(word_map, picture, format, reporter)
    with open_output(output) as stream:
        stream.write(picture.getvalue())
    if json:
        places = zip(word_map.words, word_map.points.tolist(), word_map.groups, strict=True)
        Results((), json).print(
            {"word": word, "x": x, "y": y, "group": group} for word, (x, y), group in places
        )
    reporter.note(f"wrote {output_name(output)}: {word_map.caption}")
