"""A whole training job: from the names of a corpus to written vectors.

`run_job` and `_learn` list the stages. The classic `word2vec` calls the public ones too.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from w2vcli.corpus.block_store import BlockStore
from w2vcli.corpus.encoded import EncodedCorpus
from w2vcli.corpus.finding import find_corpus
from w2vcli.corpus.sources import Sentences, Source, describe_sources
from w2vcli.corpus.tokens import TextOptions, TokenBlock
from w2vcli.corpus.vocabulary import Vocabulary, read_vocabulary, saving_vocabulary
from w2vcli.errors import UsageError, option
from w2vcli.files.inputs import StrPath
from w2vcli.files.outputs import COMPRESSED_ENDINGS
from w2vcli.files.room import check_room
from w2vcli.files.scratch import ScratchFile
from w2vcli.reporting import SILENT, Reporter
from w2vcli.system.threads import thread_count
from w2vcli.training import preflight, warm_start
from w2vcli.training.backends.cpu import Cpu
from w2vcli.training.backends.cuda.gpu import Gpu
from w2vcli.training.checkpoint import Checkpoint
from w2vcli.training.checkpoint_file import CheckpointFile, Resume, claim_checkpoint
from w2vcli.training.inheritance import inherited_reading, inherited_settings, with_inherited_order
from w2vcli.training.kernels.simd import chosen_kernels
from w2vcli.training.parent import Parent, load_pretrained, parent_hash, parent_name
from w2vcli.training.preparation import Preparation, Prepared, report_corpus
from w2vcli.training.protocols import Hardware, Model
from w2vcli.training.result import Origin, final_vectors
from w2vcli.training.settings import Settings, describe_run, make_settings, with_item_defaults
from w2vcli.training.trainer import Position, Trainer
from w2vcli.vectors import Vectors
from w2vcli.vectors.formats import output_format, output_paths, save_vectors
from w2vcli.vectors.formats.registry import FORMATS

DEVICES: dict[str, Callable[[int], Hardware[Any]]] = {"cpu": Cpu, "cuda": Gpu}
_ONE_THREAD = (
    "{} trains this on one thread; "
    "it uses more only for CBOW with negative sampling, on enough words and text"
)


@dataclass(frozen=True)
class Job:
    corpus: Sequence[StrPath] | Sentences
    settings: Settings = field(default_factory=make_settings)
    reading: TextOptions = field(default_factory=TextOptions)
    output: StrPath | None = None
    format: str | None = None
    save_vocab: StrPath | None = None
    read_vocab: StrPath | None = None
    checkpoint: StrPath | None = None
    resume: bool = False
    init_from: Parent | None = None
    threads: int | None = None
    device: str = "cpu"


def run_job(
    job: Job, reporter: Reporter = SILENT, hardware: Hardware[Any] | None = None
) -> Vectors:
    hardware = hardware or _own_hardware(job)
    sources = check_job(job, hardware, reporter)
    with claim_checkpoint(job.checkpoint, reporter) as checkpoint:
        vectors, vocabulary = _learn(job, sources, hardware, reporter, checkpoint)
        _write_results(job, vectors, vocabulary, reporter)
        if checkpoint:
            checkpoint.finish()
    return vectors


def _learn(
    job: Job,
    sources: list[Source],
    hardware: Hardware[Any],
    reporter: Reporter,
    checkpoint: CheckpointFile | None,
) -> tuple[Vectors, Vocabulary]:
    job, pretrained = _with_parent(job, reporter)
    if job.reading.is_event_log or (pretrained and pretrained.record and pretrained.record.events):
        job = replace(job, settings=with_item_defaults(job.settings))
    if pretrained:
        job = replace(job, settings=with_inherited_order(job.settings, pretrained))
    _check_hardware(hardware, job.settings)  # again, for what it has inherited
    settings = job.settings
    saved = None
    if checkpoint:
        saved = checkpoint.find_run(settings, job.reading.record(), pretrained, _resume(job))
    blocks, name = hardware.read(sources, job.reading, reporter), describe_sources(sources)
    with read_corpus(job, blocks, name, hardware, reporter, pretrained) as preparation:
        prepared = preparation.prepare(settings, saved)
    report_corpus(prepared, name, reporter)
    origin = _origin(job, prepared, pretrained)
    trainer = train_model(job, prepared, hardware, reporter, pretrained, checkpoint)
    if pretrained is None:
        trainer.check_learning()
    is_trained = prepared.corpus.context_counts > 0
    vectors = final_vectors(trainer.model.weights, prepared.overlap, origin, is_trained)
    return vectors, prepared.corpus.vocabulary


def check_job(job: Job, hardware: Hardware[Any], reporter: Reporter) -> list[Source]:
    """Refuses what can be refused before any work, and finds the corpus's files."""
    settings = job.settings
    _check_hardware(hardware, settings)
    chosen_kernels()
    if job.resume and job.checkpoint is None:
        raise UsageError(f"{option('resume', True)} needs {option('checkpoint', 'FILE')}")
    if job.checkpoint is not None and not _is_plain_file(job.checkpoint):
        raise UsageError(
            f"{option('checkpoint')} must be a plain, uncompressed file, not {job.checkpoint}"
        )
    outputs = [job.save_vocab, job.checkpoint]
    if job.output is not None:
        format = output_format(job.output, job.format, settings.subwords)
        outputs += output_paths(job.output, format)
    inputs = [job.read_vocab, None if isinstance(job.init_from, Vectors) else job.init_from]
    reading = None if settings.recipe == "classic" else job.reading
    return find_corpus(job.corpus, reading, outputs, inputs, reporter)


