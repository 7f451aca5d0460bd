"""How the library tells its caller what is happening."""


class Reporter:
    """Ignores everything; a caller overrides what it wants to hear."""

    def progress(
        self, phase: str, done: int, total: int | None, unit: str, detail: str = ""
    ) -> None:
        """`done` of `total` units of `phase` are finished; `total` is None when unknown."""

    def note(self, message: str) -> None:
        """Something worth knowing, though nothing is wrong."""

    def warn(self, message: str) -> None:
        """Something is wrong with the input, but the job goes on."""


SILENT = Reporter()
