"""The exceptions that kadray raises, and its warning."""

from pathlib import Path


class Error(Exception):
    """The base of all of them."""


class InvalidError(Error, ValueError):
    """An argument, the scene or the settings make no sense, or pass a limit."""


class NotFoundError(Error, LookupError):
    """No entity, or no AOV, goes by that name or id."""


class FileError(Error, OSError):
    """The operating system refused a file."""

    path: Path | None = None


class MissingFileError(FileError, FileNotFoundError):
    """A file or its folder does not exist."""


class FormatError(Error, ValueError):
    """A file is damaged, or of a kind that kadray does not handle. In a text file, `line` and `column` count from 1."""

    path: Path | None = None
    line: int | None = None
    column: int | None = None


class OutOfMemoryError(Error, MemoryError):
    """The scene or the image does not fit in memory."""


class SceneWarning(UserWarning):
    """A reader ignored something, or replaced it because of `approximate=True`."""
