"""Runs whole processes in turn, and measures them.

A child's peak memory starts from its parent's, so nothing in this process may import numpy or
hold much data: suites prepare their inputs in subprocesses.
"""

import json
import os
import shlex
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

W2V = Path(sysconfig.get_path("scripts")) / "w2v"


def command(*words: object) -> str:
    """A shell command from its words."""
    return shlex.join(map(str, words))


def python(module: str, *arguments: object) -> str:
    """The command that runs `benchmarks.<module>`."""
    return command(sys.executable, "-m", f"benchmarks.{module}", *arguments)


def gensim_python(module: str, *arguments: object) -> str:
    """Like `python`, but in the environment that scripts/setup-gensim makes."""
    interpreter = Path(sys.prefix, "gensim", "bin", "python")
    return command(interpreter, "-m", f"benchmarks.{module}", *arguments)


@dataclass
class Run:
    """One program's way of doing a job: a shell command, run in the work folder.

    `$ROUND` counts the rounds from 0, and so gives each a seed of its own.
    """

    program: str
    command: str
    vectors: str | None = None  # the file that it writes, if that is to be scored


@dataclass
class Row:
    """A job, done by w2v (first) and by its peers."""

    name: str
    runs: Sequence[Run]
    prepare: Callable[[], object] = lambda: None  # called only if the row is chosen


@dataclass
class Bench:
    corpus: Path
    work: Path
    threads: int
    peers: dict[str, Path] = field(default_factory=dict)

    def make(self, name: str, recipe: str) -> Path:
        """The file `name` in the work folder, made by the shell command `recipe` if missing."""
        if not (self.work / name).exists():
            self.measure(recipe)
        return self.work / name

    def trained_vectors(self) -> Path:
        """Skip-gram vectors of the corpus, for the rows that read vectors."""
        train = command(W2V, "train", "--corpus", self.corpus, "--sg", "-o", "trained.bin")
        return self.make("trained.bin", train)

    def measure(self, shell_command: str, round_number: int = 0) -> tuple[float, int]:
        """Wall seconds, and the peak resident bytes of the command's largest process."""
        with tempfile.TemporaryFile() as log:
            start = time.perf_counter()
            process = subprocess.Popen(
                shell_command,
                shell=True,
                cwd=self.work,
                env=os.environ | {"ROUND": str(round_number)},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=log,
            )
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(status)
            if process.returncode:
                log.seek(0)
                sys.exit(f"failed: {shell_command}\n{log.read()[-2000:].decode(errors='replace')}")
        return seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)

    def score(self, vectors: str) -> list[float]:
        """Google analogies, WordSim-353, MEN and SimLex-999; empty if they cannot be had."""
        sets = ["google", "wordsim353", "men", "simlex999"]
        result = subprocess.run(
            [W2V, "evaluate", "--quiet", "--json", "-i", vectors, *sets],
            cwd=self.work,
            stdout=subprocess.PIPE,
        )
        lines = [] if result.returncode else result.stdout.splitlines()
        return [json.loads(line)["score"] for line in lines]

    def report(self, row: Row, rounds: int, peer_rounds: int) -> None:
        """Runs the row's programs in turn, `rounds` times over, and prints a line for each."""
        row.prepare()
        measured: list[list[tuple[float, int]]] = [[] for _ in row.runs]
        scores: list[list[list[float]]] = [[] for _ in row.runs]
        for number in range(rounds):
            for index, run in enumerate(row.runs):
                if number >= peer_rounds and str(W2V) not in run.command and index:
                    continue
                measured[index].append(self.measure(run.command, number))
                if run.vectors:
                    scores[index].append(self.score(run.vectors))
        times = [statistics.median(seconds for seconds, _ in own) for own in measured]
        for run, own, seconds, scored in zip(row.runs, measured, times, scores, strict=True):
            means = [statistics.mean(column) for column in zip(*scored, strict=False)]
            print_line(
                row.name,
                run.program,
                f"{seconds:.2f}",
                f"{seconds / times[0]:.1f}x",
                f"{max(peak for _, peak in own) / 1e6:.0f}",
                *(f"{mean:.3f}" if column else f"{mean:.1%}" for column, mean in enumerate(means)),
            )


def print_line(job: str, program: str, *figures: str) -> None:
    print(f"{job:<30}{program:<14}" + "".join(f"{figure:>10}" for figure in figures), flush=True)
