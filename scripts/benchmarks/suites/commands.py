"""Every command but `train`, on a small input and on large ones of other shapes and formats."""

from collections.abc import Iterator
from functools import partial

from benchmarks.harness import W2V, Bench, Row, Run, command, gensim_python, python

_W2V = command(W2V)

# Each input, and the command that makes it. 500x3.txt is 500 queries of three words.
INPUTS = {
    "small.bin": f"{_W2V} convert trained.bin small.bin --limit 5000",
    "wide.bin": python("topic_vectors", "wide.bin", 400_000, 300, "trained.bin"),
    "items.bin": python("topic_vectors", "items.bin", 1_000_000, 64),
    "items2.bin": python("topic_vectors", "items2.bin", 1_000_000, 64),
    "subwords.bin": f"{_W2V} train --corpus short.txt --subwords --epochs 1 -o subwords.bin",
    "wide.txt": f"{_W2V} convert wide.bin wide.txt --to glove",
    "part.txt": f"{_W2V} convert wide.bin part.txt --limit 50000",
    "part.bin": f"{_W2V} convert wide.bin part.bin --limit 50000",
    **{
        name: f"{_W2V} convert wide.bin {name}"
        for name in ("wide.bin.gz", "wide.bin.zst", "wide.safetensors")
    },
    "words.txt": f"{_W2V} convert wide.bin - | sed -n 2,200001p | cut -d' ' -f1 > words.txt",
    "500x1.txt": "head -n 500 words.txt > 500x1.txt",
    "500x3.txt": "head -n 1500 words.txt | paste - - - > 500x3.txt",
    **{
        f"{200_000 // n}x{n}.txt": f"paste {'- ' * n} < words.txt > {200_000 // n}x{n}.txt"
        for n in (2, 4, 10)
    },
    "sentences.txt": python("corpora", "sentences", "short.txt", "sentences.txt"),
    "few-sentences.txt": "head -n 1000 sentences.txt > few-sentences.txt",
    "king.txt": "(echo king; echo EXIT) > king.txt",
    "100x1.txt": "(head -n 100 words.txt ; echo EXIT) > 100x1.txt",
    "100x3.txt": "(head -n 100 500x3.txt | tr '\\t' ' '; echo EXIT) > 100x3.txt",
    "tiny.txt": "head -n 5000 short.txt > tiny.txt",
    "short.tsv": f"{_W2V} phrases --corpus short.txt --save-table short.tsv",
}

# Each command's arguments.
_SMALL_AND_LARGE = {
    "distance": ("-i small.bin king", "-i wide.bin < 500x1.txt"),
    "analogy": ("-i small.bin king man woman", "-i wide.bin < 500x3.txt"),
    "similarity": ("-i small.bin king man", "-i wide.bin < 100000x2.txt"),
    "outlier": ("-i small.bin king man woman", "-i wide.bin < 50000x4.txt"),
    "embed": ("-i small.bin king", "-i wide.bin < 20000x10.txt"),
    "evaluate": ("-i small.bin", "-i wide.bin"),
    "convert": ("small.bin out.txt", "part.bin out.txt"),
    "info": ("small.bin", "wide.txt"),
    "cluster": ("-i small.bin", "-i items.bin"),
    "plot": ("-i small.bin king", "-i wide.bin"),
    "bias": ("-i small.bin math-arts", "-i wide.bin"),
    "align": ("small.bin trained.bin", "items.bin items2.bin -o out.bin"),
    "phrases": ("--corpus tiny.txt", "--corpus short.txt"),
}
_OTHERS = {
    "query-glove": "distance -i wide.txt king",
    "query-gz": "distance -i wide.bin.gz king",
    "query-zst": "distance -i wide.bin.zst king",
    "query-safetensors": "distance -i wide.safetensors king",
    "query-subwords": "distance -i subwords.bin king",
    "embed-subwords": "embed -i subwords.bin < 20000x10.txt",
    "convert-from-text": "convert part.txt out.bin",
    "convert-to-gz": "convert part.bin out.txt.gz",
    "cluster-5000": "cluster -i trained.bin -k 5000",
    "align-subwords": "align subwords.bin trained.bin -o out.bin",
    "phrases-table": "phrases --corpus short.txt --table short.tsv",
}
_WITHOUT_PEER = {"info", "plot", "bias", "align", "phrases"}
_CLASSIC = {
    "distance-small": "distance small.bin < king.txt",
    "distance-large": "distance wide.bin < 100x1.txt",
    "analogy-large": "word-analogy wide.bin < 100x3.txt",
    "phrases-small": "word2phrase -train tiny.txt -output out.txt",
    "phrases-large": "word2phrase -train short.txt -output out.txt",
}


def make_inputs(bench: Bench, inputs: dict[str, str], line: str, besides: str = "") -> None:
    """Makes each of `inputs` that the command `line` names, after those that it is made from."""
    inputs = inputs | {"short.txt": python("corpora", "short", bench.corpus, "short.txt")}
    for name in line.split():
        if name == "trained.bin":
            bench.trained_vectors()
        elif name in inputs and name != besides:
            make_inputs(bench, inputs, inputs[name], name)
            bench.make(name, inputs[name])


def rows(bench: Bench) -> Iterator[Row]:
    def row(name: str, line: str, *peers: Run) -> Row:
        runs = [Run("w2v", f"{_W2V} {line}"), *peers]
        return Row(f"commands/{name}", runs, partial(make_inputs, bench, INPUTS, line))

    for job, both in _SMALL_AND_LARGE.items():
        for size, arguments in zip(("small", "large"), both, strict=True):
            gensim = f"{gensim_python('gensim_vectors', job)} {arguments.removeprefix('-i ')}"
            peers = [] if job in _WITHOUT_PEER else [Run("gensim", gensim)]
            yield row(f"{job}-{size}", f"{job} {arguments}", *peers)
    for size, texts in (("small", "few-sentences.txt"), ("large", "sentences.txt")):
        gensim = Run("gensim", gensim_python("gensim_vectors", "embed-npy", "trained.bin", texts))
        line = f"embed -i trained.bin --corpus {texts} --skip-unknown -o out.npy"
        yield row(f"embed-npy-{size}", line, gensim)
    for name, line in _OTHERS.items():
        yield row(name, line)
    for name, line in _CLASSIC.items():
        folder = bench.peers.get("word2vec")
        peers = [Run("C tool", f"{command(folder)}/{line}")] if folder else []
        yield row(f"c-{name}", f"classic {line}", *peers)
