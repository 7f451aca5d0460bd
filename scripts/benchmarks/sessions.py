"""How well item vectors predict the next item of unseen sessions, by `w2v evaluate --sessions`.

Beside them stand the most popular items, and plain counts of co-occurrence.
"""

import argparse
import csv
import json
import os
import statistics
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks.counting import HISTORY, TOP
from benchmarks.harness import W2V, Bench, Run, command, gensim_python, print_line
from w2vcli.training.word2vec.sampling import STANDARD_SAMPLE

COUNTS_WINDOW = 3
COUNTS_DECAY = 0.4  # as in `w2v recommend`

Sessions = list[list[str]]


def read_sessions(path: Path) -> Sessions:
    return [line.split() for line in path.read_text("utf-8").splitlines()]


def split(bench: Bench, held_out_path: Path | None) -> tuple[Sessions, Sessions]:
    """Writes the sessions to train on, as lines and as an event log, and those held out."""
    sessions = read_sessions(bench.corpus)
    if held_out_path:
        held_out = read_sessions(held_out_path)
    else:
        held_out = sessions[::10]
        del sessions[::10]
    for name, part in {"train.txt": sessions, "held-out.txt": held_out}.items():
        (bench.work / name).write_text("".join(f"{' '.join(s)}\n" for s in part), "utf-8")
    with open(bench.work / "train.csv", "w", encoding="utf-8", newline="") as file:
        events = ((number, item) for number, items in enumerate(sessions) for item in items)
        csv.writer(file).writerows([("session", "item"), *events])
    return sessions, held_out


def runs(seed: int, sample: float, threads: int) -> list[Run]:
    """w2v's defaults for an event log, then each program's skip-gram on lines, by cosine."""
    train = command(W2V, "train", "--threads", threads, "--seed", seed)
    events = "--corpus train.csv --session session --item item"
    keywords = {"sg": 1, "sample": sample, "workers": threads, "seed": seed}
    gensim = gensim_python("gensim_train", "train.txt", "items.bin", json.dumps(keywords))
    return [
        Run("w2v events", f"{train} {events} -o items.safetensors", "items.safetensors"),
        Run("w2v --sg", f"{train} --corpus train.txt --sg -o items.bin", "items.bin"),
        Run("gensim", gensim, "items.bin"),
    ]


def evaluate(bench: Bench, run: Run) -> dict[str, float]:
    bench.measure(run.command)
    scoring = command(W2V, "evaluate", "-i", run.vectors, "--sessions", "held-out.txt", "--json")
    bench.measure(f"{scoring} > scores.json")
    return dict(json.loads((bench.work / "scores.json").read_text("utf-8")))


def count_pairs(sessions: Sessions) -> defaultdict[str, defaultdict[str, float]]:
    """Each pair within the window, in both orders, weighted by 1 / distance."""
    pairs: defaultdict[str, defaultdict[str, float]] = defaultdict(lambda: defaultdict(float))
    for session in sessions:
        for distance in range(1, COUNTS_WINDOW + 1):
            for a, b in zip(session, session[distance:], strict=False):
                pairs[a][b] += 1 / distance
                pairs[b][a] += 1 / distance
    return pairs


def score_counts(sessions: Sessions, held_out: Sessions) -> dict[str, float]:
    """The counts' scores, on the steps that `evaluate` takes. Popularity breaks ties."""
    import numpy as np
    from scipy.sparse import csr_matrix

    popular = Counter(item for session in sessions for item in session).most_common()
    row_of = {item: row for row, (item, _) in enumerate(popular)}
    cells = [
        (count, row_of[a], row_of[b])
        for a, others in count_pairs(sessions).items()
        for b, count in others.items()
    ]
    counts, rows, columns = zip(*cells, strict=True)
    table = csr_matrix((counts, (rows, columns)), shape=(len(popular), len(popular)))
    tie_breaks = np.linspace(1e-15, 0, len(popular))

    def reciprocal_rank(history: list[str], following: str) -> float:
        known = [row_of[item] for item in history if item in row_of][-HISTORY:]
        if not known or row_of.get(following) in (None, *known):
            return 0
        scores = COUNTS_DECAY ** np.arange(len(known))[::-1] @ table[known]
        scores = np.where(scores > 0, scores * (1 + 1e6 * tie_breaks), tie_breaks)
        scores[known] = -1
        rank = 1 + int((scores > scores[row_of[following]]).sum())
        return 1 / rank if rank <= TOP else 0

    from_last, from_history = [], []
    for session in held_out:
        items = [item for at, item in enumerate(session) if not at or item != session[at - 1]]
        for at in range(1, len(items)):
            from_last.append(reciprocal_rank(items[at - 1 : at], items[at]))
            from_history.append(reciprocal_rank(items[:at], items[at]))
    return {
        "score": statistics.mean(map(bool, from_last)),
        "mrr": statistics.mean(from_last),
        "history_score": statistics.mean(map(bool, from_history)),
    }


def report(program: str, records: list[dict[str, float]]) -> None:
    """The means over the seeds."""
    figures = []
    for key, spec in {"score": ".1%", "mrr": ".3f", "history_score": ".1%"}.items():
        values = [record[key] for record in records if record.get(key) is not None]
        figures.append(format(statistics.mean(values), spec) if values else "")
    print_line("", program, *figures)


def compare(bench: Bench, options: argparse.Namespace) -> None:
    sessions, held_out = split(bench, options.held_out)
    items = len({item for session in sessions for item in session})
    sample = max(STANDARD_SAMPLE, 1 / items)  # about w2v's default for lines, given to gensim
    records = defaultdict(list)
    for seed in range(options.seeds):
        for run in runs(seed, sample, bench.threads):
            records[run.program].append(evaluate(bench, run))
    first = records["w2v events"][0]
    print_line(f"{items:,} items, {first['total']:,} steps", "", "last item", "MRR", "session")
    report("most popular", [{"score": first["popular_score"], "mrr": first["popular_mrr"]}])
    report("counts", [score_counts(sessions, held_out)])
    for program, own in records.items():
        report(program, own)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.sessions", description=__doc__)
    parser.add_argument("sessions", type=Path, help="one session a line, its items in order")
    parser.add_argument("--held-out", type=Path, help="default: every tenth of those sessions")
    for name, default in {"seeds": 3, "threads": 1}.items():
        parser.add_argument(f"--{name}", type=int, default=default, help=f"default: {default}")
    options = parser.parse_args()
    os.environ["PYTHONPATH"] = str(Path(__file__).resolve().parents[1])  # for gensim's runs
    with tempfile.TemporaryDirectory() as work:
        compare(Bench(options.sessions, Path(work), options.threads), options)


if __name__ == "__main__":
    main()
