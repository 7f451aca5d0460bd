"""Compiles and links every extension for other systems, with Zig's clang 18 and libc++ 18.

Nothing is run, and Python's headers are this machine's. The target `local` takes $CC and $CXX
instead, to try another compiler.
"""

import argparse
import os
import re
import shlex
from pathlib import Path

from setuptools import Extension

from native.extensions import BuildError, Compiler, compile_extension, declared_extensions, run

ZIG = "build/zig/ziglang/zig"
TARGETS = [
    "x86_64-macos.11.0",
    "aarch64-macos.11.0",
    "x86_64-linux-gnu.2.28",
    "aarch64-linux-gnu.2.28",
    "x86_64-linux-musl",
    "aarch64-linux-musl",
]
# Newer compilers refuse these.
FATAL_WARNINGS = ["implicit-function-declaration", "incompatible-pointer-types", "int-conversion"]
# Refuses what the C and C++ libraries of macOS 11 lack. Zig would bring its own C++ library.
MACOS_FLAGS = ["-U_LIBCPP_HAS_NO_VENDOR_AVAILABILITY_ANNOTATIONS", "-Werror=unguarded-availability"]
# What Python and the C++ library supply when an extension is loaded. Mach-O adds an underscore.
LOADED_LATER = re.compile(
    r"_*(Py|ZN?K?St|ZT[ISV]|Z[nd][wla]|cxa_|gxx_|Unwind_)|.*\b(std|operator|__cxxabiv1)\b"
)


def zig(target: str) -> Compiler:
    flags = ["-target", target, "-fno-sanitize=undefined"]
    if target.startswith("x86_64"):
        # Zig turns off each feature that the CPU lacks by name. clang leaves this one to follow
        # from `target("avx512f")`.
        flags.append("-mcpu=baseline+evex512")
    return Compiler([ZIG, "cc", *flags], [ZIG, "c++", *flags], MACOS_FLAGS * ("macos" in target))


def local() -> Compiler:
    c, cpp = os.environ.get("CC", "cc"), os.environ.get("CXX", "c++")
    return Compiler(shlex.split(c), shlex.split(cpp), [])


def build(extension: Extension, target: str, level: str) -> None:
    compiler = local() if target == "local" else zig(target)
    flags = [*compiler.flags, f"-O{level}", *(f"-Werror={name}" for name in FATAL_WARNINGS)]
    folder = Path("build/cross", target)
    objects = compile_extension(extension, compiler._replace(flags=flags), folder)
    # An extension is normally linked with its missing symbols unchecked, and fails on import.
    strict = [] if "macos" in target else ["-Wl,-z,defs", "-lm", "-pthread"]
    try:
        run([*compiler.c, "-shared", *objects, *strict, "-o", str(folder / "linked")])
    except BuildError as error:
        missing = re.findall(r"undefined (?:symbol: |reference to `)([^'\n]+)", str(error))
        if not missing:
            raise
        if unexpected := {name for name in missing if not LOADED_LATER.match(name)}:
            raise BuildError(f"undefined symbols: {', '.join(sorted(unexpected))}") from None


def main() -> None:
    parser = argparse.ArgumentParser("scripts/cross-compile", description=__doc__)
    parser.add_argument("modules", nargs="*", help="parts of extensions' names; default: all")
    parser.add_argument("--target", action="append", choices=[*TARGETS, "local"], help="repeatable")
    parser.add_argument("-O", dest="level", default="0", help="optimisation level; default: 0")
    options = parser.parse_args()
    extensions = declared_extensions(options.modules)
    failed = False
    for target in options.target or TARGETS:
        built = 0
        for extension in extensions:
            try:
                build(extension, target, options.level)
                built += 1
            except BuildError as error:
                print(f"{target}: {extension.name}: {error}", flush=True)
                failed = True
        print(f"{target}: {built} of {len(extensions)} extensions built", flush=True)
    raise SystemExit(failed)


if __name__ == "__main__":
    main()
