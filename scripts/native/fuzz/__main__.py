"""Runs one fuzzer; scripts/sanitize starts this. The arguments after its name go to libFuzzer."""

import sys
import warnings
from contextlib import nullcontext, suppress
from pathlib import Path

import atheris

name, inputs, *options = sys.argv[1:]

# Native code alone guides these. The others also reach parsers that are written in Python.
NATIVE_ONLY = ("tokens", "numbers", "search", "contexts", "training")
with nullcontext() if name in NATIVE_ONLY else atheris.instrument_imports(include=["w2vcli"]):
    import native.guards  # noqa: F401
    from native.fuzz import corpora, models, vector_files
    from w2vcli.errors import W2VError

fuzzer = (corpora.FUZZERS | vector_files.FUZZERS | models.FUZZERS)[name]


def check(data: bytes) -> None:
    with suppress(W2VError):
        fuzzer.check(data)


warnings.simplefilter("ignore", UserWarning)
for number, seed in enumerate(fuzzer.seeds()):
    Path(inputs, f"seed-{number}").write_bytes(seed)
atheris.Setup([name, inputs, *options], check)
atheris.Fuzz()
