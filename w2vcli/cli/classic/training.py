"""word2vec."""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from w2vcli.analysis.clusters import cluster_words
from w2vcli.cli.classic import console
from w2vcli.cli.classic._decimals import format_rows
from w2vcli.cli.classic.console import Flag
from w2vcli.corpus.sources import describe_sources
from w2vcli.corpus.tokens import LINE_END, TokenBlock
from w2vcli.corpus.vocabulary import Vocabulary, saving_vocabulary
from w2vcli.errors import UsageError
from w2vcli.files.outputs import open_output
from w2vcli.system.machine import usable_cpus
from w2vcli.system.threads import thread_count
from w2vcli.training.backends.cpu import Cpu
from w2vcli.training.backends.mpi.launcher import refuse_copies
from w2vcli.training.choices import Choices
from w2vcli.training.job import Job, check_job, read_corpus, train_model
from w2vcli.training.planning import settle
from w2vcli.training.preparation import Prepared
from w2vcli.training.recipe import CLASSIC_CBOW, CLASSIC_SKIP_GRAM
from w2vcli.training.schedule import FINAL_RATE
from w2vcli.vectors import Vectors
from w2vcli.vectors.formats import save_vectors
from w2vcli.vectors.formats.header import format_header
from w2vcli.vectors.formats.writer import VectorWriter, words_of
from w2vcli.words import encode
from w2vcli.words.index import WordIndex

FLAGS = {
    **console.COMMON_FLAGS,
    "output": Flag(str, None, "the vectors or classes; without it, words are only counted"),
    "size": Flag(int, 100, "numbers in a vector", "dim"),
    "window": Flag(int, 5, "the farthest context word, on each side"),
    "sample": Flag(float, 1e-3, "thin out words more frequent than this; 0 keeps all"),
    "hs": Flag(int, 0, "1 adds hierarchical softmax"),
    "negative": Flag(int, 5, "noise words per example; 0 for none"),
    "threads": Flag(int, 12, "threads, though never more than there are CPUs"),
    "iter": Flag(int, 5, "passes over the corpus", "epochs"),
    "min-count": Flag(int, 5, "drop words that occur fewer times"),
    "alpha": Flag(float, None, "the first learning rate (default 0.05; 0.025 for skip-gram)"),
    "classes": Flag(int, 0, "write this many word classes in place of vectors"),
    "binary": Flag(int, 0, "1 writes the binary format"),
    "save-vocab": Flag(str, None, "write `word count` lines"),
    "read-vocab": Flag(str, None, "take the words and counts from such a file"),
    "cbow": Flag(int, 1, "0 trains skip-gram"),
}

END_TOKEN = b"</s>\n"  # the first word of every output, as a spelling


class _Log(console.Log):
    def __init__(self, flags: dict[str, Any], alpha: float, threads: int) -> None:
        super().__init__(flags["debug"], [flags["output"], flags["save-vocab"]])
        self._alpha, self._threads, self._started = alpha, threads, 0.0

    def progress(
        self, phase: str, done: int, total: int | None, unit: str, detail: str = ""
    ) -> None:
        if phase == "training" and total:
            self._started = self._started or time.monotonic()
            rate = done / self._threads / (time.monotonic() - self._started + 1e-6)
            self.say(
                2,
                f"\rAlpha: {self._alpha * max(1 - done / total, FINAL_RATE):f}  "
                f"Progress: {100 * done / total:.2f}%  Words/thread/sec: {rate / 1000:.2f}k  ",
            )


def word2vec(arguments: Sequence[str]) -> None:
    if console.wants_usage(arguments):
        return console.print_usage("word2vec", FLAGS)
    flags = console.parse_flags(FLAGS, arguments)
    refuse_copies("use `w2v train --mpi`")
    with console.errors_in_terms_of(FLAGS):
        _run(flags, _choices(flags), min(thread_count(flags["threads"]), usable_cpus()))


