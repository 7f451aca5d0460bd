"""The extensions that setup.py declares, compiled by any compiler into any folder."""

import contextlib
import io
import runpy
import subprocess
import sysconfig
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from setuptools import Extension


class BuildError(Exception):
    """Holds what the compiler or the linker said."""


class Compiler(NamedTuple):
    c: list[str]
    cpp: list[str]
    flags: list[str]  # these come last, and so overrule setup.py's


def declared_extensions(only: Sequence[str] = ()) -> list[Extension]:
    """Those whose names hold one of `only`, or all, with their Cython translated."""
    with mock.patch("setuptools.setup") as setup, contextlib.redirect_stdout(io.StringIO()):
        runpy.run_path("setup.py")
    extensions = setup.call_args.kwargs["ext_modules"]
    for part in only:
        if not any(part in extension.name for extension in extensions):
            raise SystemExit(f"no extension has {part} in its name")
    return [e for e in extensions if not only or any(part in e.name for part in only)]


def compile_extension(extension: Extension, compiler: Compiler, folder: Path) -> list[str]:
    """Returns the object files. Those that are up to date are kept."""
    includes = [*extension.include_dirs, sysconfig.get_path("include")]
    flags = [
        "-fPIC",
        "-DNDEBUG",
        *(f"-I{include}" for include in includes),
        *(f"-D{name}={value}" for name, value in extension.define_macros),
        *extension.extra_compile_args,
        *compiler.flags,
    ]
    objects = []
    for source in map(Path, extension.sources):
        output = folder / source.with_suffix(".o")
        program = compiler.cpp if source.suffix == ".cpp" else compiler.c
        command = [*program, *flags, "-c", str(source), "-o", str(output)]
        _run_unless_done(command, [source, *_headers_of(source, extension)], output)
        objects.append(str(output))
    return objects


def run(command: list[str]) -> None:
    result = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if result.returncode:
        raise BuildError(result.stdout + result.stderr)


def _headers_of(source: Path, extension: Extension) -> list[Path]:
    """All of csrc's headers, if the source includes any of them."""
    headers, text = list(map(Path, extension.depends)), source.read_text("utf-8")
    return headers if any(f'{header.name}"' in text for header in headers) else []


def _run_unless_done(command: list[str], inputs: list[Path], output: Path) -> None:
    stamp = output.with_suffix(".made-from")
    state = repr((command, [path.stat().st_mtime_ns for path in inputs]))
    if not stamp.exists() or stamp.read_text() != state:
        output.parent.mkdir(parents=True, exist_ok=True)
        stamp.unlink(missing_ok=True)
        run(command)
        stamp.write_text(state)
