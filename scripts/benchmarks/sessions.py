"""How well `recommend` predicts the next item of unseen sessions, beside plain counting."""

import argparse
import csv
import random
import tempfile
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import w2vcli
from benchmarks.counting import Counts, Sessions, Step, steps_of
from benchmarks.harness import print_line

MOST_STEPS = 3000

Offers = Callable[[list[list[str]]], Iterable[list[str]]]


def read_sessions(path: Path) -> Sessions:
    return [line.split() for line in path.read_text("utf-8").splitlines()]


def last_events(sessions: Sessions, count: int) -> Sessions:
    kept: Sessions = []
    while sessions and count > 0:
        kept.append(sessions.pop()[-count:])
        count -= len(kept[-1])
    return kept[::-1]


def known_steps(sessions: Sessions, held_out: Sessions) -> list[Step]:
    """A sample of those between two items of `sessions`, which alone tell methods apart."""
    known = {item for session in sessions for item in session}
    steps = [step for step in steps_of(held_out) if {step.history[-1], step.following} <= known]
    return random.Random(0).sample(steps, min(MOST_STEPS, len(steps)))


def recommender(sessions: Sessions) -> Offers:
    """w2v's defaults for an event log."""
    with tempfile.TemporaryDirectory() as folder:
        with open(path := Path(folder, "log.csv"), "w", encoding="utf-8", newline="") as file:
            events = ((number, item) for number, items in enumerate(sessions) for item in items)
            csv.writer(file).writerows([("session", "item"), *events])
        model = w2vcli.train(path, session="session", item="item", threads=1)
    return lambda histories: ([item for item, _ in one] for one in model.recommend_each(histories))


def figures(offers: Offers, steps: list[Step], latest: slice, catalogue: int) -> list[str]:
    """The hit rate, the MRR and the coverage, given the `latest` items of each history."""
    lists = list(offers([step.history[latest] for step in steps]))
    ranks = [
        offered.index(step.following) + 1
        for offered, step in zip(lists, steps, strict=True)
        if step.following in offered
    ]
    hit_rate, mrr = len(ranks) / len(steps), sum(1 / rank for rank in ranks) / len(steps)
    return [f"{hit_rate:.1%}", f"{mrr:.3f}", f"{len(set().union(*lists)) / catalogue:.0%}"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.sessions", description=__doc__)
    parser.add_argument("sessions", type=Path, help="one session a line, its items in order")
    parser.add_argument("--held-out", type=Path, help="default: the last tenth of those sessions")
    parser.add_argument("--events", type=int, help="train on only the last so many")
    options = parser.parse_args()
    sessions = read_sessions(options.sessions)
    if options.held_out:
        held_out = read_sessions(options.held_out)
    else:
        cut = len(sessions) - len(sessions) // 10
        sessions, held_out = sessions[:cut], sessions[cut:]
    sessions = [session for session in sessions if len(session) > 1]
    if options.events:
        sessions = last_events(sessions, options.events)

    counts, steps = Counts(sessions), known_steps(sessions, held_out)
    methods: dict[str, Offers] = {name: partial(counts.offers, name) for name in counts.tables}
    methods["w2v"] = recommender(sessions)
    for title, latest in {"last item": slice(-1, None), "session so far": slice(None)}.items():
        print_line(title, f"{len(steps):,} steps", "hit rate", "MRR", "coverage")
        for name, offers in methods.items():
            print_line("", name, *figures(offers, steps, latest, len(counts.items)))


if __name__ == "__main__":
    main()