def _choices(flags: dict[str, Any]) -> Choices:
    if flags["classes"] < 0:
        raise UsageError(f"-classes must be 0 or more, not {flags['classes']}")
    return Choices(
        model="cbow" if flags["cbow"] else "sg",
        positions=False if flags["cbow"] else None,
        dim=flags["size"],
        window=flags["window"],
        sample=flags["sample"],
        hs=bool(flags["hs"]),
        negative=flags["negative"],
        epochs=flags["iter"],
        min_count=max(flags["min-count"], 1),
        alpha=flags["alpha"],
    )


def _run(flags: dict[str, Any], choices: Choices, threads: int) -> None:
    settings = settle(choices, recipe=CLASSIC_CBOW if flags["cbow"] else CLASSIC_SKIP_GRAM)
    log = _Log(flags, choices.alpha or settings.recipe.rate, threads)
    job = Job(
        [flags["train"]],
        choices,
        output=flags["output"],
        format="binary" if flags["binary"] else "text",
        save_vocab=flags["save-vocab"],
        read_vocab=flags["read-vocab"] or None,
    )
    hardware = Cpu(threads)
    sources = check_job(job, settings, None, hardware, log)
    log.start(flags["train"])
    lines: list[int] = []
    blocks = _with_line_ends(hardware.read(sources, job.reading, log), lines)
    name = describe_sources(sources)
    with read_corpus(job, settings, blocks, name, hardware, log) as preparation:
        words = preparation.choose_words(settings)
        counts = np.append(sum(lines), words.counts)
        log.say(1, f"Vocab size: {len(counts)}\nWords in train file: {counts.sum()}\n")
        prepared = None if job.output is None else preparation.encode(words, settings)
    vectors = None
    if prepared is not None:
        # A file of classes needs far less room than the vectors would.
        job_to_check = replace(job, output=None) if flags["classes"] else job
        vectors = _train(job_to_check, prepared, hardware, log)
    vocabulary = Vocabulary(END_TOKEN + words.packed, counts)
    with saving_vocabulary(vocabulary, job.save_vocab):
        if vectors is not None:
            _save(vectors, flags["output"], flags, log, threads)


def _with_line_ends(blocks: Iterable[TokenBlock], lines: list[int]) -> Iterator[TokenBlock]:
    """Makes the token `</s>` a line end, and adds each block's number of lines to `lines`."""
    for block in blocks:
        if (place := (b"\n" + block.packed).find(b"\n" + END_TOKEN)) >= 0:
            word = block.packed.count(b"\n", 0, place)
            block.ids[block.ids == word], block.counts[word] = LINE_END, 0
        lines.append(len(block.ids) - int(block.counts.sum()))
        yield block


def _train(job: Job, prepared: Prepared, hardware: Cpu, log: _Log) -> Vectors:
    plan, model = prepared.plan, train_model(job, prepared, hardware, log).model
    words = prepared.corpus.tokens_read * plan.epochs
    log.progress("training", words, words, "words")
    trained = model.finish(model.weights)
    del model  # frees the target table before the copy below
    # `</s>` keeps its initial weights. Zeros would give the C query tools NaN.
    untrained = np.random.default_rng(plan.seed).uniform(-0.5, 0.5, trained.dim) / trained.dim
    matrix = np.vstack([untrained, trained.matrix], dtype=np.float32)
    return Vectors(WordIndex(END_TOKEN + trained.index.packed), matrix)


def _save(vectors: Vectors, path: str, flags: dict[str, Any], log: _Log, threads: int) -> None:
    if flags["binary"] and not flags["classes"]:
        return save_vectors(vectors, path, "binary", log, threads=threads)
    with open_output(path, threads) as stream:
        if flags["classes"]:
            labels = cluster_words(vectors, min(flags["classes"], len(vectors)), seed=0)
            lines = zip(vectors.words, labels.tolist(), strict=True)
            stream.write(encode("".join(f"{word} {label}\n" for word, label in lines)))
        else:
            stream.write(format_header(vectors))
            VectorWriter(stream, path, log).write_rows(
                vectors.rows, lambda block, matrix: format_rows(words_of(vectors, block), matrix)
            )
