"""Small rigs to test on, and what Blender plays back."""

import bpy
import numpy as np


def armature(bones, name="Rig"):
    """`bones` are (name, head, tail, parent), with any further edit-bone options as a dict."""
    rig = bpy.data.objects.new(name, bpy.data.armatures.new(name))
    bpy.context.scene.collection.objects.link(rig)
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    for bone_name, head, tail, parent, *options in bones:
        bone = rig.data.edit_bones.new(bone_name)
        bone.head, bone.tail = head, tail
        bone.parent = rig.data.edit_bones[parent] if parent else None
        for option, value in (options[0] if options else {}).items():
            setattr(bone, option, value)
    bpy.ops.object.mode_set(mode="OBJECT")
    return rig


def chain(points, names=None, name="Rig"):
    """Connected bones through `points`."""
    names = names or [f"bone{index}" for index in range(len(points) - 1)]
    links = zip(names, points, points[1:], [None, *names], strict=False)
    return armature([(*link, {"use_connect": link[3] is not None}) for link in links], name)


def leg():
    """A perfectly straight leg, one unit long, standing on the origin."""
    return chain([(0, 0, 1), (0, 0, 0.5), (0, 0, 0)], ["thigh", "shin"])


def empty(location=(0, 0, 0), name="Target"):
    obj = bpy.data.objects.new(name, None)
    obj.location = location
    bpy.context.scene.collection.objects.link(obj)
    return obj


def key(owner, prop, values, interpolation=None):
    """Key a property of an object or a bone; `values` maps frames to values."""
    for frame, value in values.items():
        setattr(owner, prop, value)
        owner.keyframe_insert(prop, frame=frame)
    if interpolation:
        for curve in curves(owner.id_data):
            if curve.data_path == owner.path_from_id(prop):
                for point in curve.keyframe_points:
                    point.interpolation = interpolation
                curve.update()


def curves(obj, action=None):
    """The curves of the active action, or of every slot of `action`."""
    if bpy.app.version < (4, 4):
        return list((action or obj.animation_data.action).fcurves)
    return [
        curve
        for layer in (action or obj.animation_data.action).layers
        for bag in layer.strips[0].channelbags
        if action or bag.slot == obj.animation_data.action_slot
        for curve in bag.fcurves
    ]


def fingerprint(obj, action=None):
    """Every key and handle, by data path and index."""
    return {
        (curve.data_path, curve.array_index): [
            (*point.co, *point.handle_left, *point.handle_right, point.interpolation, point.type)
            for point in curve.keyframe_points
        ]
        for curve in curves(obj, action)
    }


def push_down(obj, blend="REPLACE", start=None):
    """Move the active action to a new NLA track, and return its strip."""
    animation = obj.animation_data
    action = animation.action
    start = int(action.frame_range[0]) if start is None else start
    strip = animation.nla_tracks.new().strips.new(action.name, start, action)
    strip.blend_type = blend
    animation.action = None
    return strip


def world(obj, bone=None):
    """The world matrix of an object or of its bone, as Blender evaluates it now."""
    evaluated = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    matrix = np.array(evaluated.matrix_world, dtype=float)
    return matrix if bone is None else matrix @ np.array(evaluated.pose.bones[bone].matrix)


def head(rig, bone):
    return world(rig, bone)[:3, 3]


def tail(rig, bone):
    return (world(rig, bone) @ (0, rig.data.bones[bone].length, 0, 1))[:3]


def play(obj, frames, bones=None):
    """World matrices (frames, bones, 4, 4); an object without bones stands for its only bone."""
    scene = bpy.context.scene
    current = scene.frame_current
    bones = bones or ([bone.name for bone in obj.pose.bones] if obj.pose else [None])
    played = []
    for frame in frames:
        scene.frame_set(int(frame // 1), subframe=frame % 1)
        played.append([world(obj, bone) for bone in bones])
    scene.frame_set(current)
    return np.array(played)


def degrees_between(a, b):
    """The angle between the orientations of two stacks of matrices."""
    a, b = (m[..., :3, :3] / np.linalg.norm(m[..., :3, :3], axis=-2, keepdims=True) for m in (a, b))
    chord = np.linalg.norm(a - b, axis=(-2, -1)) / np.sqrt(8)
    return np.degrees(2 * np.arcsin(np.minimum(chord, 1)))
