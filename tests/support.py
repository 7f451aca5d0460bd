"""What tests in several folders share."""

import sysconfig
from pathlib import Path

W2V = str(Path(sysconfig.get_path("scripts")) / "w2v")
