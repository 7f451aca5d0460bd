"""Keeps a process alive when a file that it has mapped is cut short.

Reading such a page raises SIGBUS. The handler here puts zeros in the mapping's place and marks it,
so that the reader runs to its end and Python can then raise an error.
"""

from libc.signal cimport SIGBUS, raise_
from libc.stdlib cimport calloc
from posix.mman cimport MAP_ANONYMOUS, MAP_FAILED, MAP_FIXED, MAP_PRIVATE, PROT_READ, mmap
from posix.signal cimport SA_SIGINFO, sigaction, sigaction_t, sigemptyset, siginfo_t

# Regions are reused and never freed, since the handler may walk the list at any moment.
cdef struct Region:
    char *start
    size_t size  # 0 while unused
    bint faulted
    Region *next

cdef Region *regions = NULL
cdef sigaction_t previous_action


cdef class FaultGuard:
    cdef Region *region

    def __cinit__(self, const unsigned char[::1] mapping):
        self.region = unused_region()
        self.region.start = <char *>&mapping[0]
        self.region.faulted = False
        self.region.size = mapping.shape[0]

    def __dealloc__(self):
        if self.region:
            self.region.size = 0

    @property
    def faulted(self):
        return self.region.faulted


cdef Region *unused_region() except NULL:
    global regions
    cdef Region *region = regions
    while region and region.size:
        region = region.next
    if region:
        return region
    region = <Region *>calloc(1, sizeof(Region))
    if not region:
        raise MemoryError
    if not regions:
        install_handler()
    region.next = regions
    regions = region
    return region


cdef void install_handler() noexcept:
    cdef sigaction_t action
    action.sa_sigaction = on_bus_error
    action.sa_flags = SA_SIGINFO
    sigemptyset(&action.sa_mask)
    sigaction(SIGBUS, &action, &previous_action)


cdef void on_bus_error(int number, siginfo_t *info, void *_context) noexcept nogil:
    cdef Region *region = regions
    cdef int flags = MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS
    while region and <size_t>(<char *>info.si_addr - region.start) >= region.size:
        region = region.next
    if region:
        region.faulted = True
        if mmap(region.start, region.size, PROT_READ, flags, -1, 0) != MAP_FAILED:
            return
    sigaction(number, &previous_action, NULL)  # the fault is not in a mapping of ours
    raise_(number)
