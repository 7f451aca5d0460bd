"""What mpiexec means for a process, whether or not that uses MPI. Nothing here starts MPI."""

import os
import sys

from w2vcli.errors import UsageError
from w2vcli.system.streams import is_open

# The variables that hold the number of ranks, and a process's own.
LAUNCHERS = (
    ("PMI_SIZE", "PMI_RANK"),  # MPICH and Intel MPI
    ("OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"),
    ("MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_RANK"),
    ("SLURM_STEP_NUM_TASKS", "SLURM_PROCID"),
)


def launched_ranks() -> tuple[int, str]:
    """How many processes the launcher started, and the variable that says so."""
    for size, rank in LAUNCHERS:
        if os.environ.get(size, "").isdecimal() and _is_rank(rank):
            return int(os.environ[size]), size
    return 1, ""


def _is_rank(variable: str) -> bool:
    """Whether this process is a rank, and has not just inherited one's variables."""
    if variable not in os.environ:
        return False
    if os.environ[variable] == "0" and "SLURM_PTY_PORT" in os.environ:
        return False  # `srun --pty` gives a shell to task 0 alone
    if variable == "PMI_RANK" and "PMI_FD" in os.environ:  # a rank's line to its launcher
        return os.environ["PMI_FD"].isdecimal() and is_open(int(os.environ["PMI_FD"]))
    return True


def refuse_copies(fix: str) -> None:
    ranks, variable = launched_ranks()
    if ranks > 1:
        raise UsageError(
            f"this is one of {ranks} ranks, and each would do the whole job; {fix}\n"
            f"if they are separate jobs, unset {variable}"
        )


def abort_other_ranks(status: int) -> None:
    """Makes this process's exit end the whole job, if other ranks may be waiting for it."""
    mpi = sys.modules.get("mpi4py.MPI")
    if mpi and not mpi.Is_finalized():
        from mpi4py.run import set_abort_status

        set_abort_status(status)
