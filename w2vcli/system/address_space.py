"""The room under `ulimit -v`, which is how some clusters limit a job's memory."""

import sys
from pathlib import Path


def spare_address_space() -> int:
    """How many more bytes this process may map. Only Linux enforces the limit."""
    if sys.platform != "linux":
        return sys.maxsize
    import resource

    limit, _ = resource.getrlimit(resource.RLIMIT_AS)
    if limit == resource.RLIM_INFINITY:
        return sys.maxsize
    pages = int(Path("/proc/self/statm").read_text().split()[0])
    return max(0, limit - pages * resource.getpagesize())
