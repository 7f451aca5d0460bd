"""Turns off one term of a model's recipe at a time, and scores a panel of corpora on several seeds.

Each line gives a corpus, a term and its change to each score, in points. A star marks a change of
more than three standard errors. A term with no starred loss on any corpus should be deleted.
"""

import argparse
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import w2vcli
from w2vcli.corpus.sources import describe_sources
from w2vcli.reporting import SILENT
from w2vcli.training.backends.cpu import Cpu
from w2vcli.training.choices import Choices
from w2vcli.training.job import Job, check_job, read_corpus, run_job
from w2vcli.training.planning import settle

SEEDS = range(3)
STANDARD_ERRORS = 3

# Each term, with the values that turn it off. These act through the first rate alone.
RATE_TERMS: dict[str, dict[str, Any]] = {
    "boost": {"most_boost": 1.0},
    "noise": {"noise": math.inf},
    "least rate": {"least_rate": 0.0},
}
TERMS = RATE_TERMS | {
    "noise exponent": {"ns_exponent": 0.75},
    "wide start": {"initial_spread": 0.5},
    "neighbours": {"neighbour_gain": 0.0, "neighbour_return": 0.0},
    "window weights": {
        "window_gain": 1.0,
        "gain_exponent": 1.0,
        "window_return": 1.0,
        "return_exponent": 0.0,
    },
    "small pieces": {"fewest_pieces": 1},
    "decay": {"weight_decay": 0.0},
    "decay boost": {"most_decay_boost": 1.0},
    "sum of tables": {"sums_tables": False},
    "input share": {"input_share": 1.0},
    "lengths": {"length_exponent": 0.0},
}


@dataclass(frozen=True)
class Trial:
    corpus: str
    scorers: dict[str, Callable[[w2vcli.Vectors], dict[str, Any]]]

    def scores(self, job: Job) -> NDArray[np.float64]:
        """A row for each seed. One thread makes each repeatable."""
        rows = []
        for seed in SEEDS:
            try:
                vectors = run_job(replace(job, choices=replace(job.choices, seed=seed)))
                rows.append([100 * score(vectors)["score"] for score in self.scorers.values()])
            except w2vcli.W2VError:  # it diverged, or learned nothing
                rows.append([0.0] * len(self.scorers))
        return np.array(rows)


def jobs_without(terms: list[str], job: Job) -> Iterator[tuple[str, Job]]:
    """Leaves out the terms that change nothing in this job."""
    settings, hardware = settle(job.choices), Cpu(1)
    sources = check_job(job, settings, job.reading, hardware, SILENT)
    blocks = hardware.read(sources, job.reading, SILENT)
    with read_corpus(job, settings, blocks, describe_sources(sources), hardware, SILENT) as text:
        for term in terms:
            recipe = replace(settings.recipe, **TERMS[term])
            changes_run = recipe != settings.recipe
            if term in RATE_TERMS:
                whole, without = (
                    text.prepare(settings, keep=True),
                    text.prepare(replace(settings, recipe=recipe), keep=True),
                )
                changes_run = whole.plan.alpha != without.plan.alpha
            if changes_run:
                yield term, replace(job, recipe=recipe)


def ablate(trial: Trial, choices: Choices, terms: list[str]) -> None:
    job, name = Job([trial.corpus], choices, threads=1), Path(trial.corpus).name
    whole = trial.scores(job)
    cells = [f"{set} {mean:.1f}" for set, mean in zip(trial.scorers, whole.mean(0), strict=True)]
    print(name, "all", *cells, sep="\t", flush=True)
    for term, changed_job in jobs_without(terms, job):
        without = trial.scores(changed_job)
        changes = without.mean(0) - whole.mean(0)
        errors = np.sqrt((without.var(0, ddof=1) + whole.var(0, ddof=1)) / len(SEEDS))
        stars = np.where(abs(changes) > STANDARD_ERRORS * errors, "*", "")
        cells = [f"{change:+.1f}{star}" for change, star in zip(changes, stars, strict=True)]
        print(name, f"no {term}", *cells, sep="\t", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/ablate", description=__doc__)
    several = {"action": "append", "default": []}
    parser.add_argument("--text", nargs="+", metavar=("CORPUS", "SET"), **several)
    parser.add_argument("--sessions", nargs=2, metavar=("CORPUS", "HELD_OUT"), **several)
    parser.add_argument("--term", choices=TERMS, help="only this one; may be repeated", **several)
    parser.add_argument("--model", default="cbow", choices=["cbow", "sg"])
    parser.add_argument("--epochs", type=int)
    arguments = parser.parse_args()
    trials = [
        Trial(corpus, {Path(set).stem: partial(w2vcli.evaluate, set=set) for set in sets})
        for corpus, *sets in arguments.text
    ] + [
        Trial(corpus, {"next item": partial(w2vcli.evaluate, sessions=held_out)})
        for corpus, held_out in arguments.sessions
    ]
    for trial in trials:
        choices = Choices(model=arguments.model, epochs=arguments.epochs)
        ablate(trial, choices, arguments.term or list(TERMS))


if __name__ == "__main__":
    main()
