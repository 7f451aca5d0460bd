"""Queries, evaluation and conversion, beside gensim and FAISS."""

from collections.abc import Iterator
from importlib.util import find_spec

from benchmarks.harness import W2V, Bench, Row, Run, command, gensim_python, python


def rows(bench: Bench) -> Iterator[Row]:
    def make_text() -> None:
        bench.make("trained.txt", command(W2V, "convert", bench.trained_vectors(), "trained.txt"))

    def make_queries() -> None:
        make_text()
        bench.make("queries.txt", "sed -n 2,10001p trained.txt | cut -d' ' -f1 > queries.txt")

    def make_large() -> None:
        bench.make("large.bin", python("random_vectors", "large.bin", 3_000_000, 300))

    def beside_gensim(job: str, file: str, *rest: str, stdin: str = "/dev/null") -> list[Run]:
        own = [file] if job == "convert" else ["-i", file]
        return [
            Run("w2v", f"{command(W2V, job, *own, *rest)} < {stdin}"),
            Run("gensim", f"{gensim_python('gensim_vectors', job, file, *rest)} < {stdin}"),
        ]

    trained = bench.trained_vectors
    yield Row("vectors/query", beside_gensim("distance", "trained.bin", "king"), trained)
    yield Row("vectors/query-3Mx300", beside_gensim("distance", "large.bin", "w0"), make_large)
    batch = beside_gensim("distance", "trained.bin", stdin="queries.txt")
    yield Row("vectors/10000-queries", batch, make_queries)
    yield from _every_neighbour(bench, 30_000)
    yield from _every_neighbour(bench, 300_000)
    yield Row("vectors/analogies", beside_gensim("evaluate", "trained.bin"), trained)
    to_binary = beside_gensim("convert", "trained.txt", "converted.bin")
    yield Row("vectors/text-to-binary", to_binary, make_text)
    to_text = beside_gensim("convert", "trained.bin", "converted.txt")
    yield Row("vectors/binary-to-text", to_text, trained)
    to_safetensors = command(W2V, "convert", "large.bin", "/dev/null", "--to", "safetensors")
    yield Row("vectors/convert-3Mx300", [Run("w2v", to_safetensors)], make_large)
    yield Row("vectors/help", [Run("w2v", command(W2V, "--help"))])


def _every_neighbour(bench: Bench, count: int) -> Iterator[Row]:
    """The nightly table of each item's top 20, beside FAISS's flat index."""
    file = f"items-{count}.bin"
    runs = [Run("w2v", command(W2V, "distance", "-i", file, "--all", "--top", 20))]
    if find_spec("faiss"):  # `pip install faiss-cpu`
        runs.append(Run("faiss", python("faiss_table", file, 20)))

    def make() -> None:
        bench.make(file, python("random_vectors", file, count, 100))

    yield Row(f"vectors/all-{count // 1000}Kx100", runs, make)