@contextmanager
def read_corpus(
    job: Job,
    blocks: Iterable[TokenBlock],
    name: str,
    hardware: Hardware[Any],
    reporter: Reporter,
    pretrained: Vectors | None = None,
) -> Iterator[Preparation]:
    """Reads the text, once. Its blocks stay on disk until the `with` block ends."""
    listed = None
    if job.read_vocab is not None:
        listed = read_vocabulary(job.read_vocab, job.settings.min_count, job.settings.max_vocab)
    with ScratchFile() as file:
        store = BlockStore(blocks, file)
        yield Preparation(store, name, listed, pretrained, hardware.threads, reporter)


def train_model(
    job: Job,
    prepared: Prepared,
    hardware: Hardware[Any],
    reporter: Reporter,
    pretrained: Vectors | None = None,
    checkpoint: CheckpointFile | None = None,
) -> Trainer:
    """Runs the epochs, once it is known that the results can be written. It closes the corpus."""
    corpus, settings, saved = prepared.corpus, prepared.settings, prepared.saved
    with corpus.file:
        sizes = _check_results(job, corpus, settings, pretrained)
        model: Model = hardware.models[settings.model](corpus, settings, hardware.threads, reporter)
        if prepared.overlap and job.init_from is not None:
            warm_start.start_from(model, prepared.overlap, parent_name(job.init_from))
        position, save = Position(), None
        if checkpoint:
            reading = job.reading.record()
            run = Checkpoint(model.weights, position, reading, prepared.digest, pretrained)
            position, save = checkpoint.start(run, saved, _resume(job)), checkpoint.save
            check_room(sizes | {checkpoint.path: checkpoint.growth()}, corpus.file)
        reporter.note(describe_run(model.weights.settings, pretrained is not None))
        with hardware.backend(model) as backend:
            if settings.repeatable and backend.width == 1 < hardware.threads:
                reporter.note(_ONE_THREAD.format(option("repeatable", True)))
            trainer = Trainer(model, backend, corpus.tokens_read, reporter, position, save)
            trainer.run()
    return trainer


def _with_parent(job: Job, reporter: Reporter) -> tuple[Job, Vectors | None]:
    """The job with all that it inherits, and the vectors that it updates, if any."""
    if job.init_from is None:
        return job, None
    pretrained, name = load_pretrained(job.init_from, reporter), parent_name(job.init_from)
    settings = inherited_settings(job.settings, pretrained, name)
    reading = inherited_reading(job.reading, pretrained, name, reporter)
    return replace(job, settings=settings, reading=reading), pretrained


def _origin(job: Job, prepared: Prepared, pretrained: Vectors | None) -> Origin | None:
    """None if the output could not keep it, since its hashes take time."""
    if job.output is not None:
        format = output_format(job.output, job.format, job.settings.subwords)
        if not FORMATS[format].keeps_record:
            return None
    parent = None
    if pretrained and job.init_from is not None:
        parent = parent_hash(job.init_from, pretrained)
    return Origin(job.reading.lowercase, job.reading.tokenize, prepared.digest, parent)


def _write_results(job: Job, vectors: Vectors, vocabulary: Vocabulary, reporter: Reporter) -> None:
    in_text = vocabulary.select(vocabulary.counts > 0)  # an update also holds old words
    with saving_vocabulary(in_text, job.save_vocab):
        if job.output is not None:
            save_vectors(vectors, job.output, job.format, reporter, threads=job.threads)


def _resume(job: Job) -> Resume:
    if not job.resume:
        return Resume.NEVER
    # With no output, the caller may have failed to save what a finished run returned.
    return Resume.ANY if job.output is None else Resume.UNFINISHED


def _own_hardware(job: Job) -> Hardware[Any]:
    if job.device not in DEVICES:
        raise UsageError(f"{option('device')} must be {' or '.join(DEVICES)}, not {job.device}")
    return DEVICES[job.device](thread_count(job.threads))


def _check_hardware(hardware: Hardware[Any], settings: Settings) -> None:
    if settings.model not in hardware.models:
        trained = " and ".join(option("model", model) for model in hardware.models)
        raise UsageError(f"{hardware.name} trains {trained}, not {option('model', settings.model)}")
    if settings.repeatable and not isinstance(hardware, Cpu):
        raise UsageError(f"{option('repeatable', True)} cannot go with {hardware.name}")
    hardware.check(settings)


def _check_results(
    job: Job, corpus: EncodedCorpus, settings: Settings, pretrained: Vectors | None
) -> dict[StrPath, int]:
    """Refuses outputs that could not be written, and returns the least size of each."""
    sizes = {}
    if (path := job.output) is not None:
        sizes[path] = preflight.check_vectors(
            path, job.format, corpus.vocabulary, settings, pretrained
        )
    if (path := job.save_vocab) is not None:
        sizes[path] = preflight.least_vocabulary_size(path, corpus.vocabulary)
    check_room(sizes, corpus.file)
    return sizes


def _is_plain_file(path: StrPath) -> bool:
    if os.fspath(path) == "-" or Path(path).suffix.lower() in COMPRESSED_ENDINGS:
        return False
    return os.path.isfile(path) or not os.path.exists(path)
