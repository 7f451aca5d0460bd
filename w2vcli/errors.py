"""The one family of errors that the library raises."""


class W2VError(Exception):
    """The job cannot be done. The message names the file, the place, the cause and the fix."""


class UsageError(W2VError):
    """The options make no sense, whatever the data."""
