"""Tells a Python caller of progress through `logging`, and of defects through `warnings`."""

import logging
import warnings
from collections.abc import Callable

from w2vcli.reporting import Epoch, Reporter

_log = logging.getLogger("w2vcli")


class PythonReporter(Reporter):
    def __init__(self, on_epoch: Callable[[Epoch], object] | None = None) -> None:
        self._on_epoch = on_epoch

    def epoch(self, epoch: Epoch) -> None:
        _log.info("epoch %d/%d: loss %.4f", epoch.epoch, epoch.epochs, epoch.loss)
        if self._on_epoch:
            self._on_epoch(epoch)

    def note(self, message: str) -> None:
        _log.info(message)

    def warn(self, message: str) -> None:
        warnings.warn(message, stacklevel=2)
