import math
import sys
from typing import Annotated, Any

import typer

from w2vcli.cli.options import (
    DEFAULT_VECTORS,
    Encoding,
    Item,
    Json,
    Lowercase,
    NoHeader,
    Quiet,
    Session,
    Sql,
    Time,
)
from w2vcli.cli.results import Column, Results, fail_for
from w2vcli.cli.terminal import TerminalReporter
from w2vcli.cli.vector_options import (
    Among,
    AnalogyMethod,
    IncludeInputs,
    TokenizeTexts,
    VectorsFile,
    Weighting,
    allow_one_stdin,
    open_vectors,
    read_among,
    require_vectors,
)
from w2vcli.errors import UsageError, W2VError

app = typer.Typer()

_FEW_COVERED = 30  # a score on fewer is mostly chance
_MIN_COVERAGE = 0.5
_COLUMNS = (
    Column("set"),
    Column("section"),
    Column("score", ".4f"),
    Column("covered", "d"),
    Column("total", "d"),
    Column("restrict", "d"),
)
# For each key of a record of sessions, its row's name in a pipe.
_SESSION_SECTIONS = {
    "counts_history_mrr": "counts history mrr",
    "counts_history_score": "counts history",
    "counts_mrr": "counts mrr",
    "counts_score": "counts",
    "coverage": "coverage",
    "popular_mrr": "popular mrr",
    "popular_score": "popular",
    "history_mrr": "history mrr",
    "history_score": "history",
    "mrr": "mrr",
    "score": "total",
}
# For each prefix of those keys, its row's name on a terminal.
_CONTENDERS = {
    "": "model, from the last item",
    "history_": "model, from the session so far",
    "counts_": "counts, from the last item",
    "counts_history_": "counts, from the session so far",
    "popular_": "most popular items",
}


