"""A training job that the ranks of an MPI run share."""

from w2vcli.errors import UsageError
from w2vcli.reporting import SILENT, Reporter
from w2vcli.system.threads import thread_count
from w2vcli.training.backends.mpi.cluster import Cluster
from w2vcli.training.backends.mpi.follower import Follower
from w2vcli.training.backends.mpi.world import LEADER, World
from w2vcli.training.job import Job, run_job
from w2vcli.vectors import Vectors


def run_mpi_job(job: Job, reporter: Reporter = SILENT) -> Vectors | None:
    """Every rank calls this, once. Only the leader reports, writes and gets the vectors.

    If it raises, other ranks may still be waiting: call `abort_other_ranks` before exiting.
    """
    if job.device != "cpu":
        raise UsageError(f"--mpi trains on CPUs; it cannot go with --device {job.device}")
    world = World()
    threads = world.own_cpus if job.threads is None else thread_count(job.threads)
    if world.rank != LEADER:
        Follower(world, threads).serve()
        world.leave()
        return None
    cluster = Cluster(world, threads)
    try:
        return run_job(job, reporter, cluster)
    finally:
        cluster.dismiss()
