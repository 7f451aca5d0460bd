import json
from typing import TYPE_CHECKING, Annotated, Any

import typer

from w2vcli.cli import options
from w2vcli.cli.option_groups import with_reading_and_graph_options
from w2vcli.cli.results import leave_stdout_to_json
from w2vcli.cli.setting_options import with_setting_options
from w2vcli.cli.terminal import TerminalReporter, abbreviate, print_log
from w2vcli.errors import UsageError
from w2vcli.reporting import Epoch, Reporter
from w2vcli.training.choices import Choices

if TYPE_CHECKING:
    from w2vcli.corpus.tokens import TextOptions
    from w2vcli.training.job import Job

app = typer.Typer()


def _option(panel: str, help: str, *names: str, default: object = None, **more: Any) -> Any:
    """`default` is only what the help shows."""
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
@with_reading_and_graph_options
@with_setting_options
def train(
    *,
    corpus: options.Corpus,
    reading: "TextOptions",
    choices: Choices,
    save_vocab: Annotated[
        str | None, _file("Vocabulary", "Write each word and its count to this file.")
    ] = None,
    read_vocab: Annotated[
        str | None, _file("Vocabulary", "Take the words and counts from such a file.")
    ] = None,
    output: Annotated[
        str,
        _file(
            "Output",
            "The file to write. Only .safetensors keeps all that updates and `recommend` need.",
            "--output",
            "-o",
            default=options.DEFAULT_VECTORS,
        ),
    ] = options.DEFAULT_VECTORS,
    format: Annotated[
        str | None,
        _option(
            "Output",
            "binary, text, glove, fasttext, safetensors, parquet or projector.",
            default="by the ending",
            metavar="NAME",
        ),
    ] = None,
    replicates: Annotated[
        int | None,
        _option(
            "Output",
            "For error bars: train N models on random halves, into the folder --output.",
            metavar="N",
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
        str | None,
        _file(
            "Long runs",
            "Start from these vectors (a file, a checkpoint or a published name), and update them.",
        ),
    ] = None,
    threads: options.Threads = None,
    device: Annotated[
        str,
        _option(
            "Hardware",
            "Where to train. The GPU path is experimental.",
            default="cpu",
            metavar="cpu|cuda",
        ),
    ] = "cpu",
    mpi: Annotated[
        bool, _option("Hardware", "Share the job among the ranks that mpiexec started.", "--mpi")
    ] = False,
) -> None:
    """Learn vectors from text, an event log or a graph."""
    from w2vcli.training.backends.mpi.launcher import refuse_copies
    from w2vcli.training.job import Job, run_job

    if not mpi:
        refuse_copies("add --mpi")
    leave_stdout_to_json(as_json, output, save_vocab)
    job = Job(
        corpus,
        choices,
        reading,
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
        if replicates is not None:
            return _train_replicates(job, replicates, mpi, reporter)
        if mpi:
            from w2vcli.training.mpi_job import run_mpi_job

            vectors = run_mpi_job(job, reporter)
        else:
            vectors = run_job(job, reporter)
        if vectors is not None:
            reporter.note(f"wrote {len(vectors):,} vectors of {vectors.dim} numbers to {output}")


def _train_replicates(job: "Job", count: int, mpi: bool, reporter: Reporter) -> None:
    from w2vcli.training.replicates import train_replicates

    if mpi:
        raise UsageError("--mpi cannot go with --replicates")
    if job.output == options.DEFAULT_VECTORS:
        raise UsageError("--replicates writes a folder; name it with --output")
    written = sum(1 for _ in train_replicates(job, count, reporter))
    reporter.note(f"wrote {written:,} models to {job.output}")
