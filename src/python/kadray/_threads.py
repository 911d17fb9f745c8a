"""How many threads kadray works on."""

from numbers import Integral

from . import _native
from .errors import InvalidError

_MOST = 4096


def set_threads(count: int | None) -> None:
    """Sets the threads that all scenes of this process share. `None` is one for each CPU that it may use."""
    if count is not None and not (isinstance(count, Integral) and 1 <= int(count) <= _MOST):
        raise InvalidError(f"the number of threads must be from 1 to {_MOST}, or None, but is {count!r}")
    _native.set_threads(count)


def threads() -> int:
    """The number of threads that kadray works on."""
    return _native.threads()
