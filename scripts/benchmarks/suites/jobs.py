"""Texts, items, file formats and Python's calls, each on a small input and on a larger one."""

import shutil
import sys
from collections.abc import Iterator
from functools import partial

from benchmarks.harness import W2V, Bench, Row, Run, command, python
from benchmarks.suites.commands import INPUTS, make_inputs

_W2V = command(W2V)
_TO_CSV = (
    "import sys, pandas, w2vcli; v = w2vcli.load(sys.argv[1]); "
    "pandas.DataFrame(v.matrix, v.words).to_csv(sys.argv[2])"
)
_FROM_CSV = "import sys, pandas; pandas.read_csv(sys.argv[1], index_col=0)"

# Each input, and the command that makes it. Every name starts with the size of its row.
_RECIPES = {
    **{
        name: f"{python('topic_vectors')} {name} {{words}} {{dim}} trained.bin"
        for name in ("{size}-v.bin", "{size}-v2.bin")
    },
    "{size}-part.bin": f"{_W2V} convert {{size}}-v.bin {{size}}-part.bin --limit {{part}}",
    "{size}-part.csv": command(sys.executable, "-c", _TO_CSV) + " {size}-part.bin {size}-part.csv",
    "{size}-half.safetensors": _W2V
    + " convert {size}-v.bin {size}-half.safetensors --dtype float16",
    "{size}-words.txt": _W2V + " convert {size}-v.bin - | sed 1d | cut -d' ' -f1 >{size}-words.txt",
    "{size}-among.txt": "awk 'NR % 2' {size}-words.txt > {size}-among.txt",
    "{size}-asked.txt": "head -n {queries} {size}-words.txt > {size}-asked.txt",
    "{size}-asked.tsv": _W2V + " embed -i {size}-v.bin < {size}-asked.txt > {size}-asked.tsv",
    "{size}-texts.txt": "head -n {texts} short.txt | sed 's/^/the /' > {size}-texts.txt",
    "{size}-pairs.txt": "paste - - < {size}-texts.txt > {size}-pairs.txt",
    "{size}-pairs.tsv": "awk '{{print $0 \"\\t\" NR % 5}}' {size}-pairs.txt > {size}-pairs.tsv",
    # Short lines stand in for sessions, and their words for items.
    "{size}-log.txt": "head -n {trained} short.txt > {size}-log.txt",
    "{size}-items.safetensors": _W2V
    + " train --corpus {size}-log.txt --sg --epochs 3 --sample 0 -o {size}-items.safetensors",
    "{size}-sessions.txt": "head -n {sessions} {size}-texts.txt > {size}-sessions.txt",
    "{size}-session.txt": "head -n 1 {size}-sessions.txt > {size}-session.txt",
    "{size}-stock.txt": "tr ' ' '\\n' < {size}-sessions.txt | sort -u > {size}-stock.txt",
}
_SIZES = ("small", "large")
_COUNTS = {
    "words": (5000, 200_000),
    "dim": (100, 200),
    "part": (1000, 20_000),
    "queries": (2, 500),
    "texts": (200, 400_000),
    "trained": (10_000, 300_000),
    "sessions": (10, 5000),
}

_COMMANDS = {
    "tokenize": "tokenize --corpus {size}-texts.txt --tokenize words --lowercase",
    "embed": "embed -i {size}-v.bin --corpus {size}-texts.txt --weighting sif -o out.npy",
    "similarity-texts": "similarity -i {size}-v.bin < {size}-pairs.txt",
    "evaluate-texts": "evaluate -i {size}-v.bin {size}-pairs.tsv",
    "distance-by-vector": "distance -i {size}-v.bin --by-vector < {size}-asked.tsv",
    "distance-among": "distance -i {size}-v.bin --among {size}-among.txt < {size}-asked.txt",
    "distance-all": "distance -i {size}-part.bin --all",
    "recommend-one": "recommend -i {size}-items.safetensors < {size}-session.txt",
    "recommend-many": "recommend -i {size}-items.safetensors < {size}-sessions.txt",
    "recommend-all": "recommend -i {size}-items.safetensors --all --among {size}-stock.txt",
    "evaluate-sessions": "evaluate -i {size}-items.safetensors --sessions {size}-sessions.txt",
    "info-model": "info {size}-items.safetensors",
    "to-safetensors": "convert {size}-v.bin out.safetensors",
    "to-float16": "convert {size}-v.bin out.safetensors --dtype float16",
    "query-float16": "distance -i {size}-half.safetensors king",
    "from-csv": "convert {size}-part.csv out.bin",
    "align": "align {size}-v.bin {size}-v2.bin",
    **{
        f"to-{ending}": f"convert {{size}}-{source}.bin out.bin.{ending}"
        for ending, source in {"gz": "v", "zst": "v", "bz2": "part", "xz": "part"}.items()
    },
}
# Each at the level that w2v uses, and on every CPU if it can.
_PEERS = {
    "to-gz": ("gzip", "gzip -1 < {size}-v.bin > out.gz"),
    "to-zst": ("zstd", "zstd -3 -T0 < {size}-v.bin > out.zst"),
    "to-bz2": ("bzip2", "bzip2 -9 < {size}-part.bin > out.bz2"),
    "to-xz": ("xz", "xz -6 -T0 < {size}-part.bin > out.xz"),
}

# Each call's vectors and lines, and what it does with them.
_CALLS = {
    "search": ("{size}-v.bin {size}-asked.txt", "vectors.search(lines)"),
    "embed": ("{size}-v.bin {size}-texts.txt", "w2vcli.embed(vectors, lines)"),
    "recommend": (
        "{size}-items.safetensors {size}-sessions.txt",
        "vectors.recommend_each(map(str.split, lines))",
    ),
    "pickle": ("{size}-v.bin {size}-asked.txt", "pickle.loads(pickle.dumps(vectors))"),
}
_BEFORE_A_CALL = (
    "import pickle, sys, w2vcli; vectors = w2vcli.load(sys.argv[1]); "
    "lines = open(sys.argv[2], errors='surrogateescape').read().split('\\n')[:-1]; "
)


def rows(bench: Bench) -> Iterator[Row]:
    for size in _SIZES:
        yield from _rows_of_size(bench, size)


def _rows_of_size(bench: Bench, size: str) -> Iterator[Row]:
    counts = {name: both[_SIZES.index(size)] for name, both in _COUNTS.items()}

    def filled(template: str) -> str:
        return template.format(size=size, **counts)

    inputs = INPUTS | {filled(name): filled(made) for name, made in _RECIPES.items()}

    def row(name: str, line: str, *peers: Run) -> Row:
        prepare = partial(make_inputs, bench, inputs, line)
        return Row(f"jobs/{name}-{size}", [Run("w2v", line), *peers], prepare)

    for name, arguments in _COMMANDS.items():
        peers = []
        if name in _PEERS and shutil.which(_PEERS[name][0]):
            peers = [Run(_PEERS[name][0], filled(_PEERS[name][1]))]
        elif name == "from-csv":
            peers = [Run("pandas", command(sys.executable, "-c", _FROM_CSV, f"{size}-part.csv"))]
        yield row(name, f"{_W2V} {filled(arguments)}", *peers)
    for name, (files, call) in _CALLS.items():
        script = command(sys.executable, "-c", _BEFORE_A_CALL + call)
        yield row(f"python-{name}", f"{script} {filled(files)}")
