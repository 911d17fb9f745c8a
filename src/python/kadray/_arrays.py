"""Checks and conversions of numeric arguments."""

from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import InvalidError

Shape = tuple[int | None, ...]
_Scalar = TypeVar("_Scalar", bound=np.generic)
_Value = TypeVar("_Value")

# Rows that are converted at a time. That bounds the copies of a huge array, and lets Ctrl-C in.
RUN = 1 << 17
_LARGEST = float(np.finfo(np.float32).max)


def numbers(name: str, value: ArrayLike, *shapes: Shape) -> NDArray[Any]:
    """An array of real numbers, not copied if it is one, with one of the shapes. `None` is any length."""
    try:
        array = np.asarray(value)
    except (TypeError, ValueError) as error:
        raise InvalidError(f"{name} is not an array of numbers: {error}") from None
    if array.dtype.kind not in "biuf":
        raise InvalidError(f"{name} must hold real numbers, but holds {array.dtype}")
    if shapes and not any(_fits(array.shape, shape) for shape in shapes):
        wanted = " or ".join(str(shape).replace("None", "N") for shape in shapes)
        raise InvalidError(f"{name} must have the shape {wanted}, but has {array.shape}")
    return array


def _fits(actual: tuple[int, ...], shape: Shape) -> bool:
    return len(actual) == len(shape) and all(wanted in (None, own) for own, wanted in zip(actual, shape, strict=True))


def require(holds: NDArray[np.bool_] | np.bool_, name: str, problem: str, first: int = 0) -> None:
    """Names the first row in which something does not hold. `first` is the number of the first row."""
    if not holds.all():
        place = f"[{first + np.argwhere(~holds)[0, 0]}]" if holds.ndim else ""
        raise InvalidError(f"{name}{place} {problem}")


def native(array: NDArray[Any], dtype: type[_Scalar]) -> NDArray[_Scalar]:
    """In the layout that the extension reads."""
    with np.errstate(over="ignore"):
        return np.require(array, dtype, ["C_CONTIGUOUS", "ALIGNED", "ENSUREARRAY"])


def finite(name: str, array: NDArray[Any], dtype: type[_Scalar], first: int = 0) -> NDArray[_Scalar]:
    """The same, if all numbers are finite in that type."""
    converted = native(array, dtype)
    require(np.isfinite(converted), name, "is not finite", first)
    return converted


def indices(name: str, array: NDArray[Any], count: int, first: int = 0) -> NDArray[np.uint32]:
    """Whole numbers below `count`, which may be given as floats."""
    require((array >= 0) & (array < np.int64(count)), name, f"is not an index below {count}", first)
    converted = native(array, np.uint32)
    if array.dtype.kind == "f":
        require(converted == array, name, "is not a whole number", first)
    return converted


def vector(name: str, value: ArrayLike, length: int = 3, *, or_number: bool = False) -> NDArray[np.float64]:
    """Finite numbers. With `or_number`, one may stand for all."""
    shapes: list[Shape] = [(length,), ()] if or_number else [(length,)]
    return np.broadcast_to(finite(name, numbers(name, value, *shapes), np.float64), length)


def direction(name: str, value: ArrayLike) -> NDArray[np.float64]:
    """A unit vector."""
    given = vector(name, value)
    require(np.any(given != 0), name, "is zero")
    unit: NDArray[np.float64] = given / np.abs(given).max()
    unit /= np.linalg.norm(unit)
    return unit


def number(name: str, value: ArrayLike, least: float = -_LARGEST, most: float = _LARGEST) -> float:
    """One finite number within a range."""
    given = float(finite(name, numbers(name, value, ()), np.float64))
    if not least <= given <= most:
        limit = f"at least {least:g}" if given < least else f"at most {most:g}"
        raise InvalidError(f"{name} must be {limit}, but is {given:g}")
    return given


def positive(name: str, value: ArrayLike) -> float:
    """One finite number above zero."""
    given = number(name, value)
    require(np.float32(given) > 0, name, f"must be above 0, but is {given:g}")
    return given


def color(name: str, value: ArrayLike, most: float = _LARGEST) -> list[float]:
    """Linear red, green and blue, or one number for a grey."""
    return [number(name, channel, 0.0, most) for channel in vector(name, value, or_number=True)]


def choice(name: str, value: str, table: Mapping[str, _Value]) -> _Value:
    """What a word stands for."""
    if not isinstance(value, str) or value not in table:
        raise InvalidError(f"{name} must be one of {', '.join(table)}, but is {value!r}")
    return table[value]


def runs(count: int) -> Iterator[slice]:
    """Cuts rows into runs. No rows make one empty run."""
    return (slice(start, min(start + RUN, count)) for start in range(0, max(count, 1), RUN))
