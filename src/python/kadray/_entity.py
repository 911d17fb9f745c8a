"""A handle to one thing in a scene."""

from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _transforms
from .errors import InvalidError

if TYPE_CHECKING:
    from ._core import SceneCore

Kind = Literal["shape", "instance", "array", "prototype", "camera", "light", "material", "texture"]
DRAWN: tuple[Kind, ...] = ("shape", "instance", "array")
PLACED: tuple[Kind, ...] = (*DRAWN, "light", "camera")


class Entity:
    """One thing in a scene. Setting a property changes the scene, which rebuilds only what that makes stale."""

    __slots__ = ("_bits", "_kind", "_scene")

    def __init__(self, scene: "SceneCore", bits: int, kind: Kind) -> None:
        self._scene, self._bits, self._kind = scene, bits, kind

    @property
    def id(self) -> int:
        """Its number in `Hits` and for `Scene.entity`. That of a removed entity is used again."""
        return self._bits & 0xFFFF_FFFF

    @property
    def kind(self) -> Kind:
        """What it is."""
        return self._kind

    @property
    def name(self) -> str | None:
        """Its name, which need not be unique."""
        name: str | None = self._scene._get(self._bits, "Name")
        return name

    @name.setter
    def name(self, name: str | None) -> None:
        self._scene._put(self._bits, "Name", name)

    @property
    def transform(self) -> NDArray[np.float64]:
        """The 4x4 matrix from its own space to the world's, or to its parent's. Assign a whole one to move it."""
        self._must_be(PLACED, "has no place")
        stored = self._scene._get(self._bits, "Transform")
        matrix = _transforms.IDENTITY if stored is None else np.reshape(stored, (4, 3)).T
        inner, outer = self._scene._shifts_of(self._bits)
        whole = np.vstack([_transforms.shifted(matrix, -inner, -outer), (0, 0, 0, 1)])
        # Writing into a copy would silently move nothing.
        whole.flags.writeable = False
        return whole

    @transform.setter
    def transform(self, transform: ArrayLike) -> None:
        self._must_be(PLACED, "has no place")
        matrix = _transforms.shifted(_transforms.one(transform), *self._scene._shifts_of(self._bits))
        self._scene._native.set(self._bits, _transforms.component(matrix))

    @property
    def position(self) -> NDArray[np.float64]:
        """The last column of its transform."""
        return self.transform[:3, 3]

    @position.setter
    def position(self, position: ArrayLike) -> None:
        self.transform = np.column_stack([self.transform[:3, :3], _arrays.vector("position", position)])

    def place(
        self, position: ArrayLike | None = None, rotation: ArrayLike | None = None, scale: ArrayLike | None = None
    ) -> None:
        """Replaces its whole transform. A rotation is a quaternion x, y, z, w or a 3x3 matrix."""
        self.transform = _transforms.one(None, position, rotation, scale)

    @property
    def material(self) -> "Entity | None":
        """A shape's material. On an instance or an array, one that replaces all those inside."""
        return self._linked("MaterialRef", "material")

    @material.setter
    def material(self, material: "Entity | None") -> None:
        self._must_be(DRAWN, "has no material")
        bits = None if material is None else self._scene._own("material", material, "material")
        self._scene._put(self._bits, "MaterialRef", bits)

    @property
    def parent(self) -> "Entity | None":
        """The prototype that it is a part of."""
        return self._linked("Parent", "prototype")

    @property
    def prototype(self) -> "Entity | None":
        """The prototype that an instance shows."""
        return self._linked("Instance", "prototype")

    @property
    def visible(self) -> bool:
        """Whether any ray sees it. Changing this rebuilds no tree."""
        return bool(self._scene._get(self._bits, "Visibility") != "")

    @visible.setter
    def visible(self, visible: bool) -> None:
        self._must_be(DRAWN, "cannot be hidden")
        self._scene._put(self._bits, "Visibility", None if visible else "")

    def remove(self) -> None:
        """Takes it out of the scene. Prototypes, materials and textures stay, since others may refer to them."""
        self._must_be(PLACED, "cannot be removed")
        self._scene._native.despawn(self._bits)

    def _linked(self, component: str, kind: Kind) -> "Entity | None":
        bits = self._scene._get(self._bits, component)
        return None if bits is None else Entity(self._scene, bits, kind)

    def _must_be(self, kinds: tuple[Kind, ...], problem: str) -> None:
        if self._kind not in kinds:
            raise InvalidError(f"a {self._kind} {problem}")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Entity) and self._scene is other._scene and self._bits == other._bits

    def __hash__(self) -> int:
        return hash(self._bits)

    def __repr__(self) -> str:
        try:
            name = "" if self.name is None else f" {self.name!r}"
        except InvalidError:
            name = ", removed"
        return f"<kadray.Entity: {self._kind} {self.id}{name}>"