@app.command(
    epilog="Example: w2v evaluate google wordsim353 men",
)
def evaluate(
    sets: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="SET...",
            help="A file, or one of google, phrases, wordsim353, simlex999 and men.",
            show_default="google",
        ),
    ] = None,
    vectors: VectorsFile = DEFAULT_VECTORS,
    sessions: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FILE",
            help="Held-out sessions, one a line or as an event log, to score the next item on.",
            rich_help_panel="Input",
        ),
    ] = None,
    session: Session = None,
    item: Item = None,
    time: Time = None,
    no_header: NoHeader = False,
    sql: Sql = None,
    encoding: Encoding = "utf-8",
    columns: Annotated[
        str | None,
        typer.Option(
            metavar="A,B,SCORE",
            help="A file's columns, by name or by number from 1; A,B,C,D for analogies.",
            rich_help_panel="Input",
            show_default="from the content",
        ),
    ] = None,
    ignore_case: Annotated[
        bool,
        typer.Option(
            "--ignore-case",
            help="Let a word's most frequent case stand for all its others, as gensim does.",
            rich_help_panel="Input",
        ),
    ] = False,
    lowercase: Lowercase = False,
    tokenize: TokenizeTexts = None,
    weighting: Weighting = "mean",
    restrict: Annotated[
        int | None,
        typer.Option(
            min=0,
            metavar="N",
            help="Use only the first N words for analogies; 0 is all.",
            show_default="30000, or all for phrases",
            rich_help_panel="Search",
        ),
    ] = None,
    method: AnalogyMethod = "add",
    top: Annotated[
        int | None,
        typer.Option(
            "--top",
            "-n",
            min=1,
            metavar="N",
            help="With --sessions, how many items are offered at each step.",
            show_default="10",
            rich_help_panel="Search",
        ),
    ] = None,
    among: Among = None,
    include_inputs: IncludeInputs = False,
    fail_under: Annotated[
        float | None,
        typer.Option(
            min=-1,
            max=1,
            metavar="X",
            help="Exit 1 if any set scores below X.",
            rich_help_panel="Output",
        ),
    ] = None,
    min_coverage: Annotated[
        float | None,
        typer.Option(
            min=0,
            max=1,
            metavar="X",
            help="With --fail-under, also exit 1 if less than this share of a set is covered.",
            rich_help_panel="Output",
            show_default=str(_MIN_COVERAGE),
        ),
    ] = None,
    json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Score vectors on analogies, on rated pairs of words or sentences, and on sessions."""
    from w2vcli.analysis.evaluation.columns import parse_columns
    from w2vcli.analysis.evaluation.records import score_set
    from w2vcli.analysis.evaluation.sets import AnalogySet, SimilaritySet, load_set
    from w2vcli.analysis.texts.embedder import Embedder
    from w2vcli.files.wildcards import expand_wildcards
    from w2vcli.vectors.queries import Lookup

    names = expand_wildcards(sets or ([] if sessions else ["google"]))
    allow_one_stdin(vectors, among, *names, *sessions or ())
    if not sessions and any([session, item, time, sql, top, among]):
        raise UsageError(
            "--session, --item, --time, --sql, --top and --among are for --sessions FILE"
        )
    if fail_under is not None and math.isnan(fail_under):
        raise UsageError("--fail-under must be a number from -1 to 1")
    if min_coverage is None:
        min_coverage = 0 if fail_under is None else _MIN_COVERAGE
    elif fail_under is None or math.isnan(min_coverage):
        raise UsageError("--min-coverage takes a number from 0 to 1, and needs --fail-under")
    chosen = [] if columns is None else parse_columns(columns)
    require_vectors(vectors)
    allowed_rows = read_among(among, vectors, reads_queries=False)
    records, failures = [], []
    with TerminalReporter(quiet) as reporter:
        loaded = [load_set(name, reporter, chosen, no_header) for name in names]
        reporter.clear()
        lookup = Lookup(open_vectors(vectors, quiet), ignore_case=ignore_case)

        def score(one: AnalogySet | SimilaritySet | str) -> dict[str, Any]:
            if not isinstance(one, str):
                embedder = Embedder(lookup, weighting, lowercase, tokenize)
                return score_set(embedder, one, restrict, method, include_inputs, reporter)
            from w2vcli.analysis.evaluation.sessions import Offering, score_held_out
            from w2vcli.corpus.tokens import TextOptions

            splitting = tokenize or "whitespace"
            options = TextOptions(
                lowercase,
                splitting,
                session=session,
                item=item,
                time=time,
                no_header=no_header,
                sql=sql,
                encoding=encoding,
            )
            offering = Offering(top or Offering.top, allowed_rows(lookup), include_inputs)
            return score_held_out(lookup, [one], options, offering, reporter)

        for one in [*loaded, *(sessions or ())]:
            try:
                record = score(one)
            except UsageError:
                raise
            except W2VError as error:
                failures.append(str(error))
                continue
            records.append(record)
            name, covered, total = record["set"], record["covered"], record["total"]
            thin = f"{name}: only {covered:,} of {total:,} are covered"
            advice = "; try --restrict 0" if record["restrict"] < len(lookup.vectors) else ""
            if covered / total < min_coverage:
                failures.append(f"{thin}, under --min-coverage {min_coverage:g}{advice}")
            elif covered < _FEW_COVERED and 10 * covered < total:
                reporter.warn(f"{thin}, too few to judge by{advice}")
            if fail_under is not None and record["score"] < fail_under:
                failures.append(f"{name} scores {record['score']:.6g}, under {fail_under:g}")
    _print(records, json)
    fail_for(failures)


def _print(records: list[dict[str, Any]], as_json: bool) -> None:
    """On a terminal, each file of sessions gets a table of its own."""
    on_terminal = sys.stdout.isatty() and not as_json
    apart = [record for record in records if on_terminal and record["kind"] == "sessions"]
    if rest := [record for record in records if record not in apart]:
        rows = rest if as_json else [row for record in rest for row in _rows(record)]
        Results(_COLUMNS, as_json).print(rows)
    for record in apart:
        _print_contenders(record)


def _print_contenders(record: dict[str, Any]) -> None:
    figures = {
        "score": Column(f"hit rate at {record['top']}", ".4f"),
        "mrr": Column("MRR", ".4f"),
        "coverage": Column("coverage", ".1%"),
    }
    rows = [
        {"offered by": name} | {column.key: record[prefix + key] for key, column in figures.items()}
        for prefix, name in _CONTENDERS.items()
        if record[f"{prefix}score"] is not None
    ]
    title = "{set}: {total:,} steps, {covered:,} between known items".format_map(record)
    Results([Column("offered by"), *figures.values()], as_json=False).print(rows, title)


def _rows(record: dict[str, Any]) -> list[dict[str, Any]]:
    """A set's named sections, its two groups if it has both, then its total."""
    if record["kind"] == "sessions":
        figures = [(name, record[key]) for key, name in _SESSION_SECTIONS.items()]
        return [record | {"section": name, "score": figure} for name, figure in figures]
    sections = [section for section in record.get("sections", []) if section["section"]]
    groups = record.get("groups", [])
    groups = groups if all(group["total"] for group in groups) else []
    return [record | part for part in (*sections, *groups, {"section": "total"})]
