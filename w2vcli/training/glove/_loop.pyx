"""The Hogwild loop of GloVe: cells of the count matrix to kernel steps."""

cimport cython
from libc.stdint cimport int64_t, uint32_t, uint64_t

from w2vcli.system._files cimport read_exactly
from w2vcli.system._random cimport below, next_random
from w2vcli.training.kernels._chunks cimport Chunk, claim, scratch
from w2vcli.training.kernels._kernels cimport (
    Kernels,
    W2VKernels,
    W2VRow,
    W2VScalars,
    flush_denormals,
    restore_denormals,
)

cdef enum:
    CELLS_AHEAD = 4


cdef struct Cell:
    uint32_t row
    uint32_t column
    float log_count
    float weight


cdef struct Worker:
    Cell *cells  # (deck_cells)
    double loss
    int64_t pairs


@cython.final
cdef class GloveLoop:
    cdef const W2VKernels *kernels
    cdef float[:, ::1] records  # see model.py
    cdef int cell_file, deck_cells, dim, stride

    def __init__(self, Kernels kernels, records, int dim, int cell_file, int deck_cells):
        self.kernels, self.records, self.dim = kernels.calls, records, dim
        self.stride = (records.shape[1] - 16) // 2
        self.cell_file, self.deck_cells = cell_file, deck_cells

    def run(self, const Chunk[::1] chunks, int64_t[::1] counter):
        """Trains chunks claimed from `counter` until none is left. Returns (loss, pairs)."""
        owner = []
        cdef Worker worker = Worker(<Cell *>scratch(owner, self.deck_cells * sizeof(Cell)), 0, 0)
        cdef int64_t index
        cdef unsigned long mode = flush_denormals()
        try:
            with nogil:
                index = claim(&counter[0])
                while index < chunks.shape[0]:
                    self.train_chunk(&worker, chunks[index])
                    index = claim(&counter[0])
        finally:
            restore_denormals(mode)
        return worker.loss, worker.pairs

    cdef int train_chunk(self, Worker *worker, Chunk chunk) except -1 nogil:
        cdef Cell *cells = worker.cells
        cdef Cell cell
        cdef uint64_t random = chunk.seed
        cdef int64_t start = chunk.start
        cdef int index, other, size
        while start < chunk.stop:
            size = min(self.deck_cells, chunk.stop - start)
            read_exactly(self.cell_file, cells, size * sizeof(Cell), start * sizeof(Cell))
            for index in range(1, size):
                other = below(next_random(&random), index + 1)
                cells[index], cells[other] = cells[other], cells[index]
            for index in range(size):
                self.prefetch_record(cells[min(index + CELLS_AHEAD, size - 1)].column)
                cell = cells[index]
                self.fit(worker, cell.row, cell.column, cell, chunk.first_rate)
                if cell.row != cell.column:  # the cell stands for its mirror image too
                    self.fit(worker, cell.column, cell.row, cell, chunk.first_rate)
            start += size
        return 0

    cdef inline void prefetch_record(self, uint32_t word) noexcept nogil:
        cdef W2VRow *record = <W2VRow *>&self.records[word, 0]
        self.kernels.prefetch(&record, 1, self.records.shape[1])

    cdef inline void fit(
        self, Worker *worker, uint32_t word, uint32_t context, Cell cell, float rate
    ) noexcept nogil:
        worker.pairs += 1
        worker.loss += self.kernels.fit(
            <W2VRow *>&self.records[word, 0],
            <W2VScalars *>&self.records[word, 2 * self.stride],
            <W2VRow *>&self.records[context, self.stride],
            <W2VScalars *>&self.records[context, 2 * self.stride] + 1,
            self.dim,
            cell.log_count,
            cell.weight,
            rate,
        )
