import argparse
import importlib
import pkgutil
import tempfile
from fnmatch import fnmatch
from pathlib import Path

from benchmarks import suites
from benchmarks.harness import Bench, print_line

parser = argparse.ArgumentParser(
    prog="scripts/bench", description="Times w2v and its peers in turn, as whole processes."
)
parser.add_argument("corpus", type=Path, help="a plain text file")
parser.add_argument("--only", action="append", metavar="GLOB", help="rows to run, e.g. 'train/*'")
parser.add_argument("--list", action="store_true", help="name the rows and stop")
parser.add_argument("--rounds", type=int, default=3)
parser.add_argument("--peer-rounds", type=int, help="fewer rounds for the peers, which are slow")
parser.add_argument("--threads", type=int, default=2)
parser.add_argument("--work", type=Path, help="a folder that keeps generated inputs between runs")
parser.add_argument(
    "--peer",
    action="append",
    default=[],
    metavar="NAME=PATH",
    help="pword2vec, fasttext or ft-mod: the program; word2vec or glove: their folder; "
    "ensmallen, fastnode2vec or pecanpy: a virtual environment that has it",
)
options = parser.parse_args()

with tempfile.TemporaryDirectory() as scratch:
    work = (options.work or Path(scratch)).resolve()
    work.mkdir(parents=True, exist_ok=True)
    peers = {name: Path(path).resolve() for name, path in (p.split("=", 1) for p in options.peer)}
    bench = Bench(options.corpus.resolve(), work, options.threads, peers)
    rows = [
        row
        for module in pkgutil.iter_modules(suites.__path__)
        for row in importlib.import_module(f"{suites.__name__}.{module.name}").rows(bench)
        if any(fnmatch(row.name, pattern) for pattern in options.only or ["*"])
    ]
    if not rows:
        parser.error("no row matches --only; see --list")
    if options.list:
        print(*(row.name for row in rows), sep="\n")
    else:
        scores = ["analogies", "WordSim", "MEN", "SimLex"]
        print_line("job", "program", "seconds", "vs w2v", "peak MB", *scores)
        for row in rows:
            bench.report(row, options.rounds, options.peer_rounds or options.rounds)
