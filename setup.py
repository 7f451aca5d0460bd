"""Builds every .pyx under w2vcli/ as an extension; pyproject.toml holds the rest."""

import os
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup

# W2V_CHECKED=1 turns Cython's bounds checks on, for debugging.
CHECKED = os.environ.get("W2V_CHECKED") == "1"
# W2V_ABI3=1 keeps to Python's stable ABI, so that one wheel serves 3.14 and every later version.
ABI3 = os.environ.get("W2V_ABI3") == "1"
# The extensions that hold C kernels, each with its folder of csrc/.
KERNEL_FOLDERS = {"_kernels.pyx": "train", "_arithmetic.pyx": "search"}


def kernel_sources(source: Path) -> list[str]:
    folder = KERNEL_FOLDERS.get(source.name)
    return sorted(map(str, Path("csrc", folder).glob("*.c"))) if folder else []


def compiler_flags(source: Path) -> list[str]:
    """There is no -march: csrc/ marks the functions that may use more than the baseline."""
    # Only training fuses multiplications with additions. The rest gives the same bits on any CPU.
    fusing = "fast" if "training" in source.parts else "off"
    level = "-O1" if CHECKED else "-O3"  # a checked build is for tests, and should compile quickly
    flags = [level, "-g0", "-fno-math-errno", f"-ffp-contract={fusing}"]
    if "# distutils: language = c++" in source.read_text("utf-8"):
        flags.append("-std=c++14")  # Apple's clang would take C++98
    return flags


extensions = [
    Extension(
        ".".join(source.with_suffix("").parts),
        [str(source), *kernel_sources(source)],
        include_dirs=["csrc"],
        depends=sorted(str(path) for path in Path("csrc").rglob("*.h")),
        extra_compile_args=compiler_flags(source),
        define_macros=[("Py_LIMITED_API", "0x030E0000")] if ABI3 else [],
        py_limited_api=ABI3,
    )
    for source in sorted(Path("w2vcli").rglob("*.pyx"))
]

setup(
    packages=[*find_packages(include=["w2vcli*"]), "w2vcli.data"],
    package_dir={"w2vcli.data": "data"},
    package_data={"": ["*.pyi", "*.cu", "py.typed"], "w2vcli.data": ["*.toml"]},
    include_package_data=False,
    options={
        "build_ext": {"parallel": os.cpu_count()},
        "bdist_wheel": {"py_limited_api": "cp314"} if ABI3 else {},
    },
    ext_modules=cythonize(
        extensions,
        build_dir="build/cython",
        compiler_directives={
            "boundscheck": CHECKED,
            "initializedcheck": CHECKED,
            "wraparound": False,
            "cdivision": True,
        },
    ),
)
