"""Builds every .pyx under w2vcli/ as an extension; pyproject.toml holds the rest."""

import os
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup

# W2V_CHECKED=1 turns Cython's bounds checks on, for debugging.
CHECKED = os.environ.get("W2V_CHECKED") == "1"

extensions = [
    Extension(
        ".".join(source.with_suffix("").parts),
        [str(source)],
        include_dirs=["csrc"],
        depends=sorted(str(path) for path in Path("csrc").glob("*.h")),
        # No -march: csrc/ marks the functions that may use more than the baseline.
        extra_compile_args=["-O3", "-g0", "-fno-math-errno", "-ffp-contract=fast"],
    )
    for source in sorted(Path("w2vcli").rglob("*.pyx"))
]

setup(
    packages=[*find_packages(include=["w2vcli*"]), "w2vcli.data"],
    package_dir={"w2vcli.data": "data"},
    package_data={"": ["*.pyi", "*.cu", "py.typed"], "w2vcli.data": ["*.toml"]},
    include_package_data=False,
    options={"build_ext": {"parallel": os.cpu_count()}},
    ext_modules=cythonize(
        extensions,
        build_dir="build/cython",
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECKED,
            "initializedcheck": CHECKED,
            "wraparound": False,
            "cdivision": True,
        },
    ),
)
