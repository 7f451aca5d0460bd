"""What can be checked about a picture before any work is done."""

from pathlib import Path

from w2vcli.errors import UsageError
from w2vcli.files.inputs import StrPath
from w2vcli.system.extras import require_extra


def picture_format(path: StrPath) -> str:
    format = "svg" if path == "-" else Path(path).suffix[1:].lower()
    if format not in ("png", "svg", "pdf"):
        raise UsageError(
            f"cannot tell the picture's format from {path}; end it in .png, .svg or .pdf"
        )
    require_extra("matplotlib", "analysis", "drawing")
    return format
