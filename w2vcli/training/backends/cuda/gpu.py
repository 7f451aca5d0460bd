"""The GPU as a job's hardware. The CPU still reads the text and writes the results."""

from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType

import numpy as np

from w2vcli.corpus.sources import Source
from w2vcli.corpus.tokens import TextOptions, TokenBlock, read_tokens
from w2vcli.errors import UsageError, W2VError, option
from w2vcli.reporting import Reporter
from w2vcli.system.extras import refuse_on_windows, require_extra
from w2vcli.training.backends.cuda import kernel
from w2vcli.training.backends.cuda.corpus import DeviceCorpus
from w2vcli.training.kernels.tables import as_rows, put_rows, row_blocks
from w2vcli.training.plan import Settings
from w2vcli.training.protocols import Backend, Loss
from w2vcli.training.schedule import Chunks
from w2vcli.training.word2vec.context import context_of
from w2vcli.training.word2vec.model import Word2Vec

# Warps do not see each other's unfinished changes, so a small job gets few of them.
MOST_WARPS_A_PROCESSOR = 16
WORDS_A_WARP = 16  # of the vocabulary
CHUNKS_A_WARP = 16  # of the whole run

# The pull (see merging.py) of a window's targets on one input, at a learning rate of 1.
WINDOW_PULL = 1.2
USABLE_MEMORY = 0.8  # of what is free: a launch needs some, and so may the kernel's own stack


class Gpu:
    """An NVIDIA GPU as a job's `Hardware`."""

    def __init__(self, threads: int) -> None:
        self.threads, self.name = threads, option("device", "cuda")
        self.models = {"sg": Word2Vec, "cbow": Word2Vec}

    def check(self, settings: Settings) -> None:
        for name, is_chosen in (("hs", settings.hs), ("subwords", settings.subwords)):
            if is_chosen:
                raise UsageError(
                    f"{self.name} trains whole words with negative sampling, "
                    f"not {option(name, True)}"
                )
        refuse_on_windows(self.name, "leave it out to train on the CPU")
        try:
            self._cupy = require_extra("cupy", "cuda12", self.name)
        except W2VError as error:
            raise W2VError(f"{error}, or '.[cuda13]' if nvidia-smi shows CUDA 13") from error
        with _naming_failures(self._cupy, f"{self.name} found no usable GPU"):
            self._cupy.cuda.Device().synchronize()
        with _naming_failures(self._cupy, f"{self.name} cannot compile its kernel"):
            kernel.compile_kernel(self._cupy, settings)  # CuPy keeps the result

    def read(
        self, sources: list[Source], reading: TextOptions, reporter: Reporter
    ) -> Iterator[TokenBlock]:
        return read_tokens(sources, reading, self.threads, reporter)

    @contextmanager
    def backend(self, model: Word2Vec) -> Iterator[Backend]:
        with _naming_failures(self._cupy, "training on the GPU failed"):
            yield CudaBackend(self._cupy, model)


class CudaBackend:
    def __init__(self, cupy: ModuleType, model: Word2Vec) -> None:
        assert model.noise is not None
        settings, device = model.weights.plan, cupy.cuda.Device()
        self._cupy, self._host_tables = cupy, model.weights.tables
        self._kernel = kernel.compile_kernel(cupy, settings)

        ring = kernel.ring_bytes(settings)  # where a warp keeps its window's rows
        off_chip = ring - self._kernel.on_chip_bytes
        chunk_bytes = 4 * (int(model.schedule.bounds[1]) + 2 * model.sampler.margin)
        spare = _spare_memory(model, chunk_bytes + off_chip, device.mem_info[0])
        warps_a_processor = min(self._kernel.warps_a_processor, MOST_WARPS_A_PROCESSOR)
        warps = warp_count(model, warps_a_processor * device.attributes["MultiProcessorCount"])
        if off_chip:  # the rings may take half of the spare memory, and the corpus gets the rest
            warps = min(warps, 1 + spare // 2 // ring)
        self.width = warps
        self._rings = cupy.empty(max(1, warps * off_chip), np.uint8)
        corpus_bytes = chunk_bytes + spare - (warps - 1) * off_chip
        self._corpus = DeviceCorpus(cupy, model.corpus, model.sampler.margin, corpus_bytes)

        self._keep = cupy.asarray(model.keep)
        self._noise = cupy.asarray(model.noise.view(np.uint8)), np.uint32(len(model.noise))
        by_size = context_of(settings).by_size(np.arange(2 * settings.window + 1).clip(1))
        self._by_size = cupy.asarray(np.ascontiguousarray(by_size.T, np.float32))
        self._decays = cupy.asarray(model.decays())
        self._tables = {}
        for name, table in self._host_tables.items():
            self._tables[name] = cupy.empty(table.shape, np.float32)  # whatever the host's type
            for block in row_blocks(table):
                self._tables[name][block].set(as_rows(table)[block])
        self._holders = {name: cupy.zeros(len(t), np.int32) for name, t in self._tables.items()}
        # A word is an input to each window that it is in, but CBOW's words share one input.
        windows = model.traffic().context_words if settings.model == "sg" else 1
        self._input_pull = np.float32(WINDOW_PULL * windows)

    def train(self, chunks: Chunks) -> Loss:
        cupy, loss, pairs = self._cupy, 0.0, 0
        for tasks in self._corpus.load(chunks):
            claimed, totals = cupy.zeros(1, np.int32), cupy.zeros(2, np.float64)
            arguments = (
                *(cupy.asarray(tasks.view(np.uint8)), np.int32(len(tasks))),
                *(self._corpus.tokens, self._keep, *self._noise, self._by_size, self._decays),
                self._input_pull,
                *(self._tables["input"], self._holders["input"]),
                *(self._tables["target"], self._holders["target"]),
                *(self._rings, claimed, totals),
            )
            grid = (min(self.width, len(tasks)),)
            self._kernel.launch(
                grid, (kernel.LANES,), arguments, shared_mem=self._kernel.on_chip_bytes
            )
            more_loss, more_pairs = totals.get().tolist()  # waits for the kernel
            loss, pairs = loss + more_loss, pairs + int(more_pairs)
        return Loss(loss, pairs)

    def flush(self) -> None:
        for name, table in self._host_tables.items():
            for block in row_blocks(table):
                put_rows(table, block, self._tables[name][block].get())


def warp_count(model: Word2Vec, room: int) -> int:
    """`room` is how many the GPU runs at once."""
    chunks = (len(model.schedule.bounds) - 1) * model.schedule.epochs
    words = len(model.corpus.vocabulary)
    return max(1, min(room, words // WORDS_A_WARP, chunks // CHUNKS_A_WARP))


def _spare_memory(model: Word2Vec, working_bytes: int, free: int) -> int:
    tables = sum(4 * table.size + 8 * len(table) for table in model.weights.tables.values())
    needed, usable = tables + working_bytes, int(free * USABLE_MEMORY)
    if needed > usable:
        raise W2VError(
            f"the model needs {needed / 1e9:,.1f} GB of GPU memory and {usable / 1e9:,.1f} GB is "
            f"usable; lower {option('dim')}, raise {option('min_count')} "
            f"or set {option('max_vocab')}"
        )
    return usable - needed


@contextmanager
def _naming_failures(cupy: ModuleType, what: str) -> Iterator[None]:
    try:
        yield
    except (
        RuntimeError,
        cupy.cuda.memory.OutOfMemoryError,
        cupy.cuda.compiler.CompileException,
    ) as error:
        raise W2VError(f"{what}: {error}") from error
