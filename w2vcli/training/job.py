"""A whole training job: from the names of a corpus to written vectors.

`run_job` and `learn` list the stages. The classic `word2vec` calls the public ones too.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from w2vcli.corpus.encoded import CountedCorpus
from w2vcli.corpus.finding import EVERY_KIND, find_corpus
from w2vcli.corpus.sources import Sentences, Source, describe_sources
from w2vcli.corpus.tokens import TextOptions, TokenBlock
from w2vcli.corpus.vocabulary import Vocabulary, read_vocabulary, saving_vocabulary
from w2vcli.errors import UsageError, option
from w2vcli.files.inputs import StrPath
from w2vcli.files.outputs import COMPRESSED_ENDINGS, check_outputs
from w2vcli.files.room import check_room
from w2vcli.reporting import SILENT, Reporter
from w2vcli.system.streams import is_stream
from w2vcli.system.threads import thread_count
from w2vcli.training import preflight
from w2vcli.training.backends.cpu import Cpu
from w2vcli.training.backends.cuda.gpu import Gpu
from w2vcli.training.backends.repeatable import RepeatableCpu
from w2vcli.training.checkpoint import Checkpoint
from w2vcli.training.checkpoint_file import CheckpointFile, Resume, claim_checkpoint
from w2vcli.training.choices import Choices
from w2vcli.training.kernels.simd import chosen_kernels
from w2vcli.training.pairs.counting import count_pairs
from w2vcli.training.parent_file import load_parent, parent_hash
from w2vcli.training.plan import Settings
from w2vcli.training.planning import describe_plan, minimum_count, settle
from w2vcli.training.preparation import Preparation, Prepared, report_corpus
from w2vcli.training.protocols import Hardware, Model
from w2vcli.training.recipe import Recipe
from w2vcli.training.result import Origin, final_vectors
from w2vcli.training.trainer import Position, Trainer
from w2vcli.training.update.inheritance import inherited_reading
from w2vcli.training.update.parent import Parent
from w2vcli.training.update.start import starting_tables
from w2vcli.vectors import Vectors
from w2vcli.vectors.formats import output_format, output_paths, safetensors, save_vectors
from w2vcli.vectors.formats.registry import FORMATS
from w2vcli.vectors.pairs import Pairs

DEVICES: dict[str, Callable[[int], Hardware[Any]]] = {"cpu": Cpu, "cuda": Gpu}


@dataclass(frozen=True)
class Job:
    corpus: Sequence[StrPath] | Sentences
    choices: Choices = field(default_factory=Choices)
    reading: TextOptions = field(default_factory=TextOptions)
    output: StrPath | None = None
    format: str | None = None
    save_vocab: StrPath | None = None
    read_vocab: StrPath | None = None
    checkpoint: StrPath | None = None
    resume: bool = False
    init_from: StrPath | Vectors | None = None
    threads: int | None = None
    device: str = "cpu"
    recipe: Recipe | None = None  # in place of the model's own


def run_job(
    job: Job, reporter: Reporter = SILENT, hardware: Hardware[Any] | None = None
) -> Vectors:
    hardware = hardware or own_hardware(job, reporter)
    parent = None
    if job.init_from is not None:
        if not isinstance(job.init_from, Vectors):  # a large parent takes long to load
            check_outputs([job.output], [job.init_from])
        parent = load_parent(job.init_from, reporter)
        job = replace(job, reading=inherited_reading(job.reading, parent, reporter))
    is_graph = job.reading.graph is not None
    settings = settle(job.choices, parent, job.reading.is_event_log, job.recipe, is_graph)
    job = replace(job, reading=job.reading.with_seed(settings.seed))
    sources = check_job(job, settings, job.reading, hardware, reporter)
    if settings.is_for_events and not _keeps_record(job, settings):
        reporter.note(
            f"{job.output} will hold only vectors; for `w2v recommend`, train with "
            f"{option('output', 'items.safetensors')} instead"
        )
    with claim_checkpoint(job.checkpoint, reporter) as checkpoint:
        may_join = job.reading.file_unit is None and not job.reading.is_table
        if may_join and job.resume and checkpoint and checkpoint.waits_on_lines():
            job = replace(job, reading=replace(job.reading, unit="line"))
        blocks, name = hardware.read(sources, job.reading, reporter), describe_sources(sources)
        vectors = learn(job, settings, blocks, name, hardware, reporter, parent, checkpoint)
        if checkpoint:
            checkpoint.finish()
    return vectors


def learn(
    job: Job,
    settings: Settings,
    blocks: Iterable[TokenBlock],
    name: str,
    hardware: Hardware[Any],
    reporter: Reporter,
    parent: Parent | None = None,
    checkpoint: CheckpointFile | None = None,
) -> Vectors:
    """From the tokens of a job that has been checked to its written vectors."""
    with read_corpus(job, settings, blocks, name, hardware, reporter, parent) as preparation:
        prepared, saved = _prepare(job, settings, preparation, checkpoint)
    report_corpus(prepared, name, reporter)
    origin = _origin(job, prepared, parent)
    pairs = None
    if settings.is_for_events and (origin or checkpoint):
        pairs = count_pairs(prepared.corpus, prepared.overlap, hardware.threads, reporter)
    trainer = train_model(job, prepared, hardware, reporter, checkpoint, saved, pairs)
    if parent is None:
        trainer.check_learning()
    vectors = final_vectors(
        trainer.model.weights, prepared.overlap, origin, pairs, prepared.is_trained
    )
    del trainer  # frees all but the tables
    _write_results(job, vectors, prepared.corpus.vocabulary, reporter)
    return vectors


def check_job(
    job: Job,
    settings: Settings,
    reading: TextOptions | None,
    hardware: Hardware[Any],
    reporter: Reporter,
) -> list[Source]:
    """Refuses what can be refused before the text is read, and finds the corpus's files.

    With no `reading`, every file is taken for plain text.
    """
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
    return find_corpus(job.corpus, reading, outputs, inputs, reporter, EVERY_KIND)


@contextmanager
def read_corpus(
    job: Job,
    settings: Settings,
    blocks: Iterable[TokenBlock],
    name: str,
    hardware: Hardware[Any],
    reporter: Reporter,
    parent: Parent | None = None,
) -> Iterator[Preparation]:
    """Reads the text, once. It can be encoded until the `with` block ends."""
    listed = None
    if job.read_vocab is not None:
        listed = read_vocabulary(job.read_vocab, minimum_count(settings), settings.max_vocab)
    with closing(CountedCorpus(blocks)) as text:
        yield Preparation(text, name, listed, parent, hardware.threads, reporter)


def _prepare(
    job: Job, settings: Settings, preparation: Preparation, checkpoint: CheckpointFile | None
) -> tuple[Prepared, Checkpoint | None]:
    """A saved run of this command and this corpus goes on by its own plan, and is returned too."""
    saved = checkpoint.load() if checkpoint else None
    if checkpoint is None or saved is None:
        return preparation.prepare(settings), None
    is_retuned = preparation.needs_own_words(saved.weights, settings)
    fresh = preparation.prepare(settings, keep=is_retuned)
    parent = preparation.parent.vectors if preparation.parent else None
    may_resume = checkpoint.may_resume(
        saved, fresh.plan, job.reading.record(), parent, _resume(job)
    )
    if not may_resume or saved.weights.tokens != fresh.corpus.tokens_read:
        return fresh, None
    plan = saved.weights.plan
    resumed = preparation.prepare(plan) if is_retuned else replace(fresh, plan=plan)
    return (resumed, saved) if resumed.digest == saved.corpus_digest else (fresh, None)


def train_model(
    job: Job,
    prepared: Prepared,
    hardware: Hardware[Any],
    reporter: Reporter,
    checkpoint: CheckpointFile | None = None,
    saved: Checkpoint | None = None,
    pairs: Pairs | None = None,
) -> Trainer:
    """Runs the epochs, once it is known that the results can be written. It closes the corpus."""
    corpus, plan, overlap = prepared.corpus, prepared.plan, prepared.overlap
    with corpus.file:
        sizes = _check_results(job, prepared)
        start = starting_tables(overlap, plan) if overlap else None
        model: Model = hardware.models[plan.model](corpus, plan, hardware.threads, reporter, start)
        position, save = Position(), None
        if checkpoint:
            parent_file = safetensors.to_bytes(overlap.parent.vectors) if overlap else None
            reading = job.reading.record()
            run = Checkpoint(
                model.weights,
                position,
                reading,
                prepared.digest,
                parent_file,
                pairs=pairs,
                is_trained=prepared.is_trained,
            )
            position, save = checkpoint.start(run, saved, _resume(job)), checkpoint.save
            check_room(sizes | {checkpoint.path: checkpoint.growth()}, corpus.file)
        reporter.note(describe_plan(plan))
        with hardware.backend(model) as backend:
            trainer = Trainer(model, backend, corpus.tokens_read, reporter, position, save)
            trainer.run()
    return trainer


def _origin(job: Job, prepared: Prepared, parent: Parent | None) -> Origin | None:
    """None if the output could not keep it, since its hashes take time."""
    if not _keeps_record(job, prepared.plan):
        return None
    ancestry = None
    if parent and job.init_from is not None:
        ancestry = parent_hash(job.init_from, parent)
    return Origin(job.reading.lowercase, job.reading.tokenize, prepared.digest, ancestry)


def _keeps_record(job: Job, settings: Settings) -> bool:
    if job.output is None:
        return True
    return FORMATS[output_format(job.output, job.format, settings.subwords)].keeps_record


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


def own_hardware(job: Job, reporter: Reporter) -> Hardware[Any]:
    if job.device not in DEVICES:
        raise UsageError(f"{option('device')} must be {' or '.join(DEVICES)}, not {job.device}")
    if job.choices.repeatable and job.device == "cpu":
        return RepeatableCpu(thread_count(job.threads), reporter)
    return DEVICES[job.device](thread_count(job.threads))


def _check_hardware(hardware: Hardware[Any], settings: Settings) -> None:
    if settings.model not in hardware.models:
        trained = " and ".join(option("model", model) for model in hardware.models)
        raise UsageError(f"{hardware.name} trains {trained}, not {option('model', settings.model)}")
    if settings.repeatable and not isinstance(hardware, RepeatableCpu):
        raise UsageError(f"{option('repeatable', True)} cannot go with {hardware.name}")
    hardware.check(settings)


def _check_results(job: Job, prepared: Prepared) -> dict[StrPath, int]:
    """Refuses outputs that could not be written, and returns the least size of each."""
    corpus, sizes = prepared.corpus, {}
    if (path := job.output) is not None:
        sizes[path] = preflight.check_vectors(
            path, job.format, corpus.vocabulary, prepared.plan, prepared.overlap
        )
    if (path := job.save_vocab) is not None:
        sizes[path] = preflight.least_vocabulary_size(path, corpus.vocabulary)
    check_room(sizes, corpus.file)
    return sizes


def _is_plain_file(path: StrPath) -> bool:
    return not is_stream(path) and Path(path).suffix.lower() not in COMPRESSED_ENDINGS
