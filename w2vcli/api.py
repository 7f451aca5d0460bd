"""What `import w2vcli` offers: the commands' own work, as a few functions."""

import logging
import os
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict
from itertools import chain, islice
from typing import Any, Literal, Protocol, cast, overload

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
from w2vcli.corpus.graphs.options import graph_options
from w2vcli.corpus.sources import Sentences
from w2vcli.corpus.tokens import TextOptions
from w2vcli.errors import UsageError, W2VError, as_keyword, options_spelled
from w2vcli.files.inputs import StrPath
from w2vcli.reporting import Epoch, Reporter
from w2vcli.training.choices import DECLARATIONS, Choices
from w2vcli.training.job import Job, run_job
from w2vcli.training.replicates import train_replicates
from w2vcli.vectors import Vectors, load_vectors
from w2vcli.vectors.core import kept_with, rows_among
from w2vcli.vectors.queries import Lookup, Neighbour, UnknownWordError
from w2vcli.vectors.rows import Floats
from w2vcli.vectors.search import Method
from w2vcli.words import quote

__all__ = [
    "Epoch",
    "Neighbour",
    "UnknownWordError",
    "Vectors",
    "W2VError",
    "align",
    "bias",
    "compare",
    "embed",
    "evaluate",
    "load",
    "train",
]

_log = logging.getLogger("w2vcli")


def load(path: StrPath) -> Vectors:
    """The vectors in a file of any format that w2v reads, plain or compressed.

    A published name, such as `glove-wiki-gigaword-100`, is downloaded once.
    """
    return load_vectors(path, _PythonReporter())


class _Train[**Keywords](Protocol):
    @overload
    def __call__(  # type: ignore[overload-overlap]
        self, corpus: Any, *, replicates: int, **keywords: Any
    ) -> list[Vectors]: ...
    @overload
    def __call__(self, *corpus: Keywords.args, **keywords: Keywords.kwargs) -> Vectors: ...


def _typed_by_replicates[**Keywords](function: Callable[Keywords, object]) -> _Train[Keywords]:
    """Tells a type checker when the result is a list, without listing the keywords twice."""
    return cast(_Train[Keywords], function)


