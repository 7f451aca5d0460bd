"""The builds of the C kernels that this CPU can run."""

from libc.stdint cimport int64_t, uint32_t

cdef extern from "train/kernels.h" nogil:
    const W2VKernels *w2v_float32_kernels(int rank)
    const W2VKernels *w2v_float16_kernels(int rank)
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


cdef bytes_of(table, const int64_t[:] rows):
    cdef int64_t index, count = len(table)
    for index in range(rows.shape[0]):
        if not 0 <= rows[index] < count:
            raise IndexError(rows[index])
    return table.view("uint8")


cdef W2VRow *start_of(array) except NULL:
    cdef W2VRow[::1] data = array.reshape(-1, copy=False).view("uint8")
    return &data[0]


cdef int point_at(W2VRow **pointers, table, rows) except -1:
    if len(rows) > MAX_ROWS:
        raise ValueError("too many rows")
    cdef int64_t index, row
    for index, row in enumerate(rows):
        pointers[index] = start_of(table[row])
    return len(rows)


cdef class Kernels:
    """One build. Training calls it from Cython; the methods after `write` let tests call it too."""

    @property
    def name(self):
        return self.calls.name.decode()

    def read(self, table, const int64_t[:] rows):
        """`table[rows]` as float32."""
        cdef const W2VRow[:, :] data = bytes_of(table, rows)
        import numpy as np  # only now, since --version loads this module

        numbers = np.empty((rows.shape[0], table.shape[1]), np.float32)
        cdef float[:, ::1] floats = numbers
        cdef int64_t index
        with nogil:
            for index in range(rows.shape[0]):
                self.calls.read(&data[rows[index], 0], &floats[index, 0], floats.shape[1])
        return numbers

    def write(self, table, const int64_t[:] rows, const float[:, ::1] floats):
        """`table[rows] = floats`."""
        cdef W2VRow[:, :] data = bytes_of(table, rows)
        cdef int width = table.shape[1]
        cdef int64_t index
        with nogil:
            for index in range(rows.shape[0]):
                self.calls.write(&data[rows[index], 0], &floats[index, 0], width)

    def step_pairs(self, table, input_rows, target_rows, labels, int width, float rate):
        cdef W2VRow *inputs[MAX_ROWS]
        cdef W2VRow *targets[MAX_ROWS]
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
        self, tables, int[::1] sentence_stops, float[:, ::1] gains, zeros, radius, width,
        is_backward,
    ):
        """`tables` holds the rows and the results, and `gains` the three kinds in their order."""
        cdef W2VRow *rows[MAX_ROWS]
        cdef W2VRow *results[MAX_ROWS]
        cdef int count = point_at(rows, tables[0], range(tables.shape[1]))
        point_at(results, tables[1], range(count))
        cdef W2VWindowSums sums = W2VWindowSums(
            &rows[0], &results[0], &sentence_stops[0], &gains[0, 0], &gains[1, 0], &gains[2, 0],
            start_of(zeros), count, radius, width, is_backward,
        )
        self.calls.window_sums(&sums)

    def gather(self, table, rows, int width, int64_t mean, int64_t copy):
        cdef W2VRow *pointers[MAX_ROWS]
        cdef int count = point_at(pointers, table, rows)
        self.calls.gather(
            pointers, pointers, count, width, start_of(table[mean]), start_of(table[copy])
        )

    def scatter(self, table, rows, float[::1] shares, first_keep, width, int mean, int copy):
        cdef W2VRow *pointers[MAX_ROWS]
        cdef int count = point_at(pointers, table, rows)
        self.calls.scatter(
            pointers, pointers, &shares[0], first_keep, count, width,
            start_of(table[mean]), start_of(table[copy]),
        )

    def exchange(self, versions, float[::1] pairs, float[::1] axis, along, across):
        """`versions` holds the shared rows, the thread's own, and those that it started from."""
        cdef W2VExchange rows = W2VExchange(
            start_of(versions[0]), start_of(versions[1]), start_of(versions[2]), &pairs[0],
            &axis[0], versions.shape[1], versions.shape[2], along, across,
        )
        self.calls.exchange(&rows)

    def fit(
        self,
        rows,
        float[:, ::1] scalars,
        int width,
        float target,
        float weight,
        float rate,
    ):
        """Row 0 of each array is the word's, and row 1 the context's."""
        return self.calls.fit(
            start_of(rows[0]),
            <W2VScalars *>&scalars[0, 0],
            start_of(rows[1]),
            <W2VScalars *>&scalars[1, 0],
            width,
            target,
            weight,
            rate,
        )


def available_kernels(dtype="float32"):
    """Those for tables of this type, by name, fastest first."""
    cdef Kernels kernels
    cdef bint is_float16 = dtype == "float16"
    found = {}
    while True:
        kernels = Kernels()
        kernels.calls = (w2v_float16_kernels if is_float16 else w2v_float32_kernels)(len(found))
        if kernels.calls == NULL:
            return found
        found[kernels.name] = kernels
