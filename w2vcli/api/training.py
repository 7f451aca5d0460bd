"""`w2vcli.train`."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, Protocol, cast, overload

from w2vcli.api.arguments import listed, paths_or_sentences
from w2vcli.api.reporter import PythonReporter
from w2vcli.corpus.graphs.options import graph_options
from w2vcli.corpus.tokens import TextOptions
from w2vcli.errors import as_keyword, options_spelled
from w2vcli.files.inputs import StrPath
from w2vcli.reporting import Epoch
from w2vcli.training.choices import DECLARATIONS, Choices
from w2vcli.training.job import Job, run_job
from w2vcli.training.replicates import train_replicates
from w2vcli.vectors import Vectors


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
        sources = paths_or_sentences(corpus)
        globs = listed(include)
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
            models = train_replicates(job, replicates, PythonReporter(on_epoch))
            return list(map(_with_matrix, models))
        return _with_matrix(run_job(job, PythonReporter(on_epoch)))


def _with_matrix(trained: Vectors) -> Vectors:
    """Or each search would work the vectors out from the tables again."""
    if trained.subwords:
        return trained
    return Vectors(trained.index, trained.matrix, record=trained.record)
