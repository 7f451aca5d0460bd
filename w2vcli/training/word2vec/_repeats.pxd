# CBOW's input rows get all the changes of a span, or of a batch, at once. Changes that have not
# seen each other would overshoot together, so each counts for less the more of them a row gets.

from libc.stdint cimport uint32_t
from libc.string cimport memset

from w2vcli.training.kernels._chunks cimport scratch


cdef struct Repeats:
    float *counts  # (slots) how many changes the rows of each slot are about to get
    uint32_t mask  # a row's slot is its low bits
    float pull  # of one change


cdef inline int allocate_repeats(
    Repeats *repeats, int spans, bint has_subwords, list owner
) except -1:
    """`spans` is a power of two. They get so many slots that their rows seldom share one."""
    cdef uint32_t slots = spans << (15 if has_subwords else 12)
    repeats.counts, repeats.mask = <float *>scratch(owner, slots * sizeof(float)), slots - 1
    return 0


cdef inline void reset_repeats(Repeats *repeats, float pull) noexcept nogil:
    memset(repeats.counts, 0, (repeats.mask + 1) * sizeof(float))
    repeats.pull = pull


cdef inline void count_changes(Repeats repeats, uint32_t row, float changes) noexcept nogil:
    repeats.counts[row & repeats.mask] += changes


cdef inline float repeat_share(Repeats repeats, uint32_t row) noexcept nogil:
    """How much of each of its changes a row gets.

    This is the rule of merging.py, (1 - exp(-pull)) / pull, in a form that is quicker to work out.
    """
    cdef float one = 1  # a plain 1 would make the arithmetic double
    cdef float others = max(repeats.counts[row & repeats.mask] - one, <float>0)
    return one / (one + <float>0.5 * repeats.pull * others)
