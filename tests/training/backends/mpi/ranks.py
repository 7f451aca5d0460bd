"""Starts real MPI jobs on this machine. As a program, it is a job that serves many tests."""

import os
import pickle
import subprocess
import sys
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.support import W2V, Recorder
from w2vcli.errors import W2VError
from w2vcli.training.backends.mpi.world import World
from w2vcli.training.mpi_job import run_mpi_job

MPIEXEC = Path(os.environ.get("W2V_TEST_MPIEXEC") or Path(W2V).with_name("mpiexec")).resolve()
needs_mpi = pytest.mark.skipif(
    not (MPIEXEC.exists() and find_spec("mpi4py")), reason="needs mpi4py and the mpich wheel"
)


def start(*arguments, **options):
    environment = {
        "MPI4PY_LIBMPI": str(MPIEXEC.parents[1] / "lib"),  # the library that goes with it
        "MPIEXEC_TIMEOUT": "900",  # one job serves a whole file of tests
        "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",  # Open MPI's, for few CPUs
    }
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [MPIEXEC, *map(str, arguments)]
    return subprocess.Popen(command, env=os.environ | environment, text=True, **pipes | options)


@contextmanager
def served_jobs(ranks):
    """Gives a function like `run_job`, that runs on ranks which start only once."""

    def run(job, reporter):
        Path("job.pickle").write_bytes(pickle.dumps(job))
        print(os.getcwd(), file=server.stdin, flush=True)
        assert server.stdout.readline() == "done\n"
        error, heard = pickle.loads(Path("result.pickle").read_bytes())
        vars(reporter).update(heard)
        if error:
            raise error

    root = Path(__file__).parents[4]
    with start("-n", ranks, sys.executable, "-m", __name__, cwd=root, stderr=None) as server:
        yield run


def serve():
    world = World()
    World.leave = lambda _: None
    while True:
        if world.rank == 0:
            world.send(folder := sys.stdin.readline().strip(), *world.others)
        else:
            folder = world.receive(0)
        if not folder:
            return
        os.chdir(folder)
        error, reporter = None, Recorder()
        try:
            run_mpi_job(pickle.loads(Path("job.pickle").read_bytes()), reporter)
        except W2VError as raised:
            error = raised
        if world.rank == 0:
            Path("result.pickle").write_bytes(pickle.dumps((error, vars(reporter))))
            print("done", flush=True)


if __name__ == "__main__":
    serve()
