import os

import pytest

from tests.systems import needs_dev_fd
from w2vcli.errors import W2VError
from w2vcli.files.room import check_room


@needs_dev_fd
def test_a_descriptors_disk_is_asked_and_not_that_of_its_name(monkeypatch):
    """On macOS, statvfs of a name in /dev describes /dev, which has no room."""
    real = os.statvfs
    no_room = os.statvfs_result((512, 512, 380, 0, 0, 0, 0, 0, 0, 255))
    monkeypatch.setattr(os, "statvfs", lambda at: no_room if "/dev/" in str(at) else real(at))
    with open("out", "wb") as file:
        name = f"/dev/fd/{file.fileno()}"
        check_room({name: 1000})
        with pytest.raises(W2VError, match="no space"):
            check_room({name: 1 << 62})
