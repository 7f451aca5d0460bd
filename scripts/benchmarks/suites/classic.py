"""`w2v classic` against the C tools, each given the same arguments, and word classes."""

from collections.abc import Iterator

from benchmarks.harness import W2V, Bench, Row, Run, command

# Those of demo-word.sh, but for the threads.
DEMO_FLAGS = "-cbow 1 -size 200 -window 8 -negative 25 -hs 0 -sample 1e-4 -binary 1 -iter 15"


def rows(bench: Bench) -> Iterator[Row]:
    folder = bench.peers.get("word2vec")

    def runs(tool: str, arguments: str, before: str = "", scored: bool = False) -> list[Run]:
        programs = {"w2v": command(W2V, "classic", tool)}
        if folder:
            programs["C tool"] = command(folder / tool)
        vectors = "classic.bin" if scored else None
        return [Run(name, f"{before}{run} {arguments}", vectors) for name, run in programs.items()]

    train = command("-train", bench.corpus, "-threads", bench.threads, "-output", "classic.bin")
    yield Row("classic/word2vec-demo", runs("word2vec", f"{train} {DEMO_FLAGS}", scored=True))
    yield Row("classic/word2vec-defaults", runs("word2vec", train, scored=True))
    for count in (1, 1000):
        queries = f"(yes the | head -n {count}; echo EXIT) | "
        distance = runs("distance", "trained.bin", queries)
        yield Row(f"classic/distance-{count}", distance, bench.trained_vectors)
    if folder:  # the questions come with the C tools
        arguments = f"trained.bin 30000 < {command(folder / 'questions-words.txt')}"
        yield Row("classic/accuracy", runs("compute-accuracy", arguments), bench.trained_vectors)
    cluster = Run("w2v", command(W2V, "cluster", "-i", "trained.bin", "-k", 500))
    yield Row("cluster/500-classes", [cluster], bench.trained_vectors)
