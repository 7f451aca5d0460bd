"""Prints how fast and how well this machine's GPU and cores train. It needs no network."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from importlib.util import find_spec
from itertools import product
from pathlib import Path
from typing import NamedTuple

from benchmarks.grid_corpus import write_grid_corpus
from benchmarks.harness import W2V, print_line
from benchmarks.suites.scale import COUNTS
from w2vcli.system.machine import usable_cpus

SECONDS = 580  # for the whole check
MODELS = ("--cbow", "--sg", "--cbow --subwords", "--sg --hs", "--glove --window 2")
LEARNING_TESTS = Path(__file__).parents[2] / "tests/training/test_learning.py"


class Result(NamedTuple):
    words_a_second: float
    accuracy: float


@dataclass
class Check:
    corpus: Path
    questions: Path
    work: Path
    deadline: float
    failures: list[str] = field(default_factory=list)

    def run(self, *command: object) -> str:
        """The command's output. If it fails, what it said is kept for the end."""
        words = list(map(str, command))
        try:
            done = subprocess.run(
                words, capture_output=True, text=True, timeout=self.deadline - time.monotonic()
            )
        except subprocess.TimeoutExpired:
            advice = f"stopped after {SECONDS} s; give a smaller corpus, or fewer --tokens"
            sys.exit("\n".join([*self.failures, advice]))
        if done.returncode:
            self.failures.append(f"{' '.join(words)}\n{done.stdout[-3000:]}{done.stderr[-3000:]}")
        done.check_returncode()
        return done.stdout

    def train(self, options: str) -> Result:
        """The speed is that of the epochs alone, without reading and writing."""
        vectors = self.work / "vectors.bin"
        train = ("train", "--json", "--corpus", self.corpus, "-o", vectors, *options.split())
        epochs = map(json.loads, self.run(W2V, *train).splitlines())
        speed = statistics.harmonic_mean([epoch["words_per_second"] for epoch in epochs])
        scores = self.run(W2V, "evaluate", "--json", "-i", vectors, self.questions)
        return Result(speed, json.loads(scores.splitlines()[-1])["score"])

    def compare(self, model: str, variants: dict[str, str]) -> None:
        """Prints a line for each variant's options, beside the first variant."""
        first = None
        for name, options in variants.items():
            try:
                result = self.train(f"{model} {options}")
            except subprocess.CalledProcessError:
                print_line(model, name, "failed")
                continue
            first = first or result
            print_line(
                model,
                name,
                f"{result.words_a_second / 1e6:.1f}",
                f"{result.words_a_second / first.words_a_second:.1f}x",
                f"{result.accuracy:.1%}",
                f"{100 * (result.accuracy - first.accuracy):+.1f}",
            )

    def gpu(self) -> None:
        pytest = (sys.executable, "-m", "pytest", "-q", "-k", "cuda and not emulated")
        try:
            summary = self.run(*pytest, LEARNING_TESTS).splitlines()[-1]
        except subprocess.CalledProcessError:
            summary = "failed"
        print_line("learning tests", "GPU", summary)
        for model, dim in product(("--cbow", "--sg"), (100, 300)):
            devices = {"CPU": "--epochs 5", "GPU": "--epochs 5 --device cuda"}
            self.compare(f"{model} --dim {dim}", devices)

    def threads(self) -> None:
        counts = [count for count in COUNTS if count <= usable_cpus()]
        for model in MODELS:
            self.compare(model, {f"--threads {n}": f"--epochs 2 --threads {n}" for n in counts})


def describe_gpu() -> str | None:
    if not find_spec("cupy"):
        return None
    import cupy

    if not cupy.is_available():
        return None
    return str(cupy.cuda.runtime.getDeviceProperties(0)["name"].decode())


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/check-machine", description=__doc__)
    text = parser.add_mutually_exclusive_group()
    text.add_argument("--tokens", type=int, default=17_000_000, help="of the made-up corpus")
    text.add_argument(
        "--text", nargs=2, type=Path, metavar=("CORPUS", "ANALOGIES"), help="use these instead"
    )
    options = parser.parse_args()

    deadline, gpu = time.monotonic() + SECONDS, describe_gpu()
    print(
        f"{usable_cpus()} CPUs; {gpu or 'no GPU is checked, since CuPy is missing or finds none'}"
    )
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        corpus, questions = options.text or (work / "corpus.txt", work / "questions.txt")
        if not options.text:
            write_grid_corpus(options.tokens, corpus, questions)
        check = Check(corpus, questions, work, deadline)
        print_line("model", "on", "M words/s", "speed", "analogies", "points")
        if gpu:
            check.gpu()
        check.threads()
    sys.exit("\n".join(check.failures) or 0)


if __name__ == "__main__":
    main()
