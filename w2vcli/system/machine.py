"""The CPUs and memory that this process may really use."""

import math
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from w2vcli.errors import W2VError

CGROUP_ROOT = Path("/sys/fs/cgroup")
OWN_CGROUPS = Path("/proc/self/cgroup")


def allowed_cpus() -> set[int]:
    """The numbers of the CPUs in the affinity mask, or of all where there is no such thing."""
    if hasattr(os, "sched_getaffinity"):
        return os.sched_getaffinity(0)
    return set(range(os.cpu_count() or 1))


def yield_cpu() -> None:
    """Lets another process run, without the delay of a sleep."""
    os.sched_yield()


def usable_cpus() -> int:
    """How many CPUs are allowed, capped by any container quota."""
    quotas = [
        *_cgroup_numbers("", "cpu.max"),
        *_cgroup_numbers("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us"),
    ]
    # A quota is the CPU time allowed in each period. cgroup v1 writes -1 for no limit.
    limits = [math.ceil(quota / period) for quota, period in quotas if quota > 0]
    return min([len(allowed_cpus()), *limits])


def usable_memory() -> int:
    """Bytes of physical memory, capped by any container limit."""
    limits = [
        *_cgroup_numbers("", "memory.max"),
        *_cgroup_numbers("memory", "memory.limit_in_bytes"),
    ]
    return min([_physical_memory(), *(limit for (limit,) in limits)])


def require_memory(needed: int, what: str, fix: str) -> None:
    """Refuses a job now, rather than have the kernel kill it halfway."""
    if needed > (usable := usable_memory()):
        raise W2VError(
            f"{what} needs {needed / 1e9:,.1f} GB of memory and {usable / 1e9:,.1f} GB is usable; "
            f"{fix}"
        )


def _physical_memory() -> int:
    if sys.platform == "win32":
        from w2vcli.system import win32

        return win32.physical_memory()
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def _cgroup_numbers(controller: str, *files: str) -> Iterator[list[int]]:
    """The numbers in `files`, for this process's control group and each one above it.

    `controller` is empty for cgroup v2. An unlimited group holds "max" and is skipped.
    """
    if not OWN_CGROUPS.exists():
        return
    for line in OWN_CGROUPS.read_text().splitlines():
        _, controllers, group = line.split(":", 2)
        if controller in controllers.split(","):
            own = Path(group.lstrip("/"))
            for level in (own, *own.parents):
                folder = CGROUP_ROOT / controller / level
                with suppress(OSError, ValueError):
                    text = " ".join((folder / name).read_text() for name in files)
                    yield [int(number) for number in text.split()]
