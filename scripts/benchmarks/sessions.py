"""How well an item's nearest neighbours predict the item that follows it in unseen sessions.

Every tenth session is held out. A hit is a next item among the ten that `w2v distance` lists.
Steps to the same item, and from or to one too rare to have a vector, are not counted.
"""

import argparse
import json
import os
import statistics
import tempfile
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path

from benchmarks.harness import W2V, Bench, Run, command, print_line, python
from w2vcli.training.word2vec.sampling import STANDARD_SAMPLE

TOP = 10
MIN_COUNT = 5  # the default of every program here

Step = tuple[str, str]


def split(bench: Bench) -> tuple[list[str], list[Step]]:
    """Writes train.txt. Returns its items, commonest first, and the held-out steps."""
    sessions = [line.split() for line in bench.corpus.read_text("utf-8").splitlines()]
    held_out = sessions[::10]
    del sessions[::10]
    (bench.work / "train.txt").write_text("".join(f"{' '.join(s)}\n" for s in sessions), "utf-8")
    counts = Counter(item for session in sessions for item in session)
    items = [item for item, count in counts.most_common() if count >= MIN_COUNT]
    steps = [
        (item, following)
        for session in held_out
        for item, following in pairwise(session)
        if item != following and min(counts[item], counts[following]) >= MIN_COUNT
    ]
    return items, steps


def runs(model: str, seed: int, sample: float, options: argparse.Namespace) -> list[Run]:
    dim, window, epochs, threads = options.dim, options.window, options.epochs, options.threads
    own = (
        f"train --corpus train.txt --{model} --dim {dim} --window {window} --epochs {epochs} "
        f"--threads {threads} --seed {seed} -o items.bin"
    )
    classic = (
        f"classic word2vec -train train.txt -cbow {int(model == 'cbow')} -size {dim} "
        f"-window {window} -iter {epochs} -sample {sample} -threads {threads} "
        "-binary 1 -output items.bin"
    )
    keywords = {
        "sg": int(model == "sg"),
        "vector_size": dim,
        "window": window,
        "epochs": epochs,
        "sample": sample,
        "alpha": 0.025 if model == "sg" else 0.05,  # the classic rates
        "workers": threads,
        "seed": seed,
    }
    return [
        Run("w2v", command(W2V, *own.split())),
        Run("classic", command(W2V, *classic.split())),  # which takes no seed
        Run("gensim", python("gensim_train", "train.txt", "items.bin", json.dumps(keywords))),
    ]


def neighbours(bench: Bench, steps: list[Step]) -> dict[str, list[str]]:
    (bench.work / "queries.txt").write_text("\n".join({item for item, _ in steps}), "utf-8")
    bench.measure(f"{command(W2V)} distance -i items.bin --top {TOP} < queries.txt > found.tsv")
    found = defaultdict(list)
    for line in (bench.work / "found.tsv").read_text("utf-8").splitlines():
        item, neighbour, _ = line.split("\t")
        found[item].append(neighbour)
    return found


def score(offered: dict[str, list[str]], steps: list[Step]) -> tuple[float, float]:
    """The hit rate and the mean reciprocal rank, in which a miss counts 0."""
    ranks = [offered[a].index(b) + 1 for a, b in steps if b in offered[a]]
    return len(ranks) / len(steps), sum(1 / rank for rank in ranks) / len(steps)


def report(job: str, program: str, scores: list[tuple[float, float]]) -> None:
    hits, reciprocals = zip(*scores, strict=True)
    spread = f"{max(hits) - min(hits):.1%}"
    print_line(
        job, program, f"{statistics.mean(hits):.1%}", spread, f"{statistics.mean(reciprocals):.3f}"
    )


def compare(bench: Bench, options: argparse.Namespace) -> None:
    items, steps = split(bench)
    if not steps:
        raise SystemExit(f"{bench.corpus} has too few sessions to hold any out")
    print_line(f"{len(items):,} items, {len(steps):,} steps", "program", "hits", "range", "MRR")
    popular = {a: [b for b in items[: TOP + 1] if b != a][:TOP] for a in items}
    report("baseline", "most popular", [score(popular, steps)])
    sample = max(STANDARD_SAMPLE, 1 / len(items))  # w2v's default, given to its peers
    for model in options.model or ["sg", "cbow"]:
        scores = defaultdict(list)
        for seed in range(options.seeds):
            for run in runs(model, seed, sample, options):
                bench.measure(run.command)
                scores[run.program].append(score(neighbours(bench, steps), steps))
        for program, own in scores.items():
            report(model, program, own)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.sessions", description=__doc__)
    parser.add_argument("sessions", type=Path, help="one session a line, its items in order")
    parser.add_argument("--model", action="append", choices=["sg", "cbow"], help="default: both")
    for name, default in {"dim": 100, "window": 5, "epochs": 5, "seeds": 3, "threads": 1}.items():
        parser.add_argument(f"--{name}", type=int, default=default, help=f"default: {default}")
    options = parser.parse_args()
    os.environ["PYTHONPATH"] = str(Path(__file__).resolve().parents[1])  # for gensim's runs
    with tempfile.TemporaryDirectory() as work:
        compare(Bench(options.sessions, Path(work), options.threads), options)


if __name__ == "__main__":
    main()
