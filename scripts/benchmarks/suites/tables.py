"""Tables as corpora: a text column against plain text, and an event log against pandas."""

import json
from collections.abc import Iterator
from functools import partial

from benchmarks.harness import W2V, Bench, Row, Run, command, gensim_python, python

EVENTS = {"small": 500_000, "medium": 5_000_000, "large": 50_000_000}
# Both trainers get these, whatever their defaults are.
OPTIONS = "--sg --dim 100 --window 5 --negative 5 --epochs 5 --min-count 5 --sample 1e-4"
KEYWORDS = {"sg": 1, "vector_size": 100, "window": 5, "negative": 5, "epochs": 5, "sample": 1e-4}


def rows(bench: Bench) -> Iterator[Row]:
    def make(name: str, *arguments: object) -> None:
        bench.make(name, python("tables", *arguments, name))

    tokenize = command(W2V, "tokenize", "--threads", bench.threads, "--corpus")
    for size, most_rows in {"small": 10_000, "large": 10**9}.items():
        for ending in "csv", "jsonl", "parquet":
            table = f"text-{size}.{ending}"
            runs = [
                Run("w2v", f"{tokenize} {table} --text body"),
                Run("plain text", f"{tokenize} {table}.txt"),
            ]
            prepare = partial(make, table, "text", bench.corpus, most_rows)
            yield Row(f"tables/text-{ending}-{size}", runs, prepare)

    train = command(W2V, "train", "--threads", bench.threads)
    keywords = json.dumps(KEYWORDS | {"workers": bench.threads})
    for size, events in EVENTS.items():
        log = f"events-{size}.csv"
        reading = f"--corpus {log} --session session --item item --time time"
        runs = [
            Run("w2v", f"{train} {reading} {OPTIONS} -o items.safetensors"),
            Run("w2v defaults", f"{train} {reading} -o items.safetensors"),
            Run("pandas+gensim", gensim_python("pandas_events", log, "gensim-items.bin", keywords)),
        ]
        yield Row(f"tables/events-{size}", runs, partial(make, log, "events", events))
