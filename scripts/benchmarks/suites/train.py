"""Training, at the standard settings and away from them."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace

from benchmarks.harness import W2V, Bench, Row, Run, command, gensim_python, python

RECIPES = {
    "default": "",
    "words": "--dim 300 --negative 11 --epochs 12",
    "subwords": "--subwords --dim 200 --negative 11 --epochs 12",
}
QUICKEST = "--dim 80 --epochs 2"  # to match the scores of gensim's skip-gram


@dataclass(frozen=True)
class Setup:
    """The standard settings, by default."""

    model: str = "sg"
    dim: int = 100
    window: int | None = None  # each program's default
    negative: int = 5  # 0 for hierarchical softmax
    epochs: int = 5
    shape: str = "lines"  # see corpora.py


def rows(bench: Bench) -> Iterator[Row]:
    def row(name: str, setup: Setup, *runs: Run) -> Row:
        recipe = python("corpora", setup.shape, bench.corpus, f"{setup.shape}.txt")
        return Row(name, runs, lambda: bench.make(f"{setup.shape}.txt", recipe))

    def beside_gensim(name: str, setup: Setup, *more: Run) -> Row:
        return row(name, setup, w2v(bench, setup), gensim(bench, setup), *more)

    def ours(options: str, program: str = "w2v") -> Run:
        train = command(W2V, "train", "--corpus", bench.corpus, "--threads", bench.threads)
        return Run(program, f"{train} {options} --seed $ROUND -o w2v.bin", "w2v.bin")

    standard, cbow = Setup(), Setup("cbow")
    avx2 = replace(run := w2v(bench, standard), command=f"W2V_SIMD=avx2 {run.command}")
    more = [replace(avx2, program="w2v on AVX2")] if has_avx512() else []
    yield beside_gensim(
        "train/sg", standard, ours(QUICKEST, "w2v quickest"), *pword2vec(bench), *more
    )
    yield beside_gensim("train/cbow", cbow)
    for model in (standard, cbow):
        yield beside_gensim(f"train/{model.model}-300", replace(model, dim=300))
    for dim in (100, 300):
        setup = replace(cbow, dim=dim)
        repeatable = replace(w2v(bench, setup, "--repeatable"), program="repeatable")
        yield Row(f"repeatable/dim-{dim}", [w2v(bench, setup), repeatable])
    yield beside_gensim("train/sg-hs", Setup(negative=0))
    yield row("models/subwords", cbow, w2v(bench, cbow, "--subwords"), *fasttext(bench))
    yield row("models/sg-subwords", standard, w2v(bench, standard, "--subwords"))
    yield row("models/glove", standard, *glove(bench))

    for name, options in RECIPES.items():
        yield Row(f"best/{name}", [ours(options)])

    # One epoch keeps gensim's runs short, and counts our start-up against us five times over.
    for model in ("sg", "cbow"):
        base = Setup(model, epochs=1)
        for name, values in {"dim": (32, 300), "window": (2, 15), "negative": (0, 2, 25)}.items():
            for value in values:
                label = f"{name}-{value}" if value else "hs"
                yield beside_gensim(f"settings/{model}-{label}", replace(base, **{name: value}))
    yield beside_gensim("shapes/short-lines", Setup(shape="short"))
    yield beside_gensim("shapes/million-words", Setup(shape="million", epochs=1))
    million = Setup("cbow", 300, shape="million", epochs=3)
    with_tables = w2v(bench, million, "--format", "safetensors")
    yield beside_gensim(
        "shapes/million-words-300", million, replace(with_tables, program="w2v to safetensors")
    )


def has_avx512() -> bool:
    from w2vcli.training.kernels._kernels import available_kernels

    return "avx512" in available_kernels()


def scored(setup: Setup, vectors: str) -> str | None:
    return None if setup.shape == "million" else vectors


def w2v(bench: Bench, setup: Setup, *more: str) -> Run:
    corpus = bench.corpus if setup.shape == "lines" else f"{setup.shape}.txt"
    objective = f"--negative {setup.negative}" if setup.negative else "--hs"
    window = f"--window {setup.window}" if setup.window else ""
    options = (
        f"--{setup.model} --dim {setup.dim} {window} {objective} --sample 1e-4 "
        f"--epochs {setup.epochs} --threads {bench.threads} -o w2v.bin"
    )
    train = command(W2V, "train", "--corpus", corpus, *options.split(), *more)
    return Run("w2v", f"{train} --seed $ROUND", scored(setup, "w2v.bin"))


def gensim(bench: Bench, setup: Setup) -> Run:
    keywords = {
        "sg": int(setup.model == "sg"),
        "vector_size": setup.dim,
        "window": setup.window or 5,
        "negative": setup.negative,
        "hs": int(not setup.negative),
        "sample": 1e-4,
        "epochs": setup.epochs,
        "alpha": 0.025 if setup.model == "sg" else 0.05,  # its default leaves CBOW undertrained
        "workers": bench.threads,
    }
    train = gensim_python("gensim_train", f"{setup.shape}.txt", "gensim.bin", json.dumps(keywords))
    return Run("gensim", train, scored(setup, "gensim.bin"))


def pword2vec(bench: Bench) -> Iterator[Run]:
    if program := bench.peers.get("pword2vec"):
        options = (
            "-size 100 -window 5 -negative 5 -sample 1e-4 -iter 5 -min-count 5 -batch-size 11 "
            f"-threads {bench.threads} -binary 1 -debug 0 -output peer.bin"
        )
        yield Run(
            "pWord2Vec", command(program, "-train", bench.corpus, *options.split()), "peer.bin"
        )


def fasttext(bench: Bench) -> Iterator[Run]:
    if program := bench.peers.get("fasttext"):  # its defaults are the standard settings
        options = f"skipgram -input lines.txt -output peer -thread {bench.threads} -verbose 0"
        yield Run("fastText", command(program, *options.split()), "peer.bin")
    if program := bench.peers.get("ft-mod"):
        options = f"skipgram -mode ns -input lines.txt -output peer -thread {bench.threads}"
        yield Run("ft-mod", command(program, *options.split(), "-verbose", 0))


def glove(bench: Bench) -> Iterator[Run]:
    options = f"--glove --window 15 --epochs 15 --x-max 10 --threads {bench.threads} -o w2v.bin"
    train = command(W2V, "train", "--corpus", bench.corpus, *options.split())
    yield Run("w2v", f"{train} --seed $ROUND", "w2v.bin")
    if folder := bench.peers.get("glove"):
        corpus = command(bench.corpus)
        steps = {
            "vocab_count": f"-min-count 5 < {corpus} > vocab",
            "cooccur": f"-memory 4 -vocab-file vocab -window-size 15 < {corpus} > pairs",
            "shuffle": "-memory 4 < pairs > shuffled",
            "glove": "-input-file shuffled -vocab-file vocab -save-file peer -vector-size 100 "
            f"-x-max 10 -iter 15 -binary 0 -threads {bench.threads}",
        }
        pipeline = " && ".join(f"{command(folder / name)} {rest}" for name, rest in steps.items())
        yield Run("GloVe", pipeline, "peer.txt")
