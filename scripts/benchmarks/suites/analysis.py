"""Maps, bias tests, alignment, and training through the Python API."""

import sys
from collections.abc import Iterator

from benchmarks.harness import W2V, Bench, Row, Run, command, python

_FROM_PATH = "import sys, w2vcli; w2vcli.train(sys.argv[1], {}).save('api.bin')"
_FROM_LISTS = (
    "import sys, w2vcli; w2vcli.train(map(str.split, open(sys.argv[1])), {}).save('api.bin')"
)


def rows(bench: Bench) -> Iterator[Row]:
    def w2v(arguments: str) -> Run:
        return Run("w2v", command(W2V, *arguments.split()))

    for name, arguments in {
        "plot-tsne-1000": "plot --top 1000 --method tsne",
        "plot-neighbours": "plot guitar paris physics tiger bread",
        "plot-pairs": "plot --pairs france:paris italy:rome germany:berlin",
        "bias-weat": "bias",
        "bias-axis": "bias --axis he:she",
    }.items():
        yield Row(f"analysis/{name}", [w2v(f"{arguments} -i trained.bin")], bench.trained_vectors)

    def two_spaces() -> None:
        bench.trained_vectors()
        bench.make("cbow.bin", command(W2V, "train", "--corpus", bench.corpus, "-o", "cbow.bin"))

    yield Row("analysis/align", [w2v("align cbow.bin trained.bin -o aligned.bin")], two_spaces)

    def api(program: str, script: str) -> Run:
        script = script.format(f"model='sg', threads={bench.threads}")
        return Run(program, command(sys.executable, "-c", script, "lines.txt"))

    yield Row(
        "analysis/python-train",
        [
            w2v(f"train --corpus lines.txt --sg --threads {bench.threads} -o api.bin"),
            api("Python, path", _FROM_PATH),
            api("Python, lists", _FROM_LISTS),
        ],
        lambda: bench.make("lines.txt", python("corpora", "lines", bench.corpus, "lines.txt")),
    )
