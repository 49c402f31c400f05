"""Has Blender's FBX exporter bake one stack for each take, under the take's name.

Its own choices are one stack for everything, or one for each object's action under a longer name.
So for the length of an export, its function that lists the stacks is replaced; it still bakes them.
"""

import contextlib
from collections.abc import Iterator
from typing import Any

from . import takes, temporary
from .origin import Origin


@contextlib.contextmanager
def from_takes(
    found: list[takes.Take], origin: Origin, layers: dict[str, list[str]]
) -> Iterator[None]:
    from io_scene_fbx import export_fbx_bin as exporter  # type: ignore[import-not-found]

    imported = origin.stance is not None
    stance = origin.stance or temporary.Stance()
    name_class = exporter.fbx_name_class

    def list_stacks(data: Any) -> tuple[Any, ...]:
        stacks = []
        for take in found:
            stance.restore()
            with takes.playing(takes.cast_of(take)):
                stacks += _bake(exporter, data, take, keyed_only=imported)
        stance.restore()
        data.scene.frame_set(data.scene.frame_current)
        animated = {
            (element, channel)
            for stack in stacks
            for element, (_, curves) in stack[1].items()
            for channel in curves
        }
        return stacks, animated, 0.0, max((stack[5] for stack in stacks), default=0.0)

    def keep_layer_name(name: bytes, kind: bytes) -> bytes:
        if kind == b"AnimLayer" and layers.get(name.decode()):
            name = layers[name.decode()][0].encode()
        return name_class(name, kind)

    with (
        temporary.setting(exporter, fbx_animations=list_stacks, fbx_name_class=keep_layer_name),
        # The pose outside any stack becomes the rest pose of bones that no mesh is bound to.
        takes.playing(dict.fromkeys(takes.animated_data() if imported else ())),
    ):
        stance.restore()
        yield


def _bake(exporter: Any, data: Any, take: takes.Take, keyed_only: bool) -> list[Any]:
    """The take's stack, if anything moves. With `keyed_only`, each owner keeps its own length."""
    first, last = take.frames()
    parts = [(data, last, None)]
    if keyed_only:
        by_end: dict[int, list[Any]] = {}
        for owner in take.clips:
            by_end.setdefault(take.part(owner).span()[1], []).append(owner)
        parts = [(_only(data, own), end, _objects(data, own)) for end, own in by_end.items()]
    key = next(iter(take.clips.values())).action
    # Without the extra half frame, rounding can drop the last one of a range that starts below 0.
    baked = [
        stack
        for part, end, objects in parts
        if (stack := exporter.fbx_animations_do(part, key, first, end + 0.5, True, objects))
    ]
    curves = {element: nodes for stack in baked for element, nodes in stack[1].items()}
    name = take.name.encode()
    return [(stack[0], curves, stack[2], name, 0.0, last - first) for stack in baked[:1]]


def _objects(data: Any, owners: list[Any]) -> Any:
    return {one for one in data.objects if one.is_object and one.bdata in owners}


def _only(data: Any, owners: list[Any]) -> Any:
    """The exporter's data, without the lenses and shape keys of other owners."""
    cameras, shapes = data.data_cameras.items(), data.data_deformers_shape.items()
    return data._replace(
        data_cameras={one: key for one, key in cameras if one.bdata.data in owners},
        data_deformers_shape={mesh: key for mesh, key in shapes if mesh.shape_keys in owners},
    )
