"""A whole training job: from the names of a corpus to written vectors."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from w2vcli.corpus.counting import count_vocabulary
from w2vcli.corpus.encoded import EncodedCorpus, encode_corpus
from w2vcli.corpus.sources import Sentences, Source, describe_sources, find_sources
from w2vcli.corpus.spool import TokenSpool
from w2vcli.corpus.tokens import Reading, read_tokens
from w2vcli.corpus.vocabulary import read_vocabulary, write_vocabulary
from w2vcli.errors import UsageError, W2VError
from w2vcli.files.inputs import StrPath, input_name
from w2vcli.files.outputs import COMPRESSED_ENDINGS, check_outputs, open_output
from w2vcli.files.scratch import ScratchFile
from w2vcli.reporting import SILENT, Reporter
from w2vcli.signals import signals_deferred
from w2vcli.threads import thread_count
from w2vcli.training import update
from w2vcli.training.checkpoint import Checkpoint, is_checkpoint, load_checkpoint, mark_finished
from w2vcli.training.cpu import CpuBackend
from w2vcli.training.models import model_class
from w2vcli.training.protocols import Weights
from w2vcli.training.settings import Settings, make_settings
from w2vcli.training.simd import chosen_kernels
from w2vcli.training.tables import row_blocks
from w2vcli.training.trainer import Position, Trainer
from w2vcli.vectors import Vectors
from w2vcli.vectors.formats import load_vectors, output_format, output_paths, save_vectors


@dataclass(frozen=True)
class Job:
    corpus: Sequence[StrPath] | Sentences
    options: dict[str, Any] = field(default_factory=dict)  # for `make_settings`
    reading: Reading = field(default_factory=Reading)
    output: StrPath | None = None
    format: str | None = None
    save_vocab: StrPath | None = None
    read_vocab: StrPath | None = None
    checkpoint: StrPath | None = None
    resume: bool = False
    init_from: StrPath | None = None
    threads: int | None = None


def run_job(job: Job, reporter: Reporter = SILENT) -> Vectors:
    settings, threads = make_settings(**job.options), thread_count(job.threads)
    sources = check_job(job, settings, reporter)
    earlier = None
    if job.init_from is not None:
        earlier = _load_earlier(job.init_from, job.options.get("dim"), reporter)
        settings = replace(settings, dim=earlier.dim)

    with ScratchFile() as file:
        corpus = read_corpus(job, sources, settings, earlier, file, reporter)
        _check_corpus(corpus, describe_sources(sources), reporter)
        model = model_class(settings)(corpus, settings, threads, reporter)
        if earlier and job.init_from is not None:
            update.start_from(model, earlier, input_name(job.init_from))
        with CpuBackend(model, threads) as backend:
            trainer = Trainer(model, backend, corpus.tokens_read, reporter)
            if (path := job.checkpoint) is not None:
                reading = asdict(job.reading)
                state = Checkpoint(model.weights, Position(), reading, corpus.digest(), earlier)
                if job.resume:
                    trainer.position = _resume(path, state, reporter)
                trainer.save = lambda position: replace(state, position=position).save(path)
            trainer.run()

    vectors = _finish(model.weights, earlier)
    with ExitStack() as outputs:
        if job.save_vocab is not None:  # replaced after the vectors, and only if they are written
            stream = outputs.enter_context(open_output(job.save_vocab))
            write_vocabulary(corpus.vocabulary, stream)
            stream.flush()
        if job.output is not None:
            save_vectors(vectors, job.output, job.format, reporter)
    if job.checkpoint is not None:
        with signals_deferred():
            mark_finished(job.checkpoint)
    return vectors


def check_job(job: Job, settings: Settings, reporter: Reporter) -> list[Source]:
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


def read_corpus(
    job: Job,
    sources: list[Source],
    settings: Settings,
    earlier: Vectors | None,
    file: ScratchFile,
    reporter: Reporter,
) -> EncodedCorpus:
    threads, name = thread_count(job.threads), describe_sources(sources)
    vocabulary = None
    if job.read_vocab is not None:
        vocabulary = read_vocabulary(job.read_vocab, settings.min_count, settings.max_vocab)
    with ScratchFile() as blocks:
        spool = TokenSpool(read_tokens(sources, job.reading, threads, reporter), blocks)
        if not spool.tokens:
            raise W2VError(f"the corpus {name} is empty")
        if vocabulary is None:
            known = update.as_vocabulary(earlier).table() if earlier else None
            vocabulary = count_vocabulary(
                spool, settings.min_count, settings.max_vocab, reporter, known
            )
        if not len(vocabulary):
            raise W2VError(
                f"no word of {name} ({spool.tokens:,} tokens) reaches "
                f"--min-count {settings.min_count}; lower it, or give more text"
            )
        return encode_corpus(spool, vocabulary, file, threads, reporter)


def _check_corpus(corpus: EncodedCorpus, name: str, reporter: Reporter) -> None:
    words = len(corpus.vocabulary)
    if words - corpus.unseen_words < 2:
        raise W2VError(
            f"fewer than two words of {name} are in the vocabulary, so there is nothing to learn; "
            "lower --min-count, or check --read-vocab"
        )
    if corpus.sentences == len(corpus):
        raise W2VError(
            f"no line of {name} has two words of the vocabulary, so there is nothing to learn\n"
            "put each sentence on one line, with spaces between its words, or lower --min-count"
        )
    if corpus.unseen_words:
        reporter.warn(
            f"{corpus.unseen_words:,} words of --read-vocab never occur in {name}, "
            "so their vectors mean nothing"
        )
    reporter.note(f"{name}: {corpus.tokens_read:,} tokens, {words:,} words in the vocabulary")


def _load_earlier(path: StrPath, dim: int | None, reporter: Reporter) -> Vectors:
    if os.path.isfile(path) and is_checkpoint(path):
        checkpoint = load_checkpoint(path)
        earlier = _finish(checkpoint.weights, checkpoint.earlier)
    else:
        earlier = load_vectors(path, reporter)
    if dim not in (None, earlier.dim):
        raise UsageError(f"--dim is {dim}, but {input_name(path)} has {earlier.dim}; leave it out")
    return earlier


def _resume(path: StrPath, run: Checkpoint, reporter: Reporter) -> Position:
    """Loads the checkpoint's weights into the run's, and returns where to go on from."""
    saved = load_checkpoint(path) if os.path.exists(path) else None
    if saved is None or saved.is_finished:
        reporter.note(f"{path} holds no unfinished run; starting afresh")
        return Position()
    if differences := saved.differences(run):
        raise W2VError(
            f"cannot resume from {path}: {'; '.join(differences)}\n"
            "repeat the interrupted command, or remove the checkpoint to start afresh"
        )
    for name, table in run.weights.tables.items():
        for block in row_blocks(table):
            table[block] = saved.weights.tables[name][block]
    epochs = run.weights.settings.epochs
    reporter.note(f"resuming from {path} after {saved.position.epoch} of {epochs} epochs")
    return saved.position


def _finish(weights: Weights, earlier: Vectors | None) -> Vectors:
    trained = model_class(weights.settings).finish(weights)
    return update.merge(earlier, trained, weights.vocabulary) if earlier else trained


def _is_plain_file(path: StrPath) -> bool:
    if os.fspath(path) == "-" or Path(path).suffix.lower() in COMPRESSED_ENDINGS:
        return False
    return os.path.isfile(path) or not os.path.exists(path)
