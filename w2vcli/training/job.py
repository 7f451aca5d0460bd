"""A whole training job: from the names of a corpus to written vectors."""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

import numpy as np

from w2vcli.corpus.block_store import BlockStore
from w2vcli.corpus.encoded import EncodedCorpus
from w2vcli.corpus.sources import Sentences, Source, describe_sources, find_sources
from w2vcli.corpus.tokens import TextOptions
from w2vcli.corpus.vocabulary import Vocabulary, read_vocabulary, saving_vocabulary
from w2vcli.errors import UsageError
from w2vcli.files.inputs import StrPath, input_name
from w2vcli.files.outputs import COMPRESSED_ENDINGS, check_outputs
from w2vcli.files.room import check_room
from w2vcli.files.scratch import ScratchFile
from w2vcli.reporting import SILENT, Reporter
from w2vcli.system.threads import thread_count
from w2vcli.training import preflight, warm_start
from w2vcli.training.backends.cpu import Cpu
from w2vcli.training.backends.cuda.gpu import Gpu
from w2vcli.training.checkpoint import Checkpoint
from w2vcli.training.checkpoint_file import CheckpointFile, Resume, claim_checkpoint
from w2vcli.training.kernels.simd import chosen_kernels
from w2vcli.training.models import model_class
from w2vcli.training.preparation import Preparation, Prepared, report_corpus
from w2vcli.training.resuming import final_vectors, load_pretrained
from w2vcli.training.settings import Settings, describe_run, make_settings
from w2vcli.training.trainer import Position, Trainer
from w2vcli.vectors import Vectors
from w2vcli.vectors.formats import output_format, output_paths, save_vectors

DEVICES = {"cpu": Cpu, "cuda": Gpu}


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
    init_from: StrPath | None = None
    threads: int | None = None
    device: str = "cpu"


def run_job(job: Job, reporter: Reporter = SILENT, hardware: Cpu | None = None) -> Vectors:
    settings = job.settings
    hardware = hardware or _own_hardware(job)
    hardware.check(settings)
    sources = _check_job(job, settings, reporter)
    with claim_checkpoint(job.checkpoint, reporter) as checkpoint:
        vectors, vocabulary = _learn(job, sources, settings, checkpoint, hardware, reporter)
        with saving_vocabulary(vocabulary, job.save_vocab):
            if job.output is not None:
                save_vectors(vectors, job.output, job.format, reporter)
        if checkpoint:
            checkpoint.finish()
    return vectors


def _learn(
    job: Job,
    sources: list[Source],
    settings: Settings,
    checkpoint: CheckpointFile | None,
    hardware: Cpu,
    reporter: Reporter,
) -> tuple[Vectors, Vocabulary]:
    pretrained = None
    if job.init_from is not None:
        dim = settings.dim if "dim" in settings.given else None
        pretrained = load_pretrained(job.init_from, dim, reporter)
        settings = replace(settings, dim=pretrained.dim)

    reading, resume, name = asdict(job.reading), _resume(job), describe_sources(sources)
    saved = checkpoint.find_run(settings, reading, pretrained, resume) if checkpoint else None
    prepared, saved = _read_corpus(job, sources, settings, saved, pretrained, hardware, reporter)
    corpus, settings = prepared.corpus, prepared.settings

    with corpus.file:
        report_corpus(prepared, name, reporter)
        sizes = _check_results(job, corpus, settings, pretrained)
        model = model_class(settings)(corpus, settings, hardware.threads, reporter)
        if pretrained and job.init_from is not None:
            warm_start.start_from(model, pretrained, input_name(job.init_from))
        position, save = Position(), None
        if checkpoint:
            digest = saved.corpus_digest if saved else corpus.digest()
            run = Checkpoint(model.weights, position, reading, digest, pretrained)
            position, save = checkpoint.start(run, saved, resume), checkpoint.save
            check_room(sizes | {checkpoint.path: checkpoint.growth()}, corpus.file)
        reporter.note(describe_run(model.weights.settings, pretrained is not None))
        with hardware.backend(model) as backend:
            trainer = Trainer(model, backend, corpus.tokens_read, reporter, position, save)
            trainer.run()
    if pretrained is None:
        trainer.check_learning()
    vectors = final_vectors(model.weights, pretrained)
    if pretrained is None and not settings.subwords:
        vectors = _zero_untrained(vectors, corpus)
    return vectors, corpus.vocabulary.select(corpus.vocabulary.counts > 0)


def _zero_untrained(vectors: Vectors, corpus: EncodedCorpus) -> Vectors:
    """Words of --read-vocab keep their rows, but must not pass for each other's neighbours."""
    if corpus.context_counts.all():
        return vectors
    return Vectors(vectors.index, np.where(corpus.context_counts[:, None] > 0, vectors.matrix, 0))


def _resume(job: Job) -> Resume:
    if not job.resume:
        return Resume.NEVER
    # With no output, the caller may have failed to save what a finished run returned.
    return Resume.ANY if job.output is None else Resume.UNFINISHED


def _own_hardware(job: Job) -> Cpu:
    if job.device not in DEVICES:
        raise UsageError(f"--device must be {' or '.join(DEVICES)}, not {job.device}")
    return DEVICES[job.device](thread_count(job.threads))


def _check_job(job: Job, settings: Settings, reporter: Reporter) -> list[Source]:
    """Refuses what can be refused before any work, and finds the corpus's files."""
    chosen_kernels()
    if job.resume and job.checkpoint is None:
        raise UsageError("--resume needs --checkpoint FILE")
    if job.checkpoint is not None and not _is_plain_file(job.checkpoint):
        raise UsageError(f"--checkpoint must be a plain, uncompressed file, not {job.checkpoint}")
    if job.init_from is not None and settings.subwords:
        raise UsageError("--init-from updates word vectors only; it cannot go with --subwords")
    outputs = [job.save_vocab, job.checkpoint]
    if job.output is not None:
        format = output_format(job.output, job.format, settings.subwords)
        outputs += output_paths(job.output, format)
    inputs = [job.read_vocab, job.init_from]
    if isinstance(job.corpus, Sentences):
        check_outputs(outputs, inputs)
        return [job.corpus]
    return find_sources(job.corpus, outputs, inputs, reporter)


def _read_corpus(
    job: Job,
    sources: list[Source],
    settings: Settings,
    saved: Checkpoint | None,
    pretrained: Vectors | None,
    hardware: Cpu,
    reporter: Reporter,
) -> tuple[Prepared, Checkpoint | None]:
    """The corpus under the saved run's settings if it is that run's, and else under the job's."""
    listed = None
    if job.read_vocab is not None:
        listed = read_vocabulary(job.read_vocab, settings.min_count, settings.max_vocab)
    with ScratchFile() as blocks:
        store = BlockStore(hardware.read(sources, job.reading, reporter), blocks)
        name = describe_sources(sources)
        preparation = Preparation(store, name, listed, pretrained, hardware.threads, reporter)
        if saved and saved.weights.tokens == store.tokens:
            prepared = preparation.prepare(saved.weights.settings, is_resolved=True)
            if prepared.corpus.digest() == saved.corpus_digest:
                return prepared, saved
            prepared.corpus.file.close()
        return preparation.prepare(settings), None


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
