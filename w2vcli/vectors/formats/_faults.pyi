from mmap import mmap

class FaultGuard:
    """While it lives, a page of `mapping` that cannot be read gives zeros and not SIGBUS."""

    def __init__(self, mapping: mmap) -> None: ...
    @property
    def faulted(self) -> bool: ...
