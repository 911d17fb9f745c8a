"""Transforms, as the top three rows of matrices that act on column vectors."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays
from .errors import InvalidError

Matrix = NDArray[np.float64]

IDENTITY: Matrix = np.eye(3, 4)
IDENTITY.flags.writeable = False


def affine(name: str, matrices: NDArray[Any], first: int = 0) -> Matrix:
    """From one matrix or many, with three rows or four."""
    converted = _arrays.finite(name, matrices, np.float64, first)
    if converted.shape[-2] == 4:
        # The inverse of an affine matrix may have rounding errors there.
        is_affine = (np.abs(converted[..., 3, :] - (0, 0, 0, 1)) < 1e-5).all(axis=-1)
        _arrays.require(is_affine, name, "must end in the row 0 0 0 1: a translation goes in the last column", first)
    return converted[..., :3, :]


def turns(name: str, quaternions: NDArray[Any], first: int = 0) -> Matrix:
    """The 3x3 matrices of quaternions x, y, z, w, of any length."""
    converted = _arrays.finite(name, quaternions, np.float64, first)
    squared = np.einsum("...i,...i", converted, converted)
    _arrays.require((squared > 0) & np.isfinite(squared), name, "is a quaternion without a length", first)
    x, y, z, w = np.moveaxis(converted, -1, 0) * np.sqrt(2 / squared)
    rows = [
        [1 - y * y - z * z, x * y - z * w, x * z + y * w],
        [x * y + z * w, 1 - x * x - z * z, y * z - x * w],
        [x * z - y * w, y * z + x * w, 1 - x * x - y * y],
    ]
    return np.moveaxis(np.array(rows), (0, 1), (-2, -1))


def compose(positions: Matrix, rotations: Matrix, scales: Matrix) -> Matrix:
    """Scales along the axes, then turns, then moves."""
    matrices = np.empty((*positions.shape[:-1], 3, 4))
    matrices[..., :3] = rotations * scales[..., None, :]
    matrices[..., 3] = positions
    return matrices


def one(
    transform: ArrayLike | None = None,
    position: ArrayLike | None = None,
    rotation: ArrayLike | None = None,
    scale: ArrayLike | None = None,
) -> Matrix:
    """From a matrix, or from its parts."""
    if transform is not None:
        if not (position is None and rotation is None and scale is None):
            raise InvalidError("give a transform, or a position, a rotation and a scale, but not both")
        return affine("transform", _arrays.numbers("transform", transform, (4, 4), (3, 4)))
    turn = IDENTITY[:, :3] if rotation is None else _arrays.numbers("rotation", rotation, (4,), (3, 3))
    return compose(
        np.zeros(3) if position is None else _arrays.vector("position", position),
        turns("rotation", turn) if turn.ndim == 1 else _arrays.finite("rotation", turn, np.float64),
        np.ones(3) if scale is None else _arrays.vector("scale", scale, or_number=True),
    )


def looking_at(position: ArrayLike, target: ArrayLike, up: ArrayLike) -> Matrix:
    """With -z towards the target and y upwards, as a camera stands."""
    eye, upwards = _arrays.vector("position", position), _arrays.direction("up", up)
    back = _arrays.direction("the line from position to target", eye - _arrays.vector("target", target))
    right = np.cross(upwards, back)
    if np.linalg.norm(right) < 1e-9:
        # Straight down, x is to the right, as on a map.
        across = np.eye(3)[1 if abs(back[0]) > 0.9 else 0]
        right = across - back * (across @ back)
    right = right / np.linalg.norm(right)
    return np.column_stack([right, np.cross(back, right), back, eye])


def shifted(matrices: Matrix, inner: Matrix, outer: Matrix) -> Matrix:
    """With one translation before them and one after."""
    moved = matrices.copy()
    moved[..., 3] += np.einsum("...ij,...j", matrices[..., :3], inner) + outer
    return moved


def component(matrix: Matrix) -> dict[str, Any]:
    """As the extension takes it."""
    return {"Transform": matrix.T.ravel().tolist()}
