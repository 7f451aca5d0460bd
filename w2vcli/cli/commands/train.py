import json
from typing import Annotated, Any

import typer

from w2vcli.cli import options
from w2vcli.cli.results import leave_stdout_to_json
from w2vcli.cli.terminal import TerminalReporter, abbreviate, print_log
from w2vcli.errors import UsageError
from w2vcli.reporting import Epoch

app = typer.Typer()


def _option(panel: str, help: str, *names: str, default: object = None, **more: Any) -> Any:
    """`default` is only shown: the library fills it in, and so can tell what was given."""
    shown = default is not None and str(default)
    return typer.Option(*names, help=help, rich_help_panel=panel, show_default=shown, **more)


def _file(panel: str, help: str, *names: str, default: object = None) -> Any:
    return _option(panel, help, *names, default=default, metavar="FILE")


class _TrainingReporter(TerminalReporter):
    def __init__(self, quiet: bool, as_json: bool) -> None:
        super().__init__(quiet)
        self._as_json = as_json

    def epoch(self, epoch: Epoch) -> None:
        if self._as_json:
            self.clear()
            print_log(json.dumps(epoch._asdict()) + "\n")
        else:
            self.note(
                f"epoch {epoch.epoch}/{epoch.epochs}: loss {epoch.loss:.4f}, "
                f"{abbreviate(epoch.words_per_second)} words/s"
            )


@app.command(epilog="Example: w2v train --corpus text8 --sg --output vectors.bin")
def train(
    corpus: options.Corpus,
    lowercase: options.Lowercase = False,
    tokenize: options.Tokenize = "whitespace",
    encoding: options.Encoding = "utf-8",
    min_count: Annotated[
        int | None,
        _option(
            "Vocabulary", "Drop words that occur fewer times.", default="5; from 2 in an update"
        ),
    ] = None,
    max_vocab: Annotated[
        int | None, _option("Vocabulary", "Keep only this many of the most frequent words.")
    ] = None,
    save_vocab: Annotated[str | None, _file("Vocabulary", "Write `word count` lines.")] = None,
    read_vocab: Annotated[
        str | None, _file("Vocabulary", "Take the words and counts from such a file.")
    ] = None,
    cbow: Annotated[
        bool, _option("Model", "Predict a word from its window's mean (the default).", "--cbow")
    ] = False,
    sg: Annotated[
        bool, _option("Model", "Skip-gram: predict it from each word of its window.", "--sg")
    ] = False,
    glove: Annotated[
        bool, _option("Model", "GloVe: fit the logarithms of co-occurrence counts.", "--glove")
    ] = False,
    subwords: Annotated[
        bool, _option("Model", "Build words from character n-grams, as fastText.", "--subwords")
    ] = False,
    min_n: Annotated[int | None, _option("Model", "The shortest n-gram.", default=3)] = None,
    max_n: Annotated[int | None, _option("Model", "The longest n-gram.", default=6)] = None,
    buckets: Annotated[
        int | None, _option("Model", "Rows that n-grams are hashed to.", default=2_000_000)
    ] = None,
    dim: Annotated[int | None, _option("Model", "Numbers in a vector.", default=100)] = None,
    window: Annotated[
        int | None,
        _option("Model", "The farthest context word, on each side.", default="5; 15 with --glove"),
    ] = None,
    negative: Annotated[
        int | None, _option("Objective", "Noise words per example.", default="5; 0 with --hs")
    ] = None,
    ns_exponent: Annotated[
        float | None, _option("Objective", "Noise follows counts to this power.", default=0.65)
    ] = None,
    hs: Annotated[
        bool, _option("Objective", "Hierarchical softmax; add --negative for both.", "--hs")
    ] = False,
    sample: Annotated[
        float | None,
        _option(
            "Objective",
            "Thin out words more frequent than this; 0 keeps all.",
            default="1e-4, or 1/words if higher",
        ),
    ] = None,
    x_max: Annotated[
        float | None, _option("Objective", "GloVe: the count that gets full weight.", default=10)
    ] = None,
    epochs: Annotated[
        int | None, _option("Schedule", "Passes over the corpus.", default="5; 15 with --glove")
    ] = None,
    alpha: Annotated[
        float | None, _option("Schedule", "The first learning rate.", default="suits the model")
    ] = None,
    seed: Annotated[
        int | None, _option("Schedule", "With one thread, fixes the result.", default=0)
    ] = None,
    output: Annotated[
        str, _file("Output", "The vectors.", "--output", "-o", default=options.DEFAULT_VECTORS)
    ] = options.DEFAULT_VECTORS,
    format: Annotated[
        str | None,
        _option(
            "Output",
            "binary, text, glove, fasttext, safetensors or projector.",
            default="by the ending",
            metavar="NAME",
        ),
    ] = None,
    as_json: options.Json = False,
    quiet: options.Quiet = False,
    checkpoint: Annotated[
        str | None, _file("Long runs", "Save the state each epoch, each 5 minutes and on a signal.")
    ] = None,
    resume: Annotated[
        bool, _option("Long runs", "Go on from the checkpoint, if it is unfinished.", "--resume")
    ] = False,
    init_from: Annotated[
        str | None, _file("Long runs", "Update these vectors, or a checkpoint's, with new text.")
    ] = None,
    threads: options.Threads = None,
    device: Annotated[
        str, _option("Hardware", "Where to train.", default="cpu", metavar="cpu|cuda")
    ] = "cpu",
    mpi: Annotated[
        bool, _option("Hardware", "Share the job among the ranks that mpiexec started.", "--mpi")
    ] = False,
) -> None:
    """Learn vectors from a corpus, in which a newline ends a sentence."""
    from w2vcli.corpus.tokens import TextOptions
    from w2vcli.training.backends.mpi.launcher import refuse_copies
    from w2vcli.training.job import Job, run_job

    if not mpi:
        refuse_copies("add --mpi")
    models = [name for name, chosen in {"cbow": cbow, "sg": sg, "glove": glove}.items() if chosen]
    if len(models) > 1:
        raise UsageError(f"--{models[0]} and --{models[1]} are different models; choose one")
    leave_stdout_to_json(as_json, output, save_vocab)
    settings = {
        "model": models[0] if models else None,
        "min_count": min_count,
        "max_vocab": max_vocab,
        "subwords": subwords,
        "min_n": min_n,
        "max_n": max_n,
        "buckets": buckets,
        "dim": dim,
        "window": window,
        "negative": negative,
        "ns_exponent": ns_exponent,
        "hs": hs,
        "sample": sample,
        "x_max": x_max,
        "epochs": epochs,
        "alpha": alpha,
        "seed": seed,
    }
    job = Job(
        corpus,
        settings,
        TextOptions(lowercase, tokenize, encoding),
        output=output,
        format=format,
        save_vocab=save_vocab,
        read_vocab=read_vocab,
        checkpoint=checkpoint,
        resume=resume,
        init_from=init_from,
        threads=threads,
        device=device,
    )
    with _TrainingReporter(quiet, as_json) as reporter:
        if mpi:
            from w2vcli.training.backends.mpi.cluster import run_mpi_job

            vectors = run_mpi_job(job, reporter)
        else:
            vectors = run_job(job, reporter)
        if vectors is not None:
            reporter.note(f"wrote {len(vectors):,} vectors of {vectors.dim} numbers to {output}")
