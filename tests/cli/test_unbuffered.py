import os
import subprocess

from tests.support import W2V
from tests.systems import needs_ulimit, posix_module

resource = posix_module("resource")


@needs_ulimit
def test_a_short_write_to_unbuffered_output_is_an_error():
    with open("text", "w") as text:
        text.write(f"{100 * 'a'} b\n" * 200)
    with open("out", "wb") as out:
        result = subprocess.run(
            [W2V, "phrases", "--corpus", "text"],
            env=os.environ | {"PYTHONUNBUFFERED": "1"},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000)),
            stdout=out,
            stderr=subprocess.PIPE,
            text=True,
        )
    assert result.returncode == 1
    assert "cannot write standard output" in result.stderr
