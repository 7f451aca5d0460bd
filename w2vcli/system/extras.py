"""Libraries that only some jobs need, installed as the package's extras."""

import importlib
import sys
from types import ModuleType

from w2vcli.errors import UsageError, W2VError


def refuse_on_windows(purpose: str, instead: str) -> None:
    if sys.platform == "win32":
        raise UsageError(f"{purpose} does not work on Windows; {instead}, or use w2v under WSL")


def require_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Imports `module`, or says which extra to install for `purpose`, such as "drawing a map"."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise W2VError(
            f"{purpose} needs {module.partition('.')[0]}, which cannot be imported: {error}\n"
            f"install it with `pip install '.[{extra}]'` in w2v's checkout"
        ) from error
