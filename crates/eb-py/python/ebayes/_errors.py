"""What the package raises and warns."""


class Error(ValueError):
    """The base of this package's errors."""

    __module__ = "ebayes"


class UsageError(Error):
    """An option is unknown or out of range, or does not go with the others."""

    __module__ = "ebayes"


class DataError(Error):
    """The data cannot be fitted, or a file cannot be read or written."""

    __module__ = "ebayes"


class FitWarning(UserWarning):
    """Something to know before trusting a result."""

    __module__ = "ebayes"
