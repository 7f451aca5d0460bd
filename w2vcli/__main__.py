"""Where `w2v` starts: what must be settled before the first heavy import."""

import atexit
import gc
import os

from w2vcli.system.signals import die_quietly_on_interrupt


def main() -> None:
    die_quietly_on_interrupt()
    # Collecting among the objects that imports make, and again at exit, is a fifth of a query.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # Our own threads share all of a job. BLAS's would share only its products, and they spin
    # while they wait, which on a busy machine is many times slower than one.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("VECLIB_MAXIMUM_THREADS", "1")  # numpy's BLAS on macOS

    from w2vcli.cli import app

    app.main()


if __name__ == "__main__":
    main()
