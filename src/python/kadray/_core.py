"""What the parts of `Scene` share: the extension's scene, and making and finding entities."""

import warnings
from typing import Any, TypedDict, get_args

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _native, _transforms
from ._entity import Entity, Kind
from ._options import only
from ._transforms import Matrix
from .errors import InvalidError, NotFoundError, SceneWarning

Component = dict[str, Any]
_NO_SHIFT: Matrix = np.zeros(3)


class Placement(TypedDict, total=False):
    """The keywords of all that is drawn."""

    name: str | None
    transform: ArrayLike | None
    position: ArrayLike | None
    rotation: ArrayLike | None
    scale: ArrayLike | None
    material: Entity | None
    parent: Entity | None


class SceneCore:
    """The entities of a scene."""

    def __init__(self, native: _native.Scene) -> None:
        self._native = native
        # The light that stands in until the scene has one of its own.
        self._stand_in: int | None = None
        # By prototype or mesh: how far one in map coordinates was moved to keep its precision. Users never see that.
        self._anchors: dict[int, Matrix] = {}

    def entities(self, kind: Kind | None = None, *, name: str | None = None) -> list[Entity]:
        """All entities, or those of a kind or a name, in the order of their ids."""
        if kind is not None:
            _arrays.choice("kind", kind, dict.fromkeys(get_args(Kind)))
        return [Entity(self, bits, own) for bits, own in self._native.entities(name) if kind in (None, own)]

    def find(self, name: str, kind: Kind | None = None) -> Entity:
        """The one entity of this name."""
        found = self.entities(kind, name=name)
        if not found:
            raise NotFoundError(f"the scene has no {kind or 'entity'} called {name!r}")
        if len(found) > 1:
            kinds = ", ".join(sorted({entity.kind for entity in found}))
            raise InvalidError(f"{len(found)} entities ({kinds}) are called {name!r}: give a kind, or use entities()")
        return found[0]

    def entity(self, id: int | np.integer[Any]) -> Entity:
        """The entity with this `Entity.id`, as `Hits` gives it."""
        found = self._native.with_id(int(id)) if 0 <= int(id) < 1 << 32 else None
        if found is None:
            raise NotFoundError(f"the scene has no entity {id}")
        return Entity(self, *found)

    def _spawn(self, kind: Kind, name: str | None, *components: Component) -> Entity:
        return Entity(self, self._native.spawn([*components, *named(name)]), kind)

    def _get(self, bits: int, component: str) -> Any:
        found = self._native.get(bits, component)
        return None if found is None else found[component]

    def _put(self, bits: int, component: str, value: object) -> None:
        if value is None:
            self._native.unset(bits, component)
        else:
            self._native.set(bits, {component: value})

    def _own(self, name: str, entity: object, kind: Kind) -> int:
        """The bits of an argument that must be an entity of this scene."""
        if not isinstance(entity, Entity) or entity.kind != kind:
            raise InvalidError(f"{name} must be a {kind}, but is {entity!r}")
        if entity._scene is not self:
            raise InvalidError(f"{name} is from another scene")
        return entity._bits

    def _anchor(self, bits: int | None) -> Matrix:
        return self._anchors.get(bits or 0, _NO_SHIFT)

    def _shifts_of(self, bits: int) -> tuple[Matrix, Matrix]:
        """The translations before and after the user's transform that make the stored one."""
        if not self._anchors:
            return _NO_SHIFT, _NO_SHIFT
        return self._anchor(self._get(bits, "Instance") or bits), -self._anchor(self._get(bits, "Parent"))

    def _placed(self, placement: Placement, anchor: Matrix | None = None) -> list[Component]:
        """The components that the keywords ask for. `anchor` is that of the mesh or the prototype shown."""
        only(placement, Placement)
        components = named(placement.get("name"))
        if (material := placement.get("material")) is not None:
            components.append({"MaterialRef": self._own("material", material, "material")})
        parent = None if (given := placement.get("parent")) is None else self._own("parent", given, "prototype")
        if parent is not None:
            components.append({"Parent": parent})
        parts = placement.get("position"), placement.get("rotation"), placement.get("scale")
        matrix = _transforms.one(placement.get("transform"), *parts)
        if anchor is not None or parent in self._anchors:
            matrix = _transforms.shifted(matrix, _NO_SHIFT if anchor is None else anchor, -self._anchor(parent))
        if (matrix != _transforms.IDENTITY).any():
            components.append(_transforms.component(matrix))
        return components

    def _lit(self, entity: Entity) -> Entity:
        """Notes that the scene now has a light of its own."""
        stand_in, self._stand_in = self._stand_in, None
        if stand_in is not None and self._native.with_id(stand_in & 0xFFFF_FFFF) == (stand_in, "light"):
            self._native.despawn(stand_in)
        return entity


def named(name: str | None) -> list[Component]:
    return [] if name is None else [{"Name": name}]


def warn(remarks: list[str], substitutions: list[str]) -> None:
    """Blames the caller of the caller."""
    for message in [*remarks, *(f"approximated: {message}" for message in substitutions)]:
        warnings.warn(message, SceneWarning, stacklevel=3)
