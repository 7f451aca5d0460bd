"""Builds every .pyx under w2vcli/ as an extension; pyproject.toml holds the rest."""

import os
import subprocess
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup
from setuptools.command.build_ext import build_ext

# W2V_CHECKED=1 turns Cython's bounds checks on, for debugging.
CHECKED = os.environ.get("W2V_CHECKED") == "1"
# W2V_ABI3=1 keeps to Python's stable ABI, so that one wheel serves 3.14 and every later version.
ABI3 = os.environ.get("W2V_ABI3") == "1"
# The folder of the Python for Windows to build for. Naming one lets any system build that wheel.
WINDOWS_PYTHON = os.environ.get("W2V_WINDOWS_PYTHON") or (os.name == "nt" and sys.base_prefix)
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


class BuildForWindows(build_ext):
    """Compiles with the clang in Zig, which pip installs for the build.

    Microsoft's compiler lacks the kernels' vector types, and GCC misaligns them on this stack.
    """

    def get_ext_filename(self, fullname: str) -> str:
        return os.path.join(*fullname.split(".")) + ".pyd"

    def build_extension(self, extension: Extension) -> None:
        python, output = Path(WINDOWS_PYTHON), Path(self.get_ext_fullpath(extension.name))
        output.parent.mkdir(parents=True, exist_ok=True)
        library = "python3" if ABI3 else f"python3{sys.version_info.minor}"
        command = [
            *(sys.executable, "-m", "ziglang", "c++" if extension.language == "c++" else "cc"),
            *("-target", "x86_64-windows-gnu", "-shared", "-s", "-DNDEBUG"),
            *(f"-I{folder}" for folder in [*extension.include_dirs, python / "include"]),
            *(f"-D{name}={value}" for name, value in extension.define_macros),
            *extension.extra_compile_args,
            *extension.sources,
            python / "libs" / f"{library}.lib",
            f"-Wl,--out-implib,{Path(self.build_temp, extension.name)}.lib",  # not into the wheel
        ]
        Path(self.build_temp).mkdir(parents=True, exist_ok=True)
        subprocess.run([*command, "-o", output], check=True)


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
    cmdclass={"build_ext": BuildForWindows} if WINDOWS_PYTHON else {},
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
