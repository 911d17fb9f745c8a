"""Prototypes and their copies."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _native, _transforms
from ._core import Placement, SceneCore, warn
from ._entity import Entity
from ._transforms import Matrix
from .errors import InvalidError

# Gives the matrices of some rows.
_Source = Callable[[slice], Matrix]


class Instances(SceneCore):
    """The part of `Scene` that makes prototypes and copies of them."""

    def add_prototype(self, name: str | None = None) -> Entity:
        """An empty group, drawn only where it has instances. Put things into it with their keyword `parent`."""
        return self._spawn("prototype", name, {"Prototype": None})

    def load_prototype(
        self,
        path: str | os.PathLike[str],
        *,
        up: Literal["x", "y", "z"] | None = None,
        normalize: bool = False,
        scale: ArrayLike = 1.0,
        approximate: bool = False,
        name: str | None = None,
    ) -> Entity:
        """A glTF, OBJ, PLY or STL file as a prototype, without its lights, cameras and animation.

        Its axis `up` is turned to the scene's. `normalize` then fits it into the cube from -0.5 to 0.5, and `scale`
        applies last. It is called by the file's stem unless it is given a name.
        """
        factors = _arrays.vector("scale", scale, or_number=True).tolist()
        bits, anchor, remarks, substitutions = self._native.load_prototype(path, up, factors, normalize, approximate)
        if any(anchor):
            self._anchors[bits] = np.array(anchor)
        prototype = Entity(self, bits, "prototype")
        prototype.name = Path(path).stem if name is None else name
        warn(remarks, substitutions)
        return prototype

    def add_instance(self, prototype: Entity, **placement: Unpack[Placement]) -> Entity:
        """One copy of a prototype, which can be moved by itself."""
        bits = self._shown(prototype, placement)
        return self._spawn("instance", None, {"Instance": bits}, *self._placed(placement, self._anchors.get(bits)))

    def add_instances(
        self,
        prototypes: Entity | Sequence[Entity],
        transforms: ArrayLike | None = None,
        *,
        positions: ArrayLike | None = None,
        rotations: ArrayLike | None = None,
        scales: ArrayLike | None = None,
        choices: ArrayLike | None = None,
        **placement: Unpack[Placement],
    ) -> Entity:
        """Many copies as one entity, at 36 to 56 bytes each.

        Give `transforms`, (N, 4, 4) or (N, 3, 4); or `positions`, (N, 3), with `rotations` as quaternions x, y, z, w,
        (N, 4), or as matrices, (N, 3, 3), and `scales`, (N,), (N, 3) or one number. With several prototypes, `choices`
        holds each copy's index among them. The other keywords apply to the array as a whole.
        """
        listed = prototypes if isinstance(prototypes, Sequence) else [prototypes]
        bits = np.array([self._shown(prototype, placement) for prototype in listed], np.uint64)
        components = self._placed(placement)
        count, source = _source(transforms, positions, rotations, scales)
        if choices is None and len(bits) != 1:
            raise InvalidError(f"with {len(bits)} prototypes, choices must say which each copy shows")
        chosen = np.broadcast_to(0, count) if choices is None else _arrays.numbers("choices", choices, (count,))
        anchors = np.array([self._anchor(prototype) for prototype in bits.tolist()])
        copies = _native.Copies()
        for run in _arrays.runs(count):
            indices, matrices = _arrays.indices("choices", chosen[run], len(bits), run.start), source(run)
            if anchors.any():
                matrices = _transforms.shifted(matrices, anchors[indices], np.zeros(3))
            copies.extend(bits[indices], _arrays.finite("transforms", matrices, np.float64, run.start))
        return Entity(self, self._native.spawn_array(copies, components), "array")

    def _shown(self, prototype: Entity, placement: Placement) -> int:
        bits = self._own("prototype", prototype, "prototype")
        if placement.get("parent") == prototype:
            raise InvalidError("a prototype cannot hold a copy of itself")
        return bits


def _source(
    transforms: ArrayLike | None, positions: ArrayLike | None, rotations: ArrayLike | None, scales: ArrayLike | None
) -> tuple[int, _Source]:
    """The number of copies, and their matrices."""
    if transforms is not None and positions is None and rotations is None and scales is None:
        matrices = _arrays.numbers("transforms", transforms, (None, 4, 4), (None, 3, 4))
        return len(matrices), lambda run: _transforms.affine("transforms", matrices[run], run.start)
    if transforms is not None or positions is None:
        raise InvalidError("give either transforms, or positions with any rotations and scales")
    places = _arrays.numbers("positions", positions, (None, 3))
    count = len(places)
    turns: NDArray[Any] = np.broadcast_to(np.eye(3), (count, 3, 3))
    if rotations is not None:
        turns = _arrays.numbers("rotations", rotations, (count, 4), (count, 3, 3))
    factors = _arrays.numbers("scales", 1.0 if scales is None else scales, (), (count,), (count, 3))
    factors = np.broadcast_to(factors[:, None] if factors.ndim == 1 else factors, (count, 3))

    def compose(run: slice) -> Matrix:
        def part(name: str, values: NDArray[Any]) -> Matrix:
            return _arrays.finite(name, values[run], np.float64, run.start)

        turn = _transforms.turns("rotations", turns[run], run.start) if turns.ndim == 2 else part("rotations", turns)
        return _transforms.compose(part("positions", places), turn, part("scales", factors))

    return count, compose
