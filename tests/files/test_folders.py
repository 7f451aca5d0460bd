import re
import stat
from pathlib import Path

import pytest

from tests.systems import needs_modes
from w2vcli.errors import UsageError
from w2vcli.files.folders import replacing_folder

OWN = re.compile(r"model-\d")


@needs_modes
def test_a_private_folder_stays_private():
    Path("models").mkdir(0o700)
    Path("models/model-1").touch(0o600)
    with replacing_folder("models", OWN) as new:
        (new / "model-2").touch()
    modes = [stat.S_IMODE(Path(name).stat().st_mode) for name in ("models", "models/model-2")]
    assert modes == [0o700, 0o600]


def test_the_working_folder_is_not_replaced():
    with pytest.raises(UsageError, match="working folder"), replacing_folder(".", OWN):
        pass
