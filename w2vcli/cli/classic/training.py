"""word2vec."""

import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from w2vcli.analysis.clusters import cluster_words
from w2vcli.cli.classic import console
from w2vcli.cli.classic._decimals import format_rows
from w2vcli.cli.classic.console import Flag
from w2vcli.corpus.block_store import BlockStore
from w2vcli.corpus.counting import count_vocabulary
from w2vcli.corpus.encoded import EncodedCorpus, check_corpus, encode_corpus
from w2vcli.corpus.sources import describe_sources, find_sources
from w2vcli.corpus.tokens import LINE_END, TextOptions, TokenBlock, read_tokens
from w2vcli.corpus.vocabulary import Vocabulary, read_vocabulary, saving_vocabulary
from w2vcli.errors import UsageError, W2VError
from w2vcli.files.outputs import open_output
from w2vcli.files.scratch import ScratchFile
from w2vcli.system.machine import usable_cpus
from w2vcli.system.threads import thread_count
from w2vcli.training.backends.cpu import CpuBackend
from w2vcli.training.backends.mpi.launcher import refuse_copies
from w2vcli.training.schedule import FINAL_RATE
from w2vcli.training.settings import Settings, make_settings
from w2vcli.training.trainer import Trainer
from w2vcli.training.word2vec.model import Word2Vec
from w2vcli.training.word2vec.rates import model_rate
from w2vcli.vectors import Vectors
from w2vcli.vectors.formats import save_vectors
from w2vcli.vectors.formats.header import format_header
from w2vcli.vectors.formats.writer import VectorWriter, words_of
from w2vcli.vectors.word_index import WordIndex
from w2vcli.words import encode

FLAGS = {
    **console.COMMON_FLAGS,
    "output": Flag(str, None, "the vectors or classes; without it, words are only counted"),
    "size": Flag(int, 100, "numbers in a vector", "--dim"),
    "window": Flag(int, 5, "the farthest context word, on each side"),
    "sample": Flag(float, 1e-3, "thin out words more frequent than this; 0 keeps all"),
    "hs": Flag(int, 0, "1 adds hierarchical softmax"),
    "negative": Flag(int, 5, "noise words per example; 0 for none"),
    "threads": Flag(int, 12, "threads, though never more than there are CPUs"),
    "iter": Flag(int, 5, "passes over the corpus", "--epochs"),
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
        _run(flags, _settings(flags), min(thread_count(flags["threads"]), usable_cpus()))


def _settings(flags: dict[str, Any]) -> Settings:
    if flags["classes"] < 0:
        raise UsageError(f"-classes must be 0 or more, not {flags['classes']}")
    return make_settings(
        recipe="classic",
        model="cbow" if flags["cbow"] else "sg",
        dim=flags["size"],
        window=flags["window"],
        sample=flags["sample"],
        hs=bool(flags["hs"]),
        negative=flags["negative"],
        epochs=flags["iter"],
        min_count=max(flags["min-count"], 1),
        alpha=flags["alpha"],
    )


def _run(flags: dict[str, Any], settings: Settings, threads: int) -> None:
    log = _Log(flags, settings.alpha or model_rate(settings).usual, threads)
    output, save_vocab, read_vocab = flags["output"], flags["save-vocab"], flags["read-vocab"]
    sources = find_sources([flags["train"]], [output, save_vocab], [read_vocab], log)
    name = describe_sources(sources)
    log.start(flags["train"])
    listed = read_vocabulary(read_vocab, settings.min_count, None) if read_vocab else None
    with ScratchFile() as blocks, ScratchFile() as encoded:
        lines: list[int] = []
        tokens = read_tokens(sources, TextOptions(), threads, log)
        store = BlockStore(_with_line_ends(tokens, lines), blocks)
        if not store.tokens:
            raise W2VError(f"the corpus {name} is empty")
        vocabulary = listed or count_vocabulary(store, settings.min_count, None, log)
        counts = np.append(sum(lines), vocabulary.counts)
        log.say(1, f"Vocab size: {len(counts)}\nWords in train file: {counts.sum()}\n")
        if output is not None:
            corpus = encode_corpus(store, vocabulary, encoded, threads, log)
            blocks.close()
            check_corpus(corpus, name)
            vectors = _train(corpus, settings, threads, log)
    with saving_vocabulary(Vocabulary(END_TOKEN + vocabulary.spellings, counts), save_vocab):
        if output is not None:
            _save(vectors, output, flags, log)


def _with_line_ends(blocks: Iterable[TokenBlock], lines: list[int]) -> Iterator[TokenBlock]:
    """Makes the token `</s>` a line end, and adds each block's number of lines to `lines`."""
    for block in blocks:
        if (place := (b"\n" + block.spellings).find(b"\n" + END_TOKEN)) >= 0:
            word = block.spellings.count(b"\n", 0, place)
            block.ids[block.ids == word], block.counts[word] = LINE_END, 0
        lines.append(len(block.ids) - int(block.counts.sum()))
        yield block


def _train(corpus: EncodedCorpus, settings: Settings, threads: int, log: _Log) -> Vectors:
    model = Word2Vec(corpus, settings, threads, log)
    with CpuBackend(model, threads) as backend:
        Trainer(model, backend, corpus.tokens_read, log).run()
    log.progress("training", words := corpus.tokens_read * settings.epochs, words, "words")
    trained = Word2Vec.finish(model.weights)
    del model, backend  # frees the target table before the copy below
    # `</s>` keeps its initial weights. Zeros would give the C query tools NaN.
    untrained = np.random.default_rng(settings.seed).uniform(-0.5, 0.5, trained.dim) / trained.dim
    matrix = np.vstack([untrained, trained.matrix], dtype=np.float32)
    return Vectors(WordIndex(END_TOKEN + trained.index.packed), matrix)


def _save(vectors: Vectors, path: str, flags: dict[str, Any], log: _Log) -> None:
    if flags["binary"] and not flags["classes"]:
        return save_vectors(vectors, path, "binary", log)
    with open_output(path) as stream:
        if flags["classes"]:
            labels = cluster_words(vectors, min(flags["classes"], len(vectors)), Settings.seed)
            lines = zip(vectors.words, labels.tolist(), strict=True)
            stream.write(encode("".join(f"{word} {label}\n" for word, label in lines)))
        else:
            stream.write(format_header(vectors))
            VectorWriter(stream, path, log).write_rows(
                vectors.rows, lambda block, matrix: format_rows(words_of(vectors, block), matrix)
            )
