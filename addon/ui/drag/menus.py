"""The Posewright entry of the Pose menu."""

from typing import Any

import bpy

_JOBS = (
    ("add_goal", "goals_from_constraints", "solve_pose", "bake_ik", "auto_limits"),
    ("scan_rotations", "convert_rotations", "repair_flips"),
    ("tween", "interpolate", "make_loop"),
    ("lock_feet", "follow_through", "settle", "add_colliders"),
)


class POSEWRIGHT_MT_pose(bpy.types.Menu):
    bl_label = "Posewright"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.operator_context = "INVOKE_REGION_WIN"
        layout.operator("posewright.drag", icon="VIEW_PAN")
        layout.operator("posewright.pin", text="Toggle Pin", icon="PINNED").toggle = True
        layout.operator_menu_enum("posewright.pin", "kind")
        layout.operator("posewright.unpin_all")
        for job in _JOBS:
            layout.separator()
            for operator in job:
                layout.operator(f"posewright.{operator}")


def _draw_entry(menu: Any, context: Any) -> None:
    menu.layout.separator()
    menu.layout.menu("POSEWRIGHT_MT_pose")


def _hosts() -> list[Any]:
    return [bpy.types.VIEW3D_MT_pose, bpy.types.VIEW3D_MT_pose_context_menu]


def register() -> None:
    for host in _hosts():
        host.append(_draw_entry)


def unregister() -> None:
    for host in _hosts():
        host.remove(_draw_entry)
