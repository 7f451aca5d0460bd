"""Builds a copy of the package with ASan and UBSan, runs the native tests on it, and fuzzes it.

All of it stays in build/sanitized. Each fuzzer keeps its inputs there for the next run, with its
log and any input that failed.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from native.extensions import BuildError, Compiler, compile_extension, declared_extensions, run

FOLDER = Path("build/sanitized").absolute()
ATHERIS = Path("build/atheris").absolute()
SUPPRESSIONS = Path(__file__).absolute().with_name("ubsan.supp")
FLAGS = [
    "-O0",  # with any more, instrumenting the unrolled kernels takes minutes
    "-gline-tables-only",
    "-fsanitize=address,undefined,fuzzer-no-link",
    "-fno-sanitize=vptr,function",  # Atheris's runtime lacks these two
]
TRAINING_FLAGS = [
    "-fno-sanitize-coverage=trace-cmp",  # it helps to guess a file's bytes, but only slows training
    "-DW2V_EMULATE_AVX512",
]
ASAN_OPTIONS = [
    "detect_leaks=0",  # Python frees little at exit
    "allocator_may_return_null=1",
    "malloc_context_size=3",  # these two are for speed
    "detect_stack_use_after_return=0",
]
TESTS = [
    "tests/analysis/comparison",
    "tests/analysis/texts",
    "tests/corpus/graphs/test_edges.py",
    "tests/corpus/graphs/test_walks.py",
    "tests/corpus/phrases",
    "tests/corpus/tables/test_events.py",
    "tests/corpus/test_tokens.py",
    "tests/corpus/test_vocabulary.py",
    "tests/training/glove",
    "tests/training/kernels",
    "tests/training/test_pairs.py",
    "tests/training/test_repeatable.py",
    "tests/training/word2vec",
    "tests/vectors",
    "tests/words",
]
FUZZERS = [
    *("tokens", "vocabulary", "phrases", "edges", "numbers"),
    *("text", "binary", "tables", "fasttext", "safetensors", "items", "checkpoints"),
    *("search", "contexts", "training"),
]


def build() -> None:
    for name in ("w2vcli", "tests"):
        shutil.rmtree(FOLDER / name, ignore_errors=True)
        shutil.copytree(name, FOLDER / name, ignore=shutil.ignore_patterns("*.so"))
    shutil.copytree("data", FOLDER / "w2vcli/data")
    shutil.copy("pyproject.toml", FOLDER)
    for extension in declared_extensions():
        flags = FLAGS + (TRAINING_FLAGS if "training" in extension.name else [])
        compiler = Compiler(["clang"], ["clang++"], flags)
        objects = compile_extension(extension, compiler, FOLDER / "objects")
        library = extension.name.replace(".", "/") + sysconfig.get_config_var("EXT_SUFFIX")
        run([*compiler.cpp, "-shared", *objects, "-o", str(FOLDER / library)])


def environment() -> dict[str, str]:
    return os.environ | {
        # ASan must find the C++ library at the start, or the first C++ exception ends the process.
        "LD_PRELOAD": f"{ATHERIS / 'asan_with_fuzzer.so'} libstdc++.so.6",
        "PYTHONPATH": os.pathsep.join(map(str, [FOLDER, Path("scripts").absolute(), ATHERIS])),
        "PYTHONMALLOC": "malloc",  # Python's own allocator would hide small overruns
        "ASAN_OPTIONS": ":".join(ASAN_OPTIONS),
        "UBSAN_OPTIONS": f"halt_on_error=1:print_stacktrace=1:suppressions='{SUPPRESSIONS}'",
        "OPENBLAS_NUM_THREADS": "1",
    }


def test(paths: list[str]) -> bool:
    # pytest's usual capture of the descriptors would swallow a sanitizer's report.
    command = [sys.executable, "-m", "pytest", "-q", "--capture=sys", "-p", "native.guards", *paths]
    return subprocess.run(command, cwd=FOLDER, env=environment()).returncode == 0


def fuzz(name: str, seconds: int) -> bool:
    folder = FOLDER / "fuzz" / name
    (folder / "inputs").mkdir(parents=True, exist_ok=True)
    limits = [f"-max_total_time={seconds}", "-timeout=60", "-rss_limit_mb=4096"]
    command = [sys.executable, "-m", "native.fuzz", name, "inputs", *limits, "-print_funcs=0"]
    with open(folder / "log", "wb") as log:
        status = subprocess.run(command, cwd=folder, env=environment(), stdout=log, stderr=log)
    report = (folder / "log").read_text(errors="replace")
    progress = re.findall(r"^#(\d+)\s+\w+\s+cov: (\d+) ft: (\d+)", report, re.MULTILINE)
    if status.returncode or not progress:
        print(f"{name}: FAILED; see {folder / 'log'}", flush=True)
        return False
    (_, first_edges, first_features), (runs, edges, features) = progress[0], progress[-1]
    print(
        f"{name}: {int(runs):,} runs; edges {first_edges} to {edges}; "
        f"features {first_features} to {features}",
        flush=True,
    )
    return True


def main() -> None:
    parser = argparse.ArgumentParser("scripts/sanitize", description=__doc__)
    parser.add_argument(
        "checks",
        nargs="*",
        help=f"tests, paths under tests/, or any of {', '.join(FUZZERS)}; default: all",
    )
    parser.add_argument("--seconds", type=int, default=60, help="for each fuzzer; default: 60")
    options = parser.parse_args()
    checks = options.checks or ["tests", *FUZZERS]
    paths = TESTS if "tests" in checks else [name for name in checks if name.startswith("tests/")]
    if unknown := [
        name for name in checks if name not in FUZZERS and name.split("/")[0] != "tests"
    ]:
        parser.error(f"there is no check {unknown[0]}")
    try:
        build()
    except BuildError as error:
        raise SystemExit(str(error)) from None
    passed = [test(paths)] if paths else []
    passed += [fuzz(name, options.seconds) for name in checks if name in FUZZERS]
    raise SystemExit(not all(passed))


if __name__ == "__main__":
    main()
