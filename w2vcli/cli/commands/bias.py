from typing import TYPE_CHECKING, Annotated, Any

import typer

from w2vcli.cli.options import DEFAULT_VECTORS, Json, Quiet
from w2vcli.cli.query_loop import open_lookup
from w2vcli.cli.results import INTERVAL, WORD_AND_SCORE, Column, Results, fail_for
from w2vcli.cli.terminal import TerminalReporter
from w2vcli.cli.vector_options import (
    IgnoreCase,
    VectorsFileOrFolder,
    allow_one_stdin,
    require_vectors,
)
from w2vcli.errors import UsageError, W2VError

if TYPE_CHECKING:
    from w2vcli.analysis.bias.association import AssociationTest
    from w2vcli.vectors.queries import Lookup

app = typer.Typer()

_COLUMNS = (
    Column("test"),
    Column("effect_size", ".3f"),
    Column("p_value", ".5f"),
    Column("covered", "d"),
    Column("total", "d"),
    Column("missing"),
)
_TOP = 10


def _own_test(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help, rich_help_panel="Your own test")


def _axis(help: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=help, rich_help_panel="Axis", **more)


@app.command(
    rich_help_panel="Study vectors",
    epilog="Example: w2v bias career-family math-arts",
)
def bias(
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="TEST...",
            help="flowers-insects, instruments-weapons, race-1, race-2, race-3, career-family, "
            "math-arts, science-arts, mental-physical or young-old. With --axis, words to rank.",
            show_default="all ten",
        ),
    ] = None,
    vectors: VectorsFileOrFolder = DEFAULT_VECTORS,
    ignore_case: IgnoreCase = False,
    targets: Annotated[
        tuple[str, str] | None,
        _own_test("X Y", "The groups to compare: each a file of a word a line, or word,word,..."),
    ] = None,
    attributes: Annotated[
        tuple[str, str] | None, _own_test("A B", "What they may lean to, given in the same way.")
    ] = None,
    axis: Annotated[
        list[str] | None,
        _axis("Rank words from A to B, such as he:she. Repeat it to average.", metavar="A:B"),
    ] = None,
    words: Annotated[
        str | None, _axis("Rank the words of this file, or word,word,...", metavar="LIST")
    ] = None,
    top: Annotated[
        int | None,
        _axis("Words at each end.", "--top", "-n", min=1, metavar="N", show_default=str(_TOP)),
    ] = None,
    restrict: Annotated[
        int | None,
        _axis(
            "Take them from the first N words; 0 is all.",
            min=0,
            metavar="N",
            show_default="30,000",
        ),
    ] = None,
    json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Test vectors for stereotypes (WEAT), or rank words along an axis."""
    from w2vcli.analysis.bias.association import choose_tests
    from w2vcli.analysis.word_lists import load_word_list

    own_lists = [*(targets or ()), *(attributes or ())]
    allow_one_stdin(vectors, words, *own_lists)
    if axis and own_lists:
        raise UsageError(
            "--axis ranks words, and --targets and --attributes run a test; choose one"
        )
    if len(own_lists) == 2:
        raise UsageError("a test of your own needs both --targets X Y and --attributes A B")
    if words is not None and not axis:
        raise UsageError("--words applies only with --axis")
    lists_ends = axis and not names and words is None
    if (top is not None or restrict is not None) and not lists_ends:
        raise UsageError("--top and --restrict apply only with --axis and no words to rank")
    require_vectors(vectors)
    if axis:
        ranked = (names or []) + ([] if words is None else load_word_list(words))
        lookup = open_lookup(vectors, ignore_case, quiet, takes_replicates=True)
        _rank(lookup, axis, ranked, top or _TOP, restrict, json)
        return
    lists = [load_word_list(given) for given in own_lists]
    with TerminalReporter(quiet) as reporter:
        tests = choose_tests(names or [], lists, ignore_case, reporter)
    _run_tests(vectors, tests, json, quiet)


def _run_tests(path: str, tests: list["AssociationTest"], as_json: bool, quiet: bool) -> None:
    from w2vcli.analysis.bias.association import measure_association
    from w2vcli.analysis.word_lists import respelt_note

    lookup = open_lookup(path, False, quiet, takes_replicates=True)
    reporter = TerminalReporter(quiet)
    records, failures, respelt = [], [], set()
    for test in tests:
        try:
            result = measure_association(lookup, test, reporter)
        except W2VError as error:
            failures.append(str(error))
            continue
        listed = {word for words in test.lists for word in words} - {*result.missing}
        respelt |= {word for word in listed if word not in lookup.vectors}
        record = result.record()
        if not as_json:
            record["missing"] = " ".join(result.missing)
        records.append(record)
    if respelt:
        reporter.note(respelt_note(respelt))
    if records:
        _print(records, _COLUMNS, as_json)
    fail_for(failures)


def _rank(
    lookup: "Lookup",
    pairs: list[str],
    words: list[str],
    top: int,
    restrict: int | None,
    as_json: bool,
) -> None:
    from w2vcli.analysis.bias.axes import Axis
    from w2vcli.analysis.word_lists import split_pair

    axis = Axis(lookup, [split_pair(lookup, pair) for pair in pairs])
    known, failures = [], []
    for word in dict.fromkeys(words):
        try:
            lookup.term(word)
            known.append(word)
        except W2VError as error:
            failures.append(str(error))
    if known or not words:
        scores = axis.rank(known) if known else axis.ends(top, restrict)
        _print(scores, WORD_AND_SCORE, as_json)
    fail_for(failures)


def _print(records: list[dict[str, Any]], columns: tuple[Column, ...], as_json: bool) -> None:
    has_intervals = any("low" in record for record in records)
    Results((*columns, *INTERVAL) if has_intervals else columns, as_json).print(records)
