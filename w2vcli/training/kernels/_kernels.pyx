"""The builds of the C kernels that this CPU can run."""

from libc.stdint cimport int64_t, uint32_t

cdef extern from "train/kernels.h" nogil:
    const W2VKernels *w2v_kernels(int rank)
    unsigned long w2v_flush_denormals()
    void w2v_restore_denormals(unsigned long mode)

TILE_INPUTS = W2V_TILE_INPUTS
TILE_TARGETS = W2V_TILE_TARGETS
GROUP = W2V_GROUP

cdef enum:
    MAX_ROWS = 256


cdef unsigned long flush_denormals() noexcept nogil:
    return w2v_flush_denormals()


cdef void restore_denormals(unsigned long mode) noexcept nogil:
    w2v_restore_denormals(mode)


cdef int point_at(float **pointers, float[:, ::1] table, rows) except -1:
    if len(rows) > MAX_ROWS:
        raise ValueError("too many rows")
    cdef int64_t index, row
    for index, row in enumerate(rows):
        pointers[index] = &table[row, 0]
    return len(rows)


cdef class Kernels:
    """One build. Training calls it from Cython; these methods let tests call it too."""

    @property
    def name(self):
        return self.calls.name.decode()

    def step_pairs(
        self, float[:, ::1] table, input_rows, target_rows, labels, int width, float rate
    ):
        cdef float *inputs[MAX_ROWS]
        cdef float *targets[MAX_ROWS]
        cdef uint32_t truths[MAX_ROWS]
        point_at(inputs, table, input_rows)
        point_at(targets, table, [*target_rows, *[0] * W2V_OVERRUN])
        for index, label in enumerate([*labels, *[0] * W2V_OVERRUN]):
            truths[index] = int(label)
        cdef W2VPairs step
        step.inputs, step.input_count = &inputs[0], len(input_rows)
        step.targets, step.target_count = &targets[0], len(target_rows)
        step.labels, step.upcoming, step.width, step.rate = &truths[0], targets[0], width, rate
        return self.calls.step_pairs(&step)

    def window_sums(
        self, float[:, :, ::1] tables, int[::1] sentence_stops, float[:, ::1] gains,
        float[::1] zeros, radius, width, is_backward,
    ):
        """`tables` holds the rows and the results, and `gains` the three kinds in their order."""
        cdef float *rows[MAX_ROWS]
        cdef float *results[MAX_ROWS]
        cdef int count = point_at(rows, tables[0], range(tables.shape[1]))
        point_at(results, tables[1], range(count))
        cdef W2VWindowSums sums = W2VWindowSums(
            &rows[0], &results[0], &sentence_stops[0], &gains[0, 0], &gains[1, 0], &gains[2, 0],
            &zeros[0], count, radius, width, is_backward,
        )
        self.calls.window_sums(&sums)

    def gather(self, float[:, ::1] table, rows, int width, int64_t mean, int64_t copy):
        cdef float *pointers[MAX_ROWS]
        cdef int count = point_at(pointers, table, rows)
        self.calls.gather(pointers, pointers, count, width, &table[mean, 0], &table[copy, 0])

    def scatter(self, float[:, ::1] table, rows, float[::1] shares, width, int mean, int copy):
        cdef float *pointers[MAX_ROWS]
        cdef int count = point_at(pointers, table, rows)
        self.calls.scatter(
            pointers, pointers, &shares[0], count, width, &table[mean, 0], &table[copy, 0]
        )

    def exchange(
        self, float[:, :, ::1] versions, float[::1] pairs, float[::1] axis, along, across
    ):
        """`versions` holds the shared rows, the thread's own, and those that it started from."""
        cdef W2VExchange rows = W2VExchange(
            &versions[0, 0, 0], &versions[1, 0, 0], &versions[2, 0, 0], &pairs[0], &axis[0],
            versions.shape[1], versions.shape[2], along, across,
        )
        self.calls.exchange(&rows)

    def fit(
        self,
        float[:, ::1] rows,
        float[:, ::1] scalars,
        int width,
        float target,
        float weight,
        float rate,
    ):
        """Row 0 of each array is the word's, and row 1 the context's."""
        return self.calls.fit(
            &rows[0, 0],
            <W2VScalars *>&scalars[0, 0],
            &rows[1, 0],
            <W2VScalars *>&scalars[1, 0],
            width,
            target,
            weight,
            rate,
        )


def available_kernels():
    """By name, fastest first."""
    cdef Kernels kernels
    found = {}
    while w2v_kernels(len(found)) != NULL:
        kernels = Kernels()
        kernels.calls = w2v_kernels(len(found))
        found[kernels.name] = kernels
    return found
