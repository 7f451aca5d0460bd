"""What mpiexec means for a process, whether or not that uses MPI. Nothing here starts MPI."""

import os
import sys

from w2vcli.errors import UsageError

# MPICH and Intel MPI, Open MPI, MVAPICH, Slurm's srun.
SIZE_VARIABLES = ("PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "MV2_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS")


def launched_ranks() -> tuple[int, str]:
    """How many processes the launcher started, and the variable that says so."""
    for name in SIZE_VARIABLES:
        if os.environ.get(name, "").isdecimal():
            return int(os.environ[name]), name
    return 1, ""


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
