"""The functions that put vectors to use, each as the command of its name."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import Any, Literal

from w2vcli.analysis.alignment import Alignment
from w2vcli.analysis.bias.association import choose_tests, measure_association
from w2vcli.analysis.bias.axes import Axis
from w2vcli.analysis.comparison.groups import find_groups, given_groups
from w2vcli.analysis.comparison.job import compare_groups
from w2vcli.analysis.evaluation.columns import parse_columns
from w2vcli.analysis.evaluation.records import score_set
from w2vcli.analysis.evaluation.sessions import Offering, score_held_out
from w2vcli.analysis.evaluation.sets import load_set
from w2vcli.analysis.plot.pictures import picture_format
from w2vcli.analysis.replicates import Replicates
from w2vcli.analysis.texts.embedder import Embedder, Weighting
from w2vcli.api.arguments import is_table, listed, paths_or_sentences
from w2vcli.api.reporter import PythonReporter
from w2vcli.corpus.sources import Sentences
from w2vcli.corpus.tokens import TextOptions
from w2vcli.errors import UsageError, as_keyword, options_spelled
from w2vcli.files.inputs import StrPath
from w2vcli.vectors import Vectors
from w2vcli.vectors.core import kept_with, rows_among
from w2vcli.vectors.queries import Lookup, UnknownWordError
from w2vcli.vectors.rows import Floats
from w2vcli.vectors.search import Method


def embed(
    vectors: Vectors,
    texts: str | Iterable[str],
    *,
    weighting: Weighting = "mean",
    lowercase: bool = False,
    tokenize: Literal["whitespace", "words"] | None = None,
    ignore_case: bool = False,
    skip_unknown: bool = False,
) -> Floats:
    """A row for each raw text, as `w2v embed` makes it; or the vector of a single string.

    A text with no known word raises `UnknownWordError`, or with `skip_unknown` gets zeros.
    """
    if is_table(texts):
        raise UsageError("texts is a whole table; give one column of it, such as frame['body']")
    reading = weighting, lowercase, tokenize
    with options_spelled(as_keyword):
        embedder = kept_with(
            vectors,
            (ignore_case, *reading),
            lambda: Embedder(Lookup(vectors, ignore_case=ignore_case), *reading),
        )
        matrix, known = embedder.matrix([texts] if isinstance(texts, str) else texts)
    if not skip_unknown and not known.all():
        raise UnknownWordError(
            f"the text at index {known.argmin():,} has no word of the vocabulary; "
            "with skip_unknown=True it gets zeros"
        )
    return matrix[0] if isinstance(texts, str) else matrix


def evaluate(
    vectors: Vectors,
    set: StrPath = "google",
    *,
    sessions: StrPath | Iterable[StrPath] | Iterable[Iterable[str]] | None = None,
    session: str | Sequence[str] | None = None,
    item: str | None = None,
    time: str | Sequence[str] | None = None,
    no_header: bool = False,
    sql: str | None = None,
    encoding: str = "utf-8",
    columns: Sequence[str | int] = (),
    restrict: int | None = None,
    method: Method = "add",
    top: int = 10,
    among: Iterable[str] | None = None,
    include_inputs: bool = False,
    weighting: Weighting = "mean",
    lowercase: bool = False,
    tokenize: Literal["whitespace", "words"] | None = None,
    ignore_case: bool = False,
) -> dict[str, Any]:
    """Scores `vectors` on a file or a named set. The result is that of `w2v evaluate --json`.

    Held-out `sessions`, given as a corpus is to `train`, take the set's place.
    """
    if (restrict or 0) < 0 or method not in ("add", "mul"):
        raise UsageError("restrict must be 0 or more, and method add or mul")
    named = columns if isinstance(columns, str) else ",".join(map(str, columns))
    reporter = PythonReporter()
    with options_spelled(as_keyword):
        lookup = Lookup(vectors, ignore_case=ignore_case)
        if sessions is not None:
            splitting = tokenize or "whitespace"
            options = TextOptions(
                lowercase,
                splitting,
                encoding,
                session=session,
                item=item,
                time=time,
                no_header=no_header,
                sql=sql,
            )
            offering = Offering(top, rows_among(lookup, among), include_inputs)
            held_out = paths_or_sentences(sessions)
            return score_held_out(lookup, held_out, options, offering, reporter)
        if any([session, item, time, sql, top != 10, among is not None]):
            raise UsageError("session, item, time, sql, top and among need sessions; give that too")
        embedder = Embedder(lookup, weighting, lowercase, tokenize)
        loaded = load_set(set, reporter, parse_columns(named) if named else (), no_header)
        return score_set(embedder, loaded, restrict, method, include_inputs, reporter)


def compare(
    vectors: Vectors,
    corpus: StrPath | Iterable[StrPath] | Mapping[str, Iterable[str]],
    words: str | Iterable[str] = (),
    *,
    by: str | None = None,
    groups: Sequence[object] | None = None,
    top: int | None = None,
    plot: StrPath | None = None,
    include: str | Iterable[str] | None = None,
    text: str | None = None,
    no_header: bool = False,
    sql: str | None = None,
    unit: Literal["line", "paragraph", "file"] | None = None,
    encoding: str = "utf-8",
    lowercase: bool = False,
    tokenize: Literal["whitespace", "words"] | None = None,
    ignore_case: bool = False,
) -> list[dict[str, Any]]:
    """The words that two groups use most differently, as `w2v compare --json` prints them.

    `corpus` is a table, two paths, or a dictionary of two groups' names and their raw texts.
    """
    reporter = PythonReporter()
    with options_spelled(as_keyword):
        format = None if plot is None else picture_format(plot)
        reading = TextOptions(
            encoding=encoding,
            text=text,
            include=listed(include),
            no_header=no_header,
            sql=sql,
            unit=unit,
        )
        if isinstance(corpus, Mapping):
            if by or groups or reading != TextOptions(include=[]):
                raise UsageError("by, groups and the keywords for reading apply only to files")
            found = given_groups(corpus)
        elif isinstance(paths := paths_or_sentences(corpus), Sentences):
            raise UsageError("give paths, or a dictionary of two groups' names and their texts")
        else:
            chosen = None if groups is None else list(map(str, groups))
            found = find_groups(paths, reading, by, chosen, [plot], [], reporter)
        embedder = Embedder(Lookup(vectors, ignore_case=ignore_case), "mean", lowercase, tokenize)
        comparison = compare_groups(embedder, found, listed(words), top, reporter)
        if plot and format:
            from w2vcli.analysis.comparison.figure import draw_comparison

            draw_comparison(comparison, plot, format, reporter)
    for failure in comparison.failures:
        reporter.warn(failure)
    return list(map(asdict, comparison.changes))


def align(
    source: Vectors, target: Vectors, *, top: int = 20, restrict: int | None = None
) -> tuple[Vectors, list[dict[str, Any]]]:
    """`source` rotated onto `target`, and the words that moved most, as `w2v align` lists them.

    With a `top` of 0 it only rotates.
    """
    if min(top, restrict or 0) < 0:
        raise UsageError("top and restrict must be 0 or more")
    with options_spelled(as_keyword):
        alignment = Alignment(source, target)
        moves = alignment.moves(top, restrict) if top else []
    return alignment.rotated(source), list(map(asdict, moves))


def bias(
    vectors: Vectors | Sequence[Vectors],
    *tests: str,
    targets: Sequence[Sequence[str]] = (),
    attributes: Sequence[Sequence[str]] = (),
    axis: Sequence[tuple[str, str]] = (),
    words: str | Iterable[str] = (),
    top: int = 10,
    restrict: int | None = None,
    ignore_case: bool = False,
) -> list[dict[str, Any]]:
    """Runs association tests, or ranks `words` along an `axis`, as `w2v bias --json` prints them.

    `targets` and `attributes` are two lists of words each. `axis` is a list of pairs of words.
    Several `vectors` are replicates, and give intervals.
    """
    reporter, ranked = PythonReporter(), listed(words)
    own_lists = [*targets, *attributes]
    if any(isinstance(one, str) for one in [*own_lists, *axis]):
        raise UsageError("targets and attributes are two lists each, and axis a list of pairs")
    if (axis and (tests or own_lists)) or (ranked and not axis):
        raise UsageError("give tests, or else an axis and its words")
    if own_lists and not len(targets) == len(attributes) == 2:
        raise UsageError("a test of your own needs two lists of targets and two of attributes")
    with options_spelled(as_keyword):
        if isinstance(vectors, Vectors):
            lookup = Lookup(vectors, ignore_case=ignore_case)
        else:
            lookup = Replicates(vectors, ignore_case=ignore_case)
        if axis:
            line = Axis(lookup, axis)
            return line.rank(ranked) if ranked else line.ends(top, restrict)
        chosen = choose_tests(tests, own_lists, ignore_case, reporter)
        return [measure_association(lookup, test, reporter).record() for test in chosen]