@_typed_by_replicates
def train(
    corpus: StrPath | Iterable[StrPath] | Iterable[Iterable[str]],
    *,
    model: Literal["cbow", "sg", "glove"] | None = None,
    dim: int | None = None,
    window: int | None = None,
    min_count: int | None = None,
    max_vocab: int | None = None,
    negative: int | None = None,
    ns_exponent: float | None = None,
    hs: bool | None = None,
    sample: float | None = None,
    x_max: float | None = None,
    positions: bool | None = None,
    subwords: bool | None = None,
    min_n: int | None = None,
    max_n: int | None = None,
    buckets: int | None = None,
    epochs: int | None = None,
    alpha: float | None = None,
    seed: int | None = None,
    repeatable: bool | None = None,
    include: str | Iterable[str] | None = None,
    text: str | None = None,
    session: str | Sequence[str] | None = None,
    item: str | None = None,
    time: str | Sequence[str] | None = None,
    no_header: bool = False,
    sql: str | None = None,
    graph: bool = False,
    directed: bool = False,
    weight: str | int | None = None,
    walks: int | None = None,
    walk_length: int | None = None,
    p: float | None = None,
    q: float | None = None,
    lowercase: bool = False,
    tokenize: Literal["whitespace", "words"] = "whitespace",
    unit: Literal["line", "paragraph", "file"] | None = None,
    encoding: str = "utf-8",
    replicates: int | None = None,
    checkpoint: StrPath | None = None,
    resume: bool = False,
    init_from: StrPath | Vectors | None = None,
    threads: int | None = None,
    device: Literal["cpu", "cuda"] = "cpu",
    on_epoch: Callable[[Epoch], object] | None = None,
) -> Vectors | list[Vectors]:
    """Learns vectors from a path, several paths, or token lists, which are read only once.

    Each keyword is the option of `w2v train` with that name, and None is its default there.
    With `replicates`, the result is a list of so many models.
    With `resume`, a finished `checkpoint` of the same corpus and settings gives its vectors again.
    `on_epoch` is called after each epoch; an exception from it ends the run.
    """
    keywords = locals()
    with options_spelled(as_keyword):
        settings = Choices(model=model, **{name: keywords[name] for name in DECLARATIONS})
        sources = _paths_or_sentences(corpus)
        globs = _listed(include)
        walking = graph_options(
            graph, directed=directed, weight=weight, walks=walks, walk_length=walk_length, p=p, q=q
        )
        reading = TextOptions(
            lowercase=bool(lowercase),
            tokenize=tokenize,
            encoding=encoding,
            text=text,
            session=session,
            item=item,
            time=time,
            include=globs,
            no_header=no_header,
            sql=sql,
            graph=walking,
            unit=unit,
        )
        job = Job(
            sources,
            settings,
            reading,
            checkpoint=checkpoint,
            resume=resume,
            init_from=init_from,
            threads=threads,
            device=device,
        )
        if replicates is not None:
            models = train_replicates(job, replicates, _PythonReporter(on_epoch))
            return list(map(_with_matrix, models))
        return _with_matrix(run_job(job, _PythonReporter(on_epoch)))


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
    if _is_table(texts):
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
    listed = columns if isinstance(columns, str) else ",".join(map(str, columns))
    reporter = _PythonReporter()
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
            held_out = _paths_or_sentences(sessions)
            return score_held_out(lookup, held_out, options, offering, reporter)
        if any([session, item, time, sql, top != 10, among is not None]):
            raise UsageError("session, item, time, sql, top and among need sessions; give that too")
        embedder = Embedder(lookup, weighting, lowercase, tokenize)
        loaded = load_set(set, reporter, parse_columns(listed) if listed else (), no_header)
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
    reporter = _PythonReporter()
    with options_spelled(as_keyword):
        format = None if plot is None else picture_format(plot)
        reading = TextOptions(
            encoding=encoding,
            text=text,
            include=_listed(include),
            no_header=no_header,
            sql=sql,
            unit=unit,
        )
        if isinstance(corpus, Mapping):
            if by or groups or reading != TextOptions(include=[]):
                raise UsageError("by, groups and the keywords for reading apply only to files")
            found = given_groups(corpus)
        elif isinstance(paths := _paths_or_sentences(corpus), Sentences):
            raise UsageError("give paths, or a dictionary of two groups' names and their texts")
        else:
            chosen = None if groups is None else list(map(str, groups))
            found = find_groups(paths, reading, by, chosen, [plot], [], reporter)
        embedder = Embedder(Lookup(vectors, ignore_case=ignore_case), "mean", lowercase, tokenize)
        comparison = compare_groups(embedder, found, _listed(words), top, reporter)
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
    reporter, ranked = _PythonReporter(), _listed(words)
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


def _with_matrix(trained: Vectors) -> Vectors:
    """Or each search would work the vectors out from the tables again."""
    if trained.subwords:
        return trained
    return Vectors(trained.index, trained.matrix, record=trained.record)


def _listed(value: str | Iterable[str] | None) -> list[str]:
    return [value] if isinstance(value, str) else list(() if value is None else value)


def _is_table(value: object) -> bool:
    """Looping over a table of pandas, Polars or Arrow gives its columns or their names."""
    return hasattr(value, "columns")


def _paths_or_sentences(corpus: StrPath | Iterable[Any]) -> list[StrPath] | Sentences:
    """The first item tells which."""
    if isinstance(corpus, str | os.PathLike):
        return [corpus]
    if _is_table(corpus):
        raise UsageError(
            "a table is read only from a file: save it, as with frame.to_parquet(path), "
            "and give the path with text=, or with session= and item="
        )
    rest = iter(corpus)
    first = list(islice(rest, 1))
    if not first or not isinstance(first[0], str | os.PathLike):
        return Sentences("<token lists>", chain(first, rest))
    paths = []
    for path in chain(first, rest):
        if not isinstance(path, str | os.PathLike):
            raise UsageError("the corpus mixes paths with token lists; give one kind")
        if len(os.fspath(path).split()) > 1 and not os.path.lexists(path):
            raise UsageError(
                f"there is no file {quote(os.fspath(path))}; if it is a sentence, split it first"
            )
        paths.append(path)
    return paths


class _PythonReporter(Reporter):
    def __init__(self, on_epoch: Callable[[Epoch], object] | None = None) -> None:
        self._on_epoch = on_epoch

    def epoch(self, epoch: Epoch) -> None:
        _log.info("epoch %d/%d: loss %.4f", epoch.epoch, epoch.epochs, epoch.loss)
        if self._on_epoch:
            self._on_epoch(epoch)

    def note(self, message: str) -> None:
        _log.info(message)

    def warn(self, message: str) -> None:
        warnings.warn(message, stacklevel=2)
