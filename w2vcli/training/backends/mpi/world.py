"""The job's ranks, and messages between them.

MPI's own waits spin and ignore signals, which starves ranks that share a CPU. These ones poll.
"""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2vcli.errors import W2VError
from w2vcli.system.extras import refuse_on_windows, require_extra
from w2vcli.system.machine import allowed_cpus, usable_cpus, yield_cpu
from w2vcli.training.backends.mpi._changes import add_parts
from w2vcli.training.backends.mpi.launcher import launched_ranks

LEADER = 0
_EAGER_SECONDS = 0.0002  # a wait only yields its CPU for this long, and then sleeps
_IDLE_SLEEP = 0.002  # at most, while another rank works
_TRANSFER_SLEEP = 0.0001  # at most, since data moves only when it is polled for
_PIECE_BYTES = 16 << 20


class World:
    def __init__(self) -> None:
        refuse_on_windows("--mpi", "leave it out to train on this machine's cores")
        # Only this thread calls MPI. Asking for more turns off UCX in some builds.
        require_extra("mpi4py", "mpi", "--mpi").rc.thread_level = "funneled"
        try:
            self._mpi = require_extra("mpi4py.MPI", "mpi", "--mpi")
        except RuntimeError as error:
            raise W2VError(
                f"--mpi needs an MPI library, such as `pip install mpich` gives: {error}"
            ) from error
        self._ranks = self._mpi.COMM_WORLD
        self.rank: int = self._ranks.rank
        self.size: int = self._ranks.size
        self.others = range(LEADER + 1, self.size)
        if (launched := launched_ranks()[0]) > self.size:
            raise W2VError(
                f"{launched} ranks were started, but MPI joined only {self.size}; "
                "use the mpiexec of the MPI library that mpi4py loads"
            )
        host = self._mpi.Get_processor_name()
        cpus = allowed_cpus()
        on_host = [theirs for name, theirs in self._ranks.allgather((host, cpus)) if name == host]
        self.ranks_on_host = len(on_host)
        # A launcher that binds ranks to CPUs has divided them already.
        self.own_cpus = max(1, usable_cpus() // sum(bool(cpus & theirs) for theirs in on_host))

    def send(self, message: object, *ranks: int) -> None:
        requests = [self._ranks.isend(message, rank) for rank in ranks]
        _wait(lambda: self._mpi.Request.Testall(requests), _TRANSFER_SLEEP)

    def receive(self, rank: int) -> Any:
        _wait(lambda: self._ranks.iprobe(rank))
        return self._ranks.recv(source=rank)

    def broadcast(self, array: NDArray[Any]) -> None:
        """Every rank's array becomes the leader's."""
        data = array.reshape(-1).view(np.uint8)
        for start in range(0, len(data), _PIECE_BYTES):
            _wait(
                self._ranks.Ibcast(data[start : start + _PIECE_BYTES], LEADER).Test, _TRANSFER_SLEEP
            )

    def add_up(self, array: NDArray[np.uint16]) -> None:
        """Every rank's array of bfloat16 becomes the sum of all.

        MPI cannot add that type, so each rank adds up one part, and hands the result to the rest.
        """
        numbers = array.reshape(-1)
        sizes = [len(part) for part in np.array_split(numbers, self.size)]
        parts = np.empty((self.size, sizes[self.rank]), np.uint16)
        _wait(self._ranks.Ialltoallv([numbers, sizes], parts).Test, _TRANSFER_SLEEP)
        total = add_parts(parts)
        _wait(self._ranks.Iallgatherv(total, [numbers, sizes]).Test, _TRANSFER_SLEEP)

    def meet(self) -> None:
        """Waits for every rank to come here."""
        _wait(self._ranks.Ibarrier().Test)

    def leave(self) -> None:
        """After this, an exit disturbs no other rank."""
        self.meet()
        self._mpi.Finalize()


def _wait(is_over: Callable[[], bool], longest_sleep: float = _IDLE_SLEEP) -> None:
    started = time.monotonic()
    while not is_over():
        waited = time.monotonic() - started
        if waited < _EAGER_SECONDS:
            yield_cpu()
        else:
            time.sleep(min(waited / 8, longest_sleep))
