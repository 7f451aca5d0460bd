"""The reporter of the commands that print a corpus."""

from w2vcli.cli.terminal import TerminalReporter


class TextReporter(TerminalReporter):
    def __init__(self, quiet: bool, text_on_screen: bool) -> None:
        super().__init__(quiet)
        self._shows_bar &= not text_on_screen  # the bar would overwrite it
