"""Finding and joining phrases, against word2phrase, and applying a saved table."""

from collections.abc import Iterator

from benchmarks.harness import W2V, Bench, Row, Run, command


def rows(bench: Bench) -> Iterator[Row]:
    ours = command(W2V, "phrases", "--corpus", bench.corpus, "--threads", bench.threads)
    one = [Run("w2v", f"{ours} -o phrases.txt")]
    two = [Run("w2v", f"{ours} -o phrases.txt --threshold 200 --threshold 100")]
    if folder := bench.peers.get("word2vec"):
        theirs = command(folder / "word2phrase")
        first = f"{theirs} {command('-train', bench.corpus)} -output c-phrases.txt"
        second = f"{theirs} -train c-phrases.txt -output c-phrases2.txt"
        one.append(Run("word2phrase", first))
        two.append(Run("word2phrase", f"{first} -threshold 200 && {second}"))
    yield Row("phrases/one-pass", one)
    yield Row("phrases/two-passes", two)
    yield Row("phrases/npmi", [Run("w2v", f"{ours} -o phrases.txt --scoring npmi")])
    yield Row(
        "phrases/table",
        [Run("w2v", f"{ours} -o phrases.txt --table phrases.tsv")],
        lambda: bench.make("phrases.tsv", f"{ours} --save-table phrases.tsv"),
    )
