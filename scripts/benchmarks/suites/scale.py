"""Training on more threads, more ranks and a GPU, as far as this machine has them."""

import shutil
from collections.abc import Iterator
from dataclasses import replace
from importlib.util import find_spec
from itertools import product

from benchmarks.harness import W2V, Bench, Row, Run, command, python
from benchmarks.suites.train import Setup, gensim, pword2vec, w2v
from w2vcli.system.machine import usable_cpus

COUNTS = (1, 2, 4, 8, 16)


def rows(bench: Bench) -> Iterator[Row]:
    standard, cpus = Setup(), usable_cpus()
    cbow, alone = Setup("cbow", window=15), replace(bench, threads=1)

    def make_lines() -> None:
        bench.make("lines.txt", python("corpora", "lines", bench.corpus, "lines.txt"))

    for threads in COUNTS:
        if threads <= cpus:
            each = replace(bench, threads=threads)
            runs = [w2v(each, standard), gensim(each, standard), *pword2vec(each)]
            if threads > 1:
                runs.append(replace(w2v(alone, standard), program="1 thread"))
            yield Row(f"scale/threads-{threads}", runs, make_lines)

    # With more ranks than CPUs the times mean nothing, but the scores do.
    if (mpiexec := W2V.with_name("mpiexec")).exists():
        for setup, ranks in product((standard, cbow), COUNTS[1:]):
            rank = w2v(alone, setup, "--mpi")
            job = Run("w2v", f"{command(mpiexec, '-n', ranks)} {rank.command}", rank.vectors)
            yield Row(
                f"scale/{setup.model}-ranks-{ranks}",
                [job, replace(w2v(alone, setup), program="1 rank")],
            )

    if find_spec("cupy") and shutil.which("nvidia-smi"):
        for setup in (standard, cbow, replace(standard, dim=300), replace(cbow, dim=300)):
            on_cpus = replace(w2v(replace(bench, threads=cpus), setup), program="on the CPUs")
            on_gpu = w2v(replace(bench, threads=cpus), setup, "--device", "cuda")
            yield Row(f"scale/cuda-{setup.model}-{setup.dim}", [on_gpu, on_cpus])
